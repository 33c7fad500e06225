"""Brings a database's schema up to date with the numbered files in migrations/."""

from pathlib import Path

import asyncpg

from stoker.engine.store.database import Database, connecting
from stoker.schemas.errors import Unavailable

MIGRATIONS = sorted(Path(__file__).with_name("migrations").glob("*.sql"))


async def upgrade(database_url: str) -> list[str]:
    """Apply what is missing, all or nothing, and return its names. Several processes may try at once."""
    with connecting(database_url) as tls:
        connection = await asyncpg.connect(database_url, ssl=tls, timeout=10)
        try:
            async with connection.transaction():
                await connection.execute("SELECT pg_advisory_xact_lock(hashtext('stoker migrations'))")
                await connection.execute("CREATE TABLE IF NOT EXISTS migrations (name text PRIMARY KEY)")
                missing = _missing(await connection.fetch("SELECT name FROM migrations"))
                for path in missing:
                    await connection.execute(path.read_text())
                    await connection.execute("INSERT INTO migrations VALUES ($1)", path.stem)
        finally:
            await connection.close()
    return [path.stem for path in missing]


async def require_current(database: Database) -> None:
    """A newer schema is accepted, so that old processes go on working during an upgrade."""
    try:
        applied = await database.pool.fetch("SELECT name FROM migrations")
    except asyncpg.UndefinedTableError:
        applied = []
    if _missing(applied):
        raise Unavailable("The database's schema is missing or out of date. Run `stoker db upgrade`.")


def _missing(applied: list[asyncpg.Record]) -> list[Path]:
    names = {record["name"] for record in applied}
    return [path for path in MIGRATIONS if path.stem not in names]
