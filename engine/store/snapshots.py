"""Snapshots, and their parts: one for each resource that saved something."""

from dataclasses import dataclass

from asyncpg import Record

from stoker.engine.store.database import Connection, Database, Pool, queries
from stoker.engine.store.rows import clean
from stoker.schemas.records import Snapshot, Stack
from stoker.schemas.values import JsonMap

SQL = queries(__file__)


@dataclass(frozen=True, slots=True)
class Part:
    path: list[str]  # of the resource, from the root
    physical_id: str
    state: JsonMap  # enough of the resource's to remove the part when the resource is gone
    saved: JsonMap


async def of_stack(source: Connection | Pool, stack_id: str) -> list[Snapshot]:
    return [Snapshot(*record) for record in await source.fetch(SQL["of_stack"], stack_id)]


async def add(connection: Connection, stack: Stack, name: str | None) -> Snapshot:
    (record,) = await connection.fetch(SQL["add"], stack.id, name and clean(name), stack.revision)
    return Snapshot(*record)


async def save_part(database: Database, snapshot_id: str, part: Part) -> None:
    body = database.vault.seal([part.physical_id, part.state, part.saved])
    await database.pool.execute(SQL["save_part"], snapshot_id, part.path, body)


async def parts(database: Database, snapshot_id: str) -> list[Part]:
    return [_part_of(database, record) for record in await database.pool.fetch(SQL["parts"], snapshot_id)]


async def part(database: Database, part_id: int | None) -> Part | None:
    record = await database.pool.fetchrow(SQL["part"], part_id)
    return _part_of(database, record) if record else None


async def begin_deleting(connection: Connection, stack_id: str, snapshot_id: str | None) -> list[tuple[int, str]]:
    """The id of each part to remove, and a name for its task that no resource can have."""
    return [(part_id, name) for part_id, name in await connection.fetch(SQL["begin_deleting"], stack_id, snapshot_id)]


async def remove_part(database: Database, stack_id: str, part_id: int | None) -> None:
    """Two commits, so that of two last parts at least one sees the other gone."""
    await database.pool.execute(SQL["remove_part"], part_id)
    await database.pool.execute(SQL["remove_emptied"], stack_id)


async def fail_deleting(database: Database, part_id: int | None, reason: str) -> None:
    await database.pool.execute(SQL["fail_deleting"], part_id, clean(reason))


def _part_of(database: Database, record: Record) -> Part:
    return Part(record["path"], *database.vault.open(record["body"]))
