"""A server to aim at, and a stopwatch that also reads the processor time of Stoker, Postgres and the clients."""

import contextlib
import os
import resource
import secrets
import statistics
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator, Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.harness import cpu_spent, require
from benchmarks.private import POSTGRES, Running, private_servers
from benchmarks.stackbench import Failure, Json, Plan, Server
from stoker.cli.postgres import EmbeddedPostgres, free_port
from tests.support.processes import BIN, Processes, variables
from tests.support.servers import execute

PATIENCE = 120  # seconds, for one request or operation
MOST_READS, READ_SECONDS = 25, 0.5  # a read is repeated until it reaches either
LINEAR, STEADY = 12, 2  # the most that a time may grow: with the size, and where the size should not matter
SETTINGS = {"fetch_public": "false"}


class Cost(NamedTuple):
    seconds: float
    stoker: float  # processor time, with that of the client commands
    postgres: float
    most_growth: float


@contextlib.asynccontextmanager
async def cluster() -> AsyncIterator[Running]:
    async with private_servers() as servers, servers.cluster(2, **SETTINGS) as running:
        yield running


@contextlib.asynccontextmanager
async def standalone() -> AsyncIterator[Running]:
    """`stoker up`. Its embedded Postgres is started here, so that the benchmark can fill it."""
    with (
        tempfile.TemporaryDirectory() as folder,
        EmbeddedPostgres(Path(folder, "postgres")) as postgres,
        Processes(Path(folder)) as processes,
    ):
        token, port = secrets.token_hex(), free_port()
        settings = variables({"database_url": postgres.url, "token": token, **SETTINGS})
        up = await processes.start("up", "--port", port, "--data-dir", Path(folder, "up"), env=settings).said("is up")
        server = Server(f"http://127.0.0.1:{port}/v1/bench", {"X-Auth-Token": token}, PATIENCE)
        yield Running(server, {"up": up.pid}, {"up": up.pid, POSTGRES: postgres.pid}, postgres.url)


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise Failure(f"expected {str(wanted)[:300]}, found {str(found)[:300]}")


def _commands_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


@dataclass
class Bench:
    """One run of one feature, in a project of its own."""

    target: Running
    wait: Callable[[Any], Any]  # runs a coroutine on the main loop
    costs: dict[str, Cost] = field(default_factory=dict)

    def __post_init__(self) -> None:
        given = self.target.server
        self.project = secrets.token_hex(8)
        self.server = Server(f"{given.url.rpartition('/')[0]}/{self.project}", given.headers, PATIENCE)
        self.call = self.server.call

    def sql(self, statement: str) -> Any:
        return self.wait(execute(self.target.database_url, statement))

    @contextlib.contextmanager
    def timed(self, label: str, repeats: int = 1, most_growth: float = LINEAR) -> Iterator[None]:
        with cpu_spent(self.target.processes) as spent:
            commands, began = _commands_cpu(), time.perf_counter()
            yield
            seconds, commands = time.perf_counter() - began, _commands_cpu() - commands
        own = sum(spent[name] for name in self.target.own) + commands
        self.costs[label] = Cost(seconds / repeats, own / repeats, spent[POSTGRES] / repeats, most_growth)

    def read(
        self, label: str, path: str, body: Json | None = None, method: str = "GET", most_growth: float = LINEAR
    ) -> Any:
        """A request that changes nothing, as the median of several."""
        times = list[float]()
        with self.timed(label):
            while len(times) < MOST_READS and sum(times) < READ_SECONDS:
                began = time.perf_counter()
                answer = self.call(method, path, body)
                times.append(time.perf_counter() - began)
        _, own, postgres, _ = self.costs[label]
        self.costs[label] = Cost(statistics.median(times), own / len(times), postgres / len(times), most_growth)
        return answer

    def glance(self, label: str, path: str) -> Any:
        """A read whose answer is no longer in the large case, so that it should take no longer."""
        return self.read(label, path, most_growth=STEADY)

    def begin(self, body: Json) -> str:
        name = f"s{secrets.token_hex(6)}"
        return f"/stacks/{name}/{self.call('POST', '/stacks', {'stack_name': name, **body})['stack']['id']}"

    def child(self, stack: str, name: str) -> str:
        links = self.call("GET", f"{stack}/resources?name={name}")["resources"][0]["links"]
        return str(links[-1]["href"].partition(self.project)[2])

    def settle(self, stack: str, action: str) -> None:
        self.server.settle([stack], action, time.perf_counter())

    def until(self, reached: Callable[[], bool], what: str) -> None:
        began = time.perf_counter()
        while not reached():
            require((waited := time.perf_counter() - began) < self.server.timeout, f"gave up waiting for {what}")
            time.sleep(max(0.005, waited / 10))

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

    def command(self, label: str, program: str, *arguments: str | Path, may_refuse: bool = False) -> str:
        url, token = self.server.url, self.server.headers["X-Auth-Token"]
        env = {name: value for name, value in os.environ.items() if not name.startswith(("OS_", "STOKER_"))}
        if program == "heat":
            env |= {"HEAT_URL": url, "OS_AUTH_TOKEN": token, "OS_NO_CLIENT_AUTH": "1"}
        else:
            env |= {"OS_AUTH_TYPE": "admin_token", "OS_ENDPOINT": url, "OS_TOKEN": token}
        with self.timed(label):
            done = subprocess.run(
                [BIN / program, *arguments], env=env, input="", capture_output=True, text=True, timeout=PATIENCE
            )
        require(not done.returncode or (may_refuse and done.stdout), f"{label}: {(done.stderr or done.stdout)[-1000:]}")
        return done.stdout
