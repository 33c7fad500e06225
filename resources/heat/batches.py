"""Takes a group to its goal a few members at a time. Each stop is worked out afresh from the members as they stand."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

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


class Stop(NamedTuple):
    definitions: dict[str, JsonMap]
    held: set[str]  # the members that stay exactly as they are


class Rollout:
    """How far the members are from the wanted definitions. Those `behind` need an update whatever theirs says."""

    def __init__(
        self, members: Sequence[Member], wanted: Mapping[str, JsonMap], pace: Pace, behind: Collection[str] = ()
    ) -> None:
        self.wanted, self.pace = wanted, pace
        self.serving = {m.name: m.definition for m in members if m.physical_id and not m.failed}
        broken = {member.name for member in members if member.failed}
        self.missing = [name for name in wanted if name not in self.serving and name not in broken]
        self.outdated = [
            name
            for name, definition in wanted.items()
            if name in self.serving and (name in behind or self.serving[name] != definition)
        ]
        self.mended = {name: definition for name, definition in wanted.items() if name in broken}
        self.slack = len(self.serving) - min(pace.min_in_service, len(wanted))

    @property
    def shortfall(self) -> int:
        """How many more members it takes before a whole batch can be out of service."""
        if not self.outdated:
            return 0
        whole_batch = min(self.pace.max_batch_size, len(self.outdated))
        return max(whole_batch - self.slack - len(self.missing) - len(self.mended), 0)

    def next_stop(self, spares: Iterable[tuple[str, JsonMap]]) -> Stop | None:
        """The members after one more batch, or None if that batch is the last step.

        Members are added before any is touched, and those that the goal drops go on serving until the end.
        Failed ones serve nobody, so they are all mended or dropped in the first batch.
        """
        additions = [(name, self.wanted[name]) for name in self.missing] + list(islice(spares, self.shortfall))
        size = self.pace.max_batch_size
        batch = self.mended | dict(additions[: max(size - len(self.mended), 0)])
        room = max(min(size - len(batch), self.slack), 0 if batch else 1)
        batch |= {name: self.wanted[name] for name in self.outdated[:room]}
        definitions = self.serving | batch
        if not batch or (definitions.keys() == self.wanted.keys() and room >= len(self.outdated)):
            return None
        return Stop(definitions, self.serving.keys() - batch.keys())
