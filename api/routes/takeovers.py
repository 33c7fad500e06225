"""Live stacks that come over from Heat."""

from contextlib import nullcontext
from dataclasses import replace

from fastapi import Response
from pydantic import Field

from stoker.api.call import Call
from stoker.api.fields import Operation
from stoker.api.replies import reply
from stoker.api.routing import Router
from stoker.api.starting import delegated
from stoker.api.submission import goal_of, options_of
from stoker.engine.workflow import takeover

router = Router()


class Takeover(Operation):
    export: takeover.Export = Field(description="Heat's, with `software` added to each config and deployment.")
    dry_run: bool = False


@router.serve("POST", "/takeovers", "stacks:create", body=Takeover)
async def take_over_stack(call: Call) -> Response:
    """Adopt an export under its own ids. Stoker does not call Heat: to have it let go is the client's part."""
    body = await call.body(Takeover)
    body.template, body.environment, body.files = body.export.template, body.export.environment, body.export.files
    goal = await goal_of(call, body)
    asked = replace(options_of(call, body), note="Taken over from Heat")
    async with nullcontext(asked) if body.dry_run else delegated(call, asked) as options:
        stack = await takeover.take_over(call.engine, call.caller, body.export, goal, options, body.dry_run)
    return reply({"stack_name": stack.name, "stack_id": stack.id, "losses": takeover.losses(body.export, call.project)})
