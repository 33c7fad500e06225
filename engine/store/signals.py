"""A handle's signals. They show in its metadata, whose own document holds only those that came with an adoption."""

from collections.abc import Iterable
from hashlib import sha256

from stoker.engine.store import metadata
from stoker.engine.store.database import Connection, Database, queries
from stoker.engine.store.vault import Vault
from stoker.resources.host import Signal, SignalDraft
from stoker.schemas.values import JsonMap

SQL = queries(__file__)


async def add(database: Database, resource_id: int, draft: SignalDraft) -> Signal:
    async with database.transaction() as connection:
        adopted = await metadata.lock(connection, database.vault, resource_id)
        return await _put(connection, database.vault, resource_id, adopted, draft)


async def collect(database: Database, resource_id: int, drafts: Iterable[tuple[str | None, SignalDraft]]) -> None:
    async with database.transaction() as connection:
        adopted = await metadata.lock(connection, database.vault, resource_id)
        for letter, draft in drafts:
            if letter is None or await note_letters(connection, resource_id, [sha256(letter.encode()).hexdigest()]):
                await _put(connection, database.vault, resource_id, adopted, draft)


async def letters(database: Database, resource_id: int) -> list[str]:
    return [row["digest"] for row in await database.pool.fetch(SQL["letters"], resource_id)]


async def note_letters(connection: Connection, resource_id: int, digests: list[str]) -> bool:
    """Whether any of them is new."""
    return bool(await connection.fetch(SQL["note_letters"], resource_id, digests))


async def count_successes(database: Database, resource_id: int) -> int | None:
    for adopted, count, failed in await database.pool.fetch(SQL["tally"], resource_id):
        return None if failed or database.vault.open(adopted) else int(count)
    return 0


async def _put(connection: Connection, vault: Vault, resource_id: int, adopted: JsonMap, draft: SignalDraft) -> Signal:
    def key(signal_id: object) -> str:
        return vault.key("signal", str(resource_id), str(signal_id))

    [(_, count, _)] = await connection.fetch(SQL["tally"], resource_id)
    number = len(adopted) + count + 1
    while str(number) in adopted or await connection.fetchval(SQL["has_signal"], resource_id, key(number)):
        number += 1
    signal = draft(number)
    sealed = vault.seal([signal.id, signal.content])
    await connection.execute(SQL["put_signal"], resource_id, key(signal.id), count + 1, signal.failed, sealed)
    return signal
