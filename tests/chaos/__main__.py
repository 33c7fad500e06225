"""Runs load and faults until there have been enough of both, and prints the tally. All of it is on loopback."""

import argparse
import asyncio
import contextlib
import os
import random
import secrets
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import aiohttp

from stoker.cli.logs import configure_logging
from stoker.cli.postgres import EmbeddedPostgres
from stoker.cli.simulated import SANDBOX, clouds_yaml, running_sandbox
from stoker.engine.store.migrate import upgrade
from tests.chaos.broker import PrivateBroker
from tests.chaos.faults import Faults
from tests.chaos.load import TWIN_SECONDS, Users
from tests.support.client import Client
from tests.support.processes import Cluster, Processes
from tests.support.templates import network
from tests.support.waiting import eventually

BROKEN_PROMISES = ("stuck", "leaked", "duplicated", "lost", "failed", "refused")
HURRIED = {"lease_seconds": 2, "sweep_seconds": 0.5, "twin_seconds": 10}
MOST_SECONDS_TO_RESUME = 15


def objects(sandbox):
    return {object_id for table in ("networks", "subnets", "ports") for object_id in sandbox.objects(table)}


async def inflict(faults, stop, done, chance):
    while True:
        for fault in faults.all():
            await asyncio.sleep(chance.uniform(0.1, 0.7))
            if stop.is_set():
                return
            await fault()
            done[fault.__name__.replace("_", " ")] += 1


async def seconds_to_resume(cluster, client, sandbox):
    """From the death of a worker in the middle of a call, until the stack is complete all the same."""
    held = sandbox.hold("POST", "/network/networks")
    stack = await client.create(network("resumed", ports=0), expect=None)
    await held.reached.wait()
    (doomed,) = cluster.workers
    await cluster.start_worker()
    doomed.kill()
    killed = time.monotonic()
    held.release()
    await stack.wait("CREATE_COMPLETE")
    seconds = time.monotonic() - killed
    await stack.delete()
    return seconds


async def run(options, folder):
    chance, token, stop, faults_done = random.Random(options.seed), secrets.token_hex(), asyncio.Event(), Counter()
    async with contextlib.AsyncExitStack() as parts:
        postgres = parts.enter_context(EmbeddedPostgres(folder / "postgres"))
        broker = parts.enter_context(PrivateBroker(folder / "rabbitmq"))
        sandbox = await parts.enter_async_context(running_sandbox())
        (folder / "clouds.yaml").write_text(clouds_yaml(sandbox))
        os.environ["OS_CLIENT_CONFIG_FILE"] = str(folder / "clouds.yaml")
        await asyncio.gather(broker.start(), upgrade(postgres.url))

        servers = {"database_url": postgres.url, "amqp_url": broker.url}
        settings = {**servers, "cloud": SANDBOX, "token": token, "secret_key": secrets.token_hex()}
        cluster = Cluster(parts.enter_context(Processes(folder)), settings)
        client = Client(await parts.enter_async_context(aiohttp.ClientSession()), cluster.url, token)
        users, there_before = Users(client, sandbox, random.Random(options.seed)), objects(sandbox)

        await cluster.start(workers=1)
        resumed = await seconds_to_resume(cluster, client, sandbox)
        print(f"With default settings, a dead worker's stack was complete after {resumed:.1f} s", flush=True)
        users.tally["stuck"] += resumed > MOST_SECONDS_TO_RESUME
        cluster.kill_workers()
        cluster.api.kill()
        cluster.settings |= HURRIED
        await cluster.start(options.workers)

        def enough():
            return users.tally["operations"] >= options.operations and faults_done.total() >= options.faults

        began = time.monotonic()
        async with asyncio.TaskGroup() as group:
            group.create_task(inflict(Faults(cluster, broker, postgres, sandbox, chance), stop, faults_done, chance))
            for _ in range(options.users):
                group.create_task(users.keep_busy(stop))
            with contextlib.suppress(AssertionError):
                await eventually(enough, seconds=options.seconds)
            stop.set()
        users.tally["seconds"] = round(time.monotonic() - began)

        with contextlib.suppress(AssertionError):
            await eventually(lambda: objects(sandbox) == there_before, seconds=TWIN_SECONDS)
        users.tally["leaked"] = len(objects(sandbox) - there_before)
        assert len(cluster.workers) == options.workers, "a worker died by itself"
    return users.tally, faults_done


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--operations", type=int, default=2000)
    parser.add_argument("--faults", type=int, default=36)
    parser.add_argument("--seconds", type=float, default=900, help="stop then, even if there have been too few")
    parser.add_argument("--users", type=int, default=32)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="fixes the order of the faults")
    options = parser.parse_args()

    configure_logging()
    folder = Path(tempfile.mkdtemp(prefix="stoker-chaos-"))
    print(f"Running with seed {options.seed}, in {folder}", flush=True)
    tally, faults = asyncio.run(run(options, folder))

    for column in "seconds", "operations":
        print(f"{column:12}{tally[column]:6}")
    print(f"{'faults':12}{faults.total():6}  ({', '.join(f'{name}: {n}' for name, n in sorted(faults.items()))})")
    for column in BROKEN_PROMISES:
        print(f"{column:12}{tally[column]:6}")
    if any(tally[column] for column in BROKEN_PROMISES):
        sys.exit(f"The logs and the database are kept in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
