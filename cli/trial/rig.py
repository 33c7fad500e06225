"""A Stoker of the trial's own: the real API, worker and database, in this process."""

import asyncio
import contextlib
import os
import secrets
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any
from unittest.mock import patch

from pydantic import SecretStr

from stoker.cli.client.server import Server, log_in, with_project
from stoker.cli.postgres import EmbeddedPostgres
from stoker.cli.serving import listen, serving, url_of
from stoker.cli.simulated import SANDBOX, clouds_yaml, running_sandbox
from stoker.cli.trial.checks import Trial
from stoker.cli.working import working
from stoker.engine.context import Engine, open_engine
from stoker.engine.queue.memory import MemoryQueue
from stoker.engine.store.migrate import upgrade
from stoker.sandbox.server import Sandbox
from stoker.sandbox.world import REGION
from stoker.schemas.settings import Settings


@contextlib.asynccontextmanager
async def open_trial(
    cloud: str | None = None, database_url: str | None = None, patience: float = 300
) -> AsyncIterator[Trial]:
    """On an entry of clouds.yaml, or else a new sandbox. In an empty database, or else an embedded Postgres."""
    async with contextlib.AsyncExitStack() as parts:
        folder = Path(parts.enter_context(tempfile.TemporaryDirectory()))
        database_url = database_url or parts.enter_context(EmbeddedPostgres(folder / "postgres")).url
        if cloud:
            token = secrets.token_hex(16)
            settings = _settings(database_url, cloud=cloud, token=SecretStr(token))
            url, _ = await parts.enter_async_context(running_stoker(settings))
            yield Trial(Server(with_project(url, "trial"), token), None, patience)
            return
        sandbox = await parts.enter_async_context(running_sandbox())
        (folder / "clouds.yaml").write_text(clouds_yaml(sandbox))
        parts.enter_context(patch.dict(os.environ, OS_CLIENT_CONFIG_FILE=str(folder / "clouds.yaml")))
        url, _ = await parts.enter_async_context(
            running_stoker(_settings(database_url, cloud=SANDBOX, auth="keystone"))
        )
        _list_in_catalog(sandbox, url)
        server, project = await asyncio.to_thread(log_in, SANDBOX)
        yield Trial(Server(with_project(url, project), server.token), sandbox, patience)


@contextlib.asynccontextmanager
async def running_stoker(settings: Settings, workers: int = 1) -> AsyncIterator[tuple[str, Engine]]:
    """Gives its URL and its engine."""
    await upgrade(settings.database_url.get_secret_value())
    async with contextlib.AsyncExitStack() as parts:
        listener = parts.enter_context(listen("127.0.0.1", 0))
        engine = await parts.enter_async_context(open_engine(settings, MemoryQueue()))
        for _ in range(workers):
            await parts.enter_async_context(working(engine, asyncio.Event()))
        await parts.enter_async_context(serving(engine, listener))
        yield url_of(listener), engine


def _settings(database_url: str, **chosen: Any) -> Settings:
    """They heed no variable, since those may describe a Stoker that is in use."""
    key = SecretStr(secrets.token_hex(16))
    return Settings.model_construct(database_url=SecretStr(database_url), secret_key=key, fetch_public=False, **chosen)


def _list_in_catalog(sandbox: Sandbox, url: str) -> None:
    """For types that make stacks of their own."""
    tables, url = sandbox.world.tables, f"{url}/v1/%(project_id)s"
    tables["services"]["stoker"] = {"id": "stoker", "type": "orchestration", "name": "stoker"}
    endpoint = {"service_id": "stoker", "interface": "public", "url": url, "region_id": REGION}
    tables["endpoints"]["stoker"] = {"id": "stoker", **endpoint}
