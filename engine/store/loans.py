"""An adopted or imported object is only on loan, and never deleted, until its root has converged with it."""

from collections.abc import Sequence

from stoker.engine.store.database import Connection, Pool, queries

SQL = queries(__file__)


async def add(source: Connection | Pool, root_id: str, resource_ids: Sequence[int]) -> None:
    await source.execute(SQL["add"], root_id, resource_ids)


async def has(pool: Pool, root_id: str, resource_id: int) -> bool:
    return bool(await pool.fetchval(SQL["has"], root_id, resource_id))


async def settle(connection: Connection, root_ids: Sequence[str]) -> None:
    if root_ids:
        await connection.execute(SQL["settle"], root_ids)
