"""An adoption of Heat's export that keeps the stacks' ids and names, and the keys that guests hold."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated

from pydantic import BaseModel, Field

from stoker.engine import coordinator
from stoker.engine.context import Engine
from stoker.engine.planning import paths
from stoker.engine.requests import handover, operations
from stoker.engine.requests.operations import Options
from stoker.engine.requests.preconditions import require_at_rest, require_idle, require_room
from stoker.engine.store import history, listings, takeovers
from stoker.engine.store.trees import Trees
from stoker.schemas.errors import Busy, NotSupported
from stoker.schemas.goal import Goal
from stoker.schemas.records import Caller, Flag, Stack
from stoker.schemas.software import Config, Deployment
from stoker.schemas.status import Action, Status
from stoker.schemas.values import MASK, JsonMap, leaves

StackId = Annotated[str, Field(pattern=r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")]

# Keys of Heat's `resource_data`.
MAILBOXES = {"metadata_put_url", "metadata_queue_id", "swift_signal_url", "zaqar_signal_queue_id"}
KEYSTONE_LOGIN = "password"


class Software(BaseModel):
    """What Heat keeps for a resource in tables that its export leaves out."""

    config: Config | None = None
    deployment: Deployment | None = None


class Entry(BaseModel):
    """A resource in Heat's export or, if it has an id, a stack."""

    name: str = Field(max_length=255, pattern=r"^[^\x00]+$")
    action: str
    status: str
    id: StackId | None = None
    resources: dict[str, "Entry"] = Field(default_factory=dict)
    resource_id: str | None = None
    resource_data: JsonMap = Field(default_factory=dict)
    metadata: JsonMap | None = None
    software: Software = Field(default_factory=Software)

    def walk(self, path: str = "") -> Iterator[tuple[str, "Entry"]]:
        yield path, self
        for name, entry in self.resources.items():
            yield from entry.walk(paths.join(path, name))

    def payload(self) -> JsonMap:
        """Some of Heat's types never get an id. Here every resource has one."""
        filled = {"resource_id": self.resource_id or self.name, "metadata": self.metadata or {}}
        below = {"resources": {name: entry.payload() for name, entry in self.resources.items()}}
        return self.model_dump(mode="json", exclude={"resources"}) | filled | below


class Export(Entry):
    id: StackId
    project_id: str
    template: JsonMap
    environment: JsonMap = Field(default_factory=dict)
    files: JsonMap = Field(default_factory=dict)


def losses(export: Export, project: str) -> list[str]:
    """What will not work afterwards as it did."""
    lost = [
        f"{path}: the Keystone login that Heat gave its guest opens nothing in Stoker."
        for path, entry in export.walk()
        if KEYSTONE_LOGIN in entry.resource_data and "user_id" in entry.resource_data
    ]
    if project != export.project_id and any("access_key" in entry.resource_data for _, entry in export.walk()):
        lost.append(f"Signed URLs name the project {export.project_id}, and will not reach a stack in {project}.")
    return lost


async def take_over(
    engine: Engine, caller: Caller, export: Export, goal: Goal, options: Options, dry_run: bool
) -> Stack:
    """An earlier attempt, on which nothing has been built, is forgotten first."""
    handover.require_enabled(engine, "Stack Adopt")
    if obstacles := list(_obstacles(export)):
        raise NotSupported("\n".join(obstacles))
    if engine.settings.auth == "keystone" and export.project_id != caller.project:  # Heat exports any to an admin
        raise NotSupported(f"Stack {export.name} belongs to the project {export.project_id}. Log in to that one.")
    identity = replace(operations.name_stack(caller.project, export.name), id=export.id)
    build = await coordinator.prepare_build(
        engine, await operations.check_goal(engine, caller, goal, identity, options, adopting=True)
    )
    stack = coordinator.new_stack(identity, caller.username, datetime.now(UTC))
    namesake = await listings.stack_by_name(engine.database, caller.project, export.name)
    if namesake and namesake.id != stack.id and not namesake.owner:
        raise Busy(f"The Stack ({stack.name}) already exists.", "StackExists")
    async with engine.locked(stack.id) as trees:
        ids = [entry.id for _, entry in export.walk() if entry.id]
        if len(set(ids)) < len(ids) or await takeovers.taken(trees.connection, ids, stack):
            raise Busy("Another stack has the id of one in this tree.", "StackExists")
        await trees.lock([stack.id])  # again, for an attempt that was being stored until just now
        if earlier := trees.stacks.pop(stack.id, None):
            await _require_unused(engine, trees, earlier)
        if not earlier or earlier.deleted_at:  # else it only takes that one's place
            await require_room(engine, trees, caller.project)
        if not dry_run:
            await takeovers.forget(trees.connection, stack.id)
            payload = export.payload()["resources"].get
            await operations.start(
                engine, trees, stack, Action.ADOPT, options, build, flags={Flag.TAKEOVER}, payload=payload
            )
    return stack


async def _require_unused(engine: Engine, trees: Trees, earlier: Stack) -> None:
    require_idle(earlier)
    await require_at_rest(trees, earlier)
    actions = [entry.action for entry in await history.entries(trees.connection, earlier.id)]
    rows = await takeovers.incarnations(trees.connection, engine.database.vault, earlier.id)
    scaled = any(row.physical_id and not (row.state.adopted or row.state.external) for row in rows)  # not in history
    if actions != [Action.ADOPT] or scaled:
        raise Busy(f"Stack {earlier.name} is in Stoker already, and has been changed there.", "StackExists")


def _obstacles(export: Export) -> Iterator[str]:
    for path, entry in export.walk():
        place = path or "The stack"
        if entry.status != Status.COMPLETE or entry.action in (Action.INIT, Action.SUSPEND, Action.DELETE):
            yield f"{place} is {entry.action}_{entry.status}. Bring it to a healthy, running state in Heat first."
        if MAILBOXES & entry.resource_data.keys():
            yield f"{place} reaches its guest through Swift or Zaqar, which cannot be taken over."
    for section in ("parameters", "parameter_defaults"):
        values = export.environment.get(section)
        for name, value in values.items() if isinstance(values, dict) else ():
            if MASK in leaves(value):
                yield f"Heat does not reveal the value of {name}."
