"""Resources: lists, details and metadata, and the two ways to intervene on one."""

import asyncio
from collections import defaultdict

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field

from stoker.api import views
from stoker.api.call import Call
from stoker.api.fields import Count, Query
from stoker.api.replies import reply
from stoker.api.routing import RESOURCE, STACK, Router
from stoker.engine.requests import interventions
from stoker.engine.store import listings
from stoker.engine.store.listings import Row
from stoker.schemas.errors import NoSuchResource
from stoker.schemas.records import Incarnation, Stack
from stoker.schemas.values import JsonMap

router = Router()


class ResourcesQuery(Query):
    model_config = ConfigDict(extra="forbid")

    nested_depth: Count = 0
    with_detail: bool = False
    type: list[str] | None = None
    status: list[str] | None = None
    name: list[str] | None = None
    action: list[str] | None = None
    id: list[str] | None = None
    physical_resource_id: list[str] | None = None


class ResourceQuery(Query):
    with_attr: list[str] = Field(default_factory=list)


class Health(BaseModel):
    model_config = ConfigDict(extra="forbid")

    mark_unhealthy: bool
    resource_status_reason: str | None = None


@router.serve("GET", STACK + "/resources", "resource:index", query=ResourcesQuery)
async def list_resources(call: Call) -> Response:
    """A resource that is being replaced or removed stays listed, as `outgoing`, until its object is seen gone."""
    query, database = call.query(ResourcesQuery), call.engine.database
    top = await call.stack(deleted=True)
    depth = min(query.nested_depth, call.engine.settings.max_nesting)
    stacks = {stack.id: stack for stack in [top, *(await listings.descendants(database, top, depth) if depth else ())]}
    rows = await listings.resources(database, list(stacks))

    required_by = defaultdict[int, list[str]](list)
    for row in rows:
        for needed in row["built_on"] if row["current"] else ():
            required_by[needed].append(row["name"])
    rows = _filtered(rows, query)
    if depth:
        position = {stack_id: index for index, stack_id in enumerate(stacks)}
        rows.sort(key=lambda row: position[row["stack_id"]])

    urls = {stack.id: views.url_of(call.root_url, stack) for stack in stacks.values()}
    nested = await _nested_urls(call, top, rows)
    shown = [
        views.resource(
            row, stacks[row["stack_id"]], urls[row["stack_id"]], required_by[row["id"]], nested.get(row["child_id"])
        )
        for row in rows
    ]
    if query.with_detail:
        found = await listings.incarnations(database, [row["id"] for row in rows])
        pairs = [(view, found[row["id"]]) for view, row in zip(shown, rows, strict=True) if row["id"] in found]
        await asyncio.gather(*(_add_detail(call, view, stacks[each.stack_id], each, []) for view, each in pairs))
    return reply({"resources": shown})


@router.serve("GET", RESOURCE, "resource:show", query=ResourceQuery)
async def show_resource(call: Call) -> Response:
    stack = await call.stack()
    row, incarnation = await _find(call, stack)
    required_by = await listings.required_by(call.engine.database, incarnation)
    nested = await _nested_urls(call, stack, [row])
    view = views.resource(row, stack, views.url_of(call.root_url, stack), required_by, nested.get(row["child_id"]))
    await _add_detail(call, view, stack, incarnation, call.query(ResourceQuery).with_attr)
    return reply({"resource": view})


@router.serve("GET", RESOURCE + "/metadata", "resource:metadata")
async def show_metadata(call: Call) -> Response:
    stack = await call.stack()
    _, incarnation = await _find(call, stack)
    return reply({"metadata": await call.reader.metadata(stack, incarnation)})


@router.serve("POST", RESOURCE + "/signal", "resource:signal")
async def signal_resource(call: Call) -> Response:
    """The body, if there is one, is any JSON. `{"unset_hook": NAME}` clears a hook."""
    stack = await call.stack()
    await interventions.signal(call.engine, call.caller, stack, call.path["resource_name"], await call.json())
    return reply(None)


@router.serve("PATCH", RESOURCE, "resource:mark_unhealthy", body=Health)
async def mark_unhealthy(call: Call) -> Response:
    """The resource may be given by its physical id."""
    stack, database, name = await call.stack(), call.engine.database, call.path["resource_name"]
    health = await call.body(Health)
    if not await listings.resource_by_name(database, stack.id, name):
        name = await listings.name_of_object(database, stack.id, name) or name
    await interventions.mark_unhealthy(call.engine, stack, name, health.mark_unhealthy, health.resource_status_reason)
    return reply(None)


async def _find(call: Call, stack: Stack) -> tuple[Row, Incarnation]:
    name = call.path["resource_name"]
    if found := await listings.resource_by_name(call.engine.database, stack.id, name):
        return found
    raise NoSuchResource(name, stack.name)


def _filtered(rows: list[Row], query: ResourcesQuery) -> list[Row]:
    """Not left to Postgres, since `required_by` needs the rows that a filter drops."""
    filters = {
        "type": query.type,
        "name": query.name,
        "action": query.action,
        "id": query.id,
        "physical_id": query.physical_resource_id,
    }
    for column, wanted in filters.items():
        if wanted:
            rows = [row for row in rows if str(row[column]) in wanted]
    if statuses := set(query.status or ()):
        rows = [row for row in rows if statuses & {row["status"], f"{row['action']}_{row['status']}"}]
    return rows


async def _nested_urls(call: Call, top: Stack, rows: list[Row]) -> dict[str, str]:
    names = await listings.stack_names(call.engine.database, [row["child_id"] for row in rows if row["child_id"]])
    return {child: views.stack_url(call.root_url, top.project, name, child) for child, name in names.items()}


async def _add_detail(call: Call, view: JsonMap, stack: Stack, incarnation: Incarnation, extra: list[str]) -> None:
    view["description"] = ""
    view["attributes"] = await call.reader.attributes(stack, incarnation, extra)
