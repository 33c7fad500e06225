"""Checks for drift, now or on a schedule."""

from typing import Annotated

from fastapi import Response
from pydantic import BaseModel, ConfigDict, Field

from stoker.api.call import Call
from stoker.api.fields import Query
from stoker.api.replies import reply
from stoker.api.routing import STACK, Router
from stoker.engine.store import drift_watches
from stoker.engine.workflow import drift

router = Router()

Pattern = Annotated[str, Field(max_length=255, description="PATH.PROPERTY, in which * stands for any text.")]


class DriftQuery(Query):
    ignore: list[str] = Field(default_factory=list, description="Patterns, besides those that the stack has.")


class WatchBody(BaseModel):
    model_config = ConfigDict(extra="forbid")

    every_seconds: int | None = Field(default=None, ge=60, lt=2**31, description="Without it, no check is scheduled.")
    ignore: list[Pattern] = Field(default_factory=list, max_length=1000)


@router.serve("GET", STACK + "/drift", "actions:check", query=DriftQuery)
async def check_drift(call: Call) -> Response:
    """It asks the cloud now, and changes nothing."""
    stack, ignore = await call.root(), call.query(DriftQuery).ignore
    return reply({"drift": await drift.check(call.engine, call.caller.credential, stack, ignore)})


@router.serve("GET", STACK + "/drift/watch", "stacks:show")
async def show_watch(call: Call) -> Response:
    return reply({"watch": await drift_watches.watch_of(call.engine.database, (await call.root()).id)})


@router.serve("PUT", STACK + "/drift/watch", "stacks:update", body=WatchBody)
async def set_watch(call: Call) -> Response:
    stack, body = await call.root(), await call.body(WatchBody)
    await drift_watches.set_watch(call.engine.database, stack.id, body.every_seconds, body.ignore)
    return await show_watch(call)
