"""Work on a very large stack goes to a thread, so that the event loop stays free for all other stacks."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

MANY = 2000  # resources: what the loop gets through in about 10 ms


async def aside_if_large(resources: int, work: Callable[[], T]) -> T:
    return await asyncio.to_thread(work) if resources > MANY else work()
