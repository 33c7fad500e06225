"""An API and two workers with default settings, on a throwaway database and virtual host."""

import contextlib
import secrets
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from benchmarks.stackbench import Server
from stoker.engine.store.migrate import upgrade
from tests.support.processes import Cluster, Processes
from tests.support.servers import postgres_server, rabbit_server, throwaway_database, throwaway_vhost


@contextlib.asynccontextmanager
async def running_cluster() -> AsyncIterator[tuple[Cluster, Server]]:
    async with contextlib.AsyncExitStack() as parts:
        folder, token = Path(parts.enter_context(tempfile.TemporaryDirectory())), secrets.token_hex()
        postgres = await parts.enter_async_context(postgres_server(folder / "postgres"))
        database_url = await parts.enter_async_context(throwaway_database(postgres))
        amqp_url = await parts.enter_async_context(throwaway_vhost(*parts.enter_context(rabbit_server())))
        await upgrade(database_url)
        settings = {"database_url": database_url, "amqp_url": amqp_url, "token": token, "secret_key": token}
        cluster = Cluster(parts.enter_context(Processes(folder)), settings)
        await cluster.start(workers=2)
        yield cluster, Server(f"{cluster.url}/v1/bench", {"X-Auth-Token": token}, 900)


def memory(cluster: Cluster) -> str:
    sizes = [round(process.resident_mib()) for process in (cluster.api, *cluster.workers)]
    return f"API {sizes[0]} MiB, workers {sizes[1]} and {sizes[2]} MiB"
