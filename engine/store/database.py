"""The connection pool, and the named statements of the .sql files beside each module."""

import asyncio
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import asyncpg

from stoker.engine.store.vault import Vault
from stoker.schemas.errors import Unavailable
from stoker.schemas.settings import Settings

if TYPE_CHECKING:
    Connection: TypeAlias = asyncpg.pool.PoolConnectionProxy[asyncpg.Record] | asyncpg.Connection[asyncpg.Record]
    Pool: TypeAlias = asyncpg.Pool[asyncpg.Record]
else:
    Connection, Pool = asyncpg.Connection, asyncpg.Pool

OUTAGES = (
    OSError,
    asyncpg.PostgresConnectionError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.IdleInTransactionSessionTimeoutError,
    asyncpg.ReadOnlySQLTransactionError,
    asyncpg.TransactionRollbackError,
)
"""Errors after which the same statement may well succeed."""

# Every query goes by an index. Left to itself the planner keeps the scans that it chose while a table was empty.
PLANNER = {
    **dict.fromkeys(["enable_seqscan", "enable_hashjoin", "enable_mergejoin", "jit"], "off"),
    "plan_cache_mode": "force_generic_plan",
}


def queries(module_file: str) -> dict[str, str]:
    parts = re.split(r"^-- name: (\w+)\n", Path(module_file).with_suffix(".sql").read_text(), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


@contextmanager
def connecting() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        raise Unavailable(f"Cannot use the database of STOKER_DATABASE_URL: {error or 'no answer'}") from error


@dataclass(frozen=True)
class Database:
    pool: Pool
    vault: Vault

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        async with self.pool.acquire() as connection, connection.transaction():
            yield connection

    async def healthy(self) -> bool:
        try:
            async with asyncio.timeout(2):
                await self.pool.execute("SELECT")
        except OUTAGES:
            return False
        return True


@asynccontextmanager
async def open_database(settings: Settings) -> AsyncIterator[Database]:
    async def keep_session(_: object) -> None:
        """Nothing leaves state in a session, so the pool's round trip to reset it is spared."""

    # A process that freezes in a transaction must not keep a root locked for longer than it keeps its leases.
    patience = {"idle_in_transaction_session_timeout": str(round(max(settings.lease_seconds, 5) * 1000))}
    with connecting():
        pool = await asyncpg.create_pool(
            settings.database_url.get_secret_value(),
            min_size=2,
            max_size=6,
            max_inactive_connection_lifetime=0,  # a new one takes as long to warm up as a hundred tasks
            timeout=10,
            command_timeout=120,
            max_cached_statement_lifetime=0,
            reset=keep_session,
            server_settings={"application_name": "stoker", **PLANNER, **patience},
        )
    secrets = [secret.get_secret_value() for secret in (settings.secret_key, *settings.old_secret_keys)]
    try:
        yield Database(pool, Vault(secrets))
    finally:
        pool.terminate()
