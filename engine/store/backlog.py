"""How much work there is, over all projects."""

from dataclasses import dataclass
from datetime import timedelta

from stoker.engine.store.database import Database, queries

SQL = queries(__file__)

OVERDUE_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Backlog:
    ready: int  # they lack only a worker
    overdue: int  # those of the ready ones that have lacked it for long
    running: int
    waiting: int  # for the cloud, a timer, a signal or a nested stack
    blocked: int  # behind other tasks
    oldest_seconds: float  # of the ready ones


async def count(database: Database) -> Backlog:
    (row,) = await database.pool.fetch(SQL["count"], timedelta(seconds=OVERDUE_SECONDS))
    return Backlog(*row)
