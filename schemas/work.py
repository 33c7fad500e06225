"""Tasks, and what passes between a worker and the database about them."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from stoker.schemas.records import Incarnation, Stack
from stoker.schemas.status import Action, Status
from stoker.schemas.values import Json, JsonMap


class TaskKind(StrEnum):
    CONVERGE = "converge"  # bring a name to its definition
    REMOVE = "remove"  # delete one incarnation
    TIDY = "tidy"  # clean up below an incarnation that stays, or only keep the order of those around it
    ACT = "act"  # suspend, resume, check or snapshot
    CLOSE = "close"  # end the traversal; it falls due when all else is done, or at the deadline
    # These belong to no traversal.
    REFRESH = "refresh"  # update with unchanged properties, as scaling does
    RELEASE = "release"  # make an outgoing incarnation give up its claims
    UNSAVE = "unsave"  # remove a part of a snapshot; a stack's delete has these too
    TWIN = "twin"  # remove the late twins of a create whose outcome was unknown


class Fate(StrEnum):
    """Why a traversal ended while a task of it was under way. Such a task only sees out what it began."""

    SUPERSEDED = "superseded"
    FAILED = "failed"
    CANCELLED = "cancelled"
    EXPIRED = "expired"


class Placed(NamedTuple):
    """As much of an incarnation as planning needs: its place among the others."""

    id: int
    name: str
    current: bool
    built_on: list[int]
    was_on: list[int]
    untidy_child: bool


@dataclass(slots=True)
class Task:
    id: int  # 0 until it is stored
    root_id: str
    stack_id: str
    name: str
    kind: TaskKind
    traversal: int | None = None
    resource_id: int | None = None
    requires: list[str] = field(default_factory=list)
    dependents: list[int] = field(default_factory=list)
    unmet: int = 0
    due_at: datetime | None = None
    payload: Json = None
    wakes: int = 0
    cause: str | None = None
    since: datetime | None = None
    cleared: list[str] = field(default_factory=list)
    fate: Fate | None = None

    @classmethod
    def alone(cls, kind: TaskKind, root_id: str, row: Incarnation, payload: Json, due: float) -> "Task":
        """A task outside any traversal, due at a time in seconds."""
        due_at = datetime.fromtimestamp(due, UTC)
        return cls(0, root_id, row.stack_id, row.name, kind, resource_id=row.id, due_at=due_at, payload=payload)


@dataclass(slots=True)
class Claim:
    """A leased task, with the rows that it needs."""

    task: Task
    token: int
    lapses: int
    now: datetime  # database time
    stack: Stack
    rows: dict[tuple[str, str], list[Incarnation]]  # by stack and name; shared by the claims of a batch
    good_until: float = 0  # on this process's monotonic clock, and never later than the lease


@dataclass(slots=True)
class Event:
    name: str
    type: str
    physical_id: str | None
    action: Action
    status: Status
    reason: str
    properties: JsonMap | None = None

    @classmethod
    def of(cls, row: Incarnation, reason: str | None = None) -> "Event":
        return cls(row.name, row.type, row.physical_id, row.action, row.status, reason or row.reason)


class Outcome(StrEnum):
    GOING_ON = "going on"  # a checkpoint: the lease is kept
    WAITING = "waiting"
    DONE = "done"
    FAILED = "failed"


@dataclass(slots=True)
class Result:
    """What a step has to store. All of it is committed, or none."""

    claim: Claim
    outcome: Outcome = Outcome.GOING_ON
    starts: bool = False  # it begins something new, which is refused if the traversal has ended meanwhile
    saved: Incarnation | None = None
    chosen: int | None = None  # the incarnation that the name means from now on
    removed: int | None = None
    events: list[Event] = field(default_factory=list)
    delay: float | None = None  # of a wait; None lasts until it is woken
    cause: str | None = None
