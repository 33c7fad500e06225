"""How 1, 2, 4 and 8 workers share one stack, and at what rate Postgres and the broker would each fill a core.

Each create takes the cloud a while, and a worker sends only STOKER_CLOUD_CONCURRENCY of them at once.
"""

import argparse
import asyncio
import time
from collections.abc import Mapping

from benchmarks.harness import cpu_spent, marked, options, run, table
from benchmarks.private import BROKER, POSTGRES, Running, Servers, private_servers
from benchmarks.slow_cloud import network, slow_cloud, submit
from benchmarks.stackbench import PHASES, many, measure, sized

WORKERS = (1, 2, 4, 8)
NETWORKS, CREATE_SECONDS = 2560, 0.4
EVEN = 0.25  # no worker's share may be further than this part from an equal one
ROUNDS = 5


async def share_out(servers: Servers, workers: int, count: int) -> tuple[float, list[int], dict[str, float]]:
    """The time, each worker's creates, and the CPU time of each process."""
    async with slow_cloud(servers.folder) as cloud, servers.cluster(workers, cloud="sandbox") as cluster:
        cloud.sandbox.delay("POST", "/networks$", CREATE_SECONDS, times=None)
        began = time.perf_counter()
        with cpu_spent(cluster.processes) as spent:
            stack = await submit(cluster.server, {f"n{index}": network(f"n{index}") for index in range(count)})
            seconds = await asyncio.to_thread(cluster.server.settle, [stack], "CREATE", began)
        await cloud.verify(cluster.server, stack)
    shares = sorted(cloud.creators.values(), reverse=True)
    return seconds, shares + [0] * (workers - len(shares)), spent


def ceiling(workload: str, spent: Mapping[str, float], tasks: int) -> list[str]:
    costs = [spent[name] / tasks for name in (POSTGRES, BROKER)]
    return [workload, *(text for cost in costs for text in (f"{cost * 1000:.3f}", f"{1 / cost:,.0f}" if cost else "-"))]


def ceiling_of(cluster: Running, title: str, workload: str, scale: float, resources: int) -> list[str]:
    with cpu_spent(cluster.processes) as spent:
        operations = sum(len(list(measure(cluster.server, workload, scale, PHASES))) for _ in range(ROUNDS))
    return ceiling(title, spent, operations * resources)


async def main(given: argparse.Namespace) -> None:
    scale, count = given.scale, sized(NETWORKS, given.scale)
    async with private_servers() as servers:
        runs = {workers: await share_out(servers, workers, count) for workers in WORKERS}
        rows = []
        for workers, (seconds, shares, _) in runs.items():
            even = all(abs(share * workers / count - 1) <= EVEN for share in shares)
            percents = ", ".join(f"{100 * share / count:.0f}" for share in shares)
            rows.append((workers, f"{seconds:.1f}", f"{runs[1][0] / seconds:.1f}", marked(percents, even)))
        header = "Workers", "Seconds", "Speed-up", "Shares, %"
        table(f"{count:,} networks, each of which takes the cloud {CREATE_SECONDS} s", header, rows)

        async with servers.cluster() as cluster:
            list(many(cluster.server, 4, PHASES))
            rows = [
                ceiling_of(cluster, "independent resources", "wide", scale, sized(500, scale)),
                ceiling_of(cluster, "stacks of 10", "many", scale, 10 * sized(50, scale)),
                ceiling_of(cluster, "a chain, in which nothing is batched", "chain", scale, sized(100, scale)),
                ceiling(f"those networks, on {WORKERS[-1]} workers", runs[WORKERS[-1]][2], count),
            ]
    header = "Tasks", f"{POSTGRES}, ms", "Tasks a second for each core", f"{BROKER}, ms", "Tasks a second for a queue"
    table("CPU for each task, and the rate that fills one core", header, rows)
    print("\nThe writes of one root stack take turns, and so do the messages of one queue: each can use about a core.")


if __name__ == "__main__":
    run(main, options(__doc__))
