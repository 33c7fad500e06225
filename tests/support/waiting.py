"""Waiting for something to become true, in place of sleeping."""

import asyncio
import inspect
import os
import time

REAL_CLOUD = os.environ.get("OS_CLOUD")
PATIENCE = 600 if REAL_CLOUD else 45


async def eventually(check, what="the condition", seconds=PATIENCE):
    """Call `check`, which may be async, until it gives something true, and return that."""
    deadline, pause = time.monotonic() + seconds, 0.005
    while True:
        value = check()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what} after {seconds} s")
        await asyncio.sleep(pause)
        pause = min(pause * 1.4, 0.1)
