"""A stateless worker: it claims tasks, runs their steps, keeps their leases alive and looks for lost work."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial

import structlog

from stoker.engine.cancelling import cancel_all
from stoker.engine.context import Engine
from stoker.engine.lifecycle.ownership import UnclaimedObject
from stoker.engine.lifecycle.step import LeaseLost, Step
from stoker.engine.store import tasks
from stoker.resources.cloud.polls import Sighting
from stoker.schemas.work import Claim
from stoker.workers.housekeeping import Housekeeper
from stoker.workers.lookout import Lookout
from stoker.workers.measuring import run_measured
from stoker.workers.suspects import Suspects
from stoker.workers.writer import Writer

DRAIN_SECONDS = 25  # within the 30 that orchestrators allow before they kill

log = structlog.get_logger()


class Worker:
    def __init__(self, engine: Engine) -> None:
        self._engine, self._settings = engine, engine.settings
        self._running: dict[asyncio.Task[None], Claim] = {}
        self._stopping = asyncio.Event()
        self._writer = Writer(engine, self._running_ids, self._start, self._stopping)
        self._lookout = Lookout(engine, self._writer.offer)
        self._suspects = Suspects(engine.database)

    def stop(self) -> None:
        self._stopping.set()

    async def run(self) -> None:
        """Work until stopped, then finish the steps in hand. Waits are rows, which any worker can go on with."""
        house = Housekeeper(self._engine)

        async def beat() -> None:
            if await house.beat(len(self._running)):
                self.stop()

        async with asyncio.TaskGroup() as group:
            chores = [
                group.create_task(self._writer.run()),
                group.create_task(self._lookout.run()),
                group.create_task(_every(self._settings.lease_seconds / 4, self._renew)),
                group.create_task(_every(self._settings.sweep_seconds, self._sweep)),
                group.create_task(_every(house.beat_seconds, beat)),
                group.create_task(_every(self._settings.sweep_seconds, self._lookout.cover_for_the_silent)),
                group.create_task(_every(house.seconds, house.retire_credentials)),
                group.create_task(_every(house.seconds, house.check_for_drift)),
                group.create_task(_every(self._settings.sweep_seconds, house.forward_events)),
                group.create_task(_every(house.seconds, house.prune)),
            ]
            try:
                await self._engine.queue.consume(self._writer.offer)
                await self._stopping.wait()
                await self._drain()
            finally:
                await cancel_all(*chores, *self._running)
        await self._lookout.leave()
        await house.leave()

    async def _drain(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(DRAIN_SECONDS):
                await self._engine.queue.stop_consuming()
                while self._running:
                    await asyncio.wait(self._running)

    def _running_ids(self) -> set[int]:
        return {claim.task.id for claim in self._running.values()}

    def _start(self, claim: Claim) -> None:
        self._running[asyncio.create_task(self._run(claim, self._lookout.hand_over(claim)))] = claim

    async def _run(self, claim: Claim, news: Sighting | None) -> None:
        try:
            await self._suspects.run(claim, partial(self._run_step, news=news))
        except LeaseLost:
            log.debug("step set aside", stack=claim.stack.id, resource=claim.task.name)
        except Exception as error:  # its lease lapses, and the task is run again
            log.error("step lost", error=type(error).__name__, stack=claim.stack.id, resource=claim.task.name)
        finally:
            del self._running[asyncio.current_task()]  # type: ignore[arg-type]
            self._writer.nudge()

    async def _run_step(self, claim: Claim, news: Sighting | None) -> None:
        credential = await self._engine.reads.credential(claim.stack.credential_id)
        step = Step(self._engine, claim, credential, self._writer.commit)
        step.cloud.news = news
        try:
            report = await run_measured(step)
        except UnclaimedObject:
            async with self._engine.locked(claim.task.root_id) as trees:
                trees.changes.tasks += step.report.spawned
            raise
        watch = self._lookout.plan(step, report)
        try:
            await self._writer.commit(report)
        except LeaseLost:
            if watch:  # the first try may have stored the wait, and only lost its reply
                self._lookout.call_off(watch)
            raise
        # Timers only save time: the sweeper finds whatever they would have.
        if watch:
            self._lookout.keep(watch)
        elif report.delay is not None:
            self._remind(claim.task.id, report.delay)

    def _remind(self, task_id: int, delay: float) -> None:
        asyncio.get_running_loop().call_later(delay + 0.002, self._writer.offer, [task_id])

    async def _renew(self) -> None:
        if claims := list(self._running.values()):
            began, lease = time.monotonic(), self._settings.lease_seconds
            renewed = await tasks.renew(self._engine.database, [claim.token for claim in claims], lease)
            for claim in claims:
                if claim.token in renewed:
                    claim.good_until = began + lease

    async def _sweep(self) -> None:
        page = 64
        while not self._stopping.is_set():
            overdue = await tasks.overdue(self._engine.database, self._settings.sweep_seconds, page)
            if overdue:
                await self._writer.offer(overdue)
            if len(overdue) < page:
                return


async def _every(seconds: float, chore: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            await chore()
        except Exception as error:
            log.warning("a chore failed; retrying", chore=chore.__name__, error=f"{type(error).__name__}: {error}")
        await asyncio.sleep(seconds)
