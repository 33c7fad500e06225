"""Starting and stopping operations on stacks. The new status is stored before the request is answered."""

from dataclasses import replace

from fastapi import Response

from stoker.api import views
from stoker.api.call import Call
from stoker.api.fields import Creation, Operation, Patch
from stoker.api.replies import BadRequest, notice, reply
from stoker.api.routing import STACK, Router
from stoker.api.submission import goal_of, name_of, options_of
from stoker.engine.language.reading import read_document
from stoker.engine.requests import handover, operations
from stoker.engine.requests.operations import Options
from stoker.schemas.goal import Goal
from stoker.schemas.records import Stack
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap

router = Router()

_ACTIONS = {"suspend": Action.SUSPEND, "resume": Action.RESUME, "check": Action.CHECK}
_CANCELS = {"cancel_update": True, "cancel_without_rollback": False}  # whether it rolls back


@router.serve("POST", "/stacks", "stacks:create", status=201, body=Creation)
async def create_stack(call: Call) -> Response:
    stack = await start_create(call, await call.body(Creation))
    url = views.url_of(call.root_url, stack)
    return reply({"stack": {"id": stack.id, "links": [{"href": url, "rel": "self"}]}}, 201, {"Location": url})


@router.serve("PUT", STACK, "stacks:update", status=202, body=Operation)
async def update_stack(call: Call) -> Response:
    stack, body = await call.stack(), await call.body(Operation)
    return await start_update(call, stack, body, await goal_of(call, body))


@router.serve("PATCH", STACK, "stacks:lookup", status=202, body=Patch)
async def patch_stack(call: Call) -> Response:
    """Whatever is left out stays as it is. The rule is stacks:update_patch, or stacks:update_no_change if all is."""
    stack, body = await call.stack(), await call.body(Patch)
    changes = any(value not in (None, {}, []) for name, value in body if name != "converge") or body.tags == []
    call.require("stacks:update_patch" if changes else "stacks:update_no_change")
    base = (await call.reader.blueprint(stack)).goal
    return await start_update(call, stack, body, await goal_of(call, body, base))


@router.serve("DELETE", STACK, "stacks:delete", status=204)
async def delete_stack(call: Call) -> Response:
    await start_delete(call, await call.stack())
    return Response(status_code=204)


@router.serve("POST", STACK + "/actions", "stacks:lookup")
async def act_on_stack(call: Call) -> Response:
    """One key: suspend, resume, check, cancel_update or cancel_without_rollback. The rule is actions:KEY."""
    stack, body = await call.stack(), await call.json()
    if not body or not isinstance(body, dict):
        raise BadRequest("No action specified")
    name, *others = body
    if others:
        raise BadRequest("Multiple actions specified")
    if name not in _ACTIONS and name not in _CANCELS:
        raise BadRequest(f"Invalid action {name} specified")
    call.require(f"actions:{name}")
    if name in _CANCELS:
        await operations.cancel(call.engine, stack, _CANCELS[name])
        return reply(None)
    async with call.delegation(stack) as credential:
        await operations.run_action(call.engine, call.caller, stack, _ACTIONS[name], Options(credential=credential))
    return reply(None)


async def start_create(call: Call, body: Creation) -> Stack:
    name = name_of(body)
    adopted = _unpack_adopt_data(body)
    goal = await goal_of(call, body)
    async with call.delegation() as credential:
        options = replace(options_of(call, body), credential=credential)
        if adopted is not None:
            return await handover.adopt(call.engine, call.caller, name, goal, options, adopted.get("resources"))
        return await operations.create_stack(call.engine, call.caller, name, goal, options)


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


async def start_delete(call: Call, stack: Stack) -> None:
    async with call.delegation() as credential:
        await operations.delete_stack(call.engine, call.caller, stack, Options(credential=credential))


async def start_update(call: Call, stack: Stack, body: Operation, goal: Goal) -> Response:
    async with call.delegation(stack) as credential:
        options = replace(options_of(call, body, stack), credential=credential)
        await operations.update_stack(call.engine, call.caller, stack, goal, options)
    return notice(202, "The update has started.")
