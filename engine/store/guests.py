"""The credentials of guests, and the address at which they reach the API."""

import secrets
from dataclasses import dataclass, field

from stoker.engine.store.database import Database, queries
from stoker.engine.store.rows import clean, incarnation_of, stack_of
from stoker.schemas.records import Incarnation, Stack

SQL = queries(__file__)


@dataclass(frozen=True, slots=True)
class Holder:
    """The incarnation that a credential reaches. It need not be the current one: it may be on its way out."""

    id: str
    secret: str = field(repr=False)
    stack: Stack
    incarnation: Incarnation


async def issue(database: Database, resource_id: int) -> tuple[str, str]:
    """The incarnation's id and secret, made now if it has none."""
    pool, vault = database.pool, database.vault
    [row] = await pool.fetch(SQL["of_resource"], resource_id) or await pool.fetch(
        SQL["issue"], resource_id, secrets.token_hex(16), vault.seal(secrets.token_hex(24))
    )
    return row["id"], vault.open(row["body"])


async def holder(database: Database, guest_id: str) -> Holder | None:
    row = await database.pool.fetchrow(SQL["holder"], clean(guest_id))
    if not row:
        return None
    vault = database.vault
    return Holder(guest_id, vault.open(row["body"]), stack_of(row["stack"]), incarnation_of(vault, row["resource"]))


async def forget(database: Database, resource_id: int) -> None:
    await database.pool.execute(SQL["forget"], resource_id)


async def forget_orphans(database: Database) -> None:
    """Drop the rows of incarnations that went without a `discard`: the retained and the abandoned."""
    await database.pool.execute(SQL["forget_orphans"])


async def announce(database: Database, url: str) -> None:
    await database.pool.execute(SQL["announce"], url)


async def listener(database: Database) -> str | None:
    url: str | None = await database.pool.fetchval(SQL["listener"])
    return url
