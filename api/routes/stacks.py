"""Reading stacks: lists, details and outputs."""

import asyncio
from urllib.parse import urlencode

from fastapi import Response

from stoker.api import views
from stoker.api.call import Call
from stoker.api.fields import ShowQuery, StackQuery
from stoker.api.replies import reply
from stoker.api.routing import STACK, Router
from stoker.engine.language import Blueprint
from stoker.engine.store import listings
from stoker.resources.outcomes import Failed
from stoker.schemas.errors import Invalid, NotFound
from stoker.schemas.records import Stack
from stoker.schemas.values import JsonMap, is_known

router = Router()

AT_ONCE = 200  # stacks whose goals are read together


@router.serve("GET", "/stacks", "stacks:index", query=StackQuery)
async def list_stacks(call: Call) -> Response:
    """An admin is shown the stacks of every project."""
    query, database = call.query(StackQuery), call.engine.database
    if query.global_tenant:
        call.require("stacks:global_index")
    search = _search(call, query)
    paging = listings.Paging(query.limit, query.marker, query.sort_keys, query.sort_dir == "desc")
    stacks = await listings.stacks(database, search, paging)
    shown = [views.stack_summary(call.root_url, stack) for stack in stacks]
    if search.project is None:
        shown = [view | {"project": stack.project} for view, stack in zip(shown, stacks, strict=True)]
    body: JsonMap = {"stacks": shown}
    if stacks and len(stacks) == query.limit:
        body["links"] = [{"rel": "next", "href": _next_page(call, stacks[-1].id)}]
    if query.with_count:
        body["count"] = await listings.count_stacks(database, search)
    return reply(body)


@router.serve("GET", "/stacks/detail", "stacks:detail")
async def list_stacks_in_detail(call: Call) -> Response:
    stacks = await listings.stacks(call.engine.database, _search(call, StackQuery()), listings.Paging())
    shown: list[JsonMap] = []
    for start in range(0, len(stacks), AT_ONCE):
        some = stacks[start : start + AT_ONCE]
        for stack, blueprint in zip(some, await asyncio.gather(*map(call.reader.blueprint, some)), strict=True):
            shown.append(views.stack_detail(call.root_url, stack, blueprint.shown_parameters()))
    return reply({"stacks": shown})


@router.serve("GET", STACK, "stacks:show", query=ShowQuery)
async def show_stack(call: Call) -> Response:
    stack = await call.stack(deleted=True)
    blueprint = await call.reader.blueprint(stack)
    view = views.stack_detail(call.root_url, stack, blueprint.shown_parameters())
    if call.query(ShowQuery).resolve_outputs and not stack.deleted_at:
        view["outputs"] = await asyncio.gather(
            *(shown_output(call, stack, blueprint, key) for key in blueprint.outputs)
        )
    return reply({"stack": view})


@router.serve("GET", STACK + "/outputs", "stacks:list_outputs")
async def list_outputs(call: Call) -> Response:
    blueprint = await call.reader.blueprint(await call.stack())
    return reply({"outputs": [declared_output(blueprint, key) for key in blueprint.outputs]})


@router.serve("GET", STACK + "/outputs/{output_key:path}", "stacks:show_output")
async def show_output(call: Call) -> Response:
    stack, key = await call.stack(), call.path["output_key"]
    blueprint = await call.reader.blueprint(stack)
    if key not in blueprint.outputs:
        raise NotFound(f"Specified output key {key} not found.", "NotFound")
    return reply({"output": await shown_output(call, stack, blueprint, key)})


def _search(call: Call, query: StackQuery) -> listings.StackSearch:
    project = None if call.principal.admin or query.global_tenant else call.project
    hidden_tags = () if query.show_hidden else call.engine.settings.hidden_tags
    return listings.StackSearch(project, vars(query), query.show_deleted, query.show_nested, hidden_tags)


def _next_page(call: Call, marker: str) -> str:
    kept = [pair for pair in call.request.query_params.multi_items() if pair[0] != "marker"]
    return f"{call.root_url}/v1/{views.segment(call.path['project'])}/stacks?{urlencode([*kept, ('marker', marker)])}"


def declared_output(blueprint: Blueprint, key: str) -> JsonMap:
    return {"output_key": key, "description": blueprint.outputs[key].description or "No description given"}


async def shown_output(call: Call, stack: Stack, blueprint: Blueprint, key: str) -> JsonMap:
    try:
        value = (await call.reader.output(stack, key)).value
    except Invalid as error:
        outcome = {"output_value": None, "output_error": "; ".join(problem.cause for problem in error.problems)}
    except Failed as error:
        outcome = {"output_value": None, "output_error": str(error)}
    else:
        outcome = {"output_value": value if is_known(value) else None}
    return declared_output(blueprint, key) | outcome
