"""What the benchmarks share: their options, what /proc says of a process, and their tables.

A wrong result ends a benchmark with an error. A missed target is only marked in its table.
"""

import argparse
import asyncio
import contextlib
import os
import re
import signal
import sys
from collections import defaultdict
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from benchmarks.stackbench import Failure


def options(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies sizes and times, for a trial run")
    return parser


def add_baseline(parser: argparse.ArgumentParser) -> None:
    def process(text: str) -> tuple[str, int]:
        name, _, pid = text.partition("=")
        return name, int(pid)

    parser.add_argument("--vs", metavar="URL", help="another server to measure, project id included")
    parser.add_argument(
        "--vs-process",
        type=process,
        action="append",
        default=[],
        metavar="NAME=PID",
        help="a process of that server, its database or its broker. Its descendants count too",
    )


def run(main: Callable[[argparse.Namespace], Coroutine[None, None, None]], parser: argparse.ArgumentParser) -> None:
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))  # so that its servers are stopped
    try:
        asyncio.run(main(parser.parse_args()))
    except Failure as failure:
        sys.exit(f"FAILED: {failure}")


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    lines = [header, ["---", *["--:"] * (len(header) - 1)], *rows]
    print(f"\n### {title}\n", *(f"| {' | '.join(map(str, line))} |" for line in lines), sep="\n", flush=True)


def marked(text: str, met: bool) -> str:
    return text if met else f"**{text} (missed)**"


@contextlib.contextmanager
def cpu_spent(processes: Mapping[str, int]) -> Iterator[dict[str, float]]:
    """The seconds that each spent within the block, filled in at its end."""
    before, spent = _cpu_seconds(processes), dict[str, float]()
    yield spent
    spent |= {name: seconds - before[name] for name, seconds in _cpu_seconds(processes).items()}


def resident_mib(pid: int, *, peak: bool = False) -> float:
    """Of the largest among a process and its descendants."""
    field, sizes = "VmHWM" if peak else "VmRSS", []
    for member in _family(pid, _stats()):
        with contextlib.suppress(OSError):
            sizes += re.findall(rf"{field}:\s+(\d+) kB", Path(f"/proc/{member}/status").read_text())
    return max(map(int, sizes)) / 1024


def _cpu_seconds(processes: Mapping[str, int]) -> dict[str, float]:
    """User and system time, with that of the children that have ended."""
    stats = _stats()
    require(stats.keys() >= set(processes.values()), f"not all of these processes are running: {processes}")
    return {
        name: sum(int(ticks) for each in _family(pid, stats) for ticks in stats[each][11:15]) / os.sysconf("SC_CLK_TCK")
        for name, pid in processes.items()
    }


def _stats() -> dict[int, list[str]]:
    """For each process, the fields that follow its name."""
    stats = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            stats[int(file.parent.name)] = file.read_text().rpartition(")")[2].split()
    return stats


def _family(pid: int, stats: Mapping[int, list[str]]) -> list[int]:
    children, family = defaultdict(list), [pid]
    for each, fields in stats.items():
        children[int(fields[1])].append(each)
    for member in family:
        family += children[member]
    return family
