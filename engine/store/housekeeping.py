"""Rows that no stack's operation looks after: which workers are alive, and credentials that have served."""

from datetime import datetime, timedelta
from typing import NamedTuple

from stoker.engine.store.database import Database, queries
from stoker.schemas.values import JsonMap

SQL = queries(__file__)

BEAT_SECONDS = 5


class Presence(NamedTuple):
    id: str
    host: str
    started_at: datetime
    seen_at: datetime
    up: bool
    silent_seconds: float
    pid: int
    version: str
    slots: int
    running: int
    draining: bool


async def beat(database: Database, worker_id: str, host: str, pid: int, version: str, slots: int, running: int) -> bool:
    """Whether an operator has asked this worker to drain."""
    return bool(await database.pool.fetchval(SQL["beat"], worker_id, host, pid, version, slots, running))


async def wake_unwatched(database: Database) -> list[int]:
    """The tasks that became due because a worker has missed two beats."""
    rows = await database.pool.fetch(SQL["wake_unwatched"], timedelta(seconds=2 * BEAT_SECONDS))
    return [row["id"] for row in rows]


async def ask_to_drain(database: Database, worker_id: str) -> bool:
    """False if there is no such worker."""
    return bool(await database.pool.fetchval(SQL["ask_to_drain"], worker_id))


async def leave(database: Database, worker_id: str) -> None:
    await database.pool.execute(SQL["leave"], worker_id)


async def workers(database: Database) -> list[Presence]:
    return [Presence(*row) for row in await database.pool.fetch(SQL["workers"], timedelta(seconds=3 * BEAT_SECONDS))]


async def reserve_credential(database: Database, clue: JsonMap) -> int:
    """Written before a trust is asked for, so that a crash leaves something to find the trust by."""
    return int(await database.pool.fetchval(SQL["reserve_credential"], database.vault.seal(clue)))


async def mark_unused_credentials(database: Database) -> None:
    await database.pool.execute(SQL["mark_unused_credentials"])


async def take_unused_credentials(database: Database, unused_for: float, most: int) -> dict[int, JsonMap]:
    rows = await database.pool.fetch(SQL["take_unused_credentials"], timedelta(seconds=unused_for), most)
    return {row["id"]: database.vault.open(row["body"]) for row in rows}


async def forget_credential(database: Database, credential_id: int) -> None:
    await database.pool.execute(SQL["forget_credential"], credential_id)
