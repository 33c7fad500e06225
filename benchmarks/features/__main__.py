"""Prints one Markdown table of the features at a small and at a ten times larger size.

python -m benchmarks.features [--target cluster|up] [FEATURE ...]
"""

import argparse
import asyncio
from collections.abc import Callable

from benchmarks.features import crowds, groups, guests, harness, language, tools
from benchmarks.features.harness import Bench, Cost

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


def row(label: str, small: Cost, large: Cost) -> str:
    times = f"{small.seconds * 1000:,.0f} | {large.seconds * 1000:,.0f} | {large.seconds / small.seconds:.1f}"
    used = " | ".join(f"{each.stoker * 1000:,.0f} + {each.postgres * 1000:,.0f}" for each in (small, large))
    return f"| {label} | {times} | {used} |"


async def main() -> None:
    names = [feature.__name__ for feature in FEATURES]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", choices=TARGETS, default="cluster")
    parser.add_argument("features", nargs="*", help=f"of {', '.join(names)}; by default all")
    given, loop = parser.parse_args(), asyncio.get_running_loop()
    if unknown := set(given.features).difference(names):
        parser.error(f"no such feature: {', '.join(unknown)}")

    async with TARGETS[given.target]() as target:

        async def run(feature: Callable[[Bench, int], None], size: int) -> dict[str, Cost]:
            bench = Bench(target, lambda work: asyncio.run_coroutine_threadsafe(work, loop).result())
            await asyncio.to_thread(feature, bench, size)
            return bench.costs

        await run(language.yaql, 100)  # so that no row pays for the processes' first imports
        print("| Feature | Small, ms | Large, ms | Growth | Processor ms, Stoker + Postgres: small | Large |")
        print("|---|--:|--:|--:|--:|--:|")
        for feature, (size, what) in FEATURES.items():
            if feature.__name__ in (given.features or names):
                small, large = await run(feature, size), await run(feature, size * 10)
                print(f"| **{size:,} and {size * 10:,} {what}** | | | | | |")
                print("\n".join(row(label, small[label], large[label]) for label in small), flush=True)


if __name__ == "__main__":
    asyncio.run(main())
