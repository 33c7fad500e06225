"""What ties a database to the secret: the key of its hashes, and sealing everything again under a new secret."""

import asyncio
import secrets
from collections import Counter

from stoker.engine.store.database import Database, queries

SQL = queries(__file__)

ROWS_AT_ONCE, ROWS_IN_A_ROUND = 50, 100_000


async def unlock(database: Database) -> None:
    """The first process makes the key. A process with the wrong secret stops here, before it can seal anything."""
    await database.pool.execute(SQL["propose_hash_key"], database.vault.encrypt(secrets.token_bytes(32)))
    database.vault.hash_key = database.vault.decrypt(await database.pool.fetchval(SQL["hash_key"]))


async def verify(database: Database) -> None:
    """Raises what `unlock` would, and ties a new database to no secret."""
    if sealed := await database.pool.fetchval(SQL["hash_key"]):
        database.vault.decrypt(sealed)


async def reseal(database: Database) -> Counter[str]:
    """Goes on until a look at every table finds nothing under an old secret, and counts the values by table.

    It can run beside the service, and be stopped and started again.
    """
    done: Counter[str] = Counter()
    columns = await database.pool.fetch(SQL["sealed_columns"])
    while True:
        found = False
        for table, column in columns:
            sql = {name: SQL[name].format(table=table, column=column) for name in ("stale", "take", "put")}
            stale = [row[0] for row in await database.pool.fetch(sql["stale"], database.vault.label, ROWS_IN_A_ROUND)]
            found |= bool(stale)
            for start in range(0, len(stale), ROWS_AT_ONCE):
                done[table] += await _reseal_rows(database, sql, stale[start : start + ROWS_AT_ONCE])
        if not found:
            return done
        await asyncio.sleep(0.1)  # for whoever holds the rows that were skipped


async def _reseal_rows(database: Database, sql: dict[str, str], places: list[object]) -> int:
    vault = database.vault
    async with database.transaction() as connection:
        rows = await connection.fetch(sql["take"], places)
        await connection.executemany(sql["put"], [(place, vault.encrypt(vault.decrypt(body))) for place, body in rows])
    return len(rows)
