"""The lines in which incarnations wait to change a parent object. They are joined and left under the root's lock."""

from stoker.engine.store.database import Connection, Pool, queries
from stoker.schemas.records import Incarnation

SQL = queries(__file__)


async def join(connection: Connection, root_id: str, row: Incarnation, parent: str) -> None:
    await connection.execute(SQL["join"], row.id, root_id, row.stack_id, row.name, parent)


async def is_behind(pool: Pool, row: Incarnation) -> bool:
    return bool(await pool.fetchval(SQL["is_behind"], row.id))


async def leave(connection: Connection, resource_id: int) -> list[tuple[str, str]]:
    """The stack and name of whoever is to be woken."""
    return [(stack_id, name) for stack_id, name in await connection.fetch(SQL["leave"], resource_id)]
