"""A project's burst of requests begins a few at a time, so that another project's request is never behind all of it."""

import asyncio
from collections.abc import AsyncIterator, Hashable
from contextlib import ExitStack, asynccontextmanager
from weakref import WeakValueDictionary

AT_ONCE = 3
# A request that is still running by then is waiting for something, perhaps for another request in its own line.
LONGEST_SECONDS = 0.025


class Pacer:
    def __init__(self) -> None:
        self._lines: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()

    @asynccontextmanager
    async def in_line(self, key: Hashable) -> AsyncIterator[None]:
        line = self._lines.setdefault(key, asyncio.Semaphore(AT_ONCE))
        await line.acquire()
        with ExitStack() as place:
            place.callback(line.release)
            place.callback(asyncio.get_running_loop().call_later(LONGEST_SECONDS, place.close).cancel)
            yield
