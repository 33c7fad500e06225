"""`stoker up`: the API and a worker in one process, supplying whatever the settings do not name."""

import asyncio
import contextlib
import os
import shlex
from pathlib import Path

import structlog

from stoker.cli.cluster import broker, checked_engine, until_stopped
from stoker.cli.folder import claim, default_folder, kept_secret, write_private
from stoker.cli.postgres import EmbeddedPostgres
from stoker.cli.process import CannotStart, load_settings
from stoker.cli.serving import listen, serving, url_of
from stoker.cli.simulated import SANDBOX, clouds_yaml, running_sandbox
from stoker.cli.working import working
from stoker.engine.context import Engine, open_engine
from stoker.engine.queue.memory import MemoryQueue
from stoker.engine.store.migrate import upgrade
from stoker.resources.outcomes import Failed
from stoker.schemas.settings import Settings

SANDBOX_ACCOUNT = "sandbox-clouds.yaml"  # not clouds.yaml, which may be the user's own

log = structlog.get_logger()


async def run_up(stop: asyncio.Event, host: str, port: int, data_dir: Path | None, cloud: str | None) -> None:
    cloud_name = cloud or SANDBOX
    home = cloud or "(simulated)"  # a real cloud's entry may be named sandbox too
    async with contextlib.AsyncExitStack() as parts:
        folder = parts.enter_context(claim(data_dir or default_folder(cloud_name)))
        listener = parts.enter_context(listen(host, port))
        _refuse_another_cloud(folder / "cloud", home)
        write_private(folder / "url", url_of(listener))

        supplied = {"cloud": cloud_name}
        for name in "secret_key", "token":
            if not _is_set(name):
                supplied[name] = kept_secret(folder / name)
        if not _is_set("database_url"):
            supplied["database_url"] = parts.enter_context(EmbeddedPostgres(folder / "postgres")).url
        settings = load_settings(**supplied)

        if not cloud:
            sandbox = await parts.enter_async_context(running_sandbox(state_file=folder / "sandbox-state"))
            write_private(folder / SANDBOX_ACCOUNT, clouds_yaml(sandbox))
            os.environ["OS_CLIENT_CONFIG_FILE"] = str(folder / SANDBOX_ACCOUNT)

        await upgrade(settings.database_url.get_secret_value())
        queue = broker(settings) if settings.amqp_url else MemoryQueue()
        # The sandbox's entry needs no check, so the slow libraries that read it can wait until Stoker is up.
        engine = await parts.enter_async_context((checked_engine if cloud else open_engine)(settings, queue))
        if cloud:
            await _log_in(engine)
        write_private(folder / "cloud", home)
        await parts.enter_async_context(working(engine, stop))
        await parts.enter_async_context(serving(engine, listener))

        print(_greeting(settings, url_of(listener), folder, simulated=not cloud), flush=True)
        await engine.clouds.link()
        await until_stopped(stop)
    log.info("stopped")


async def _log_in(engine: Engine) -> None:
    try:
        await engine.clouds.open(None).account()
    except Failed as error:
        raise CannotStart(error) from None


def _refuse_another_cloud(record: Path, home: str) -> None:
    """There every object would look already deleted, and the real ones would be forgotten."""
    if record.exists() and (earlier := record.read_text()) != home:
        raise CannotStart(f"{record.parent} holds stacks of the cloud {earlier!r}; give another --data-dir")


def _is_set(name: str) -> bool:
    return bool(os.environ.get(f"STOKER_{name.upper()}"))


def _greeting(settings: Settings, url: str, folder: Path, *, simulated: bool) -> str:
    """Valid shell, all of it. The token is read from its file, so that no terminal or log ever shows it."""
    lines = [f"# Stoker is up at {url}, on the cloud {settings.cloud}, with its data in {folder}"]
    if settings.auth == "keystone":
        lines += [f"# Its dashboard is at {url}/ui"]
        lines += [f"# Register {url}/v1/%(project_id)s in the catalog as the orchestration service."]
    else:
        token = "$STOKER_TOKEN" if _is_set("token") else f"$(cat {shlex.quote(str(folder / 'token'))})"
        lines += [
            f"# Its dashboard is at {url}/ui, for the project default and the token below",
            "# For `openstack stack`, paste this into a shell of its own:",
            "unset $(env | grep -o '^OS_[A-Z0-9_]*') OS_CLOUD",  # the client refuses a mixture of two logins
            f"export OS_AUTH_TYPE=admin_token OS_ENDPOINT={shlex.quote(url + '/v1/default')}",
            f'export OS_TOKEN="{token}"',
        ]
    if simulated:
        lines += [f"# The cloud is simulated: nothing real is made. Its account is in {folder / SANDBOX_ACCOUNT}"]
    return "\n".join(lines)
