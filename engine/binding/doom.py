"""Whether the removal in hand is bound to reach an object, so that a type may let it go early along with its own."""

from typing import TYPE_CHECKING

from stoker.engine.planning import paths
from stoker.engine.store import loans
from stoker.schemas.records import Flag, Incarnation, Stack
from stoker.schemas.status import Action

if TYPE_CHECKING:
    from stoker.engine.context import Engine


async def is_doomed(engine: "Engine", root_id: str, physical_id: str) -> bool:
    """That another tree refers to it as external does not save it, here or anywhere."""
    root = await engine.reads.stacks.one(root_id)
    holders = await engine.reads.holders(physical_id)
    holders = [(row, tree) for row, tree in holders if tree == root_id or not row.state.external]
    if root is None or not holders:
        return False
    return all([tree == root_id and await _goes(engine, root, row) for row, tree in holders])


async def _goes(engine: "Engine", root: Stack, row: Incarnation) -> bool:
    stack = await engine.reads.stacks.one(row.stack_id)
    if stack is None or await _is_spared(engine, root, stack, row):
        return False
    if stack.traversal and stack.action is Action.DELETE:
        return True
    if not row.current and any(each.traversal and Flag.CLEANING in each.flags for each in (stack, root)):
        return True
    owners = await engine.reads.named.one((stack.parent_id, stack.owner)) if stack.parent_id and stack.owner else None
    return any([await _goes(engine, root, owner) for owner in owners or () if owner.child_id == stack.id])


async def _is_spared(engine: "Engine", root: Stack, stack: Stack, row: Incarnation) -> bool:
    """Its own removal would leave it, or would first have to ask somebody."""
    state = row.state
    if state.external or state.deletion_policy == "Retain":
        return True
    if state.adopted and await loans.has(engine.database.pool, root.id, row.id):
        return True
    if row.action is not Action.DELETE and "pre-delete" in (await engine.blueprint(stack)).hooks(row.name):
        return True
    return root.action is not Action.DELETE and await objection(engine, stack, row, root.flags) is not None


async def objection(engine: "Engine", stack: Stack, row: Incarnation, flags: set[Flag]) -> str | None:
    """Why an operation with these flags may not destroy the incarnation, as the end of a sentence."""
    rules = await engine.reads.safeguards.one(stack.root_id)
    if rules is None or (rules.since and row.created_at >= rules.since):
        return None  # an operation may take away what it has made itself
    if Flag.PLANNED in flags and rules.approved is not None and row.id not in rules.approved:
        return "which the plan did not show. It is untouched: plan again."
    if rules.protected and row.was_made:
        path = await engine.reads.path_of(stack, row.name)
        if paths.guarding(rules.protected, path) is not None:
            return "but it is protected. It is untouched."
    return None
