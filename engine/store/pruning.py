"""Removes what has served: deleted stacks, old events and revisions, and the documents that nothing names any more.

Each transaction changes a bounded number of rows, and locks no living root.
"""

from collections.abc import Sequence
from datetime import timedelta

from stoker.engine.store.database import Connection, Database, queries
from stoker.schemas.settings import Settings

SQL = queries(__file__)

STACKS_AT_ONCE, ROWS_AT_ONCE, DOCUMENTS_AT_ONCE, DOCUMENTS_IN_A_PASS = 200, 2000, 100, 100_000
GRACE = timedelta(hours=1)
"""Far longer than a transaction or a request: whoever has just been told of an event or a document still finds it."""


async def take_turn(database: Database, seconds: float) -> bool:
    """True for one worker in each such period."""
    return bool(await database.pool.fetchval(SQL["take_turn"], timedelta(seconds=seconds)))


async def prune(database: Database, settings: Settings, grace: timedelta = GRACE) -> None:
    await _drop_deleted_stacks(database, timedelta(days=settings.keep_deleted_days))
    await _trim_live_stacks(database, settings, grace)
    await _drop_unused_documents(database, grace)


async def drop_records(connection: Connection, stack_ids: Sequence[str]) -> None:
    """All that the engine has written about these stacks. Their objects stay as they are."""
    await connection.execute(SQL["drop_records"], stack_ids)


async def _drop_deleted_stacks(database: Database, age: timedelta) -> None:
    while chosen := await _column(database, "dead_stacks", age, STACKS_AT_ONCE):
        await _delete_in_batches(database, SQL["drop_events"].format(SQL["still_dead"]), chosen)
        async with database.transaction() as connection:
            dead = [stack_id for (stack_id,) in await connection.fetch(SQL["still_dead"], chosen)]
            await connection.execute(SQL["drop_attachments"], dead)
            await drop_records(connection, dead)


async def _trim_live_stacks(database: Database, settings: Settings, grace: timedelta) -> None:
    page = [""]
    while page := await _column(database, "stacks_after", page[-1], STACKS_AT_ONCE):
        for stack_id, last in await database.pool.fetch(SQL["surplus_events"], page, settings.keep_events):
            gone = 0
            while gone is not None and gone < last:
                gone = await database.pool.fetchval(SQL["trim_events"], stack_id, gone, last, grace, ROWS_AT_ONCE)
        await _delete_in_batches(database, SQL["trim_history"], page, settings.keep_revisions)


async def _drop_unused_documents(database: Database, grace: timedelta) -> None:
    """A document is noticed only once all that name it are gone: first revisions, then their parts, then files."""
    unused = await _column(database, "survey_documents", grace, DOCUMENTS_IN_A_PASS)
    for start in range(0, len(unused), DOCUMENTS_AT_ONCE):
        await database.pool.execute(SQL["drop_documents"], unused[start : start + DOCUMENTS_AT_ONCE], grace)


async def _column(database: Database, name: str, *arguments: object) -> list[str]:
    return [record[0] for record in await database.pool.fetch(SQL[name], *arguments)]


async def _delete_in_batches(database: Database, statement: str, *arguments: object) -> None:
    while await database.pool.execute(statement, *arguments, ROWS_AT_ONCE) == f"DELETE {ROWS_AT_ONCE}":
        pass
