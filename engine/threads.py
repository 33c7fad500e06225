"""Work on a very large stack or request goes to a thread, so that the event loop stays free for all other stacks."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

MANY = 2000  # resources: what the loop gets through in about 10 ms
MANY_BYTES = 64 * 1024  # of a request


async def aside_if_large(size: int, work: Callable[[], T], large: int = MANY) -> T:
    return await asyncio.to_thread(work) if size > large else work()
