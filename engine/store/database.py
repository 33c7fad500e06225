"""The connection pool, and the named statements of the .sql files beside each module."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeAlias
from urllib.parse import parse_qsl, unquote, urlsplit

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

CONNECTIONS = 7  # of each process

THIS_MACHINE = re.compile(r"(|/.*|localhost|127(\.\d+){3}|\[::1\])(:\d+)?")  # no host, a socket or loopback
TLS_ADVICE = (
    "end the URL with ?sslrootcert=FILE to name its authority or, on a network that you trust, ?sslmode=disable"
)

# Every query goes by an index. Left to itself the planner keeps the scans that it chose while a table was empty.
PLANNER = {
    **dict.fromkeys(["enable_seqscan", "enable_hashjoin", "enable_mergejoin", "jit"], "off"),
    "plan_cache_mode": "force_generic_plan",
}


def queries(module_file: str) -> dict[str, str]:
    parts = re.split(r"^-- name: (\w+)\n", Path(module_file).with_suffix(".sql").read_text(), flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def tls_mode(url: str) -> Literal["verify-full"] | None:
    """Postgres's weaker modes, its default among them, talk to whoever answers. None leaves the matter to the URL."""
    parts = urlsplit(url)
    options = dict(parse_qsl(parts.query))
    asked = options.get("sslmode", os.environ.get("PGSSLMODE"))
    hosts = unquote(parts.netloc.rpartition("@")[2]) or options.get("host") or os.environ.get("PGHOST", "")
    local = "service" not in options and all(map(THIS_MACHINE.fullmatch, hosts.split(",")))
    return None if asked == "disable" or (local and asked in (None, "allow", "prefer")) else "verify-full"


@contextmanager
def connecting(url: str) -> Iterator[Literal["verify-full"] | None]:
    """Gives the mode to connect with."""
    mode = None
    try:
        yield (mode := tls_mode(url))
    except (OSError, ValueError, asyncpg.PostgresError, asyncpg.InterfaceError) as error:
        advice = f" ({TLS_ADVICE})" if mode and re.search("certificate|SSL", str(error)) else ""
        raise Unavailable(f"Cannot use the database of STOKER_DATABASE_URL: {error or 'no answer'}{advice}") from error


@dataclass(frozen=True)
class Database:
    pool: Pool
    vault: Vault
    # Some connections are always left for reads, so those never queue behind a burst of writes.
    _writers: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(CONNECTIONS - 3))

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        async with self._writers, self.pool.acquire() as connection, connection.transaction():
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
    url = settings.database_url.get_secret_value()
    with connecting(url) as tls:
        pool = await asyncpg.create_pool(
            url,
            ssl=tls,
            min_size=2,
            max_size=CONNECTIONS,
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
