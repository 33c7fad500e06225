"""What the scaling groups share: members that differ only in age, and a size that alarms may change."""

import base64
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice

from stoker.resources.composite import Nested, Outline
from stoker.resources.contract import Draft, Existing
from stoker.resources.heat import alarms, group
from stoker.resources.heat.batches import Rollout
from stoker.schemas.values import JsonMap, is_known


@dataclass(frozen=True, slots=True)
class Capacity:
    lowest: int
    highest: int
    desired: int | None = None
    cooldown: float = 0

    def size(self, data: JsonMap) -> int:
        """What alarms have made of the size stands, until the template asks for a different one than before."""
        asked_anew = "size" not in data or self.desired != data.get("desired")
        size = self.desired if asked_anew and self.desired is not None else data.get("size", 0)
        return alarms.within(size, self.lowest, self.highest)


def _new_names(count: int) -> list[str]:
    return [base64.b32encode(secrets.token_bytes(8))[:12].decode().lower() for _ in range(count)]


def _notify(resource: Draft, phase: str, capacity: int) -> None:
    kind, _, amount = resource.progress["resizing"][1].partition(" : ")
    details = {"adjustment_type": kind, "adjustment": float(amount), "capacity": capacity}
    details |= {"groupname": resource.physical_name, "message": f"Resizing {resource.physical_name}: {phase}"}
    resource.host.notify(f"autoscaling.{phase}", details)


class ScalingGroup(group.Group):
    """In `data`, "roster" names the members that it should have, oldest first."""

    def capacity(self, properties: JsonMap) -> Capacity:
        raise NotImplementedError

    def definition(self, outline: Outline) -> JsonMap:
        """What every member is."""
        raise NotImplementedError

    def validate(self, properties: JsonMap) -> Iterable[str]:
        capacity = self.capacity(properties)
        if not is_known([capacity.lowest, capacity.highest]):
            return
        if capacity.lowest < 0:
            yield "A size is negative."
        elif capacity.lowest > capacity.highest:
            yield "The smallest size is above the largest."
        elif isinstance(capacity.desired, int) and not capacity.lowest <= capacity.desired <= capacity.highest:
            yield "The desired capacity lies outside the smallest and the largest size."

    def starting_size(self, properties: JsonMap) -> int:
        """For validation, which takes one member for a size that is not known yet."""
        capacity = self.capacity(properties)
        size = capacity.lowest if capacity.desired is None else capacity.desired
        return size if isinstance(size, int) else 1

    def definitions(self, outline: Outline) -> dict[str, JsonMap]:
        data, capacity, definition = outline.data, self.capacity(outline.properties), self.definition(outline)
        if outline.adopting and "roster" not in data:  # Heat's export has only the members themselves
            data.update(roster=list(outline.adopting), size=len(outline.adopting))
        outline.make_room(size := capacity.size(data))
        members = sorted(outline.members, key=lambda member: (member.created_at, member.name))
        failed = {member.name for member in members if member.failed}
        roster = data.get("roster", [member.name for member in members])
        if len(roster) > size:
            leaving = set(sorted(roster, key=lambda name: name not in failed)[: len(roster) - size])
            roster = [name for name in roster if name not in leaving]
        roster = roster + _new_names(size - len(roster))
        if pace := self.pace(outline):
            # The members that make up the minimum in service stay for good, and the oldest go in their place.
            rollout = Rollout(members, dict.fromkeys(roster, definition), pace)
            leaving = set(islice(rollout.outdated, rollout.shortfall))
            roster = [name for name in roster if name not in leaving] + _new_names(len(leaving))
        data.update(size=size, desired=capacity.desired, roster=roster)
        return dict.fromkeys(roster, definition)

    async def prepare(self, resource: Draft) -> None:
        data, capacity = resource.data, self.capacity(resource.properties)
        request, before = await resource.host.edit_metadata(alarms.take_up), data.get("size")
        if request and request["id"] != data.get("request"):
            seconds = capacity.cooldown if request["cooldown"] is None else request["cooldown"]
            data.update(size=request["size"], request=request["id"], cooldown=[seconds, request["reason"]])
        if (size := capacity.size(data)) != data.get("size"):
            data["cooldown"] = [capacity.cooldown, f"ExactCapacity : {size}"]
        data.update(size=size, desired=capacity.desired, limits=[capacity.lowest, capacity.highest])
        if before not in (None, size):
            resource.progress["resizing"] = [before, data["cooldown"][1]]
            _notify(resource, "start", before)

    async def settle(self, resource: Draft, reached: bool) -> None:
        served, cooldown = resource.data.get("request"), resource.data.pop("cooldown", None)
        await resource.host.edit_metadata(
            lambda document: alarms.release(document, served, cooldown if reached else None, datetime.now(UTC))
        )
        if resizing := resource.progress.get("resizing"):
            _notify(resource, "end" if reached else "error", resource.data["size"] if reached else resizing[0])

    async def discard(self, resource: Draft) -> None:
        await resource.host.forget()

    async def names(self, resource: Existing, nested: Nested) -> list[str]:
        rank = {name: index for index, name in enumerate(resource.data.get("roster", ()))}
        working = [member.name for member in await nested.members() if member.physical_id and not member.failed]
        return sorted(working, key=lambda name: (rank.get(name, -1), name))

    async def member_at(self, resource: Existing, nested: Nested, position: str) -> str:
        names = await self.names(resource, nested)
        if position.isdecimal() and int(position) < len(names):
            return names[int(position)]
        if position in names:
            return position
        raise group.no_member(resource, position)
