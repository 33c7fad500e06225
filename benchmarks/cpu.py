"""CPU time for each resource and operation of the `wide` workload, database and broker included."""

import argparse
from collections.abc import Mapping

from benchmarks.harness import add_baseline, cpu_spent, marked, options, run, table
from benchmarks.private import private_servers
from benchmarks.stackbench import PHASES, Server, many, measure, shapes

ROUNDS = 10  # of Stoker, since /proc counts in hundredths of a second. The other server has one
TARGET = 200


def milliseconds(server: Server, processes: Mapping[str, int], scale: float, rounds: int) -> dict[str, float]:
    """The reads that follow and check each operation are counted too."""
    list(many(server, 4, PHASES))
    with cpu_spent(processes) as spent:
        for _ in range(rounds):
            list(measure(server, "wide", scale, PHASES))
    count = rounds * len(PHASES) * len(shapes(scale)["wide"])
    return {name: 1000 * seconds / count for name, seconds in spent.items()}


def show(title: str, spent: Mapping[str, float], *more: tuple[str, str]) -> None:
    rows = [(name, f"{each:.3f}") for name, each in {**spent, "all": sum(spent.values())}.items()]
    table(f"CPU for each resource and operation: {title}", ("Process", "ms"), [*rows, *more])


async def main(given: argparse.Namespace) -> None:
    async with private_servers() as servers, servers.cluster() as cluster:
        ours = milliseconds(cluster.server, cluster.processes, given.scale, ROUNDS)
    show("Stoker", ours)
    if given.vs:
        other = Server(given.vs, dict(each.split(":", 1) for each in given.header), 900)
        theirs = milliseconds(other, dict(given.vs_process), given.scale, 1)
        ratio = sum(theirs.values()) / sum(ours.values())
        show(given.vs, theirs, ("times Stoker's", marked(f"{ratio:.0f}", ratio >= TARGET)))


if __name__ == "__main__":
    parser = options(__doc__)
    add_baseline(parser)
    parser.add_argument("--header", action="append", default=[], metavar="NAME:VALUE", help="for the other server")
    run(main, parser)
