"""Kills the worker in the middle of creates on the cloud named by OS_CLOUD, and counts the objects that result."""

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
from stoker.engine.store.migrate import upgrade
from stoker.resources.cloud import Clouds
from stoker.schemas.settings import Settings
from tests.chaos.broker import PrivateBroker
from tests.support.client import Client
from tests.support.compute import resource
from tests.support.processes import Cluster, Processes
from tests.support.templates import network
from tests.support.waiting import eventually

TWIN_SECONDS = Settings.model_fields["twin_seconds"].default + 60
BROKEN_PROMISES = ("duplicated", "lost", "leaked")
PLACES = {
    "net": ("network", "networks"),
    "port0": ("network", "ports"),
    "volume": ("block-storage", "volumes"),
    "server": ("compute", "servers"),
}


def chain(name, options):
    """One after the other, so that each create can be hit by itself."""
    volume = resource("Cinder::Volume", name=f"{name}/volume", size=1)
    ports = [{"port": {"get_resource": "port0"}}]
    server = resource("Nova::Server", name=f"{name}/server", image=options.image, flavor=options.flavor, networks=ports)
    return network(name, ports=1, volume=volume | {"depends_on": "port0"}, server=server | {"depends_on": "volume"})


async def copies(cloud, name):
    return [
        len(await cloud.list(service, f"/{kind}", kind, query={"name": f"{name}/{part}"}))
        for part, (service, kind) in PLACES.items()
    ]


async def settled(cloud, name, expected):
    """A create that a busy cloud was slow to show has been repeated, and its twin is removed only later."""

    async def as_expected():
        await asyncio.sleep(1)
        return set(await copies(cloud, name)) == {expected}

    with contextlib.suppress(AssertionError):
        await eventually(as_expected, seconds=TWIN_SECONDS)
    return await copies(cloud, name)


async def kill_during(part, stack, cluster, tally):
    path = f"{stack.path}/resources"

    async def state():
        return next(each for each in (await stack.client.ok("GET", path))["resources"] if each["resource_name"] == part)

    while (await state())["resource_status"] == "INIT_COMPLETE":
        assert await stack.status() == "CREATE_IN_PROGRESS", await stack.reason()
        await asyncio.sleep(0.03)
    await asyncio.sleep(random.uniform(0, 0.1))
    cluster.kill_workers()
    if (left := await state())["resource_status"] == "CREATE_IN_PROGRESS":  # or the kill came too late to count
        tally.update(["kills", f"  of {part}", *([] if left["physical_resource_id"] else ["  before its id"])])
    await cluster.start_worker()


async def run(options, folder):
    tally, token = Counter(dict.fromkeys(BROKEN_PROMISES, 0)), secrets.token_hex()
    async with contextlib.AsyncExitStack() as parts:
        postgres = parts.enter_context(EmbeddedPostgres(folder / "postgres"))
        broker = parts.enter_context(PrivateBroker(folder / "rabbitmq"))
        await asyncio.gather(broker.start(), upgrade(postgres.url))
        settings = {"database_url": postgres.url, "secret_key": secrets.token_hex(), "cloud": options.cloud}
        clouds = Clouds(Settings(**settings))
        parts.push_async_callback(clouds.close)
        settings |= {"amqp_url": broker.url, "token": token}
        cluster = Cluster(parts.enter_context(Processes(folder)), settings)
        await cluster.start(workers=1)
        client = Client(await parts.enter_async_context(aiohttp.ClientSession()), cluster.url, token)
        parts.push_async_callback(client.clear_away, 300)

        while tally["kills"] < options.kills:
            name = f"chaos-{secrets.token_hex(4)}"
            stack = await client.create(chain(name, options), expect=None)
            for part in PLACES:
                await kill_during(part, stack, cluster, tally)
            await stack.wait("CREATE_COMPLETE")
            tally["twins at first"] += sum(count > 1 for count in await copies(clouds.open(None), name))
            made = await settled(clouds.open(None), name, 1)
            await stack.delete()
            left = await settled(clouds.open(None), name, 0)
            tally.update(duplicated=sum(count > 1 for count in made), lost=made.count(0), leaked=sum(left), stacks=1)
            print(f"{name}: made {made}, left {left}; {tally['kills']} kills so far", flush=True)
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--image", default="cirros")
    parser.add_argument("--flavor", default="m1.tiny")
    options = parser.parse_args()
    options.cloud = os.environ.get("OS_CLOUD") or sys.exit("Set OS_CLOUD to an entry of clouds.yaml.")

    configure_logging()
    folder = Path(tempfile.mkdtemp(prefix="stoker-chaos-"))
    tally = asyncio.run(run(options, folder))
    for column, count in tally.items():
        print(f"{column:16}{count:6}")
    if any(tally[column] for column in BROKEN_PROMISES):
        sys.exit(f"The logs and the database are kept in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
