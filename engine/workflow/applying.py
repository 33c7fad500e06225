"""Plans, and updates that are held to one."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from stoker.engine import coordinator
from stoker.engine.binding.tree import Tree
from stoker.engine.context import Engine
from stoker.engine.language import Blueprint
from stoker.engine.requests import operations
from stoker.engine.requests.operations import Options
from stoker.engine.store import history, safeguards
from stoker.engine.workflow import protection
from stoker.engine.workflow.arrivals import Arrivals
from stoker.engine.workflow.plan import Plan, tell
from stoker.engine.workflow.preview import preview_tree
from stoker.schemas.errors import Busy, NotFound, NotSupported
from stoker.schemas.goal import Goal
from stoker.schemas.records import Caller, Stack
from stoker.schemas.status import Action, Status


@dataclass(frozen=True, slots=True)
class Approval:
    """What ties an update to its plan. Nothing of a plan is stored: the client hands this back."""

    basis: str  # the tree as it was
    request: str  # a keyed hash of what was asked for
    destroys: list[int]


@dataclass(frozen=True, slots=True)
class Proposal:
    goal: Goal
    options: Options
    moves: Mapping[str, str] = field(default_factory=dict)  # from path to path
    imports: Mapping[str, str] = field(default_factory=dict)  # the id for each path


async def plan(engine: Engine, caller: Caller, stack: Stack, proposal: Proposal) -> tuple[Plan, Approval, Blueprint]:
    basis, stack, blueprint = await _prepare(engine, caller, stack, proposal)
    planned, _ = await _foresee(engine, caller, stack, blueprint, proposal)
    return planned, Approval(basis, _digest(engine, blueprint, proposal), planned.destroys), blueprint


async def apply(engine: Engine, caller: Caller, stack: Stack, proposal: Proposal, approval: Approval | None) -> None:
    basis, stack, blueprint = await _prepare(engine, caller, stack, proposal)
    moved_on = Busy(f"Stack {stack.name} has changed since the plan was made. Plan again.", "StalePlan")
    if approval and approval.basis != basis:
        raise moved_on
    if approval and approval.request != _digest(engine, blueprint, proposal):
        raise Busy("The plan was made for other documents than these. Plan again.", "StalePlan")
    arrivals = None
    if proposal.moves or proposal.imports:
        planned, arrivals = await _foresee(engine, caller, stack, blueprint, proposal)
        protection.check_plan(planned)
    else:
        await protection.check_update(engine, caller, stack, blueprint, proposal.options.converge)
    build = await coordinator.prepare_build(engine, blueprint)
    async with engine.locked(stack.id) as trees:
        stack = await operations.reread(trees, stack)
        operations.require_updatable(stack)
        if (approval or arrivals) and await safeguards.basis(trees.connection, stack.id) != basis:
            raise moved_on
        if arrivals:
            await arrivals.store(trees, stack)
        options = replace(proposal.options, approved=approval.destroys if approval else None)
        await operations.start(engine, trees, stack, Action.UPDATE, options, build)


async def entry_of(engine: Engine, stack: Stack, number: int) -> history.Entry:
    for entry in await history.entries(engine.database.pool, stack.id):
        if entry.number == number:
            return entry
    raise NotFound(f"Stack {stack.name} has no revision {number}.")


async def what_to_retry(engine: Engine, stack: Stack) -> Action | int:
    """The action to run again, or the number of the revision that was not reached."""
    if stack.traversal or (stack.status is Status.COMPLETE and stack.action is not Action.ROLLBACK):
        raise Busy(f"Stack {stack.name} is {stack.action}_{stack.status}: there is nothing to retry.", "NothingFailed")
    if stack.action in (Action.DELETE, Action.SUSPEND, Action.RESUME, Action.CHECK):
        return stack.action
    entries = await history.entries(engine.database.pool, stack.id)
    if stack.action is Action.SNAPSHOT or not entries or entries[-1].action not in (Action.CREATE, Action.UPDATE):
        raise NotSupported("This operation cannot be resumed. Ask for it again.")
    return entries[-1].number


async def _prepare(engine: Engine, caller: Caller, stack: Stack, proposal: Proposal) -> tuple[str, Stack, Blueprint]:
    """The basis is read first, so that whatever changes during the plan makes it stale."""
    basis = await safeguards.basis(engine.database.pool, stack.id)
    stack = await engine.reads.stacks.one(stack.id) or stack
    operations.require_updatable(stack)
    now = await engine.blueprint(stack)
    return (
        basis,
        stack,
        await operations.check_goal(engine, caller, proposal.goal, stack.identity, proposal.options, now),
    )


async def _foresee(
    engine: Engine, caller: Caller, stack: Stack, blueprint: Blueprint, proposal: Proposal
) -> tuple[Plan, Arrivals]:
    tree = await Tree.read(engine, caller.credential, stack)
    arrivals = Arrivals(engine, tree)
    await arrivals.arrange(proposal.moves, proposal.imports)
    changes = await preview_tree(engine, caller, blueprint, tree, proposal.options.converge, arrivals.recognise)
    arrivals.require_kept(changes)
    protected = (await safeguards.of_root(engine.database.pool, stack.id)).protected
    return tell(changes, arrivals.follow(protected), arrivals.origins), arrivals


def _digest(engine: Engine, blueprint: Blueprint, proposal: Proposal) -> str:
    revision, _ = engine.documents.prepare(blueprint.identity.project, blueprint.goal)
    asked = sorted(proposal.moves.items()), sorted(proposal.imports.items()), proposal.options.converge
    return engine.database.vault.key(revision, repr(asked))
