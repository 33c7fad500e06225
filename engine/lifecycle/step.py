"""One run of a claimed task: what it knows, and the result that it gathers."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial

from stoker.engine.binding.handles import Handles, handler_of
from stoker.engine.binding.reader import Reader
from stoker.engine.context import Engine
from stoker.engine.coordinator import Start
from stoker.resources.cloud.polls import Sighting
from stoker.resources.contract import Draft, Existing
from stoker.resources.outcomes import Failed
from stoker.schemas.records import Incarnation, Pending, State
from stoker.schemas.status import Action, Status
from stoker.schemas.values import MASK, JsonMap
from stoker.schemas.work import Claim, Event, Fate, Result, Task, TaskKind


class LeaseLost(Exception):
    """The task is somebody else's now, or its traversal has ended. The step stops and changes nothing."""


class Interrupted(Failed):
    """The engine, and not the cloud, has given up on an action."""


class Crashing(Failed):
    """The task has taken down one worker after another."""


class Untouched(Failed):
    """A failure before anything was done, which leaves the resource's status as it was."""


@dataclass(slots=True)
class Report(Result):
    """A result, and what the coordinator must do in the same transaction."""

    failure: str | None = None  # the reason for the stack
    child: Start | None = None
    spawned: list[Task] = field(default_factory=list)
    woken: list[tuple[str, str]] = field(default_factory=list)
    joins_line: str | None = None  # the parent object that the saved incarnation wants to change
    leaves_line: int | None = None  # the incarnation
    awaited: Sighting | None = None  # until this object changes, another step would find what this one did


class Step:
    def __init__(
        self, engine: Engine, claim: Claim, credential: JsonMap | None, commit: Callable[[Report], Awaitable[None]]
    ) -> None:
        self.engine, self.claim, self.task, self.stack = engine, claim, claim.task, claim.stack
        self.rows = claim.rows.get((claim.task.stack_id, claim.task.name), [])  # all incarnations of its name
        self.denied_types: list[str] = (credential or {}).get("denied types", [])
        self.reader = Reader(engine, credential, claim.rows)
        self.cloud = engine.clouds.open(credential, partial(_require_lease, claim), claim.task.traversal)
        self.report = Report(claim)
        self.row: Incarnation | None = None  # the one being acted on, which each commit stores
        self._commit = commit
        self._clock_offset = claim.now.timestamp() - time.monotonic()

    @property
    def handles(self) -> Handles:
        """Not kept, since it refers back to the step: a cycle would leave each step to the garbage collector."""
        return Handles(self.engine, self.stack, self.cloud, self.checkpoint)

    @property
    def now(self) -> float:
        """Database time, in seconds."""
        return time.monotonic() + self._clock_offset

    @property
    def deadline(self) -> float:
        if self.task.traversal:
            return self.stack.deadline.timestamp()
        pending, since = self.row and self.row.state.pending, self.task.since
        began = pending.started if pending else since.timestamp() if since else self.now
        return began + 60 * (self.stack.timeout_mins or self.engine.settings.timeout_mins)

    @property
    def target(self) -> Incarnation | None:
        """The incarnation that the task names, unless it is gone."""
        return next((row for row in self.rows if row.id == self.task.resource_id), None)

    def draft(self, row: Incarnation, action: Action | None = None) -> Draft:
        return self.handles.draft(row, action or row.action, self.now)

    def existing(self, row: Incarnation, action: Action | None = None) -> Existing:
        return self.handles.existing(row, action or row.action, self.now)

    def unstored(self, keepsake: JsonMap, physical_id: str | None = None) -> Incarnation:
        """An incarnation that is never stored, for an object that no row holds."""
        state = State(**keepsake)
        return Incarnation(0, self.stack.id, self.task.name, "", self.claim.now, physical_id=physical_id, state=state)

    def start_something(self) -> None:
        """Say that the next commit begins new work, which only a running traversal may do."""
        if self.task.fate:
            raise self.interruption()
        self.report.starts = True

    def interruption(self) -> Interrupted:
        expired = self.task.fate is Fate.EXPIRED or self.now >= self.deadline
        return Interrupted("Timed out" if expired else f"{self.row.action if self.row else 'Action'} aborted")

    def begin(self, row: Incarnation, action: Action, stages: list[str], notes: JsonMap) -> None:
        self.start_something()
        self.row, row.action = row, action
        row.state.pending = Pending(self.task.id, stages, self.now, notes=notes)
        self.announce(row, Status.IN_PROGRESS)

    def announce(self, row: Incarnation, status: Status, reason: str = "state changed") -> None:
        state = row.state
        row.status, row.reason = status, reason
        if status is not Status.IN_PROGRESS:
            self.give_up_turn(row)
        if row.action not in (Action.CREATE, Action.ADOPT):
            row.updated_at = self.claim.now
        event = Event.of(row)
        if row.action in (Action.CREATE, Action.UPDATE):
            event.properties = {**state.properties, **dict.fromkeys(state.hidden, MASK)}
        self.report.events.append(event)

    def give_up_turn(self, row: Incarnation) -> None:
        if row.state.in_line:
            row.state.in_line, self.report.leaves_line = False, row.id

    async def declare(self, row: Incarnation) -> None:
        """Intent before effect: commit what has begun, before a step that reaches outside."""
        if self.report.starts and handler_of(row).effects:
            await self.checkpoint()

    async def checkpoint(self) -> None:
        report, self.report = self.finished(), Report(self.claim)
        await self._commit(report)

    def finished(self) -> Report:
        self.report.saved = self.row
        return self.report

    def spawn(self, kind: TaskKind, row: Incarnation, payload: JsonMap, after: float = 0) -> None:
        self.report.spawned.append(
            Task.alone(kind, self.task.root_id, row, payload, self.claim.now.timestamp() + after)
        )


def _require_lease(claim: Claim) -> None:
    if time.monotonic() > claim.good_until:
        raise LeaseLost
