"""What a tree of stacks looks like, what it is doing, and why it failed."""

from typing import Annotated

from fastapi import Response
from pydantic import Field

from stoker.api.call import Call
from stoker.api.fields import Query
from stoker.api.replies import reply
from stoker.api.routing import STACK, Router
from stoker.engine.store import history
from stoker.engine.workflow import explaining

router = Router()

PAGE = 1000


class ProgressQuery(Query):
    after: Annotated[int, Field(ge=0, lt=2**62)] | None = Field(
        default=None, description="The number of the last event seen. Without it, the latest operation from its start."
    )


@router.serve("GET", STACK + "/graph", "resource:index")
async def show_graph(call: Call) -> Response:
    """Every resource of the tree, owners before their members."""
    return reply({"resources": await explaining.outline(call.engine, await call.root())})


@router.serve("GET", STACK + "/progress", "events:index", query=ProgressQuery)
async def show_progress(call: Call) -> Response:
    """The status is read first, so once it is final and there is no `more`, no event has been missed."""
    stack, after = await call.root(deleted=True), call.query(ProgressQuery).after
    events = await history.happenings(call.engine.database, stack.id, None if after is None else after + 1, PAGE)
    status = f"{stack.action}_{stack.status}"
    return reply({"status": status, "reason": stack.reason, "events": events, "more": len(events) == PAGE})


@router.serve("GET", STACK + "/why", "events:index")
async def explain_stack(call: Call) -> Response:
    return reply(await explaining.why(call.engine, await call.root()))
