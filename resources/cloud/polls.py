"""Polls that fall due together share a list call."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Sequence
from dataclasses import dataclass

from stoker.resources.outcomes import Failed, Gone, Transient
from stoker.schemas.values import JsonMap

FEWEST = 2
MOST_IN_A_FILTER = 80  # their ids must fit in a URL
LISTED_FOR_ONE = 25  # with no filter, how far a list is read for each object that is wanted

Pages = Callable[[Sequence[str]], AsyncIterator[Sequence[JsonMap]]]


@dataclass(slots=True)
class Sighting:
    """What one poll found, and how to repeat it."""

    of: Hashable
    found: JsonMap | Gone
    look_again: Callable[[], Awaitable["Sighting"]]


class Polls:
    def __init__(self) -> None:
        self._gathering: dict[Hashable, tuple[list[str], asyncio.Task[dict[str, JsonMap]]]] = {}

    async def join(self, key: Hashable, object_id: str, pages: Pages, *, filtered: bool) -> JsonMap | None:
        """The object, from a list that starts after this call. None proves nothing: the caller must ask by id."""
        if key not in self._gathering or (filtered and len(self._gathering[key][0]) >= MOST_IN_A_FILTER):
            fresh: list[str] = []
            self._gathering[key] = fresh, asyncio.create_task(self._list(key, fresh, pages))
        ids, call = self._gathering[key]
        ids.append(object_id)
        return (await asyncio.shield(call)).get(object_id)

    async def _list(self, key: Hashable, ids: list[str], pages: Pages) -> dict[str, JsonMap]:
        await asyncio.sleep(0)  # lets every step that is ready to run add its id
        if key in self._gathering and self._gathering[key][0] is ids:
            del self._gathering[key]
        wanted, found, listed = set(ids), dict[str, JsonMap](), 0
        if len(ids) < FEWEST:
            return found
        try:
            async for page in pages(ids):
                found |= {each["id"]: each for each in page if each["id"] in wanted}
                listed += len(page)
                if len(found) == len(wanted) or listed >= LISTED_FOR_ONE * len(ids):
                    break
        except Transient:
            raise
        except Failed:
            pass  # policy may allow showing and forbid listing, and a page's marker may have been deleted
        return found
