"""What Postgres holds, as plain data. Fields are in the order of the tables' columns."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum

from pydantic import ConfigDict

from stoker.schemas.goal import Identity
from stoker.schemas.status import Action, Status
from stoker.schemas.values import Json, JsonMap


class Flag(StrEnum):
    """How a stack's latest operation runs."""

    TIDY = "tidy"  # it cleans up as soon as it has converged; otherwise its root does that later
    CLEANING = "cleaning"  # it has converged, and is removing what is left over
    QUIET = "quiet"  # a clean-up on the root's behalf, which shows only if it fails
    OBSERVE = "observe"  # it compares with the cloud, and not only with what was applied
    ABANDON = "abandon"  # it forgets objects and deletes none
    PLANNED = "planned"  # it destroys only what its plan showed
    TAKEOVER = "takeover"  # an adoption from Heat, which keeps the ids of stacks


@dataclass(slots=True)
class Stack:
    id: str
    project: str
    name: str
    root_id: str
    ancestors: list[str]  # from the root down to the parent
    owner: str | None  # the resource of the parent that this stack belongs to
    username: str | None
    deadline: datetime
    created_at: datetime
    updated_at: datetime | None = None
    deleted_at: datetime | None = None
    action: Action = Action.INIT
    status: Status = Status.COMPLETE
    reason: str = ""
    revision: str = ""  # the goal, as the key of a document
    good_revision: str | None = None  # the last goal that was reached: where a rollback goes
    description: str = ""
    timeout_mins: int | None = None
    disable_rollback: bool = True
    tags: list[str] = field(default_factory=list)
    credential_id: int | None = None
    traversal: int | None = None  # the running operation, as the id of its closing task
    flags: set[Flag] = field(default_factory=set)
    untidy: bool = False  # something in or below this stack awaits clean-up
    size: int = 0  # resources in the goal
    tree_size: int = 0  # of a root: the sum of that over its tree

    @property
    def parent_id(self) -> str | None:
        return self.ancestors[-1] if self.ancestors else None

    @property
    def at_goal(self) -> bool:
        return self.good_revision == self.revision

    @property
    def identity(self) -> Identity:
        return Identity(self.project, self.name, self.id, len(self.ancestors))


@dataclass(slots=True)
class Pending:
    """An action that has begun on an incarnation, and how far it has got."""

    task: int  # who follows it; a later task takes it over
    stages: list[str]  # those still to run
    started: float  # database time, in seconds
    inherited: bool = False  # it was begun for an earlier goal
    cause: str | None = None  # what it last waited for
    notes: JsonMap = field(default_factory=dict)  # the engine's checkpoint
    progress: JsonMap = field(default_factory=dict)  # the type's own checkpoint


@dataclass(slots=True)
class State:
    """The encrypted part of an incarnation."""

    __pydantic_config__ = ConfigDict(ser_json_inf_nan="constants")

    kind: str = ""  # the type after aliases are resolved
    token: str = ""  # marks the object, so that it can be found after a lost reply
    sent: bool = False  # a create may have reached the cloud, and no id has come back
    doubted: bool = False  # the outcome of a create was once unknown, so a twin may still turn up
    applied: JsonMap = field(default_factory=dict)  # properties
    attempted: JsonMap | None = None  # the latest properties, until they have been applied
    spelled: JsonMap = field(default_factory=dict)  # those of the latest that gave names for ids, as written
    uncertain: list[str] = field(default_factory=list)  # properties that an unfinished update may have changed
    hidden: list[str] = field(default_factory=list)  # properties that are never shown
    attributes: JsonMap = field(default_factory=dict)
    reference: Json = None  # what get_resource gives
    data: JsonMap = field(default_factory=dict)  # private to the type
    metadata: JsonMap = field(default_factory=dict)
    hidden_metadata: bool = False
    update_policy: JsonMap = field(default_factory=dict)
    deletion_policy: str = "Delete"
    external: bool = False
    adopted: bool = False
    configured: bool = False  # its create ran to the end
    suspended: bool = False
    unhealthy: bool = False
    released: bool = False  # it gave up its claims to a successor
    in_line: bool = False  # it has its turn to change a parent object, or waits for it
    pending: Pending | None = None

    @property
    def properties(self) -> JsonMap:
        return self.applied if self.attempted is None else self.attempted

    def keepsake(self) -> JsonMap:
        """The fields with which a type can still act for an incarnation whose row is gone."""
        kept = {"kind": self.kind, "token": self.token, "deletion_policy": self.deletion_policy}
        return kept | {"applied": self.properties, "data": self.data}


@dataclass(slots=True)
class Incarnation:
    """One life of a resource. A replacement is a new one; the old one stays until its object is seen gone."""

    id: int
    stack_id: str
    name: str
    type: str  # as the template spells it
    created_at: datetime
    updated_at: datetime | None = None
    current: bool = False
    action: Action = Action.INIT
    status: Status = Status.COMPLETE
    reason: str = ""
    physical_id: str | None = None
    child_id: str | None = None
    built_on: list[int] = field(default_factory=list)
    was_on: list[int] = field(default_factory=list)  # dropped since the last clean-up, which still keeps that order
    claims: list[str] = field(default_factory=list)
    state: State = field(default_factory=State)

    @property
    def was_made(self) -> bool:
        """Whether there is something to lose, which there is not after a create that failed."""
        return self.state.configured or self.child_id is not None


@dataclass(frozen=True, slots=True)
class Snapshot:
    id: str
    stack_id: str
    name: str | None
    revision: str
    action: Action
    status: Status
    reason: str
    created_at: datetime


@dataclass(frozen=True, slots=True)
class Caller:
    project: str
    username: str | None = None
    credential: JsonMap | None = None  # what reaches the cloud as this caller now; None in token mode
