"""Lets callers that want the same thing share one call."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

from cachetools import TTLCache

T = TypeVar("T")


class Shared(Generic[T]):
    """Remembers results for a while, and failures not at all. A caller that is cancelled does not stop the call."""

    def __init__(self, size: int, seconds: float) -> None:
        self._calls: TTLCache[Hashable, asyncio.Task[T]] = TTLCache(size, seconds)

    async def get(self, key: Hashable, fetch: Callable[[], Coroutine[Any, Any, T]]) -> T:
        call = self._calls.get(key)
        if call is None:
            call = self._calls[key] = asyncio.create_task(fetch())
            call.add_done_callback(lambda done: self._drop_failure(key, done))
        return call.result() if call.done() else await asyncio.shield(call)

    def forget(self, key: Hashable, stale: T) -> None:
        """Drop this result, unless another caller has already replaced it."""
        call = self._calls.get(key)
        if call and call.done() and not call.cancelled() and not call.exception() and call.result() is stale:
            del self._calls[key]

    def _drop_failure(self, key: Hashable, call: asyncio.Task[T]) -> None:
        if (call.cancelled() or call.exception()) and self._calls.get(key) is call:
            del self._calls[key]
