"""Reads that are awaited at the same time share one query, with no timer."""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Mapping
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class SharedRead(Generic[K, V]):
    """An answer always comes from a query that began after it was asked for, so it is never stale."""

    def __init__(self, fetch: Callable[[list[K]], Awaitable[Mapping[K, V]]]) -> None:
        self._fetch = fetch
        self._keys: set[K] = set()
        self._next: asyncio.Task[Mapping[K, V]] | None = None

    async def many(self, keys: list[K]) -> Mapping[K, V]:
        """What was found for these keys, and perhaps for others."""
        self._keys.update(keys)
        self._next = self._next or asyncio.create_task(self._run())
        return await asyncio.shield(self._next)

    async def one(self, key: K) -> V | None:
        return (await self.many([key])).get(key)

    async def _run(self) -> Mapping[K, V]:
        keys, self._keys, self._next = list(self._keys), set(), None
        return await self._fetch(keys)
