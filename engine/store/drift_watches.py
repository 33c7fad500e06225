"""How a root stack is checked for drift."""

from collections.abc import Sequence
from dataclasses import dataclass

from stoker.engine.store.database import Database, queries
from stoker.engine.store.rows import clean
from stoker.schemas.values import Json

SQL = queries(__file__)


@dataclass(frozen=True, slots=True)
class Watch:
    every_seconds: int | None = None
    ignore: Sequence[str] = ()
    last_report: Json = None  # of a scheduled check


async def watch_of(database: Database, root_id: str) -> Watch:
    record = await database.pool.fetchrow(SQL["get"], root_id)
    return Watch(record[0], record[1], record[2] and database.vault.open(record[2])) if record else Watch()


async def set_watch(database: Database, root_id: str, every_seconds: int | None, ignore: Sequence[str]) -> None:
    await database.pool.execute(SQL["set"], root_id, every_seconds, [clean(each) for each in ignore])


async def take_due(database: Database) -> str | None:
    root_id: str | None = await database.pool.fetchval(SQL["take_due"])
    return root_id


async def keep_report(database: Database, root_id: str, report: Json) -> None:
    await database.pool.execute(SQL["keep_report"], root_id, database.vault.seal(report))
