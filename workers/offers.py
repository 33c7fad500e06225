"""The tasks that a worker has been offered, and which of them it has room to claim."""

import asyncio
from collections import deque
from collections.abc import Collection, Sequence
from typing import NamedTuple

from stoker.engine.queue.contract import Lane

OVERTAKING_SHARE = 1 / 4  # of the slots: all the others may be waiting for one huge template, or for one slow service


class Offer(NamedTuple):
    ids: Sequence[int]
    lane: Lane
    tried: asyncio.Future[None]


class Offers:
    """They are taken whole and in order, so none starves. An express one that would wait overtakes, in slots apart."""

    def __init__(self, slots: int) -> None:
        self._apart = int(slots * OVERTAKING_SHARE)
        self._ordinary = slots - self._apart
        self.waiting: deque[Offer] = deque()
        self._overtakers: set[int] = set()

    def take(self, running: Collection[int]) -> tuple[list[Offer], int]:
        """Those that fit beside the running tasks, and the room that is left once none waits."""
        self._overtakers.intersection_update(running)
        room, taken = self._ordinary - len(running) + len(self._overtakers), []
        # Taking one sooner would fetch the next message too, which an idle worker could have had.
        while self.waiting and room >= min(len(self.waiting[0].ids), self._ordinary):
            taken.append(self.waiting.popleft())
            room -= len(taken[-1].ids)
        for offer in [each for each in self.waiting if each.lane is Lane.EXPRESS]:
            if len(self._overtakers) < self._apart:
                self.waiting.remove(offer)
                self._overtakers.update(offer.ids)
                taken.append(offer)
        return taken, 0 if self.waiting else max(room, 0)
