"""Stopping background tasks for certain."""

import asyncio


async def cancel_all(*tasks: asyncio.Task[object]) -> None:
    """Again and again: a driver may turn a cancellation into an error of its own, which a patient task outlives."""
    ended = asyncio.gather(*tasks, return_exceptions=True)
    while not all(task.done() for task in tasks):
        for task in tasks:
            task.cancel()
        await asyncio.wait([ended], timeout=1)
