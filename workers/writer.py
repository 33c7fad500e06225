"""A worker's one line to the database. Whatever has gathered is flushed as soon as the last flush is done."""

import asyncio
import itertools
import time
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace
from typing import TypeAlias

import structlog

from stoker.engine import coordinator
from stoker.engine.context import Engine
from stoker.engine.lifecycle.step import LeaseLost, Report
from stoker.engine.queue.contract import Lane
from stoker.engine.reporting import metrics
from stoker.engine.store import turns
from stoker.engine.store.database import OUTAGES
from stoker.engine.store.rows import clean
from stoker.engine.store.tasks import Advance, advance
from stoker.engine.store.trees import Trees
from stoker.schemas.work import Claim, Outcome, TaskKind
from stoker.workers.offers import Offer, Offers

Entry: TypeAlias = tuple[Report, asyncio.Future[None]]

CONTINUATION = 64  # released tasks that a worker keeps from one flush; the rest go to the queue, for all to share

log = structlog.get_logger()


class Writer:
    def __init__(
        self, engine: Engine, running: Callable[[], set[int]], start: Callable[[Claim], None], stopping: asyncio.Event
    ) -> None:
        self._engine, self._running, self._start, self._stopping = engine, running, start, stopping
        self._reports: list[Entry] = []
        self._offers = Offers(engine.settings.worker_slots)
        self._work = asyncio.Event()

    async def commit(self, report: Report) -> None:
        """Raises LeaseLost if the report was not stored."""
        stored = asyncio.get_running_loop().create_future()
        self._reports.append((report, stored))
        self._work.set()
        await stored

    def offer(self, ids: Sequence[int], lane: Lane = Lane.BULK) -> asyncio.Future[None]:
        """Claim those of these tasks that can be, once there is room. The future ends when that has been tried."""
        tried = asyncio.get_running_loop().create_future()
        self._offers.waiting.append(Offer(ids, lane, tried))
        self._work.set()
        return tried

    def nudge(self) -> None:
        """There may be room now."""
        if self._offers.waiting:
            self._work.set()

    async def run(self) -> None:
        while True:
            await self._work.wait()
            self._work.clear()
            entries, self._reports = self._reports, []
            ending = {report.claim.task.id for report, _ in entries if report.outcome is not Outcome.GOING_ON}
            # Offers come before continuation, so that no stack can keep a worker to itself.
            offers, room = ([], 0) if self._stopping.is_set() else self._offers.take(self._running() - ending)
            if entries or offers:
                await self._flush(entries, [each for offer in offers for each in offer.ids], min(room, CONTINUATION))
            for offer in offers:
                if not offer.tried.done():
                    offer.tried.set_result(None)

    async def _flush(self, entries: Sequence[Entry], wanted: Sequence[int], room: int) -> None:
        try:
            began, outcome = await self._insist([report for report, _ in entries], wanted, room)
        except Exception as error:
            if len(entries) + len(wanted) > 1:  # one bad row must not sink the others
                for entry in entries:
                    await self._flush([entry], [], 0)
                for task_id in wanted:
                    await self._flush([], [task_id], 0)
                return
            log.error("cannot store a step", error=type(error).__name__, detail=getattr(error, "message", None))
            began, outcome = 0, Advance({report.claim.task.id for report, _ in entries}, [], [])
        for report, stored in entries:
            if stored.done():
                continue
            if report.claim.task.id in outcome.refused:
                stored.set_exception(LeaseLost())
            else:
                stored.set_result(None)
        metrics.count_claims(outcome.claims)
        for claim in outcome.claims:
            claim.good_until = began + self._engine.settings.lease_seconds
            self._start(claim)
        self._engine.queue.publish(outcome.ready)

    async def _insist(self, reports: Sequence[Report], wanted: Sequence[int], room: int) -> tuple[float, Advance]:
        """Repeating a commit whose reply was lost is harmless: it has ended the leases that the results need."""
        for attempt in itertools.count():
            try:
                return time.monotonic(), await self._store(reports, wanted, room)
            except OUTAGES as error:
                if attempt % 10 == 1:
                    log.warning("the database is unreachable; retrying", error=str(error))
                await asyncio.sleep(min(0.05 * attempt, 1))
        raise AssertionError

    async def _store(self, reports: Sequence[Report], wanted: Sequence[int], room: int) -> Advance:
        database, lease = self._engine.database, self._engine.settings.lease_seconds
        if not any(map(_needs_coordinator, reports)):
            async with database.pool.acquire() as connection:
                return await advance(connection, database.vault, reports, wanted, room, lease)
        async with database.transaction() as connection:
            trees = Trees(connection, database.vault)
            await trees.lock({report.claim.task.root_id for report in reports}, also_of=wanted)
            stored = await advance(connection, database.vault, reports, [], 0, lease)
            await self._coordinate(trees, [each for each in reports if each.claim.task.id not in stored.refused])
            ready = stored.ready + trees.ready
            wanted = [*wanted, *ready[:room]]
            claims = (await advance(connection, database.vault, [], wanted, 0, lease)).claims if wanted else []
        self._engine.committed(trees)
        return Advance(stored.refused, ready[room:], claims)

    async def _coordinate(self, trees: Trees, reports: Sequence[Report]) -> None:
        # In this order, a failure also stops the children that its siblings have just started.
        # Their stacks are copied, since a transaction that fails is tried again with the same reports.
        if starts := [replace(each.child, stack=copy(each.child.stack)) for each in reports if each.child]:
            await coordinator.begin(self._engine, trees, starts)
        for report in reports:
            trees.changes.tasks += report.spawned
            trees.changes.woken.update(report.woken)
            if report.leaves_line:
                trees.changes.woken.update(await turns.leave(trees.connection, report.leaves_line))
            if report.joins_line and report.saved:
                await turns.join(trees.connection, report.claim.task.root_id, report.saved, clean(report.joins_line))
            if report.failure:
                await coordinator.fail(self._engine, trees, report.claim.task, report.failure)
        if closing := [report.claim.task for report in reports if _closes(report)]:
            await coordinator.close(self._engine, trees, closing)
        await trees.write()


def _closes(report: Report) -> bool:
    return report.claim.task.kind is TaskKind.CLOSE and report.outcome is Outcome.DONE


def _needs_coordinator(report: Report) -> bool:
    others = report.child or report.spawned or report.woken or report.joins_line or report.leaves_line
    return bool(others or report.failure or _closes(report))
