"""The sandbox, served by the benchmark's own process, with volumes that stay `creating` until they are let go."""

import asyncio
import contextlib
import os
import time
from collections import Counter
from collections.abc import AsyncIterator
from pathlib import Path

from benchmarks.harness import marked, require
from benchmarks.stackbench import Json, Server, template
from stoker.cli.simulated import clouds_yaml, running_sandbox
from stoker.sandbox.server import Sandbox
from stoker.sandbox.service import Call
from tests.support.waiting import eventually

FOREVER = 10**6
LATENESS_HEADER = ("Seconds waited", "Dependent started after, ms", "Allowed, ms")


def volume(name: str) -> Json:
    return {"type": "OS::Cinder::Volume", "properties": {"name": name, "size": 1}}


def network(name: str, *after: str) -> Json:
    return {"type": "OS::Neutron::Net", "properties": {"name": name}, "depends_on": after}


def volume_and_dependent(name: str) -> Json:
    return {name: volume(name), f"after-{name}": network(f"after-{name}", name)}


def lateness_row(waited: float, late: float) -> tuple[str, str, str]:
    allowed = waited / 10 + 0.25
    return f"{waited:.1f}", marked(f"{late * 1000:.0f}", late <= allowed), f"{allowed * 1000:.0f}"


class SlowCloud:
    def __init__(self, sandbox: Sandbox) -> None:
        self.sandbox = sandbox
        self.asked: dict[str, float] = {}  # when the create of each name arrived
        self.creators: Counter[str] = Counter()  # creates by token, of which each worker has its own
        self.reads: Counter[str] = Counter()  # of volumes
        sandbox.pace("volumes", ready=FOREVER)
        sandbox.watch(self._see)

    def _see(self, call: Call) -> None:
        if call.method == "POST" and call.path in ("/volumes", "/networks"):
            self.asked[call.body[call.path[1:-1]]["name"]] = time.monotonic()
            self.creators[call.headers["X-Auth-Token"]] += 1
        elif call.method == "GET" and call.path.startswith("/volumes/"):
            self.reads["list" if call.path == "/volumes/detail" else "by id"] += 1

    async def when_asked(self, name: str) -> float:
        return await eventually(lambda: self.asked.get(name), f"the create of {name}", 300)

    async def let_go(self, name: str, after: float) -> tuple[float, float]:
        """Make a volume ready, this long after its create. Gives how long it waited, and how late its dependent was."""
        began = await self.when_asked(name)
        await asyncio.sleep(began + after - time.monotonic())
        require(f"after-{name}" not in self.asked, f"the dependent of {name} started before it was ready")
        next(each for each in self.sandbox.objects("volumes").values() if each["name"] == name)["status"] = "available"
        ready = time.monotonic()
        return ready - began, await self.when_asked(f"after-{name}") - ready

    async def verify(self, server: Server, stack: str) -> None:
        """The stack completes, and the cloud holds one object for each of its volumes and networks."""
        await asyncio.to_thread(server.settle, [stack], "CREATE", time.perf_counter())
        rows = (await asyncio.to_thread(server.call, "GET", f"{stack}/resources"))["resources"]
        recorded = {(row["resource_name"], row["physical_resource_id"]) for row in rows}
        recorded, names = {each for each in recorded if each[0] in self.asked}, {name for name, _ in recorded}
        objects = self.sandbox.objects("volumes") | self.sandbox.objects("networks")
        held = {(each["name"], each["id"]) for each in objects.values() if each["name"] in names}
        require(held and held == recorded, f"the stack records {len(recorded)} objects, and the cloud has {len(held)}")


async def submit(server: Server, resources: Json) -> str:
    return await asyncio.to_thread(server.submit, {"template": template(resources, {})})


@contextlib.asynccontextmanager
async def slow_cloud(folder: Path) -> AsyncIterator[SlowCloud]:
    """A cluster that starts within the block finds it as the cloud `sandbox`."""
    async with running_sandbox() as sandbox:
        (folder / "clouds.yaml").write_text(clouds_yaml(sandbox))
        os.environ["OS_CLIENT_CONFIG_FILE"] = str(folder / "clouds.yaml")
        yield SlowCloud(sandbox)
