"""How a trace gets from the API to the workers: by the database, so it survives lost messages and dead workers."""

from stoker.engine.store.database import Connection, Database, queries
from stoker.resources import tracing
from stoker.resources.cloud.sharing import Shared
from stoker.schemas.work import Task

SQL = queries(__file__)

_parents: Shared[str | None] = Shared(10_000, 600)


async def save_current(connection: Connection, root_id: str) -> None:
    if parent := tracing.headers().get("traceparent"):
        await connection.execute(SQL["save"], root_id, parent)


async def parent_of(database: Database, task: Task) -> dict[str, str]:
    """As headers. It is read once for each traversal, and a task outside any starts a trace of its own."""
    if task.traversal is None:
        return {}
    key = task.root_id, task.traversal
    parent = await _parents.get(key, lambda: database.pool.fetchval(SQL["parent"], task.root_id))
    return {"traceparent": parent} if parent else {}
