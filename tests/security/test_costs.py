"""A small request cannot cost much. Time is the processor's, so that a busy machine does not fail the test."""

import asyncio
import os
import sys
import time
from pathlib import Path

import pytest

from stoker.cli.postgres import free_port
from stoker.engine.language.confined_jobs import MEMORY_BYTES
from tests.api.documents import template, value
from tests.support.client import Client
from tests.support.processes import Processes, variables
from tests.support.servers import throwaway_database

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

MOST_SECONDS, MOST_MIB = 1, 200


def laughs():
    levels = "".join(f"    l{n + 1}: &l{n + 1} [{', '.join([f'*l{n}'] * 9)}]\n" for n in range(12))
    return f"heat_template_version: 2021-04-16\noutputs:\n  it:\n    l0: &l0 lol\n{levels}"


def merges():
    wide = ", ".join(f"k{n}: 1" for n in range(5000))
    return f"heat_template_version: 2021-04-16\na: &a {{{wide}}}\nb:\n" + "- <<: *a\n" * 50_000


def of(expression):
    return template({"it": value(expression)})


def repeat(lists, length, body):
    return {"repeat": {"for_each": {f"<{n}>": list(map(str, range(length))) for n in range(lists)}, "template": body}}


def growing(times, width):
    text = "a"
    for _ in range(times):
        text = {"str_replace": {"template": text, "params": {"a": "a" * width}}}
    return text


def yaql(expression):
    return of({"yaql": {"expression": expression, "data": 0}})


def patterns(count):
    slow = {"type": "string", "default": "a" * 60 + "!", "constraints": [{"allowed_pattern": "(a+)+$"}]}
    return template(parameters={f"word{n}": slow for n in range(count)})


BOMBS = {
    "aliases": laughs,
    "merge keys": merges,
    "nesting": lambda: "a: " + "[" * 1_000_000,
    "repeat": lambda: of(repeat(8, 100, "<0>")),
    "repeat just over the limit": lambda: of(repeat(2, 2000, "<0><1>")),
    "repeat of a map": lambda: of(repeat(2, 700, {"a": ["<0>", {"b": "<1>"}]})),
    "repeat in a repeat": lambda: of(repeat(1, 3000, repeat(1, 3000, "<0>"))),
    "str_replace": lambda: of(growing(10, 1000)),
    "str_replace that doubles": lambda: of(growing(30, 2)),
    "str_replace of many params": lambda: of(
        {"str_replace": {"template": "a" * 500_000, "params": {f"a{n}": "" for n in range(30_000)}}}
    ),
    "str_split": lambda: of({"str_split": ["a", growing(2, 5000)]}),
    "yaql that never ends": lambda: yaql("range(9999).select(range(9999).select(range(9999).sum()).sum()).sum()"),
    "yaql that fills memory": lambda: yaql("range(9999).select('a' * 9999999).toList()"),
    "yaql of a huge number": lambda: yaql("pow(9, pow(9, 9))"),
    "allowed_pattern": lambda: patterns(50),
    "text that looks like many URLs": lambda: of(growing(9, 99)) | {"description": "http://" * 140_000},
    "over the size limit": lambda: "#" * 2**24,
}


@pytest.fixture(scope="module")
async def service(postgres_url, usual_settings, http, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("costs"), free_port()
    async with throwaway_database(postgres_url) as url:
        with Processes(folder) as processes:
            settings = variables({"database_url": url, "token": usual_settings["token"]})
            process = await processes.start("up", "--port", port, "--data-dir", folder, env=settings).said("is up")
            yield Client(http, f"http://127.0.0.1:{port}", usual_settings["token"]), process.pid


def family(pid):
    threads = Path(f"/proc/{pid}/task").iterdir()
    return [pid, *(int(child) for thread in threads for child in (thread / "children").read_text().split())]


def seconds_used(pid):
    """Its own and its children's, dead or alive."""
    times = (Path(f"/proc/{each}/stat").read_text().rpartition(")")[2].split()[11:15] for each in family(pid))
    return sum(int(ticks) for each in times for ticks in each) / os.sysconf("SC_CLK_TCK")


def forget_peak(pid):
    Path(f"/proc/{pid}/clear_refs").write_text("5")


def mib(pid, field):
    return int(Path(f"/proc/{pid}/status").read_text().partition(f"{field}:")[2].split()[0]) / 1024


@pytest.mark.parametrize("name", BOMBS)
async def test_it_is_refused_cheaply_and_others_are_served_meanwhile(service, name):
    client, pid = service
    body = {"stack_name": "a", "template": BOMBS[name]()}
    await client.ok("POST", "/stacks/preview", json={"stack_name": "a", "template": yaql("1")})  # loads what is needed
    forget_peak(pid)
    seconds, resident, waits = seconds_used(pid), mib(pid, "VmRSS"), []

    asking = asyncio.create_task(client.request("POST", "/stacks", json=body))
    while not asking.done():
        began = time.monotonic()
        await client.ok("GET", "/stacks")
        waits.append(time.monotonic() - began)
        await asyncio.wait([asking], timeout=0.1)

    seconds, grown = seconds_used(pid) - seconds, mib(pid, "VmHWM") - resident
    print(f"{name}: {seconds:.2f} s, {grown:.0f} MiB, and others waited at most {max(waits):.2f} s")
    assert asking.result().status == 400, asking.result()
    assert seconds < MOST_SECONDS  # which also bounds how long it can have kept the others waiting
    assert max(grown, MEMORY_BYTES / 2**20) <= MOST_MIB
