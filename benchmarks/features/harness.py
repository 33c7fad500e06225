"""A server to aim at, and a stopwatch that also reads the processor time of Stoker, Postgres and the clients."""

import contextlib
import os
import resource
import secrets
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.cluster import running_cluster
from benchmarks.stackbench import Failure, Json, Plan, Server
from stoker.cli.postgres import EmbeddedPostgres, free_port
from tests.support.processes import BIN, Processes, variables
from tests.support.servers import execute

READ_REPEATS = 3


class Cost(NamedTuple):
    seconds: float
    stoker: float  # processor time, with that of the client commands
    postgres: float


class Target(NamedTuple):
    server: Server
    database_url: str
    pids: Sequence[int]


@contextlib.asynccontextmanager
async def cluster() -> AsyncIterator[Target]:
    async with running_cluster() as (running, server):
        yield Target(server, running.settings["database_url"], [each.pid for each in (running.api, *running.workers)])


@contextlib.asynccontextmanager
async def standalone() -> AsyncIterator[Target]:
    """`stoker up`. Its embedded Postgres is started here, so that the benchmark can fill it."""
    with contextlib.ExitStack() as parts:
        folder, token, port = Path(parts.enter_context(tempfile.TemporaryDirectory())), secrets.token_hex(), free_port()
        url = parts.enter_context(EmbeddedPostgres(folder / "postgres")).url
        settings = variables({"database_url": url, "token": token})
        up = parts.enter_context(Processes(folder)).start(
            "up", "--port", port, "--data-dir", folder / "up", env=settings
        )
        await up.said("Stoker is up")
        yield Target(Server(f"http://127.0.0.1:{port}/v1/bench", {"X-Auth-Token": token}, 900), url, [up.pid])


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise Failure(f"expected {str(wanted)[:300]}, found {str(found)[:300]}")


def _processor_seconds(pids: Sequence[int]) -> dict[Path, float]:
    """By thread, of these processes and their children. Only Linux tells, and only of processes on this machine."""
    spent = {}
    for thread in (each for pid in pids for each in Path(f"/proc/{pid}/task").glob("*")):
        with contextlib.suppress(OSError):
            spent[thread] = int((thread / "schedstat").read_text().split()[0]) / 1e9
            spent |= _processor_seconds([int(pid) for pid in (thread / "children").read_text().split()])
    return spent


def _since(before: dict[Path, float], after: dict[Path, float]) -> float:
    return sum(seconds - before.get(thread, 0) for thread, seconds in after.items())


@dataclass
class Bench:
    """One run of one feature, in a project of its own."""

    target: Target
    wait: Callable[[Any], Any]  # runs a coroutine on the main loop
    costs: dict[str, Cost] = field(default_factory=dict)

    def __post_init__(self) -> None:
        given = self.target.server
        self.project = secrets.token_hex(8)
        self.server = Server(f"{given.url.rpartition('/')[0]}/{self.project}", given.headers, given.timeout)
        self.call = self.server.call

    def sql(self, statement: str) -> Any:
        return self.wait(execute(self.target.database_url, statement))

    def _backends(self) -> list[int]:
        return self.sql("SELECT array_agg(pid) FROM pg_stat_activity WHERE datname = current_database()")

    @contextlib.contextmanager
    def timed(self, label: str, repeats: int = 1) -> Iterator[None]:
        postgres, stoker = _processor_seconds(self._backends()), _processor_seconds(self.target.pids)
        clients, began = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
        yield
        seconds, clients = time.perf_counter() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - clients
        own = _since(stoker, _processor_seconds(self.target.pids)) + clients
        total = seconds, own, _since(postgres, _processor_seconds(self._backends()))
        self.costs[label] = Cost(*(each / repeats for each in total))

    def read(self, label: str, path: str, body: Json | None = None, method: str = "GET") -> Any:
        """A request that changes nothing, as the mean of a few."""
        with self.timed(label, READ_REPEATS):
            return [self.call(method, path, body) for _ in range(READ_REPEATS)][-1]

    def begin(self, body: Json) -> str:
        name = f"s{secrets.token_hex(6)}"
        return f"/stacks/{name}/{self.call('POST', '/stacks', {'stack_name': name, **body})['stack']['id']}"

    def settle(self, stack: str, action: str) -> None:
        self.server.settle([stack], action, time.perf_counter())

    def create(self, label: str, plan: Plan) -> str:
        with self.timed(label):
            self.settle(stack := self.begin(plan.body), "CREATE")
        self.server.verify(stack, plan)
        return stack

    def change(self, label: str, action: str, stack: str, method: str, part: str = "", body: Json | None = None) -> Any:
        with self.timed(label):
            answer = self.call(method, stack + part, body)
            self.settle(stack, action)
        return answer

    def update(self, label: str, stack: str, plan: Plan) -> None:
        self.change(label, "UPDATE", stack, "PUT", body=plan.body)
        self.server.verify(stack, plan)

    def command(self, label: str, program: str, *arguments: str | Path) -> str:
        url, token = self.server.url, self.server.headers["X-Auth-Token"]
        env = {name: value for name, value in os.environ.items() if not name.startswith(("OS_", "STOKER_"))}
        if program == "heat":
            env |= {"HEAT_URL": url, "OS_AUTH_TOKEN": token, "OS_NO_CLIENT_AUTH": "1"}
        else:
            env |= {"OS_AUTH_TYPE": "admin_token", "OS_ENDPOINT": url, "OS_TOKEN": token}
        with self.timed(label):
            done = subprocess.run([BIN / program, *arguments], env=env, capture_output=True, text=True)
        if done.returncode:
            raise Failure(f"{label}: {done.stderr[-1000:]}")
        return done.stdout
