"""Stacks and credentials that arrive from Heat with ids of their own."""

from collections.abc import Sequence

from stoker.engine.store import pruning
from stoker.engine.store.database import Connection, Database, queries
from stoker.engine.store.rows import clean, incarnation_of
from stoker.engine.store.vault import Vault
from stoker.schemas.records import Incarnation, Stack

SQL = queries(__file__)


async def taken(connection: Connection, stack_ids: Sequence[str], root: Stack) -> bool:
    """Whether another tree has one of these ids. The answer holds until the transaction ends."""
    await connection.execute(SQL["one_at_a_time"])
    return bool(await connection.fetchval(SQL["taken"], stack_ids, root.id, root.project))


async def incarnations(connection: Connection, vault: Vault, root_id: str) -> list[Incarnation]:
    return [incarnation_of(vault, record) for record in await connection.fetch(SQL["incarnations"], root_id)]


async def forget(connection: Connection, root_id: str) -> None:
    """Make way for another attempt, which brings the same stacks, keys and deployments again."""
    stack_ids = await connection.fetchval(SQL["tree"], root_id)
    await connection.execute(SQL["drop_deployments"], stack_ids)
    await pruning.drop_records(connection, stack_ids)


async def keep_guest(database: Database, resource_id: int, access_key: str, secret: str) -> None:
    await database.pool.execute(SQL["keep_guest"], resource_id, clean(access_key), database.vault.seal(secret))
