"""What a small stack notices of a crowd."""

import asyncio
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace

from benchmarks.cluster import memory, running_cluster
from benchmarks.stackbench import PHASES, Server, graph_plans, layers, many


def create_wide(server: Server, count: int) -> float:
    return server.create(graph_plans(layers(1, count))[0])[1]


def create_many(server: Server, count: int) -> float:
    return sum(dict(many(server, 50, ["create"]))["create"] for _ in range(count // 50))


def beside(server: Server, what: str, crowd: Callable[[Server, int], float], size: int) -> None:
    """The crowd is in another project and another process."""
    (watched,), alone = server.create(graph_plans(layers(2, 5))[0])
    creates, reads = [], []
    with ProcessPoolExecutor(1) as pool:
        crowded = pool.submit(crowd, replace(server, url=server.url + "-other"), size)
        while not crowded.done():
            creates.append(server.create(graph_plans(layers(2, 5))[0])[1])
            for _ in range(10):
                began = time.perf_counter()
                server.call("GET", f"{watched}?resolve_outputs=false")
                reads.append(time.perf_counter() - began)
                time.sleep(0.01)
    print(
        f"beside {what} (done in {crowded.result():.1f} s): 10 resources take {alone:.3f} s alone, and here "
        f"{statistics.median(creates):.3f} s at the median, {max(creates):.3f} s at worst; "
        f"status reads {statistics.quantiles(reads, n=100)[-1] * 1000:.0f} ms at the 99th percentile"
    )


def run(server: Server) -> None:
    list(many(server, 4, PHASES))
    beside(server, "50,000 resources", create_wide, 50_000)
    beside(server, "1,000 stacks", create_many, 1000)


async def main() -> None:
    async with running_cluster() as (cluster, server):
        await asyncio.to_thread(run, server)
        print(f"afterwards: {memory(cluster)}")


if __name__ == "__main__":
    asyncio.run(main())
