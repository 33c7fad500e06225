"""Polls that fall due together share a list call."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Sequence

from stoker.resources.outcomes import Failed, Transient
from stoker.schemas.values import JsonMap

FEWEST = 4  # for fewer, a list costs the service more than it saves
MOST = 80  # their ids must fit in a URL

Lister = Callable[[Sequence[str]], Awaitable[Sequence[JsonMap]]]


class Polls:
    def __init__(self) -> None:
        self._gathering: dict[Hashable, tuple[list[str], asyncio.Task[dict[str, JsonMap]]]] = {}

    async def join(self, key: Hashable, object_id: str, lister: Lister) -> JsonMap | None:
        """The object, from a list that starts after this call. None proves nothing: the caller must ask by id."""
        if key not in self._gathering or len(self._gathering[key][0]) >= MOST:
            fresh: list[str] = []
            self._gathering[key] = fresh, asyncio.create_task(self._list(key, fresh, lister))
        ids, call = self._gathering[key]
        ids.append(object_id)
        return (await asyncio.shield(call)).get(object_id)

    async def _list(self, key: Hashable, ids: list[str], lister: Lister) -> dict[str, JsonMap]:
        await asyncio.sleep(0)  # lets every step that is ready to run add its id
        if key in self._gathering and self._gathering[key][0] is ids:
            del self._gathering[key]
        if len(ids) < FEWEST:
            return {}
        try:
            return {found["id"]: found for found in await lister(ids)}
        except Transient:
            raise
        except Failed:
            return {}  # policy may allow showing and forbid listing
