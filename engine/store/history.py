"""The past and present of a root stack: the goals that it was given, its events, and the work that is left."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from stoker.engine.store.database import Connection, Database, Pool, queries
from stoker.engine.store.rows import clean
from stoker.engine.store.trees import Trees
from stoker.schemas.records import Stack
from stoker.schemas.status import Action, Status

SQL = queries(__file__)


@dataclass(frozen=True, slots=True)
class Entry:
    number: int
    revision: str
    action: str
    username: str | None
    note: str
    created_at: datetime
    outcome: str


@dataclass(frozen=True, slots=True)
class Happening:
    number: int
    path: str
    stack_id: str
    of_stack: bool  # and not of a resource in it
    type: str
    id: str | None
    action: str
    status: str
    reason: str
    time: datetime


class Unfinished(NamedTuple):
    stack_id: str
    name: str
    queued: bool  # behind other resources
    cause: str | None
    since: datetime | None


async def record(
    trees: Trees,
    stack: Stack,
    action: Action,
    revision: str | None,
    username: str | None,
    note: str,
    approved: Sequence[int] | None,
) -> None:
    """Call it before the operation begins, while `stack` still says how the last one ended."""
    outcome = "SUPERSEDED" if stack.traversal else f"{stack.action}_{stack.status}"
    entry = revision, action, username, clean(note), trees.now, approved
    await trees.connection.execute(SQL["record"], stack.id, outcome, *entry)


async def entries(source: Connection | Pool, root_id: str) -> list[Entry]:
    return [Entry(*record) for record in await source.fetch(SQL["entries"], root_id)]


async def happenings(
    database: Database, root_id: str, first: int | None, limit: int, statuses: Sequence[Status] = tuple(Status)
) -> list[Happening]:
    """From the number `first` on, or else from the start of the latest operation."""
    if first is None:
        first = await database.pool.fetchval(SQL["beginning"], root_id) or 0
    return [Happening(*each) for each in await database.pool.fetch(SQL["happenings"], root_id, first, statuses, limit)]


async def unfinished(database: Database, root_id: str) -> list[Unfinished]:
    return [Unfinished(*record) for record in await database.pool.fetch(SQL["unfinished"], root_id)]
