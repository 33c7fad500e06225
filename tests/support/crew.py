"""Real workers in the tests' process, which can die at a chosen point. Stoker has no hook for that, and needs none.

A worker touches the world in three ways. It hands its queue what each commit has released, so a queue of the test's
sees every commit and every publish. The sandbox sees every call to the cloud.
"""

import asyncio
import contextlib

from stoker.engine.context import Engine
from stoker.sandbox.faults import Fault
from stoker.workers.worker import Worker

QUICK = {"sweep_seconds": 0.05, "twin_seconds": 0.1, "lease_seconds": 5, "conflict_seconds": 10}


class Crew:
    """Workers for a Stoker that was started with none. When they die, new ones take over with empty caches."""

    def __init__(self, engine, sandbox, size=1):
        self._engine, self._size = engine, size
        self._running, self._dead = [], asyncio.Event()
        self._points_left, self.deaths = None, 0
        sandbox.watch(self._see_call)

    def die_at(self, point):
        """Count from 1 the commits, publishes and changes to the cloud, and die straight after that one."""
        self._points_left = point

    def die(self):
        self._points_left = None
        self._dead.set()
        for worker in self._running:
            worker.cancel()

    @contextlib.asynccontextmanager
    async def at_work(self):
        shifts = asyncio.create_task(self._shifts())
        try:
            yield self
        finally:
            shifts.cancel()
            await self._bury()

    # The queue, as the workers see it.

    def publish(self, ids):
        if not self._survives_point():
            raise asyncio.CancelledError
        self._engine.queue.publish(ids)
        if ids and not self._survives_point():
            raise asyncio.CancelledError

    def __getattr__(self, name):
        return getattr(self._engine.queue, name)

    async def _shifts(self):
        shared = self._engine
        while True:
            engines = (Engine(shared.settings, shared.database, self, shared.clouds) for _ in range(self._size))
            self._running = [asyncio.create_task(Worker(engine).run()) for engine in engines]
            await self._dead.wait()
            self.deaths += 1
            await self._bury()
            await shared.database.pool.execute("UPDATE leases SET expires_at = now()")  # as time would
            await shared.database.pool.execute("UPDATE workers SET seen_at = now() - interval '11 s'")
            self._dead.clear()

    async def _bury(self):
        self.die()
        await asyncio.gather(*self._running, return_exceptions=True)
        await self._engine.queue.close()

    def _see_call(self, call):
        if self._dead.is_set():  # a step gets a moment more before it is cancelled, which a killed process would not
            return Fault("*", "", 1, acts=False, drops=True)
        if call.method != "GET" and call.service != "identity" and not self._survives_point():
            return Fault("*", "", 1, drops=True)
        return None

    def _survives_point(self):
        if self._points_left is not None:
            self._points_left -= 1
            if self._points_left == 0:
                self.die()
        return not self._dead.is_set()
