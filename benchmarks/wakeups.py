"""How soon a dependent starts after a signal, or after an object is ready.

It has started when its create reaches the cloud.
"""

import argparse
import asyncio
import random
import statistics
import time

from benchmarks.harness import marked, options, require, run, table
from benchmarks.private import private_servers
from benchmarks.slow_cloud import (
    LATENESS_HEADER,
    SlowCloud,
    lateness_row,
    network,
    slow_cloud,
    submit,
    volume_and_dependent,
)
from benchmarks.stackbench import Server, fresh, sized
from tests.support.waiting import eventually

SIGNALS, WARM_UPS, MOST_SECONDS = 20, 4, 0.05
WAITS, SAMPLES = (0.2, 1, 3, 10, 30), 8


async def after_signal(server: Server, cloud: SlowCloud) -> float:
    name = fresh()
    condition = {"type": "OS::Heat::WaitCondition", "properties": {"handle": {"get_resource": "handle"}, "timeout": 60}}
    resources = {"handle": {"type": "OS::Heat::WaitConditionHandle"}, "wait": condition, name: network(name, "wait")}
    stack = await submit(server, resources)

    async def waiting() -> bool:
        rows = (await asyncio.to_thread(server.call, "GET", f"{stack}/resources"))["resources"]
        return ("wait", "CREATE_IN_PROGRESS") in {(row["resource_name"], row["resource_status"]) for row in rows}

    await eventually(waiting, "the condition to wait")
    await asyncio.sleep(random.uniform(0.2, 0.4))
    require(name not in cloud.asked, "a dependent started before the signal")
    sent = time.monotonic()
    await asyncio.to_thread(server.call, "POST", f"{stack}/resources/handle/signal", {"status": "SUCCESS"})
    late = await cloud.when_asked(name) - sent
    await cloud.verify(server, stack)
    return late


async def after_ready(server: Server, cloud: SlowCloud, wait: float) -> tuple[float, float]:
    """The worst of several, which are ready at different moments between two polls."""
    waits = {fresh(): wait * random.uniform(1, 1.25) for _ in range(SAMPLES)}
    stack = await submit(server, {key: each for name in waits for key, each in volume_and_dependent(name).items()})
    samples = await asyncio.gather(*(cloud.let_go(name, after) for name, after in waits.items()))
    await cloud.verify(server, stack)
    return max(samples, key=lambda sample: sample[1] - sample[0] / 10)


async def main(given: argparse.Namespace) -> None:
    async with (
        private_servers() as servers,
        slow_cloud(servers.folder) as cloud,
        servers.cluster(cloud="sandbox") as cluster,
    ):
        count = sized(SIGNALS, given.scale)
        late = [await after_signal(cluster.server, cloud) for _ in range(WARM_UPS + count)][WARM_UPS:]
        summary = {"median": statistics.median(late), "worst": max(late)}
        rows = [(name, marked(f"{each * 1000:.0f}", each <= MOST_SECONDS)) for name, each in summary.items()]
        table("A signal is sent", (f"Of {count}", "Dependent started after, ms"), rows)
        worst = [await after_ready(cluster.server, cloud, wait * given.scale) for wait in WAITS]
        table(f"A volume becomes ready (worst of {SAMPLES})", LATENESS_HEADER, (lateness_row(*each) for each in worst))


if __name__ == "__main__":
    run(main, options(__doc__))
