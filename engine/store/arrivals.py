"""Rows that come to a name with their objects already made."""

from collections.abc import Mapping, Sequence

from stoker.engine.store.database import Connection, Database, queries
from stoker.engine.store.rows import incarnation_row
from stoker.engine.store.vault import Vault
from stoker.schemas.records import Incarnation

SQL = queries(__file__)


async def place(connection: Connection, vault: Vault, rows: Sequence[Incarnation]) -> None:
    await connection.execute(SQL["place"], [incarnation_row(vault, row) for row in rows])


async def move_protections(connection: Connection, root_id: str, moves: Mapping[str, str]) -> None:
    await connection.executemany(SQL["move_protections"], [(root_id, *move) for move in moves.items()])


async def has_guest(database: Database, resource_id: int) -> bool:
    return bool(await database.pool.fetchval(SQL["has_guest"], resource_id))
