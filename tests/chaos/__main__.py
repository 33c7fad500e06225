"""Runs the load and the faults for a set time, and prints the tally. Everything listens on loopback."""

import argparse
import asyncio
import contextlib
import os
import random
import secrets
import shutil
import sys
import tempfile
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
from tests.support.waiting import eventually

BROKEN_PROMISES = ("stuck", "leaked", "duplicated", "lost", "failed", "refused")
SETTINGS = {"cloud": SANDBOX, "lease_seconds": 3, "sweep_seconds": 0.5, "twin_seconds": 10}


def objects(sandbox):
    return {object_id for table in ("networks", "subnets", "ports") for object_id in sandbox.objects(table)}


async def inflict(faults, stop, done, chance):
    while True:
        for fault in faults.all():
            await asyncio.sleep(chance.uniform(0.5, 2))
            if stop.is_set():
                return
            await fault()
            done[fault.__name__.replace("_", " ")] += 1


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
        settings = {**SETTINGS, **servers, "token": token, "secret_key": secrets.token_hex()}
        cluster = Cluster(parts.enter_context(Processes(folder)), settings)
        await cluster.start(options.workers)
        http = await parts.enter_async_context(aiohttp.ClientSession())
        users = Users(Client(http, cluster.url, token), sandbox, random.Random(options.seed))
        there_before = objects(sandbox)

        asyncio.get_running_loop().call_later(options.seconds, stop.set)
        async with asyncio.TaskGroup() as group:
            group.create_task(inflict(Faults(cluster, broker, postgres, sandbox, chance), stop, faults_done, chance))
            for _ in range(options.users):
                group.create_task(users.keep_busy(stop))

        with contextlib.suppress(AssertionError):
            await eventually(lambda: objects(sandbox) == there_before, seconds=TWIN_SECONDS)
        users.tally["leaked"] = len(objects(sandbox) - there_before)
        assert len(cluster.workers) == options.workers, "a worker died by itself"
    return users.tally, faults_done


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--users", type=int, default=8)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="fixes the order of the faults")
    options = parser.parse_args()

    configure_logging()
    folder = Path(tempfile.mkdtemp(prefix="stoker-chaos-"))
    print(f"Running for {options.seconds:g} s with seed {options.seed}, in {folder}", flush=True)
    tally, faults = asyncio.run(run(options, folder))

    print(f"{'operations':12}{tally['operations']:6}")
    print(f"{'faults':12}{faults.total():6}  ({', '.join(f'{name}: {n}' for name, n in sorted(faults.items()))})")
    for column in BROKEN_PROMISES:
        print(f"{column:12}{tally[column]:6}")
    if any(tally[column] for column in BROKEN_PROMISES):
        sys.exit(f"The logs and the database are kept in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
