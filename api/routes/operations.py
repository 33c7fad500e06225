"""Starting and stopping operations on stacks. The new status is stored before the request is answered."""

from fastapi import Response

from stoker.api import views
from stoker.api.call import Call
from stoker.api.fields import Creation, Operation, Patch
from stoker.api.replies import BadRequest, notice, reply
from stoker.api.routing import STACK, Router
from stoker.api.starting import start_action, start_create, start_delete, start_update
from stoker.engine.requests import operations
from stoker.schemas.status import Action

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
    await start_update(call, await call.stack(), await call.body(Operation))
    return notice(202, "The update has started.")


@router.serve("PATCH", STACK, "stacks:lookup", status=202, body=Patch)
async def patch_stack(call: Call) -> Response:
    """Whatever is left out stays as it is. The rule is stacks:update_patch, or stacks:update_no_change if all is."""
    stack, body = await call.stack(), await call.body(Patch)
    changes = any(value not in (None, {}, []) for name, value in body if name != "converge") or body.tags == []
    call.require("stacks:update_patch" if changes else "stacks:update_no_change")
    await start_update(call, stack, body)
    return notice(202, "The update has started.")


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
    if name in _ACTIONS:
        await start_action(call, stack, _ACTIONS[name])
    elif name in _CANCELS:
        call.require(f"actions:{name}")
        await operations.cancel(call.engine, stack, _CANCELS[name])
    else:
        raise BadRequest(f"Invalid action {name} specified")
    return reply(None)
