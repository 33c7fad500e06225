"""Plans, and updates that are held to one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated

from pydantic import Field

from stoker.engine import coordinator
from stoker.engine.binding.tree import Tree
from stoker.engine.context import Engine
from stoker.engine.language import Blueprint
from stoker.engine.requests import operations
from stoker.engine.requests.operations import Options
from stoker.engine.requests.preconditions import require_updatable, reread
from stoker.engine.review import guards
from stoker.engine.review.plan import Difference, Line, Plan, changed_outputs, parameter_differences, tell
from stoker.engine.review.preview import preview, preview_tree
from stoker.engine.store import safeguards
from stoker.engine.workflow.arrivals import Arrivals
from stoker.schemas.errors import Busy
from stoker.schemas.goal import Goal
from stoker.schemas.records import Caller, Stack
from stoker.schemas.status import Action, Status


@dataclass(frozen=True, slots=True)
class Approval:
    """What ties an update to its plan. Nothing of a plan is stored: the client hands this back."""

    basis: str  # the tree as it was
    request: str  # a keyed hash of what was asked for
    destroys: list[Annotated[int, Field(ge=-(2**63), lt=2**63)]]  # incarnations


@dataclass(frozen=True, slots=True)
class Proposal:
    goal: Goal
    options: Options
    moves: Mapping[str, str] = field(default_factory=dict)  # from path to path
    imports: Mapping[str, str] = field(default_factory=dict)  # the id for each path


@dataclass(frozen=True, slots=True)
class Offer:
    """A plan, as its client is shown it."""

    stack_name: str
    stack_id: str | None  # None, as is the approval, for a stack that does not exist yet
    resources: list[Line]
    summary: dict[str, int]
    parameters: list[Difference]
    outputs: list[str]
    changed: bool
    settled: bool  # to apply it would not even store other documents
    approval: Approval | None


async def plan_create(engine: Engine, caller: Caller, name: str, goal: Goal, options: Options) -> Offer:
    blueprint = await operations.check_goal(engine, caller, goal, operations.name_stack(caller.project, name), options)
    plan = tell(await preview(engine, caller, blueprint), ())
    outputs = list(blueprint.outputs)
    return Offer(name, None, plan.resources, plan.summary, [], outputs, changed=True, settled=False, approval=None)


async def plan_update(engine: Engine, caller: Caller, stack: Stack, proposal: Proposal) -> Offer:
    basis, stack, new = await _prepare(engine, caller, stack, proposal)
    plan, _ = await _foresee(engine, caller, stack, new, proposal)
    old, revision = await engine.blueprint(stack), engine.documents.prepare(stack.project, new.goal)[0]
    parameters, outputs = parameter_differences(old, new), changed_outputs(old, new)
    changed = bool(plan.resources or parameters or outputs)
    settled = revision == stack.revision and stack.status is Status.COMPLETE and not changed
    approval = Approval(basis, _digest(engine, revision, proposal), plan.destroys)
    return Offer(stack.name, stack.id, plan.resources, plan.summary, parameters, outputs, changed, settled, approval)


async def apply(engine: Engine, caller: Caller, stack: Stack, proposal: Proposal, approval: Approval | None) -> None:
    basis, stack, blueprint = await _prepare(engine, caller, stack, proposal)
    moved_on = Busy(f"Stack {stack.name} has changed since the plan was made. Plan again.", "StalePlan")
    if approval and approval.basis != basis:
        raise moved_on
    build = await coordinator.prepare_build(engine, blueprint)
    if approval and approval.request != _digest(engine, build.revision, proposal):
        raise Busy("The plan was made for other documents than these. Plan again.", "StalePlan")
    arrivals = None
    if proposal.moves or proposal.imports:
        planned, arrivals = await _foresee(engine, caller, stack, blueprint, proposal)
        guards.check_plan(planned)
    else:
        await guards.check_update(engine, caller, stack, blueprint, proposal.options.converge)
    async with engine.locked(stack.id) as trees:
        stack = await reread(trees, stack)
        require_updatable(stack)
        if (approval or arrivals) and await safeguards.basis(trees.connection, stack.id) != basis:
            raise moved_on
        ids = await arrivals.store(trees, stack) if arrivals else {}
        approved = [ids.get(each, each) for each in approval.destroys] if approval else None
        await operations.start(engine, trees, stack, Action.UPDATE, replace(proposal.options, approved=approved), build)


async def _prepare(engine: Engine, caller: Caller, stack: Stack, proposal: Proposal) -> tuple[str, Stack, Blueprint]:
    """The basis is read first, so that whatever changes during the plan makes it stale."""
    basis = await safeguards.basis(engine.database.pool, stack.id)
    stack = await engine.reads.stacks.one(stack.id) or stack
    require_updatable(stack)
    now = await engine.blueprint(stack)
    blueprint = await operations.check_goal(engine, caller, proposal.goal, stack.identity, proposal.options, now)
    return basis, stack, blueprint


async def _foresee(
    engine: Engine, caller: Caller, stack: Stack, blueprint: Blueprint, proposal: Proposal
) -> tuple[Plan, Arrivals]:
    tree = await Tree.read(engine, caller.credential, stack)
    arrivals = Arrivals(engine, tree)
    await arrivals.arrange(proposal.moves, proposal.imports)
    changes = await preview_tree(engine, caller, blueprint, tree, proposal.options.converge, arrivals.recognise)
    arrivals.require_kept(changes)
    guards.check_vetoes(changes)
    protected = (await safeguards.of_root(engine.database.pool, stack.id)).protected
    return tell(changes, arrivals.follow(protected), arrivals.origins), arrivals


def _digest(engine: Engine, revision: str, proposal: Proposal) -> str:
    asked = sorted(proposal.moves.items()), sorted(proposal.imports.items()), proposal.options.converge
    return engine.database.vault.key(revision, repr(asked))
