"""Stacks that change hands with their objects untouched: export, abandon and adopt, in Heat's format."""

import asyncio

from stoker.engine.binding.reader import Reader
from stoker.engine.context import Engine
from stoker.engine.language.environments import SECTIONS
from stoker.engine.requests import operations
from stoker.engine.requests.operations import Options
from stoker.engine.requests.preconditions import require_at_rest, require_idle, reread
from stoker.engine.store import signals
from stoker.engine.store.metadata import stored_metadata
from stoker.schemas.errors import Busy, NotSupported, Refusal
from stoker.schemas.goal import Goal
from stoker.schemas.records import Caller, Flag, Incarnation, Stack
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap


async def export(engine: Engine, stack: Stack, reader: Reader | None = None) -> JsonMap:
    """All that it takes to adopt the stack, secrets included."""
    reader = reader or Reader(engine, None)
    goal = (await reader.blueprint(stack)).goal
    rows = [row for named in (await reader.everything(stack.id)).values() for row in named]
    entries = list(zip(rows, await asyncio.gather(*(_entry(engine, reader, row) for row in rows)), strict=True))
    environment = {key: section for key, section in goal.environment.data.items() if key in SECTIONS}
    empty: JsonMap = {"resource_registry": {"resources": {}}, "parameter_defaults": {}, "event_sinks": []}
    exported = {
        "name": stack.name,
        "id": stack.id,
        "action": stack.action,
        "status": stack.status,
        "template": goal.template.data,
        "environment": empty | environment | {"parameters": goal.parameters},
        "files": {} if stack.owner else goal.files.data,
        "resources": {row.name: entry for row, entry in entries if row.current},
        "project_id": stack.project,
        "stack_user_project_id": stack.project,
        "tags": stack.tags,
    }
    # What a failed update left behind is not adopted, but its ids are not forgotten either.
    outgoing = [entry for row, entry in entries if not row.current and row.physical_id]
    return exported | {"outgoing": outgoing} if outgoing else exported


async def _entry(engine: Engine, reader: Reader, row: Incarnation) -> JsonMap:
    entry: JsonMap = {
        "name": row.name,
        "resource_id": row.physical_id,
        "type": row.type,
        "action": row.action,
        "status": row.status,
        "metadata": await stored_metadata(engine.database, row.id),
        "resource_data": row.state.data,
    }
    if entry["metadata"] and (letters := await signals.letters(engine.database, row.id)):
        entry["letters"] = letters
    nested = await reader.nested(row)
    return entry | await export(engine, nested.stack, reader) if nested else entry


async def abandon(engine: Engine, stack: Stack, options: Options) -> JsonMap:
    require_enabled(engine, "Stack Abandon")
    if stack.owner:
        raise NotSupported("Abandoning a nested stack is not supported: abandon its root.")
    require_idle(stack)
    exported = await export(engine, stack)
    async with engine.locked(stack.root_id) as trees:
        latest = await reread(trees, stack)
        await require_at_rest(trees, stack)
        if latest != stack:
            raise Busy(f"Stack {stack.name} changed while it was being exported. Try again.")
        await operations.start(engine, trees, latest, Action.DELETE, options, flags={Flag.ABANDON})
    return exported


async def adopt(engine: Engine, caller: Caller, name: str, goal: Goal, options: Options, resources: Json) -> Stack:
    require_enabled(engine, "Stack Adopt")
    if not isinstance(resources, dict):
        raise Refusal("The adopt data must have a map of resources.")
    return await operations.create_stack(engine, caller, name, goal, options, adopted=resources)


def require_enabled(engine: Engine, what: str) -> None:
    if not engine.settings.abandon_and_adopt:
        raise NotSupported(f"{what} is not supported. An operator can turn it on with STOKER_ABANDON_AND_ADOPT.")
