"""Chores beside the tasks: saying that this worker is alive, pruning, and giving back trusts that nothing needs."""

import asyncio
import os
import socket
import uuid
from contextlib import suppress
from importlib.metadata import version

from stoker.engine.context import Engine
from stoker.engine.reporting.sinks import forward
from stoker.engine.store import guests, housekeeping, pruning, sinks
from stoker.engine.store.database import OUTAGES
from stoker.engine.workflow import drift
from stoker.resources.cloud import trusts

CREDENTIALS_AT_ONCE = 20
LEFTOVER_SECONDS = 600


class Housekeeper:
    seconds = 30  # how often each chore is due
    beat_seconds = housekeeping.BEAT_SECONDS

    def __init__(self, engine: Engine) -> None:
        self._engine, self._id = engine, str(uuid.uuid4())
        self._facts = socket.gethostname(), os.getpid(), version("stoker"), engine.settings.worker_slots

    async def beat(self, running: int) -> bool:
        """Whether an operator has asked this worker to drain."""
        return await housekeeping.beat(self._engine.database, self._id, *self._facts, running)

    async def leave(self) -> None:
        with suppress(*OUTAGES):
            await asyncio.wait_for(housekeeping.leave(self._engine.database, self._id), 2)

    async def forward_events(self) -> None:
        await forward(self._engine)

    async def check_for_drift(self) -> None:
        await drift.check_due(self._engine)

    async def prune(self) -> None:
        if await pruning.take_turn(self._engine.database, LEFTOVER_SECONDS):
            await pruning.prune(self._engine.database, self._engine.settings)
            await self.drop_leftovers()

    async def drop_leftovers(self) -> None:
        await guests.forget_orphans(self._engine.database)
        await sinks.drop_finished(self._engine.database)

    async def retire_credentials(self, grace: float | None = None) -> None:
        """A step that began before its stack got a new credential still holds the old one, hence the `grace`.

        The row goes after its trust, so that a trust is never forgotten.
        """
        database = self._engine.database
        grace = 2 * self._engine.settings.cloud_timeout_seconds if grace is None else grace
        await housekeeping.mark_unused_credentials(database)
        while unused := await housekeeping.take_unused_credentials(database, grace, CREDENTIALS_AT_ONCE):
            for credential_id, credential in unused.items():
                await trusts.revoke(self._engine.clouds, credential)
                await housekeeping.forget_credential(database, credential_id)
