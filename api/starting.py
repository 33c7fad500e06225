"""Starts an operation in a caller's name, whichever route or protocol asked for it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from stoker.api.call import Call
from stoker.api.fields import Creation, Operation
from stoker.api.replies import BadRequest
from stoker.api.submission import goal_of, name_of, next_goal, options_of
from stoker.engine.language.reading import read_document
from stoker.engine.requests import handover, operations
from stoker.engine.requests.operations import Options
from stoker.schemas.errors import Refusal
from stoker.schemas.records import Stack
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap


@asynccontextmanager
async def delegated(call: Call, options: Options | None = None, staying: Stack | None = None) -> AsyncIterator[Options]:
    """The options with a credential that outlives the request, which is taken back if the engine refuses.

    A stack that is `staying` takes it only from someone who could rebuild it. It keeps its own when a reader
    checks it, or when an admin of another project acts, in whose project new objects would otherwise be made.
    """
    fit = staying is None or (staying.project == call.project and call.principal.may("stacks:update"))
    credential = await call.principal.delegate(call.engine.database) if fit else None
    try:
        yield replace(options or Options(), credential=credential)
    except Refusal:  # after any other error the operation may have been stored all the same
        await call.principal.withdraw(call.engine.database, credential)
        raise


async def start_create(call: Call, body: Creation) -> Stack:
    name = name_of(body)
    adopted = _unpack_adopt_data(body)
    goal = await goal_of(call, body)
    async with delegated(call, options_of(call, body)) as options:
        if adopted is not None:
            return await handover.adopt(call.engine, call.caller, name, goal, options, adopted.get("resources"))
        return await operations.create_stack(call.engine, call.caller, name, goal, options)


async def start_update(call: Call, stack: Stack, body: Operation) -> None:
    goal = await next_goal(call, stack, body)
    async with delegated(call, options_of(call, body, stack), stack) as options:
        await operations.update_stack(call.engine, call.caller, stack, goal, options)


async def start_delete(call: Call, stack: Stack) -> None:
    async with delegated(call) as options:
        await operations.delete_stack(call.engine, stack, options)


async def start_action(call: Call, stack: Stack, action: Action) -> None:
    call.require(f"actions:{action.lower()}")
    async with delegated(call, staying=stack) as options:
        await operations.run_action(call.engine, stack, action, options)


def _unpack_adopt_data(body: Creation) -> JsonMap | None:
    """The template, environment and files of an export stand in for those that the request leaves out."""
    if not body.adopt_stack_data:
        return None
    data = read_document(body.adopt_stack_data, "adopt_stack_data", "adopt data").data
    body.template = data.get("template", body.template)
    environment, files = data.get("environment") or {}, data.get("files") or {}
    if not (isinstance(environment, dict) and isinstance(files, dict)):
        raise BadRequest("In adopt_stack_data, the environment and the files must be maps.")
    body.files = files | body.files
    body.parameters = dict(environment.get("parameters") or {}) | body.parameters
    body.environment = body.environment or environment
    return data
