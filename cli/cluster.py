"""The parts of a cluster: `stoker db`, `stoker api` and `stoker worker`."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator

import structlog

from stoker.cli.process import CannotStart, load_settings
from stoker.engine.context import Engine, open_engine
from stoker.engine.queue import Queue
from stoker.engine.store import keys
from stoker.engine.store.database import open_database
from stoker.engine.store.migrate import require_current, upgrade
from stoker.resources.outcomes import Failed
from stoker.schemas.settings import Settings

log = structlog.get_logger()


async def run_upgrade(_stop: asyncio.Event) -> None:
    # This alone of the settings, so that the job that runs migrations need not hold the secret key.
    if not (url := os.environ.get("STOKER_DATABASE_URL")):
        raise CannotStart("STOKER_DATABASE_URL is not set")
    applied = await upgrade(url)
    print("\n".join(f"Applied {name}" for name in applied) or "The database is up to date.")


async def run_reseal(_stop: asyncio.Event) -> None:
    async with open_database(load_settings()) as database:
        await require_current(database)
        for table, count in (await keys.reseal(database)).items():
            print(f"Sealed again in {table}: {count}")
    print("Everything is sealed with STOKER_SECRET_KEY.")


async def run_api(stop: asyncio.Event, host: str, port: int) -> None:
    from stoker.cli.serving import listen, serving, url_of

    settings = load_settings()
    if settings.auth == "token" and not settings.token:
        raise CannotStart("STOKER_TOKEN is not set: set it, or use STOKER_AUTH=keystone")
    with listen(host, port) as listener:
        async with checked_engine(settings, broker(settings)) as engine, serving(engine, listener):
            log.info("the API is ready", url=url_of(listener))
            await until_stopped(stop)
    log.info("stopped")


async def run_worker(stop: asyncio.Event, metrics_host: str, metrics_port: int | None) -> None:
    from stoker.cli.working import working

    settings = load_settings()
    async with contextlib.AsyncExitStack() as parts:
        engine = await parts.enter_async_context(checked_engine(settings, broker(settings)))
        if metrics_port:
            from stoker.cli.metrics import serving_metrics

            await parts.enter_async_context(serving_metrics(settings, metrics_host, metrics_port))
        await parts.enter_async_context(working(engine, stop))
        log.info("the worker is ready")
        await until_stopped(stop)
    log.info("stopped")


@contextlib.asynccontextmanager
async def checked_engine(settings: Settings, queue: Queue) -> AsyncIterator[Engine]:
    """Reads clouds.yaml now, so that a bad entry fails no stack later. The cloud itself need not be up."""
    async with open_engine(settings, queue) as engine:
        try:
            if settings.cloud:
                await engine.clouds.link()
        except Failed as error:
            raise CannotStart(error) from None
        yield engine


def broker(settings: Settings) -> Queue:
    from stoker.engine.queue.rabbit import RabbitQueue

    if not settings.amqp_url:
        raise CannotStart("STOKER_AMQP_URL is not set: a cluster needs RabbitMQ (`stoker up` does not)")
    return RabbitQueue(settings.amqp_url.get_secret_value())


async def until_stopped(stop: asyncio.Event) -> None:
    await stop.wait()
    log.info("draining")
