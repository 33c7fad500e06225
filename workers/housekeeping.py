"""Chores beside the tasks: saying that this worker is alive, and giving back trusts that nothing needs."""

import asyncio
import contextlib
import socket
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable

import structlog

from stoker.engine.context import Engine
from stoker.engine.store import housekeeping
from stoker.engine.store.database import OUTAGES
from stoker.resources.cloud import trusts

log = structlog.get_logger()

CREDENTIAL_SECONDS = 60
CREDENTIALS_AT_ONCE = 20


@contextlib.asynccontextmanager
async def keeping_house(engine: Engine) -> AsyncIterator[None]:
    database, worker_id = engine.database, str(uuid.uuid4())
    # A step that began before its stack was given a new credential still holds the old one.
    grace = 2 * engine.settings.cloud_timeout_seconds
    chores = [
        _every(housekeeping.BEAT_SECONDS, lambda: housekeeping.beat(database, worker_id, socket.gethostname())),
        _every(CREDENTIAL_SECONDS, lambda: retire_credentials(engine, grace)),
    ]
    running = [asyncio.create_task(chore) for chore in chores]
    try:
        yield
    finally:
        for task in running:
            task.cancel()
        await asyncio.wait(running)
        with contextlib.suppress(*OUTAGES):
            await asyncio.wait_for(housekeeping.leave(database, worker_id), 2)


async def retire_credentials(engine: Engine, grace: float) -> None:
    """The row goes after its trust, so that a trust is never forgotten."""
    await housekeeping.mark_unused_credentials(engine.database)
    while unused := await housekeeping.take_unused_credentials(engine.database, grace, CREDENTIALS_AT_ONCE):
        for credential_id, credential in unused.items():
            await trusts.revoke(engine.clouds, credential)
            await housekeeping.forget_credential(engine.database, credential_id)


async def _every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await chore()
        except Exception as error:
            log.warning("a chore failed, and will be tried again", error=repr(error))
        await asyncio.sleep(seconds)
