"""How time grows with size, and the most memory that 50,000 resources take."""

import argparse
import json
import statistics
from collections.abc import Iterator

from benchmarks.harness import marked, options, resident_mib, run, table
from benchmarks.private import Running, private_servers
from benchmarks.stackbench import (
    PHASES,
    Json,
    Plan,
    Server,
    attr,
    digest_of,
    fresh,
    graph_plans,
    layers,
    many,
    measure,
    sha256,
    sized,
    template,
    value,
)

SHAPES = ("wide", "chain", "layered", "fan-in", "group", "many")
REPEATS = 3
SMALL, GROWTH = 1250, 40
LEAF_SIZE, BRANCH_SIZE = 25, 10
MOST_FOR_TEN, MOST_FOR_FORTY, MOST_MIB = 12, 55, 1024


def medians(server: Server, shape: str, scale: float) -> dict[str, float]:
    runs = [dict(measure(server, shape, scale, PHASES)) for _ in range(REPEATS)]
    return {phase: statistics.median(each[phase] for each in runs) for phase in runs[0]}


def tenfold(server: Server, scale: float) -> Iterator[tuple[str, ...]]:
    for shape in SHAPES:
        small, large = medians(server, shape, scale), medians(server, shape, 10 * scale)
        for phase in small:
            ratio = large[phase] / small[phase]
            times = f"{small[phase]:.3f}", f"{large[phase]:.3f}"
            yield f"{shape}, {phase}", *times, marked(f"{ratio:.1f}", ratio <= MOST_FOR_TEN)


def flat_plan(count: int) -> Plan:
    return graph_plans(layers(1, count))[0]


def tree_plan(count: int) -> Plan:
    """A group of groups of stacks, which hold `count` resources between them. The output digests every one."""
    seed, branches = {"get_param": "seed"}, max(1, count // (LEAF_SIZE * BRANCH_SIZE))
    names = [f"r{index}" for index in range(LEAF_SIZE)]

    def seeded(resources: Json, result: Json) -> Json:
        return template(resources, {"result": result}, parameters={"seed": {"type": "string"}})

    def group(size: int, member: str, index: str) -> Json:
        definition = {"type": member, "properties": {"seed": {"list_join": ["-", [seed, index]]}}}
        properties = {"count": size, "index_var": index, "resource_def": definition}
        joined = digest_of({"list_join": ["", attr("group", "result")]})
        return seeded({"group": {"type": "OS::Heat::ResourceGroup", "properties": properties}}, joined)

    def leaf_digest(text: str) -> str:
        return sha256(*(sha256(text, name) for name in names))

    leaf = seeded({name: value(digest_of(seed, name)) for name in names}, digest_of(*map(attr, names)))
    files = {"leaf.yaml": json.dumps(leaf), "branch.yaml": json.dumps(group(BRANCH_SIZE, "leaf.yaml", "%leaf%"))}
    salt = fresh()
    body = {"template": group(branches, "branch.yaml", "%branch%"), "files": files, "parameters": {"seed": salt}}
    digests = (sha256(*(leaf_digest(f"{salt}-{b}-{n}") for n in range(BRANCH_SIZE))) for b in range(branches))
    return Plan(body, {"result": sha256(*digests)})


def fortyfold(cluster: Running, small: list[Plan], large: Plan) -> list[str]:
    list(many(cluster.server, 4, PHASES))
    brief = statistics.median(cluster.server.create(plan)[1] for plan in small)
    long = cluster.server.create(large)[1]
    peaks = [resident_mib(pid, peak=True) for pid in cluster.processes.values()]
    ratio = marked(f"{long / brief:.1f}", long / brief <= MOST_FOR_FORTY)
    return [f"{brief:.3f}", f"{long:.2f}", ratio, *(marked(f"{peak:.0f}", peak <= MOST_MIB) for peak in peaks)]


async def main(given: argparse.Namespace) -> None:
    count, rows = sized(SMALL, given.scale), []
    async with private_servers() as servers:
        for name, plan in ("one stack", flat_plan), ("a nested tree", tree_plan):
            async with servers.cluster() as cluster:  # a new one, for its peaks
                rows.append([name, *fortyfold(cluster, [plan(count) for _ in range(REPEATS)], plan(GROWTH * count))])
        peaks = [f"{name}, peak MiB" for name in cluster.processes]
        table("Forty times the size", ("Create", f"{count:,}, s", f"{GROWTH * count:,}, s", "Ratio", *peaks), rows)
        async with servers.cluster() as cluster:
            list(many(cluster.server, 4, PHASES))
            header = "Workload", "Seconds", "At ten times the size", "Ratio"
            table(f"Ten times the size (medians of {REPEATS})", header, tenfold(cluster.server, given.scale))


if __name__ == "__main__":
    run(main, options(__doc__))
