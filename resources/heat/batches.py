"""Takes a group to its goal a few members at a time. Each stop is worked out afresh from the members as they stand."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from stoker.resources.composite import Member
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap

PACE_FIELDS = {
    "min_in_service": Property("integer", "Members that must stay untouched and working.", default=0, range=(0, None)),
    "max_batch_size": Property("integer", "The most members changed at once.", default=1, range=(1, None)),
    "pause_time": Property("number", "Seconds between batches.", default=0, range=(0, None)),
}


@dataclass(frozen=True, slots=True)
class Pace:
    max_batch_size: int = 1
    min_in_service: int = 0
    pause_time: float = 0


class Rollout:
    """How far the members are from the wanted definitions."""

    def __init__(self, members: Sequence[Member], wanted: Mapping[str, JsonMap], pace: Pace) -> None:
        self.members, self.wanted, self.pace = members, wanted, pace
        present = {member.name: member for member in members}
        self.missing = [name for name in wanted if name not in present]
        self.outdated = [
            name
            for name, definition in wanted.items()
            if name in present and not present[name].failed and present[name].definition != definition
        ]
        serving = sum(not member.failed for member in members)
        self.slack = serving - min(pace.min_in_service, len(wanted))

    @property
    def shortfall(self) -> int:
        """How many more members it takes before a whole batch can be out of service."""
        if not self.outdated:
            return 0
        return max(min(self.pace.max_batch_size, len(self.outdated)) - self.slack - len(self.missing), 0)

    def next_stop(self, spares: Iterable[tuple[str, JsonMap]]) -> dict[str, JsonMap] | None:
        """The definitions after one more batch, or None if that batch is the last step.

        Members are added before any is touched, and those that the goal drops go on serving until the end.
        Failed ones serve nobody, so they are all mended or dropped in the first batch.
        """
        additions = [(name, self.wanted[name]) for name in self.missing] + list(islice(spares, self.shortfall))
        batch = dict(additions[: self.pace.max_batch_size])
        room = max(min(self.pace.max_batch_size - len(batch), self.slack), 0 if batch else 1)
        batch |= {name: self.wanted[name] for name in self.outdated[:room]}
        if not batch:
            return None
        stop = {
            member.name: self.wanted[member.name] if member.failed else member.definition
            for member in self.members
            if member.name in self.wanted or not member.failed
        } | batch
        return None if stop == self.wanted else stop
