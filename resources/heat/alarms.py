"""What an alarm does to a scaling group, decided over the group's metadata document. All of it is pure.

alarm: claim -> the group's update: take_up -> (members come and go) -> release, which starts the cooldown
"""

import math
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from stoker.resources.host import Standing
from stoker.schemas.values import JsonMap

LONGEST_COOLDOWN = 100 * 365 * 86_400  # so that its end is a date


@dataclass(frozen=True, slots=True)
class Adjustment:
    kind: Literal["change", "exact", "percent"]
    amount: float
    min_step: int = 0
    cooldown: float | None = None  # None leaves it to the group
    reason: str = ""

    def applied_to(self, size: int) -> int:
        if self.kind == "exact":
            return int(self.amount)
        if self.kind == "change":
            return size + int(self.amount)
        if not self.amount:
            return size
        # Rounded towards no change, but a fraction of one member is a whole one.
        share = abs(size * self.amount / 100)
        step = max(math.floor(share) or math.ceil(share), self.min_step)
        return size + (step if self.amount > 0 else -step)


def within(size: int, lowest: int, highest: int) -> int:
    return max(lowest, min(size, highest))


def claim(adjustment: Adjustment, document: JsonMap, group: Standing, now: datetime) -> bool:
    """Ask for a new size, unless the group is scaling or cooling down, or the size is what it has."""
    if document.get("scaling_in_progress") and group.has_work:  # with no work behind it, the mark is a leftover
        return False
    if any(now < datetime.fromisoformat(end).replace(tzinfo=UTC) for end in document.get("cooldown_end", ())):
        return False
    # The nested stack may hold more than the roster, such as the instances' members of a load balancer's pools.
    failed = set(group.failed_members).intersection(group.data.get("roster", ()))
    working = max(group.data["size"] - len(failed), 0)
    size = within(adjustment.applied_to(working), *group.data["limits"])
    if size == working:
        return False
    document["scaling_in_progress"] = True
    document["scaling_request"] = {
        "id": uuid.uuid4().hex,
        "size": size,
        "cooldown": adjustment.cooldown,
        "reason": adjustment.reason,
    }
    return True


def take_up(document: JsonMap) -> JsonMap | None:
    """Hold off alarms while the group is updated, and give the request that one of them has left."""
    document["scaling_in_progress"] = True
    return document.get("scaling_request")


def release(document: JsonMap, served: str | None, cooldown: tuple[float, str] | None, now: datetime) -> None:
    """`served` is the request that the update took up. One that came later keeps its claim."""
    if document.get("scaling_request", {}).get("id") == served:
        document.pop("scaling_request", None)
    document["scaling_in_progress"] = "scaling_request" in document
    if cooldown:
        seconds, reason = cooldown
        end = now + timedelta(seconds=min(max(seconds, 0), LONGEST_COOLDOWN))
        document["cooldown_end"] = {end.replace(tzinfo=None).isoformat(): reason}
