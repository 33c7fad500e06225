"""Updates a nested stack again and again, with a new file each time, while pruning runs beside it without a pause."""

import argparse
import asyncio
import contextlib
import secrets
import tempfile
from datetime import timedelta
from pathlib import Path

import aiohttp

from stoker.cli.postgres import EmbeddedPostgres, free_port
from stoker.engine.store import pruning
from stoker.engine.store.database import open_database
from stoker.schemas.settings import Settings
from tests.api.documents import template, value
from tests.support.client import Client
from tests.support.processes import Processes, variables

GRACE = timedelta(seconds=2)  # in place of an hour, as the limits below are in place of days
LIMITS = {"keep_deleted_days": 0, "keep_events": 50, "keep_revisions": 10}


def goal(number):
    """One nested stack is updated, and another takes the place of the last."""
    word = {"str_split": [" ", {"get_file": "script"}, 0]}
    inner = template({"it": value(word)}, outputs={"word": {"value": {"get_attr": ["it", "value"]}}})
    members = {name: {"type": "inner.yaml"} for name in ("kept", f"new{number}")}
    outer = template(members, outputs={"word": {"value": {"get_attr": ["kept", "word"]}}})
    return {"template": outer, "files": {"inner.yaml": inner, "script": f"{number} {secrets.token_hex(50_000)}"}}


async def keep_pruning(database, settings):
    while True:
        await pruning.prune(database, settings, GRACE)
        await asyncio.sleep(0.5)


async def report(number, database, stoker):
    await database.pool.execute("VACUUM")  # as autovacuum does, once a minute
    counts = [
        await database.pool.fetchval(f"SELECT count(*) FROM {each}") for each in ("stacks", "events", "documents")
    ]
    size = await database.pool.fetchval("SELECT pg_database_size(current_database())") / 2**20
    print("".join(f"{each:14.0f}" for each in (number, *counts, size, stoker.resident_mib())), flush=True)


async def run(updates, folder):
    async with contextlib.AsyncExitStack() as parts:
        url, port, token = parts.enter_context(EmbeddedPostgres(folder / "db")).url, free_port(), secrets.token_hex()
        given = {"database_url": url, "token": token, "secret_key": token}
        processes = parts.enter_context(Processes(folder))
        stoker = await processes.start("up", "--port", port, "--data-dir", folder, env=variables(given)).said("is up")
        settings = Settings(**given, **LIMITS)
        database = await parts.enter_async_context(open_database(settings))
        client = Client(await parts.enter_async_context(aiohttp.ClientSession()), f"http://127.0.0.1:{port}", token)

        print(
            "".join(f"{each:>14}" for each in ("updates", "stacks", "events", "documents", "database MiB", "RSS MiB"))
        )
        async with asyncio.TaskGroup() as group:
            pruner = group.create_task(keep_pruning(database, settings))
            stack = await client.create(**goal(0))
            for number in range(1, updates + 1):
                await stack.update(**goal(number))
                assert await stack.outputs() == {"word": str(number)}
                if number % 100 == 0:
                    await report(number, database, stoker)
            pruner.cancel()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--updates", type=int, default=1000)
    with tempfile.TemporaryDirectory(prefix="stoker-soak-") as name:
        asyncio.run(run(parser.parse_args().updates, Path(name)))
