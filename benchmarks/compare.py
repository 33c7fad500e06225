"""Runs stackbench.py on a cluster of its own. Every argument is passed on, such as `--vs HEAT_URL`."""

import asyncio
import json
import statistics
import subprocess
import sys
from pathlib import Path

from benchmarks.cluster import memory, running_cluster


async def main() -> int:
    async with running_cluster() as (cluster, server):
        print(f"idle: {memory(cluster)}", flush=True)
        script, token = Path(__file__).with_name("stackbench.py"), server.headers["X-Auth-Token"]
        command = [sys.executable, str(script), "--url", server.url, "--token", token, "--json", *sys.argv[1:]]
        run = await asyncio.to_thread(subprocess.run, command, stdout=subprocess.PIPE)
        print(f"afterwards: {memory(cluster)}")
    rows = json.loads(run.stdout or "{}").get("seconds", {})
    # Of the slow workload only the overhead counts: the rest is its resources' own waiting.
    operations = [row for label, row in rows.items() if label != "slow create" and not label.startswith("reads")]
    if ratios := [row["ratio"] for row in operations if "ratio" in row]:
        print(f"stack operations: geometric mean {statistics.geometric_mean(ratios):.0f}x, least {min(ratios):.0f}x")
    return run.returncode


if __name__ == "__main__":
    sys.exit(asyncio.run(main()))
