"""What Postgres holds, as plain data. Fields are in the order of the tables' columns."""

from dataclasses import dataclass, field
from datetime import datetime

from stoker.schemas.status import Action, Status
from stoker.schemas.values import Json, JsonMap


@dataclass(slots=True)
class Stack:
    id: str
    project: str
    name: str
    root_id: str
    ancestors: list[str]  # from the root down to the parent
    owner: str | None  # the resource of the parent that this stack belongs to
    action: Action
    status: Status
    reason: str
    revision: str  # the goal, as the key of a document
    good_revision: str | None  # the last goal that was reached: where a rollback goes
    description: str
    timeout_mins: int | None
    disable_rollback: bool
    tags: list[str]
    username: str | None
    credential_id: int | None
    traversal: int | None  # the running operation, as the id of its closing task
    deadline: datetime
    options: JsonMap  # how that operation runs
    untidy: bool  # something in or below this stack awaits clean-up
    size: int  # resources in the goal
    created_at: datetime
    updated_at: datetime | None
    deleted_at: datetime | None

    @property
    def parent_id(self) -> str | None:
        return self.ancestors[-1] if self.ancestors else None


@dataclass(slots=True)
class Pending:
    """An action that has begun on an incarnation, and how far it has got."""

    task: int  # who follows it; a later task takes it over
    stage: str
    started: float  # database time, in seconds
    sent: bool = False  # a create may have reached the cloud
    failing_since: float | None = None
    progress: JsonMap = field(default_factory=dict)  # the type's own checkpoint


@dataclass(slots=True)
class State:
    """The encrypted part of an incarnation."""

    kind: str = ""  # the type after aliases are resolved
    token: str = ""  # marks the object, so that it can be found after a lost reply
    given: JsonMap = field(default_factory=dict)  # the latest properties, before names became ids
    attempted: JsonMap | None = None  # the same, after; None once they have been applied
    applied: JsonMap = field(default_factory=dict)
    uncertain: list[str] = field(default_factory=list)  # properties that an unfinished update may have changed
    hidden: list[str] = field(default_factory=list)  # properties that are never shown
    attributes: JsonMap = field(default_factory=dict)
    reference: Json = None  # what get_resource gives
    data: JsonMap = field(default_factory=dict)  # private to the type
    metadata: JsonMap = field(default_factory=dict)
    update_policy: JsonMap = field(default_factory=dict)
    deletion_policy: str = "Delete"
    external: bool = False
    configured: bool = False  # its create ran to the end
    unhealthy: bool = False
    released: bool = False  # it gave up its claims to a successor
    pending: Pending | None = None

    @property
    def properties(self) -> JsonMap:
        return self.applied if self.attempted is None else self.attempted


@dataclass(slots=True)
class Incarnation:
    """One life of a resource. A replacement is a new one; the old one stays until its object is seen gone."""

    id: int
    stack_id: str
    name: str
    type: str  # as the template spells it
    current: bool
    action: Action
    status: Status
    reason: str
    physical_id: str | None
    child_id: str | None
    built_on: list[int]
    was_on: list[int]  # dropped since the last clean-up; what was built on this one may still need them
    claims: list[str]
    created_at: datetime
    updated_at: datetime | None
    state: State


@dataclass(frozen=True, slots=True)
class Caller:
    project: str
    username: str | None = None
    credential: JsonMap | None = None  # what reaches the cloud as this caller now; None in token mode
