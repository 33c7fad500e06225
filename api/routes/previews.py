"""Previews of a create and of an update, in Heat's formats."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from fastapi import Response

from stoker.api import views
from stoker.api.call import Call
from stoker.api.fields import Creation, Operation, Patch, Query
from stoker.api.outputs import declared_output
from stoker.api.replies import reply
from stoker.api.routing import STACK, Router
from stoker.api.submission import goal_of, name_of, next_goal, options_of
from stoker.engine import coordinator
from stoker.engine.planning.decision import Verdict
from stoker.engine.requests import operations
from stoker.engine.requests.preconditions import require_updatable
from stoker.engine.review import guards
from stoker.engine.review.preview import Change, preview
from stoker.schemas.status import Action, Status
from stoker.schemas.values import MASK, Json, JsonMap, is_known

router = Router()

NO_ID = "None"  # Heat's spelling
SECTIONS = {
    Verdict.NOTHING: "unchanged",
    Verdict.UPDATE: "updated",
    Verdict.REPLACE: "replaced",
    Verdict.CREATE: "added",
}


class PreviewQuery(Query):
    show_nested: bool = False


@router.serve("POST", "/stacks/preview", "stacks:preview", body=Creation)
async def preview_create(call: Call) -> Response:
    """A nested stack stands as a list of its resources. A value that is not known yet is null."""
    body = await call.body(Creation)
    identity, options = replace(operations.name_stack(call.project, name_of(body)), id=NO_ID), options_of(call, body)
    blueprint = await operations.check_goal(call.engine, call.caller, await goal_of(call, body), identity, options)
    stack = coordinator.new_stack(identity, call.caller.username, datetime.now(UTC))
    stack.description, stack.tags = blueprint.description, list(options.tags)
    stack.timeout_mins, stack.disable_rollback = options.timeout_mins, options.disable_rollback
    view = views.stack_detail(call.root_url, stack, blueprint.shown_parameters())
    del view["stack_status"], view["stack_status_reason"]
    view["outputs"] = [declared_output(blueprint, key) | {"output_value": None} for key in blueprint.outputs]
    return reply({"stack": view | {"resources": _tree(await preview(call.engine, call.caller, blueprint, stack))}})


@router.serve("PUT", STACK + "/preview", "stacks:preview_update", query=PreviewQuery, body=Operation)
async def preview_update(call: Call) -> Response:
    return await _preview_update(call, await call.body(Operation))


@router.serve("PATCH", STACK + "/preview", "stacks:preview_update_patch", query=PreviewQuery, body=Patch)
async def preview_patch(call: Call) -> Response:
    return await _preview_update(call, await call.body(Patch))


async def _preview_update(call: Call, body: Operation) -> Response:
    stack = await call.stack()
    require_updatable(stack)
    now, options = await call.reader.blueprint(stack), options_of(call, body, stack)
    goal = await next_goal(call, stack, body)
    blueprint = await operations.check_goal(call.engine, call.caller, goal, stack.identity, options, now)
    changes = await preview(call.engine, call.caller, blueprint, stack, options.converge)
    await guards.check_preview(call.engine, stack, changes)
    sections: dict[str, list[JsonMap]] = {name: [] for name in (*SECTIONS.values(), "deleted")}
    for change, view in _flat(changes, call.query(PreviewQuery).show_nested):
        sections[SECTIONS[change.decision.verdict] if change.decision else "deleted"].append(view)
    return reply({"resource_changes": sections})


def _tree(changes: list[Change]) -> list[Json]:
    return [_tree(change.below) if change.below else view for change, view in _flat(changes, nested=False)]


def _flat(changes: list[Change], nested: bool) -> Iterator[tuple[Change, JsonMap]]:
    required_by = defaultdict[str, list[str]](list)
    for change in changes:
        for name in change.requires:
            required_by[name].append(change.name)
    for change in changes:
        yield change, _view(change, required_by[change.name])
        if nested:
            yield from _flat(change.below, nested)


def _view(change: Change, required_by: list[str]) -> JsonMap:
    stack, row, desired = change.stack, change.row, change.desired
    place = {"tenant": stack.project, "stack_name": stack.name, "stack_id": stack.id if stack.revision else NO_ID}
    view: JsonMap = {
        "resource_name": change.name,
        "resource_type": desired.type if desired else row and row.type,
        "physical_resource_id": (row and row.physical_id) or "",
        "resource_action": row.action if row else Action.INIT,
        "resource_status": row.status if row else Status.COMPLETE,
        "resource_status_reason": row.reason if row else "",
        "creation_time": views.timestamp(row.created_at) if row else None,
        "updated_time": views.timestamp(row.updated_at or row.created_at) if row else None,
        "resource_identity": place | {"path": f"/resources/{change.name}"},
        "stack_identity": place | {"path": ""},
        "stack_name": stack.name,
        "required_by": required_by,
        "description": "",
    }
    if stack.owner:
        view["parent_resource"] = stack.owner
    if desired:
        shown = {name: MASK if name in desired.hidden else _known(value) for name, value in desired.properties.items()}
        view["properties"] = dict.fromkeys(desired.handler.properties) | shown
        view["attributes"] = dict.fromkeys(desired.handler.attributes)
        view["metadata"] = {} if desired.hidden_metadata else _known(desired.metadata)
    if change.decision:
        view["changed_properties"] = sorted(change.decision.changed)
        view["replaced_because"] = sorted(change.decision.forced_by)
    return view


def _known(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _known(item) for key, item in value.items()}
    return [_known(item) for item in value] if isinstance(value, list) else value if is_known(value) else None
