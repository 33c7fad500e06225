"""The queue of a Stoker that is one process."""

import asyncio
from collections import Counter
from collections.abc import Sequence

from stoker.engine.cancelling import cancel_all
from stoker.engine.queue.contract import PREFETCH, DeadLetter, Depth, Handler, Lane, Requeued, into_messages, queue_name
from stoker.engine.queue.handling import Handling


class MemoryQueue:
    def __init__(self) -> None:
        self._lanes: dict[Lane, asyncio.Queue[list[int]]] = {lane: asyncio.Queue() for lane in Lane}
        self._consumers: list[asyncio.Task[None]] = []
        self._handling = Handling()

    async def start(self) -> None:
        pass

    async def close(self) -> None:
        await cancel_all(*self._consumers)
        await self._handling.cancel()

    def healthy(self) -> bool:
        return True

    def publish(self, ids: Sequence[int]) -> None:
        for lane, message in into_messages(ids):
            self._lanes[lane].put_nowait(message)

    async def consume(self, handler: Handler) -> None:
        self._consumers += [asyncio.create_task(self._deliver(lane, handler)) for lane in Counter(PREFETCH).elements()]

    async def stop_consuming(self) -> None:
        await cancel_all(*self._consumers)
        self._consumers.clear()
        await self._handling.settle()

    async def depths(self) -> list[Depth]:
        workers = len(self._consumers) // sum(PREFETCH.values())
        return [Depth(queue_name(lane), waiting.qsize(), workers) for lane, waiting in self._lanes.items()]

    async def dead_letters(self, most: int) -> list[DeadLetter]:
        """A message whose handler fails is dropped, and left to the sweeper."""
        return []

    async def requeue_dead_letters(self) -> Requeued:
        return Requeued()

    async def _deliver(self, lane: Lane, handler: Handler) -> None:
        while True:
            await self._handling.run(handler, await self._lanes[lane].get(), lane)
