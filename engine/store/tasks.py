"""Results in and claims out: a worker's side of the tasks and their leases."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from stoker.engine.store.database import Connection, Database, queries
from stoker.engine.store.rows import Row, event_row, incarnation_of, incarnation_row, stack_of, task_of
from stoker.engine.store.vault import Vault
from stoker.schemas.records import Incarnation
from stoker.schemas.work import Claim, Result

SQL = queries(__file__)


@dataclass(slots=True)
class Advance:
    refused: set[int]  # tasks whose results were not stored
    ready: list[int]  # tasks that are due, and were not claimed
    claims: list[Claim]


class Wait(NamedTuple):
    """A stored wait. No step of the task can run while `wakes` stays and `lasts_until` has not come."""

    task_id: int
    wakes: int
    lasts_until: float  # database time


async def advance(
    connection: Connection, vault: Vault, results: Sequence[Result], wanted: Sequence[int], room: int, lease: float
) -> Advance:
    encoded = [_result_row(vault, result) for result in results]
    (answer,) = await connection.fetch(SQL["advance"], encoded, wanted, room, timedelta(seconds=lease))
    refused, ready, claimed, their_stacks, their_rows, now = answer
    stacks = {record["id"]: stack_of(record) for record in their_stacks or ()}
    rows: dict[tuple[str, str], list[Incarnation]] = {}
    for record in their_rows or ():
        row = incarnation_of(vault, record)
        rows.setdefault((row.stack_id, row.name), []).append(row)
    claims = [
        Claim(task_of(vault, task), token, lapses, now, stacks[task["stack_id"]], rows)
        for task, token, lapses in claimed or ()
    ]
    return Advance(set(refused or ()), ready or [], claims)


def _result_row(vault: Vault, result: Result) -> Row:
    task = result.claim.task
    saved = [incarnation_row(vault, result.saved)] if result.saved else None
    events = [event_row(vault, task.root_id, task.stack_id, event) for event in result.events]
    return (
        *(task.root_id, task.stack_id, task.name, task.id, result.claim.token, task.wakes),
        *(result.outcome, result.starts, saved, result.chosen, result.removed, events, result.delay, result.cause),
    )


async def renew(database: Database, tokens: Sequence[int], lease: float) -> set[int]:
    return {record["token"] for record in await database.pool.fetch(SQL["renew"], tokens, timedelta(seconds=lease))}


async def hasten(database: Database, waits: Sequence[Wait]) -> dict[int, datetime]:
    """End those of the waits that still stand, and give their tasks' new due times."""
    records = await database.pool.fetch(SQL["hasten"], *zip(*waits, strict=True))
    return {record["id"]: record["due_at"] for record in records}


async def count_lapse(database: Database, claim: Claim) -> None:
    await database.pool.execute(SQL["count_lapse"], claim.task.stack_id, claim.task.name, claim.token)


async def overdue(database: Database, by_seconds: float, limit: int) -> list[int]:
    return [record["id"] for record in await database.pool.fetch(SQL["overdue"], timedelta(seconds=by_seconds), limit)]
