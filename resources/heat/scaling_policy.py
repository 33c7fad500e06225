"""OS::Heat::ScalingPolicy: turns an alarm into a new size for a group."""

from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import ClassVar, Literal
from urllib.parse import quote

from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.heat import alarms
from stoker.schemas.errors import NotFound
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.status import Action
from stoker.schemas.values import UNKNOWN, Json, JsonMap

WEBHOOK = Attribute("string", "A signed URL. A POST to it is an alarm.", live=True, secret=True)


def policy_properties(kinds: Iterable[str], amount: Literal["number", "integer"]) -> list[Property]:
    """In the order of `ScalingPolicy.spelling`."""
    return [
        Property("string", "The group, which is in the same stack.", required=True),
        Property(amount, "The number of members, or the percentage.", required=True, update=True),
        Property("string", "What that number means.", required=True, update=True, allowed=tuple(kinds)),
        Property(amount, "Seconds after this policy has acted in which the group ignores alarms.", update=True),
        Property("integer", "The fewest members that a percentage adds or removes.", update=True, range=(0, None)),
    ]


def _story(body: Json) -> str:
    if not isinstance(body, dict) or not body:
        return "No signal details provided"
    if {"previous", "current", "reason"} <= body.keys():
        return f"alarm state changed from {body['previous']} to {body['current']} ({body['reason']})"
    return "Alarm received"


class ScalingPolicy(ResourceType):
    description = "Changes the size of a scaling group each time that it is signalled."
    deaf_during = (Action.SUSPEND, Action.DELETE)
    spelling: ClassVar[tuple[str, ...]] = (
        "auto_scaling_group_id",
        "scaling_adjustment",
        "adjustment_type",
        "cooldown",
        "min_adjustment_step",
    )
    kinds: ClassVar[Mapping[str, Literal["change", "exact", "percent"]]] = {
        "change_in_capacity": "change",
        "exact_capacity": "exact",
        "percent_change_in_capacity": "percent",
    }
    properties = dict(zip(spelling, policy_properties(kinds, "number"), strict=True))
    attributes = {
        "alarm_url": WEBHOOK,
        "signal_url": Attribute("string", "The API's signal URL, for a caller that has a token.", live=True),
    }

    def _values(self, properties: JsonMap) -> list[Json]:
        return [properties.get(name) for name in self.spelling]

    def validate(self, properties: JsonMap) -> Iterable[str]:
        _, _, kind, _, min_step = self._values(properties)
        if min_step is not None and kind is not UNKNOWN and self.kinds[kind] != "percent":
            yield f"{self.spelling[-1]} applies only to a change by percentage."

    async def create(self, resource: Draft) -> str:
        return resource.token

    async def discard(self, resource: Draft) -> None:
        await resource.host.forget()

    async def attribute(self, resource: Existing, name: str) -> Json:
        if name == "signal_url":
            stack = resource.stack
            path = f"{stack.project}/stacks/{stack.name}/{stack.id}/resources/{resource.name}"
            return f"{await resource.host.address()}/v1/{quote(path)}/signal"
        return (await resource.host.guest()).signed_url() if name in self.attributes else None

    async def signal(self, resource: Existing, body: Json) -> str | None:
        """Gives None for an alarm that is ignored."""
        state = body.get("current", body.get("state", "alarm")) if isinstance(body, dict) else "alarm"
        if str(state).lower() != "alarm":
            return None
        group_id, amount, kind, cooldown, min_step = self._values(resource.properties)
        group = await resource.host.peer(group_id)
        if group is None or "limits" not in group.data:
            raise NotFound(f"The scaling group ({group_id}) could not be found in this stack.")
        adjustment = alarms.Adjustment(self.kinds[kind], amount, min_step or 0, cooldown, f"{kind} : {amount}")
        claimed = await group.request_update(
            lambda document, standing: alarms.claim(adjustment, document, standing, datetime.now(UTC))
        )
        return _story(body) if claimed else None
