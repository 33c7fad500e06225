"""Polls that fall due together, or soon after one that the service was slow to answer, share a list call."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from stoker.resources.outcomes import Failed, Gone, Transient
from stoker.schemas.values import JsonMap

MOST_IN_A_FILTER = 80  # their ids must fit in a URL
LISTED_FOR_ONE = 25  # with no filter, how far a list is read for each object that is wanted
LONGEST_GATHERING = 1  # seconds, so that one call which hangs holds no others up


@dataclass(slots=True)
class Sighting:
    """What one poll found, and how to repeat it."""

    of: Hashable
    found: JsonMap | Gone
    look_again: Callable[[], Awaitable["Sighting"]]


class Answer(NamedTuple):
    found: dict[str, JsonMap | Gone]  # by id
    whole: bool = False  # a list was read to its end


Ask = Callable[[Sequence[str]], Awaitable[Answer]]


class Polls:
    def __init__(self) -> None:
        self._gathering: dict[Hashable, tuple[list[str], asyncio.Task[Answer]]] = {}
        self._resting: dict[Hashable, asyncio.Future[None]] = {}

    async def join(self, key: Hashable, object_id: str, ask: Ask, *, filtered: bool) -> Answer:
        """The answer to a call that starts after this one."""
        if key not in self._gathering or (filtered and len(self._gathering[key][0]) >= MOST_IN_A_FILTER):
            fresh: list[str] = []
            self._gathering[key] = fresh, asyncio.create_task(self._gather(key, fresh, ask))
        ids, call = self._gathering[key]
        ids.append(object_id)
        return await asyncio.shield(call)

    async def _gather(self, key: Hashable, ids: list[str], ask: Ask) -> Answer:
        """A service gets as long a rest as its last answer took, so polls never take most of a busy one's time."""
        if earlier := self._resting.get(key):
            await asyncio.wait([earlier], timeout=LONGEST_GATHERING)
        await asyncio.sleep(0)  # lets every step that is ready to run add its id
        if key in self._gathering and self._gathering[key][0] is ids:
            del self._gathering[key]
        loop = asyncio.get_running_loop()
        rested = self._resting[key] = loop.create_future()
        began = loop.time()
        try:
            return await ask(list(dict.fromkeys(ids)))
        finally:
            loop.call_later(min(loop.time() - began, LONGEST_GATHERING), self._end_rest, key, rested)

    def _end_rest(self, key: Hashable, rested: asyncio.Future[None]) -> None:
        rested.set_result(None)
        if self._resting.get(key) is rested:
            del self._resting[key]


async def pick_out(ids: Sequence[str], pages: AsyncIterator[Sequence[JsonMap]]) -> Answer:
    wanted, found, listed = set(ids), dict[str, JsonMap | Gone](), 0
    try:
        async for page in pages:
            found |= {each["id"]: each for each in page if each["id"] in wanted}
            listed += len(page)
            if len(found) == len(wanted) or listed >= LISTED_FOR_ONE * len(ids):
                return Answer(found)
    except Transient:
        raise
    except Failed:  # policy may allow showing and forbid listing, and a page's marker may have been deleted
        return Answer(found)
    return Answer(found, whole=True)
