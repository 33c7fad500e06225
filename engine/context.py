"""What a process holds once, and hands to everything in the engine."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from cachetools import LRUCache

from stoker.engine.language import Blueprint, bind
from stoker.engine.queue import Queue
from stoker.engine.reporting import metrics, notifications
from stoker.engine.store import traces
from stoker.engine.store.database import Database, open_database
from stoker.engine.store.documents import Documents, stored_size
from stoker.engine.store.home import require_home
from stoker.engine.store.keys import unlock
from stoker.engine.store.migrate import require_current
from stoker.engine.store.reads import Reads
from stoker.engine.store.trees import Trees
from stoker.engine.threads import aside_if_large
from stoker.resources import tracing
from stoker.resources.cloud import Clouds
from stoker.resources.cloud.sharing import Shared
from stoker.schemas.records import Stack
from stoker.schemas.settings import Settings

CACHED_RESOURCES = 150_000
BYTES_OF_A_RESOURCE = 300


def _weight(blueprint: Blueprint) -> int:
    """A blueprint keeps its documents in memory. The root is charged for them, since its children share the files."""
    documents = 0 if blueprint.identity.depth else stored_size(blueprint.goal) // BYTES_OF_A_RESOURCE
    return min(len(blueprint.names) + 20 + documents, CACHED_RESOURCES // 2)


class Engine:
    def __init__(self, settings: Settings, database: Database, queue: Queue, clouds: Clouds) -> None:
        self.settings, self.database, self.queue, self.clouds = settings, database, queue, clouds
        self.documents = Documents(database)
        self.reads = Reads(database)
        self.notify: Callable[[notifications.Notification], None] | None = None
        self._blueprints: LRUCache[tuple[str, str], Blueprint] = LRUCache(CACHED_RESOURCES, _weight)
        self._binding: Shared[Blueprint] = Shared(10_000, 600)  # all tasks of a batch ask together

    async def blueprint(self, stack: Stack, revision: str | None = None) -> Blueprint:
        key = stack.id, revision or stack.revision
        if blueprint := self._blueprints.get(key):
            return blueprint
        blueprint = await self._binding.get(key, partial(self._bind, stack, key[1]))
        self._binding.forget(key, blueprint)  # the cache that goes by weight has it now
        return blueprint

    async def _bind(self, stack: Stack, revision: str) -> Blueprint:
        goal = await self.documents.goal(revision)
        blueprint = await aside_if_large(stack.size, partial(bind, goal, stack.identity))
        self.remember(revision, blueprint)
        return blueprint

    def remember(self, revision: str, blueprint: Blueprint) -> None:
        self._blueprints[blueprint.identity.id, revision] = blueprint

    @asynccontextmanager
    async def locked(self, root_id: str) -> AsyncIterator[Trees]:
        """Change one tree of stacks. The tasks that this makes due are announced once it has committed."""
        async with self.database.transaction() as connection:
            trees = Trees(connection, self.database.vault)
            await trees.lock([root_id])
            yield trees
            await trees.write()
            if any(stack.id == root_id for stack in trees.announced):
                await traces.save_current(connection, root_id)
        self.committed(trees)
        self.queue.publish(trees.ready)

    def committed(self, trees: Trees) -> None:
        metrics.count_operations(trees.announced)
        if self.notify:
            for stack in trees.announced:
                self.notify(notifications.of_status(stack))


@asynccontextmanager
async def open_engine(settings: Settings, queue: Queue) -> AsyncIterator[Engine]:
    async with AsyncExitStack() as closing:
        if settings.tracing:
            closing.callback(tracing.start())
        database = await closing.enter_async_context(open_database(settings))
        await require_current(database)
        await unlock(database)
        clouds = Clouds(settings, partial(require_home, database) if settings.auth == "token" else None)
        closing.push_async_callback(clouds.close)
        await queue.start()
        closing.push_async_callback(queue.close)
        engine = Engine(settings, database, queue, clouds)
        if url := settings.notification_url:
            from stoker.engine.queue.notifier import Notifier  # a single process may do without the AMQP library

            engine.notify = (await closing.enter_async_context(Notifier(url.get_secret_value()))).send
        yield engine
