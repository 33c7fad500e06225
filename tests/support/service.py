"""A whole Stoker inside the tests' process: the real API on loopback, a real worker, a real database."""

import asyncio
import contextlib

from stoker.cli.serving import listen, serving, url_of
from stoker.cli.working import working
from stoker.engine.context import open_engine
from stoker.engine.queue.memory import MemoryQueue
from stoker.engine.store.migrate import upgrade


@contextlib.asynccontextmanager
async def running_stoker(settings, workers=1):
    """Gives the URL and the engine."""
    await upgrade(settings.database_url.get_secret_value())
    async with contextlib.AsyncExitStack() as parts:
        listener = parts.enter_context(listen("127.0.0.1", 0))
        engine = await parts.enter_async_context(open_engine(settings, MemoryQueue()))
        for _ in range(workers):
            await parts.enter_async_context(working(engine, asyncio.Event()))
        await parts.enter_async_context(serving(engine, listener))
        yield url_of(listener), engine


async def log_in(cloud_name):
    """A Keystone token of an entry of clouds.yaml, and its project."""

    def blocking():
        import openstack.config

        session = openstack.config.get_cloud_region(cloud=cloud_name).get_session()
        return session.get_token(), session.get_project_id()

    return await asyncio.to_thread(blocking)
