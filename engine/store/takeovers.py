"""Stacks and credentials that arrive from Heat with ids of their own."""

from collections.abc import Sequence

from stoker.engine.store.database import Connection, Database, queries
from stoker.engine.store.rows import clean
from stoker.schemas.records import Stack

SQL = queries(__file__)


async def taken(connection: Connection, stack_ids: Sequence[str], root: Stack) -> bool:
    """Whether another tree has one of these ids. The answer holds until the transaction ends."""
    await connection.execute(SQL["one_at_a_time"])
    return bool(await connection.fetchval(SQL["taken"], stack_ids, root.id, root.project))


async def forget(connection: Connection, root_id: str) -> None:
    await connection.execute(SQL["forget"], root_id)


async def keep_guest(database: Database, resource_id: int, access_key: str, secret: str) -> None:
    await database.pool.execute(SQL["keep_guest"], resource_id, clean(access_key), database.vault.seal(secret))
