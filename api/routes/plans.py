"""Plans, updates that are held to one, and retries."""

from dataclasses import replace
from typing import Annotated

from fastapi import Response
from pydantic import Field

from stoker.api.call import Call
from stoker.api.fields import Count, Creation, Patch
from stoker.api.replies import notice, reply
from stoker.api.routing import STACK, Router
from stoker.api.starting import delegated, start_action, start_delete
from stoker.api.submission import goal_of, name_of, options_of
from stoker.engine.workflow import applying, revisions
from stoker.engine.workflow.applying import Approval, Proposal
from stoker.schemas.errors import Busy, NotSupported
from stoker.schemas.records import Stack
from stoker.schemas.status import Action

router = Router()

Path = Annotated[str, Field(min_length=1, max_length=4000, pattern=r"^[^\x00]*$")]


class Planned(Patch):
    existing: bool = Field(default=False, description="Add to the stack's documents, as a PATCH does.")
    revision: Count | None = Field(default=None, description="Add to the documents of this number in its history.")
    moves: dict[Path, Path] = Field(default_factory=dict, description="Each old path, with the new one.")
    imports: dict[Path, Path] = Field(default_factory=dict, description="Each path, with the id of its object.")


class Applied(Planned):
    approval: Approval | None = Field(default=None, description="As the plan gave it.")
    note: str = Field(default="", max_length=255, description="For the stack's history.")


@router.serve("POST", "/plans", "stacks:preview", body=Creation)
async def plan_create(call: Call) -> Response:
    """The plan of a stack that does not exist yet."""
    body = await call.body(Creation)
    name, options = name_of(body), options_of(call, body)
    return reply(
        {"plan": await applying.plan_create(call.engine, call.caller, name, await goal_of(call, body), options)}
    )


@router.serve("POST", STACK + "/plan", "stacks:preview_update", body=Planned)
async def plan_update(call: Call) -> Response:
    """It changes nothing, and stores nothing."""
    stack = await call.root()
    proposal = await _proposal(call, stack, await call.body(Planned))
    return reply({"plan": await applying.plan_update(call.engine, call.caller, stack, proposal)})


@router.serve("POST", STACK + "/apply", "stacks:update", status=202, body=Applied)
async def apply_plan(call: Call) -> Response:
    """The body of the plan again, with its approval."""
    await _apply(call, await call.root(), await call.body(Applied))
    return notice(202, "The update has started.")


@router.serve("POST", STACK + "/retry", "stacks:update", status=202)
async def retry_stack(call: Call) -> Response:
    """Run the operation that failed again. What it had finished is left as it is."""
    stack = await call.root()
    if not revisions.has_failed(stack):
        raise Busy(f"Stack {stack.name} is {stack.action}_{stack.status}: there is nothing to retry.", "NothingFailed")
    if not (retry := await revisions.what_to_retry(call.engine, stack)):
        raise NotSupported("This operation cannot be resumed. Ask for it again.")
    if "revision" in retry:
        await _apply(call, stack, Applied.model_validate({**retry, "note": f"Retry of revision {retry['revision']}"}))
    elif retry["action"] is Action.DELETE:
        call.require("stacks:delete")
        await start_delete(call, stack)
    else:
        await start_action(call, stack, retry["action"])
    return notice(202, "The retry has started.")


async def _apply(call: Call, stack: Stack, body: Applied) -> None:
    proposal = await _proposal(call, stack, body)
    async with delegated(call, replace(proposal.options, note=body.note), stack) as options:
        await applying.apply(call.engine, call.caller, stack, replace(proposal, options=options), body.approval)


async def _proposal(call: Call, stack: Stack, body: Planned) -> Proposal:
    base = None
    if body.revision is not None:
        base = await call.engine.documents.goal((await revisions.entry_of(call.engine, stack, body.revision)).revision)
    elif body.existing:
        base = (await call.reader.blueprint(stack)).goal
    return Proposal(await goal_of(call, body, base), options_of(call, body, stack), body.moves, body.imports)
