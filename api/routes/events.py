"""Events of a stack and of its resources."""

from functools import cache, partial

from fastapi import Response

from stoker.api import views
from stoker.api.call import Call
from stoker.api.fields import Count, Page
from stoker.api.replies import reply
from stoker.api.routing import RESOURCE, STACK, Router
from stoker.engine.store import listings
from stoker.schemas.errors import NotFound
from stoker.schemas.values import JsonMap

router = Router()


class EventQuery(Page):
    nested_depth: Count = 0
    resource_status: list[str] | None = None
    resource_action: list[str] | None = None
    resource_name: list[str] | None = None
    resource_type: list[str] | None = None


@router.serve("GET", STACK + "/events", "events:index", query=EventQuery)
async def list_events(call: Call) -> Response:
    """Newest first unless `sort_dir` is asc. Either way the order is that in which they were committed."""
    return reply({"events": await _events(call, call.query(EventQuery))})


@router.serve("GET", RESOURCE + "/events", "events:index", query=EventQuery)
async def list_resource_events(call: Call) -> Response:
    query, name = call.query(EventQuery), call.path["resource_name"]
    query.resource_name = [name]
    events = await _events(call, query)
    if not events:
        raise NotFound(f"No events found for resource {name}", "HTTPNotFound")
    return reply({"events": events})


@router.serve("GET", RESOURCE + "/events/{event_id}", "events:show")
async def show_event(call: Call) -> Response:
    stack, database, identifier = await call.stack(deleted=True), call.engine.database, call.path["event_id"]
    number = views.event_number(identifier)
    row = await listings.event(database, stack, call.path["resource_name"], number) if number else None
    if row is None:
        raise NotFound(f"No event {identifier} found", "HTTPNotFound")
    properties = database.vault.open(row["properties"]) if row["properties"] else {}
    view = views.event(row, stack.root_id, views.url_of(call.root_url, stack))
    return reply({"event": view | {"resource_type": row["type"], "resource_properties": properties}})


async def _events(call: Call, query: EventQuery) -> list[JsonMap]:
    stack = await call.stack(deleted=True)
    depth = min(query.nested_depth, call.engine.settings.max_nesting)
    after = views.event_number(query.marker or "")
    paging = listings.Paging(query.limit, after, query.sort_keys, query.sort_dir == "desc")
    rows = await listings.events(call.engine.database, stack, depth, vars(query), paging)
    url = cache(partial(views.stack_url, call.root_url, stack.project))
    top_url = url(stack.name, stack.id) if depth else None
    return [views.event(row, stack.root_id, url(row["stack_name"], row["stack_id"]), top_url) for row in rows]
