"""Plans, updates that are held to one, and retries."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated

from fastapi import Response
from pydantic import BaseModel, Field

from stoker.api.call import Call
from stoker.api.fields import Count, Creation, Patch
from stoker.api.replies import notice, reply
from stoker.api.routes.operations import start_delete
from stoker.api.routing import STACK, Router
from stoker.api.submission import goal_of, name_of, options_of
from stoker.engine import coordinator
from stoker.engine.requests import operations
from stoker.engine.workflow import applying
from stoker.engine.workflow.applying import Proposal
from stoker.engine.workflow.plan import Plan, changed_outputs, parameter_differences, tell
from stoker.engine.workflow.preview import preview
from stoker.schemas.records import Stack
from stoker.schemas.status import Action, Status
from stoker.schemas.values import JsonMap

router = Router()

Path = Annotated[str, Field(min_length=1, max_length=4000, pattern=r"^[^\x00]*$")]


class Planned(Patch):
    existing: bool = Field(default=False, description="Add to the stack's documents, as a PATCH does.")
    revision: Count | None = Field(default=None, description="Add to the documents of this number in its history.")
    moves: dict[Path, Path] = Field(default_factory=dict, description="Each old path, with the new one.")
    imports: dict[Path, Path] = Field(default_factory=dict, description="Each path, with the id of its object.")


class Approval(BaseModel):
    basis: str
    request: str
    destroys: list[Annotated[int, Field(ge=-(2**63), lt=2**63)]]


class Applied(Planned):
    approval: Approval | None = Field(default=None, description="As the plan gave it.")
    note: str = Field(default="", max_length=255, description="For the stack's history.")


@router.serve("POST", "/plans", "stacks:preview", body=Creation)
async def plan_create(call: Call) -> Response:
    """The plan of a stack that does not exist yet."""
    body = await call.body(Creation)
    identity, options = operations.name_stack(call.project, name_of(body)), options_of(call, body)
    blueprint = await operations.check_goal(call.engine, call.caller, await goal_of(call, body), identity, options)
    stack = coordinator.new_stack(identity, call.caller.username, datetime.now(UTC))
    plan = tell(await preview(call.engine, call.caller, blueprint, stack), ())
    rest: JsonMap = {"parameters": [], "outputs": list(blueprint.outputs), "changed": True, "settled": False}
    return reply({"plan": _view(stack, plan) | rest | {"stack_id": None, "approval": None}})


@router.serve("POST", STACK + "/plan", "stacks:preview_update", body=Planned)
async def plan_update(call: Call) -> Response:
    """It changes nothing, and stores nothing."""
    stack = await call.root()
    proposal = await _proposal(call, stack, await call.body(Planned))
    plan, approval, new = await applying.plan(call.engine, call.caller, stack, proposal)
    old = await call.reader.blueprint(stack)
    parameters, outputs = parameter_differences(old, new), changed_outputs(old, new)
    changed = bool(plan.resources or parameters or outputs)
    same_goal = call.engine.documents.prepare(stack.project, new.goal)[0] == stack.revision
    settled = same_goal and stack.status is Status.COMPLETE and not changed
    rest = {"parameters": parameters, "outputs": outputs, "changed": changed, "settled": settled, "approval": approval}
    return reply({"plan": _view(stack, plan) | rest})


@router.serve("POST", STACK + "/apply", "stacks:update", status=202, body=Applied)
async def apply_plan(call: Call) -> Response:
    """The body of the plan again, with its approval."""
    await _apply(call, await call.root(), await call.body(Applied))
    return notice(202, "The update has started.")


@router.serve("POST", STACK + "/retry", "stacks:update", status=202)
async def retry_stack(call: Call) -> Response:
    """Run the operation that failed again. What it had finished is left as it is."""
    stack = await call.root()
    failed = await applying.what_to_retry(call.engine, stack)
    if not isinstance(failed, Action):
        await _apply(call, stack, Applied(revision=failed, note=f"Retry of revision {failed}"))
    elif failed is Action.DELETE:
        call.require("stacks:delete")
        await start_delete(call, stack)
    else:
        call.require(f"actions:{failed.lower()}")
        async with call.delegation(stack) as credential:
            options = operations.Options(credential=credential)
            await operations.run_action(call.engine, call.caller, stack, failed, options)
    return notice(202, "The retry has started.")


async def _apply(call: Call, stack: Stack, body: Applied) -> None:
    proposal = await _proposal(call, stack, body)
    approval = applying.Approval(**dict(body.approval)) if body.approval else None
    async with call.delegation(stack) as credential:
        proposal = replace(proposal, options=replace(proposal.options, credential=credential, note=body.note))
        await applying.apply(call.engine, call.caller, stack, proposal, approval)


async def _proposal(call: Call, stack: Stack, body: Planned) -> Proposal:
    base = None
    if body.revision is not None:
        base = await call.engine.documents.goal((await applying.entry_of(call.engine, stack, body.revision)).revision)
    elif body.existing:
        base = (await call.reader.blueprint(stack)).goal
    return Proposal(await goal_of(call, body, base), options_of(call, body, stack), body.moves, body.imports)


def _view(stack: Stack, plan: Plan) -> JsonMap:
    return {"stack_name": stack.name, "stack_id": stack.id, "resources": plan.resources, "summary": dict(plan.summary)}
