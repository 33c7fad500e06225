"""Start-up time and idle memory, and whether the resource types add to them.

The same is measured with only one type registered and, with --beside, on the source of another checkout.
"""

import argparse
import asyncio
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from unittest import mock

from benchmarks.harness import cpu_spent, marked, options, require, resident_mib, run, table
from benchmarks.private import Servers, private_servers
from benchmarks.stackbench import PHASES, Server, fresh, graph_plans, layers, many, measure, sized
from stoker.cli.postgres import free_port
from stoker.resources.registry import type_places
from tests.support.processes import BIN

HELP, UP = "`stoker --help`, s", "`stoker up` on existing data, s"
MOST = {HELP: 0.2, UP: 2}
MOST_GROWTH = 1.1
REPEATS = 5
Samples = defaultdict[str, list[float]]


def one_type(folder: Path) -> Path:
    """A folder whose package metadata, when first on the path, hides Stoker's entry point."""
    info, kind = folder / "stoker-0.dist-info", "OS::Heat::Value"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: stoker\nVersion: 0\n")
    (info / "entry_points.txt").write_text("[stoker.types]\none = one_type:TYPES\n")
    (folder / "one_type.py").write_text(f"TYPES = { {kind: type_places()[kind]} }")
    return folder


def time_help(samples: Samples) -> None:
    began = time.perf_counter()
    shown = subprocess.run([BIN / "stoker", "--help"], capture_output=True, text=True)
    samples[HELP].append(time.perf_counter() - began)
    require("worker" in shown.stdout, f"there is no help: {shown.stderr}")


def time_up(samples: Samples, data: Path) -> None:
    """The first run leaves a stack, which the later ones must show before they count as ready."""
    port, first, token = free_port(), not data.exists(), fresh()
    server = Server(f"http://127.0.0.1:{port}/v1/bench", {"X-Auth-Token": token}, 60)
    command, variables = [BIN / "stoker", "up", "--port", str(port), "--data-dir", data], {"STOKER_TOKEN": token}
    began = time.perf_counter()
    with subprocess.Popen(
        command, env=os.environ | variables, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        try:
            with cpu_spent({"up": process.pid}) as spent:
                require(any("is up" in line for line in process.stdout or ()), "`stoker up` did not start")
                stacks = server.call("GET", "/stacks")["stacks"]
                seconds = time.perf_counter() - began
            if first:
                server.create(graph_plans(layers(1, 500))[0])
            else:
                require([each["stack_status"] for each in stacks] == ["CREATE_COMPLETE"], "its stack is gone")
                samples[UP].append(seconds)
                samples["its CPU, s"].append(spent["up"])
        finally:
            process.terminate()


async def time_cluster(samples: Samples, servers: Servers, scale: float) -> None:
    async with servers.cluster(workers=1) as cluster:
        await asyncio.sleep(1)
        for name, pid in zip(("API", "worker"), cluster.own.values(), strict=True):
            samples[f"idle {name}, MiB"].append(resident_mib(pid))
        list(many(cluster.server, 4, PHASES))
        for _ in range(REPEATS):
            with cpu_spent(cluster.own) as spent:
                samples["`wide` workload, s"].append(sum(dict(measure(cluster.server, "wide", scale, PHASES)).values()))
            samples["its CPU in the API and worker, s"].append(sum(spent.values()))
        samples["their memory afterwards, MiB"].append(sum(map(resident_mib, cluster.own.values())))


def count_types() -> str:
    script = "from stoker.resources.registry import type_places; print(len(type_places()))"
    return subprocess.check_output([sys.executable, "-c", script], text=True).strip()


async def main(given: argparse.Namespace) -> None:
    async with private_servers() as servers:
        paths = {"This": "", "With one type": str(one_type(servers.folder / "one-type"))}
        paths |= {checkout.name: str(checkout.resolve() / "src") for checkout in given.beside}
        # An installed package has bytecode, whatever this shell says. The first turn writes it, and is not timed.
        os.environ |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(servers.folder / "bytecode")}
        samples, types = {name: Samples(list) for name in paths}, {}
        for turn in range(1 + sized(REPEATS, given.scale)):  # in turns, so that all meet the same noise
            for index, (name, path) in enumerate(paths.items()):
                with mock.patch.dict(os.environ, PYTHONPATH=path):
                    time_up(samples[name], servers.folder / f"data-{index}")
                    time_help(samples[name] if turn else Samples(list))
                    if not turn:
                        types[name] = count_types()
                        async with servers.cluster(workers=1):  # compiling would swell the next one's memory
                            pass
                        await time_cluster(samples[name], servers, given.scale)

    rows = [["types registered", *types.values()]]
    for what in samples["This"]:
        ours, *others = (statistics.median(each[what]) for each in samples.values())
        beside = (marked(f"{each:.3g} ({ours / each - 1:+.0%})", ours <= MOST_GROWTH * each) for each in others)
        rows.append([what, marked(f"{ours:.3g}", ours <= MOST.get(what, ours)), *beside])
    table("Starting and idling (medians; in brackets, how much more this takes)", ("Measure", *paths), rows)


if __name__ == "__main__":
    parser = options(__doc__)
    parser.add_argument("--beside", type=Path, action="append", default=[], metavar="CHECKOUT")
    run(main, parser)
