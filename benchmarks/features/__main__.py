"""One table of the features, each at a small and at a ten times larger size.

A feature that gives a wrong result is left out, and ends the run with an error after the table.
"""

import argparse
import asyncio
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.features import corpus, crowds, groups, guests, harness, language, tools
from benchmarks.features.harness import Bench, Cost
from benchmarks.harness import marked, require, run, table
from benchmarks.private import Running
from benchmarks.stackbench import Failure


class Feature(NamedTuple):
    measure: Callable[[Bench, int], None]
    size: int  # the small one
    counted: str
    headlines: tuple[str, ...]  # the measures that the short table always has


FEATURES = {
    "nesting": Feature(language.nesting, 100, "stacks, 10 deep", ("create", "show, with outputs")),
    "files": Feature(language.files, 1000, "kB of files", ("create", "update one file")),
    "yaql": Feature(language.yaql, 30, "yaql expressions", ("create", "update, no change")),
    "outputs": Feature(language.outputs, 200, "outputs", ("show, with outputs",)),
    "attributes": Feature(groups.attributes, 100, "members, each read by a resource", ("create",)),
    "batches": Feature(groups.batches, 100, "members, in batches of 5", ("rolling update",)),
    "scaling": Feature(groups.scaling, 100, "members of a scaling group", ("add one on an alarm", "rolling update")),
    "deployments": Feature(guests.deployments, 30, "servers in a deployment group", ("each answers",)),
    "signals": Feature(guests.signals, 100, "signals", ("to one wait condition",)),
    "upkeep": Feature(
        tools.upkeep, 50, "nested stacks of 3", ("list resources, nested", "list events, nested", "plan, all change")
    ),
    "commands": Feature(
        tools.commands, 50, "nested stacks of 3", ("`stoker apply`", "`openstack stack resource list -n 2`")
    ),
    "stacks": Feature(
        crowds.stacks, 1000, "stacks in the project", ("create one more", "last page", "`openstack stack list`")
    ),
    "events": Feature(crowds.events, 100_000, "events of one tree", ("newest page, nested", "look for failures")),
}
TARGETS = {"cluster": harness.cluster, "up": harness.standalone}

COLUMNS = ("Small and large", "Measure", "Small, ms", "Large, ms", "Growth")
CPU_COLUMNS = ("CPU of Stoker + Postgres, small", "The same, large")


def rows_of(feature: Feature, small: dict[str, Cost], large: dict[str, Cost], full: bool) -> Iterator[list[str]]:
    require(small.keys() >= set(feature.headlines), f"not all of these were measured: {feature.headlines}")
    sizes = f"{feature.size:,} and {feature.size * 10:,} {feature.counted}"
    for label in small:
        costs = small[label], large[label]
        growth = costs[1].seconds / costs[0].seconds
        met = growth <= costs[1].most_growth
        if full or label in feature.headlines or not met:
            times = [f"{each.seconds * 1000:,.{int(each.seconds < 0.01)}f}" for each in costs]
            spent = [f"{each.stoker * 1000:,.0f} + {each.postgres * 1000:,.0f}" for each in costs]
            yield [sizes, label, *times, marked(f"{growth:.1f}", met), *(spent if full else ())]
            sizes = ""


async def measure(target: Running, feature: Feature, size: int) -> dict[str, Cost]:
    loop = asyncio.get_running_loop()
    bench = Bench(target, lambda work: asyncio.run_coroutine_threadsafe(work, loop).result())
    await asyncio.to_thread(feature.measure, bench, size)
    return bench.costs


async def main(given: argparse.Namespace) -> None:
    features = {name: feature for name, feature in FEATURES.items() if not given.only or name in given.only}
    if given.corpus and (not given.only or "corpus" in given.only):
        samples = corpus.samples_in(given.corpus)
        validation = partial(corpus.validation, samples)
        features["corpus"] = Feature(validation, len(samples) // 10, "templates of the corpus", ("validate each",))
    rows, failed = list[list[str]](), list[str]()
    async with TARGETS[given.target]() as target:
        await measure(target, FEATURES["yaql"], 100)  # so that no row pays for the processes' first imports
        for name, feature in features.items():
            print(name, file=sys.stderr)
            try:
                small, large = [await measure(target, feature, feature.size * times) for times in (1, 10)]
                rows += rows_of(feature, small, large, given.full)
            except Failure as failure:
                failed.append(f"{name}: {failure}")
        table(f"Features at two sizes: {given.target}", COLUMNS + (CPU_COLUMNS if given.full else ()), rows)
    require(not failed, "\n".join(failed))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=TARGETS, default="cluster", help="an API and two workers, or `stoker up`")
    parser.add_argument("--corpus", type=Path, metavar="FOLDER", help="also validate the templates in this folder")
    parser.add_argument("--only", nargs="+", choices=[*FEATURES, "corpus"])
    parser.add_argument(
        "--full", action="store_true", help="show every measure, and not only the chief ones and those that are missed"
    )
    run(main, parser)
