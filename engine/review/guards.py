"""Refuses what a preview shows to be forbidden. What is known only later, the workers stop."""

from collections.abc import Sequence

from stoker.engine.context import Engine
from stoker.engine.language import Blueprint
from stoker.engine.planning import paths
from stoker.engine.review.plan import Plan, flattened, tell
from stoker.engine.review.preview import Change, preview
from stoker.engine.store import safeguards
from stoker.engine.store.trees import Trees
from stoker.schemas.errors import Busy, NotSupported
from stoker.schemas.records import Caller, Stack

KIND = "ResourceProtected"
MOST_NAMED = 10


async def check_delete(trees: Trees, stack: Stack) -> None:
    if protected := (await safeguards.of_root(trees.connection, stack.root_id)).protected:
        await trees.load(stack.ancestors)
        path = paths.of_stack(stack, trees.stacks)
        if (guarded := paths.guarding(protected, path)) is not None:
            raise Busy(f"Stack {stack.name} cannot be deleted: {guarded or 'it'} is protected.", KIND)


async def check_update(engine: Engine, caller: Caller, stack: Stack, blueprint: Blueprint, drift: bool = False) -> None:
    if protected := (await safeguards.of_root(engine.database.pool, stack.id)).protected:
        check_plan(tell(await preview(engine, caller, blueprint, stack, drift), protected))


async def check_preview(engine: Engine, stack: Stack, changes: Sequence[Change]) -> None:
    """Heat's format has no place for an objection, so the preview is refused where the update would be."""
    check_vetoes(changes)
    if protected := (await safeguards.of_root(engine.database.pool, stack.id)).protected:
        check_plan(tell(changes, protected))


def check_vetoes(changes: Sequence[Change]) -> None:
    if vetoes := [f"{change.path}: {change.veto}" for change in flattened(changes) if change.surely_vetoed]:
        raise NotSupported("\n".join(["The update would fail.", *vetoes[:MOST_NAMED]]))


def check_plan(plan: Plan) -> None:
    doomed = [
        f"{'erase' if line.action == 'update' else line.action} {line.path}"
        for line in plan.resources
        if line.protected and line.certain
    ]
    if doomed:
        raise Busy(f"The update would destroy what is protected: it would {', '.join(doomed[:MOST_NAMED])}.", KIND)
