"""The calls of a queue's handler that are under way."""

import asyncio

import structlog

from stoker.engine.cancelling import cancel_all
from stoker.engine.queue.contract import Handler, Lane

SETTLE_SECONDS = 2

log = structlog.get_logger()


class Handling:
    """Owns each call, so that it outlives the connection that brought its message: it may be claiming tasks."""

    def __init__(self) -> None:
        self._calls: set[asyncio.Task[bool]] = set()

    async def run(self, handler: Handler, ids: list[int], lane: Lane) -> bool:
        """Whether the handler returned without an error."""
        call = asyncio.create_task(_call(handler, ids, lane))
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)
        return await asyncio.shield(call)

    async def settle(self) -> None:
        if self._calls:
            await asyncio.wait(self._calls, timeout=SETTLE_SECONDS)

    async def cancel(self) -> None:
        await cancel_all(*self._calls)


async def _call(handler: Handler, ids: list[int], lane: Lane) -> bool:
    try:
        await handler(ids, lane)
    except Exception:
        log.exception("a message could not be handled", tasks=len(ids))
        return False
    return True
