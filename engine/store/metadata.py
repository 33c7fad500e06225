"""The metadata that signals and types lay over the template's. Writers take turns on its row, outside any lease."""

from collections.abc import Callable
from typing import TypeVar

from stoker.engine.store.database import Connection, Database, queries
from stoker.engine.store.rows import clean, incarnation_of
from stoker.engine.store.software import SoftwareStore
from stoker.engine.store.vault import Vault
from stoker.schemas.records import Incarnation
from stoker.schemas.values import JsonMap

SQL = queries(__file__)
T = TypeVar("T")


async def own_metadata(database: Database, resource_id: int, within: Connection | None = None) -> JsonMap:
    document: JsonMap = {}
    for body, signals in await (within or database.pool).fetch(SQL["read"], resource_id):
        document = database.vault.open(body) | dict(map(database.vault.open, signals))
    return document


async def stored_metadata(database: Database, resource_id: int) -> JsonMap:
    """As readers see it. A server's deployments are listed afresh, so there is no copy to fall behind."""
    document = await own_metadata(database, resource_id)
    if "os-collect-config" in document and (owner := await database.pool.fetchrow(SQL["owner"], resource_id)):
        document["deployments"] = await SoftwareStore(database, owner["project"]).offered(owner["physical_id"] or "")
    return document


async def edit_metadata(database: Database, resource_id: int, change: Callable[[JsonMap], T]) -> T:
    async with database.transaction() as connection:
        return await edit_within(connection, database.vault, resource_id, change)


async def edit_within(connection: Connection, vault: Vault, resource_id: int, change: Callable[[JsonMap], T]) -> T:
    document = await lock(connection, vault, resource_id)
    result = change(document)
    await connection.execute(SQL["write"], resource_id, vault.seal(document))
    return result


async def lock(connection: Connection, vault: Vault, resource_id: int) -> JsonMap:
    """The document, without a handle's signals."""
    document: JsonMap = vault.open(await connection.fetchval(SQL["lock"], resource_id, vault.seal({})))
    return document


async def find_peer(database: Database, stack_id: str, text: str) -> Incarnation | None:
    if row := await database.pool.fetchrow(SQL["peer"], stack_id, clean(text)):
        return incarnation_of(database.vault, row)
    # References are sealed, so the few that are not physical ids take a search.
    peers = (incarnation_of(database.vault, row) for row in await database.pool.fetch(SQL["peers"], stack_id))
    return next((peer for peer in peers if peer.state.reference == text), None)
