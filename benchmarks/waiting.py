"""What 10,000 volumes cost while the cloud keeps them waiting, and how soon one of them is seen to be ready."""

import argparse
import asyncio
import time

from benchmarks.harness import cpu_spent, marked, options, require, resident_mib, run, table
from benchmarks.private import private_servers
from benchmarks.slow_cloud import LATENESS_HEADER, lateness_row, slow_cloud, submit, volume, volume_and_dependent
from benchmarks.stackbench import sized
from tests.support.waiting import eventually

MOST_PERCENT, MOST_MIB = 10, 300
EARLY_ONES = (0.5, 0.75, 1, 1.25, 1.5, 1.75)  # when some are ready before the rest, in multiples of --seconds


async def main(given: argparse.Namespace) -> None:
    count, seconds = sized(10_000, given.scale), given.seconds
    early = {f"early{index}": share * seconds for index, share in enumerate(EARLY_ONES)}
    resources = {f"v{index}": volume(f"v{index}") for index in range(count)}
    for name in early:
        resources |= volume_and_dependent(name)

    async with (
        private_servers() as servers,
        slow_cloud(servers.folder) as cloud,
        servers.cluster(cloud="sandbox") as cluster,
    ):
        stack = await submit(cluster.server, resources)
        wakes = asyncio.gather(*(cloud.let_go(name, after) for name, after in early.items()))
        await eventually(lambda: len(cloud.sandbox.objects("volumes")) >= count + len(early), "all creates", 300)
        await asyncio.sleep(seconds)
        before, began = cloud.reads.copy(), time.monotonic()
        with cpu_spent(cluster.processes) as spent:
            await asyncio.sleep(seconds)
        lasted, reads = time.monotonic() - began, cloud.reads - before
        peaks = {name: resident_mib(pid, peak=True) for name, pid in cluster.processes.items()}
        lateness = await wakes

        shown = await asyncio.to_thread(cluster.server.call, "GET", stack)
        require(shown["stack"]["stack_status"] == "CREATE_IN_PROGRESS", "the stack did not wait for its volumes")
        waiting = cloud.reads.copy()
        for each in cloud.sandbox.objects("volumes").values():
            each["status"] = "available"
        await cloud.verify(cluster.server, stack)

    rows = []
    for name, peak in peaks.items():
        percent, free = 100 * spent[name] / lasted, not name.startswith("worker")
        cells = (f"{percent:.1f}", percent < MOST_PERCENT), (f"{peak:.0f}", peak < MOST_MIB)
        rows.append((name, *(marked(text, met or free) for text, met in cells)))
    period = f"from {seconds:g} to {2 * seconds:g} s"
    table(f"{count:,} volumes waiting, {period} after the last create", ("Process", "% of a core", "Peak MiB"), rows)
    periods = {"before that": before, period: reads, "once all were ready": cloud.reads - waiting}
    counts = [(name, each["list"], each["by id"]) for name, each in periods.items()]
    table("Their polls", ("When", "List calls", "Calls by id"), counts)
    table("One of them becomes ready", LATENESS_HEADER, (lateness_row(*each) for each in lateness))


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="how long to wait, and then how long to measure")
    run(main, parser)
