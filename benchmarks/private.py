"""Clusters on a Postgres and a RabbitMQ of their own, so that all the CPU time of those is theirs."""

import contextlib
import logging
import secrets
import tempfile
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness import require
from benchmarks.stackbench import Server
from stoker.cli.postgres import EmbeddedPostgres
from tests.chaos.broker import PrivateBroker
from tests.support.processes import Cluster, Processes, run
from tests.support.servers import throwaway_database

POSTGRES, BROKER = "Postgres", "RabbitMQ"


@dataclass(frozen=True)
class Running:
    server: Server
    own: dict[str, int]  # the ids of the API and the workers, by name
    processes: dict[str, int]  # and those of Postgres and RabbitMQ
    database_url: str


@dataclass(frozen=True)
class Servers:
    folder: Path
    postgres: EmbeddedPostgres
    broker: PrivateBroker

    @contextlib.asynccontextmanager
    async def cluster(self, workers: int = 2, **settings: str) -> AsyncIterator[Running]:
        """An API and workers on a new database, with default settings but for those given."""
        token = secrets.token_hex()
        async with throwaway_database(self.postgres.url) as database_url:
            upgraded = await run("stoker", "db", "upgrade", env={"STOKER_DATABASE_URL": database_url})
            require(not upgraded.returncode, upgraded.stderr)
            settings |= {"database_url": database_url, "amqp_url": self.broker.url, "token": token, "secret_key": token}
            with Processes(Path(tempfile.mkdtemp(dir=self.folder))) as started:
                cluster = Cluster(started, settings)
                await cluster.start(workers)
                own = {"API": cluster.api.pid} | {f"worker {n}": each.pid for n, each in enumerate(cluster.workers, 1)}
                server = Server(f"{cluster.url}/v1/bench", {"X-Auth-Token": token}, 900)
                yield Running(server, own, own | {POSTGRES: self.postgres.pid, BROKER: self.broker.pid}, database_url)
                require(all(each.alive for each in started.started), "a process of the cluster has died")


@contextlib.asynccontextmanager
async def private_servers() -> AsyncIterator[Servers]:
    logging.getLogger("aiormq").setLevel(logging.CRITICAL)  # or each try at a broker that is starting is an error
    with (
        tempfile.TemporaryDirectory(prefix="stoker-bench-") as folder,
        EmbeddedPostgres(Path(folder, "postgres")) as postgres,
        PrivateBroker(Path(folder, "rabbitmq")) as broker,
    ):
        await broker.start()
        yield Servers(Path(folder), postgres, broker)
