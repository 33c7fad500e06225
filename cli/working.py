"""A worker, for as long as a `with` block lasts."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from stoker.engine.context import Engine
from stoker.workers.worker import Worker


@contextlib.asynccontextmanager
async def working(engine: Engine, stop: asyncio.Event) -> AsyncIterator[Worker]:
    """The worker drains on the way out. Should it crash, it sets `stop`: a process must not linger without it."""
    worker = Worker(engine)
    running = asyncio.create_task(worker.run())
    running.add_done_callback(lambda _: stop.set())
    try:
        yield worker
    finally:
        worker.stop()
        await running
