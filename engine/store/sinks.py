"""Which stacks send their events elsewhere, and how far each has got. The events table is the outbox."""

from dataclasses import dataclass
from datetime import timedelta

import asyncpg

from stoker.engine.store.database import Connection, Database, queries
from stoker.engine.store.vault import Vault
from stoker.schemas.values import JsonMap

SQL = queries(__file__)
HOLD = timedelta(seconds=30)  # also the pause after a try that did not finish


@dataclass(frozen=True, slots=True)
class Backlog:
    stack_id: str
    sinks: list[JsonMap]
    events: list[asyncpg.Record]


async def subscribe(connection: Connection, vault: Vault, stack_id: str, sinks: list[JsonMap]) -> None:
    if sinks:
        await connection.execute(SQL["subscribe"], stack_id, vault.seal(sinks))
    else:
        await connection.execute(SQL["unsubscribe"], stack_id)


async def take(database: Database, limit: int) -> Backlog | None:
    """The oldest unsent events of some stack. Nobody else gets that stack's until `advance`, or for a while."""
    if not (row := await database.pool.fetchrow(SQL["take"], HOLD)):
        return None
    events = await database.pool.fetch(SQL["unsent"], row["stack_id"], row["sent"], limit)
    return Backlog(row["stack_id"], database.vault.open(row["body"]), events)


async def advance(database: Database, backlog: Backlog) -> None:
    last = max((event["id"] for event in backlog.events), default=0)
    await database.pool.execute(SQL["advance"], backlog.stack_id, last)


async def drop_finished(database: Database) -> None:
    await database.pool.execute(SQL["drop_finished"])
