"""Tells a task that crashes workers from those that were merely on the same workers."""

import asyncio
from collections.abc import Awaitable, Callable

from stoker.engine.store import tasks
from stoker.engine.store.database import Database
from stoker.schemas.work import Claim

SUSPECT_FROM = 2  # lapses. One is an ordinary death of a worker, and its tasks resume all at once


class Suspects:
    """They run one at a time, and each is charged beforehand. A step that ends drops its lease, and so the charge."""

    def __init__(self, database: Database) -> None:
        self._database, self._turn = database, asyncio.Lock()

    async def run(self, claim: Claim, step: Callable[[Claim], Awaitable[None]]) -> None:
        if claim.lapses < SUSPECT_FROM:
            return await step(claim)
        async with self._turn:
            await tasks.count_lapse(self._database, claim)
            return await step(claim)
