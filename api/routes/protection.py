"""Protection against deletion and replacement."""

from fastapi import Response
from pydantic import Field

from stoker.api.call import Call
from stoker.api.fields import Query
from stoker.api.replies import reply
from stoker.api.routing import STACK, Router
from stoker.engine.store import safeguards
from stoker.engine.workflow import protection

router = Router()


class PathQuery(Query):
    path: str = Field(default="", pattern=r"^[^\x00]*$", description="Of a resource. Without it, the whole stack.")


@router.serve("GET", STACK + "/protection", "stacks:show")
async def show_protection(call: Call) -> Response:
    """The protected paths. The empty one is the whole stack."""
    stack = await call.root()
    return reply({"protected": (await safeguards.of_root(call.engine.database.pool, stack.id)).protected})


@router.serve("PUT", STACK + "/protection", "stacks:update", query=PathQuery)
async def protect(call: Call) -> Response:
    await protection.protect(call.engine, await call.root(), call.query(PathQuery).path)
    return await show_protection(call)


@router.serve("DELETE", STACK + "/protection", "stacks:delete", query=PathQuery)
async def unprotect(call: Call) -> Response:
    await protection.unprotect(call.engine, await call.root(), call.query(PathQuery).path)
    return await show_protection(call)
