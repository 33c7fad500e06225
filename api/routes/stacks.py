"""Reading stacks: lists, details and outputs."""

import asyncio
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Response
from pydantic import Field

from stoker.api import views
from stoker.api.call import Call
from stoker.api.fields import Commas, Page, Query
from stoker.api.outputs import declared_output, shown_output
from stoker.api.replies import reply
from stoker.api.routing import STACK, Router
from stoker.engine.language import bind
from stoker.engine.store import listings
from stoker.schemas.errors import NotFound
from stoker.schemas.goal import Goal
from stoker.schemas.records import Stack
from stoker.schemas.values import JsonMap

router = Router()

AT_ONCE = 200  # stacks whose goals are read together


class StackQuery(Page):
    id: list[str] | None = None
    name: list[str] | None = None
    status: list[str] | None = Field(default=None, description="Such as FAILED, or CREATE_FAILED.")
    action: list[str] | None = None
    tenant: list[str] | None = None
    username: list[str] | None = None
    owner_id: list[str] | None = Field(default=None, description="The id of the parent stack.")
    tags: Annotated[list[str] | None, Commas] = None
    tags_any: Annotated[list[str] | None, Commas] = None
    not_tags: Annotated[list[str] | None, Commas] = None
    not_tags_any: Annotated[list[str] | None, Commas] = None
    show_deleted: bool = False
    show_nested: bool = False
    show_hidden: bool = False
    with_count: bool = False
    global_tenant: bool = False


class ShowQuery(Query):
    resolve_outputs: bool = True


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
    # Past the cache of blueprints, from which so many would drive out those of the running stacks.
    for start in range(0, len(stacks), AT_ONCE):
        some = stacks[start : start + AT_ONCE]
        revisions = list({stack.revision for stack in some})
        goals = dict(zip(revisions, await asyncio.gather(*map(call.engine.documents.goal, revisions)), strict=True))
        shown += await asyncio.to_thread(_details, call.root_url, some, goals)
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


def _details(root_url: str, stacks: list[Stack], goals: dict[str, Goal]) -> list[JsonMap]:
    return [
        views.stack_detail(root_url, stack, bind(goals[stack.revision], stack.identity).shown_parameters())
        for stack in stacks
    ]


def _search(call: Call, query: StackQuery) -> listings.StackSearch:
    project = None if call.principal.admin or query.global_tenant else call.project
    hidden_tags = () if query.show_hidden else call.engine.settings.hidden_tags
    return listings.StackSearch(project, vars(query), query.show_deleted, query.show_nested, hidden_tags)


def _next_page(call: Call, marker: str) -> str:
    kept = [pair for pair in call.request.query_params.multi_items() if pair[0] != "marker"]
    return f"{call.root_url}/v1/{views.segment(call.path['project'])}/stacks?{urlencode([*kept, ('marker', marker)])}"
