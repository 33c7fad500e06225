"""Works out the batches in which a group reaches its goal, from the members as they stand."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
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
        self.wanted, self.pace = wanted, pace
        broken = {member.name: member for member in members if member.failed or member.changing}
        self.serving = {m.name: m.definition for m in members if m.physical_id and m.name not in broken}
        self.missing = deque(name for name in wanted if name not in self.serving and name not in broken)
        self.outdated = deque(
            name for name, definition in wanted.items() if self.serving.get(name, definition) != definition
        )
        self.unfinished = deque(name for name in wanted if name in broken and not broken[name].has_served)
        self.ailing = deque(name for name in wanted if name in broken and broken[name].has_served)
        self.redefines = bool(self.outdated) or any(broken[name].definition != wanted[name] for name in self.ailing)
        self.slack = len(self.serving) - min(pace.min_in_service, len(wanted))

    @property
    def shortfall(self) -> int:
        """How many more members it takes before a whole batch can be out of service."""
        if not self.outdated:
            return 0
        whole_batch = min(self.pace.max_batch_size, len(self.outdated))
        return max(whole_batch - self.slack - len(self.missing) - len(self.unfinished) - len(self.ailing), 0)

    def batches(self, spares: Iterable[tuple[str, JsonMap]]) -> Iterator[dict[str, JsonMap]]:
        """The members that each one adds or changes. The last is the step to the goal, and may only remove some.

        Members are added before any is touched, and those that the goal drops go on serving until the end.
        Those that have failed or are still changing come first. Any that never served are mended all at once.
        The others are not counted on, but keep to the batch size: they may only have been interrupted.
        """
        size, spares = self.pace.max_batch_size, iter(spares)
        surplus = not self.serving.keys() <= self.wanted.keys()
        while self.unfinished or self.ailing or self.missing or self.outdated:
            shortfall, batch = self.shortfall, self._take(self.unfinished, len(self.unfinished))
            batch |= self._take(self.ailing, size - len(batch))
            batch |= self._take(self.missing, size - len(batch))
            stand_ins = dict(islice(spares, max(min(shortfall, size - len(batch)), 0)))
            batch |= stand_ins
            room = max(min(size - len(batch), self.slack), 0 if batch else 1)
            self.slack += len(batch)
            surplus |= bool(stand_ins)
            yield batch | self._take(self.outdated, room)
        if surplus:
            yield {}

    def _take(self, names: deque[str], most: int) -> dict[str, JsonMap]:
        return {(name := names.popleft()): self.wanted[name] for _ in range(min(most, len(names)))}
