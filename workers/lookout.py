"""Looks at the objects that tasks wait for, so that a poll which finds nothing new costs no step and no write.

The task is stored with a distant due time. When the object changes, the task is made due, and its next step is handed
what was seen. If this worker dies, another notices its silence and makes the task due.
"""

import asyncio
import random
import time
from collections import deque
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

import structlog

from stoker.engine.context import Engine
from stoker.engine.lifecycle.step import Report, Step
from stoker.engine.lifecycle.waits import poll_interval, waited_for
from stoker.engine.queue.contract import IDS_PER_MESSAGE
from stoker.engine.store import housekeeping, tasks
from stoker.resources.cloud.polls import Sighting
from stoker.resources.outcomes import Cause
from stoker.schemas.work import Claim

SHORTEST_WATCH, LONGEST_WATCH = 4, 90  # seconds. Between these, a watch is about as long as the wait so far
GRACE_SECONDS = 5  # for the last look, before the task falls due by itself

log = structlog.get_logger()


@dataclass(slots=True)
class Watch:
    wait: tasks.Wait
    sighting: Sighting | None  # the latest. None after an error, which the step must meet itself
    waiting_since: float  # this and the next on the monotonic clock
    ends: float


class Lookout:
    def __init__(self, engine: Engine, offer: Callable[[Sequence[int]], Awaitable[None]]) -> None:
        self._engine, self._offer = engine, offer
        self._watching: dict[int, tuple[Watch, asyncio.Task[None]]] = {}
        self._ticks: dict[float, asyncio.Event] = {}
        self._ended: deque[Watch] = deque()
        self._work = asyncio.Event()
        self._news: dict[int, tuple[datetime, Watch]] = {}  # with the due time that it was given

    def plan(self, step: Step, report: Report) -> Watch | None:
        """A watch for a step that waits on one object, whose report is then changed to put the task off."""
        if not report.awaited or not step.task.traversal or step.task.fate:  # the others have deadlines of their own
            return None
        waited, now = waited_for(step, Cause.CLOUD), time.monotonic()
        seconds = min(max(SHORTEST_WATCH, waited), LONGEST_WATCH) * random.uniform(0.7, 1)  # so few end together
        report.delay = seconds + poll_interval(waited + seconds) + GRACE_SECONDS
        wait = tasks.Wait(step.task.id, step.task.wakes, step.now + report.delay)
        return Watch(wait, report.awaited, now - waited, now + seconds)

    def keep(self, watch: Watch) -> None:
        """Begin, now that the report is stored."""
        self._drop(watch.wait.task_id)
        self._watching[watch.wait.task_id] = watch, asyncio.create_task(self._watch(watch))

    def call_off(self, watch: Watch) -> None:
        """Make the task due, if it was put off, and hand it nothing."""
        watch.sighting = None
        self._ended.appendleft(watch)
        self._work.set()

    def hand_over(self, claim: Claim) -> Sighting | None:
        """What was seen for this task, if nothing can have touched the task since."""
        task = claim.task
        self._drop(task.id)
        if task.id not in self._news or claim.lapses:
            return None
        due_at, watch = self._news.pop(task.id)
        return watch.sighting if (task.due_at, task.wakes) == (due_at, watch.wait.wakes) else None

    async def run(self) -> None:
        """A few at a time: a task that stays due for long is swept up by another worker, which has not seen it."""
        try:
            while await self._work.wait():
                some = [self._ended.popleft() for _ in range(min(len(self._ended), IDS_PER_MESSAGE))]
                if not self._ended:
                    self._work.clear()
                due = await self._hasten(some)
                self._news = {each.wait.task_id: (at, each) for each in some if (at := due.get(each.wait.task_id))}
                await self._offer([each.wait.task_id for each in some])
                self._news = {}
        finally:
            for _, watching in self._watching.values():
                watching.cancel()

    async def cover_for_the_silent(self) -> None:
        self._engine.queue.publish(await housekeeping.wake_unwatched(self._engine.database))

    async def leave(self) -> None:
        """Once `run` has ended, give the watched tasks back for other workers to poll."""
        watches = [*self._ended, *(watch for watch, _ in self._watching.values())]
        self._engine.queue.publish(list(await self._hasten(watches)))

    def _drop(self, task_id: int) -> None:
        if task_id in self._watching:
            self._watching.pop(task_id)[1].cancel()

    async def _hasten(self, watches: Sequence[Watch]) -> dict[int, datetime]:
        try:
            return await tasks.hasten(self._engine.database, [each.wait for each in watches]) if watches else {}
        except Exception as error:
            log.warning("cannot end some waits, which will run out instead", error=type(error).__name__)
            return {}

    async def _watch(self, watch: Watch) -> None:
        assert watch.sighting
        look, before, changed = watch.sighting.look_again, watch.sighting.found, True
        try:
            while True:
                await self._tick(poll_interval(time.monotonic() - watch.waiting_since))
                watch.sighting = await look()
                if watch.sighting.found != before:
                    break
                before = watch.sighting.found  # equal, and so only one copy is kept
                if time.monotonic() >= watch.ends:
                    changed = False
                    break
        except Exception:
            watch.sighting = None
        del self._watching[watch.wait.task_id]
        (self._ended.appendleft if changed else self._ended.append)(watch)
        self._work.set()

    async def _tick(self, interval: float) -> None:
        """All who wait for one moment go on in one turn of the loop, which is what lets their polls share a call."""
        now = time.time()
        moment = (now // interval + 1) * interval
        if moment not in self._ticks:
            self._ticks[moment] = asyncio.Event()
            asyncio.get_running_loop().call_later(moment - now + 0.001, lambda: self._ticks.pop(moment).set())
        await self._ticks[moment].wait()
