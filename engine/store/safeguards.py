"""What a user has ruled for a tree of stacks: what is protected, what a plan allowed, and what is no drift."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from stoker.engine.store.database import Connection, Pool, queries

SQL = queries(__file__)


class Safeguards(NamedTuple):
    protected: Sequence[str] = ()
    ignored: Sequence[str] = ()
    since: datetime | None = None  # when the running create or update began
    approved: Collection[int] | None = None  # the incarnations that its plan destroys, if it has one


async def of_roots(source: Connection | Pool, root_ids: list[str]) -> dict[str, Safeguards]:
    return {
        root_id: Safeguards(protected, ignored, since, approved and frozenset(approved))
        for root_id, protected, ignored, since, approved in await source.fetch(SQL["of_roots"], root_ids)
    }


async def of_root(source: Connection | Pool, root_id: str) -> Safeguards:
    return (await of_roots(source, [root_id])).get(root_id, Safeguards())


async def protect(connection: Connection, root_id: str, path: str) -> None:
    await connection.execute(SQL["protect"], root_id, path)


async def unprotect(connection: Connection, root_id: str, path: str) -> bool:
    return bool(await connection.fetch(SQL["unprotect"], root_id, path))


async def basis(source: Connection | Pool, root_id: str) -> str:
    """A fingerprint of all that a plan is made from."""
    return str(await source.fetchval(SQL["basis"], root_id))
