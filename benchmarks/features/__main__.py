"""One table of the features, each at a small and at a ten times larger size."""

import argparse
import asyncio
from collections.abc import Callable

from benchmarks.features import crowds, groups, guests, harness, language, tools
from benchmarks.features.harness import Bench, Cost
from benchmarks.harness import marked, run, table

# Each with its small size, and what that counts.
FEATURES: dict[Callable[[Bench, int], None], tuple[int, str]] = {
    language.nesting: (100, "stacks, nested up to 10 deep"),
    language.files: (1000, "kB of files, in 50 nested stacks"),
    language.yaql: (30, "yaql expressions"),
    language.outputs: (200, "outputs"),
    groups.attributes: (100, "members whose attributes are read"),
    groups.batches: (100, "members, in batches of 5"),
    groups.scaling: (100, "members of a scaling group"),
    guests.deployments: (30, "servers in a deployment group"),
    guests.signals: (20, "signals"),
    tools.upkeep: (100, "nested stacks of 3"),
    tools.commands: (100, "nested stacks of 3"),
    crowds.stacks: (1000, "stacks in the project"),
    crowds.events: (100_000, "events of one tree"),
}
TARGETS = {"cluster": harness.cluster, "up": harness.standalone}


COLUMNS = ("Measure", "Small, ms", "Large, ms", "Growth", "CPU of Stoker + Postgres, small", "The same, large")
MOST_GROWTH = 12


def row(label: str, small: Cost, large: Cost) -> list[str]:
    growth = large.seconds / small.seconds
    times = [f"{each.seconds * 1000:,.0f}" for each in (small, large)]
    spent = [f"{each.stoker * 1000:,.0f} + {each.postgres * 1000:,.0f}" for each in (small, large)]
    return [label, *times, marked(f"{growth:.1f}", growth <= MOST_GROWTH), *spent]


async def main(given: argparse.Namespace) -> None:
    loop, rows = asyncio.get_running_loop(), list[list[str]]()
    async with TARGETS[given.target]() as target:

        async def measure(feature: Callable[[Bench, int], None], size: int) -> dict[str, Cost]:
            bench = Bench(target, lambda work: asyncio.run_coroutine_threadsafe(work, loop).result())
            await asyncio.to_thread(feature, bench, size)
            return bench.costs

        await measure(language.yaql, 100)  # so that no row pays for the processes' first imports
        try:
            for feature, (size, what) in FEATURES.items():
                if not given.only or feature.__name__ in given.only:
                    small, large = await measure(feature, size), await measure(feature, size * 10)
                    rows.append([f"**{size:,} and {size * 10:,} {what}**", *[""] * (len(COLUMNS) - 1)])
                    rows += [row(label, small[label], large[label]) for label in small]
        finally:
            table(f"Features at two sizes: {given.target}", COLUMNS, rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=TARGETS, default="cluster", help="an API and two workers, or `stoker up`")
    parser.add_argument("--only", nargs="+", choices=[feature.__name__ for feature in FEATURES])
    run(main, parser)
