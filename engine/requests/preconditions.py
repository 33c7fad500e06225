"""What a stack must be like for a request to go ahead."""

from stoker.engine.context import Engine
from stoker.engine.store.trees import Trees
from stoker.schemas.errors import Busy, NoSuchStack, NotSupported, OverLimit
from stoker.schemas.records import Stack
from stoker.schemas.status import Action, Status


async def reread(trees: Trees, stack: Stack) -> Stack:
    """The stack as it is under the lock."""
    await trees.load([stack.id])
    if trees.stacks[stack.id].deleted_at:
        raise NoSuchStack(stack.name)
    return trees.stacks[stack.id]


async def require_room(engine: Engine, trees: Trees, project: str) -> None:
    if await trees.count_stacks(project) >= (most := engine.settings.max_stacks):
        raise OverLimit(f"The project has as many stacks as it may: {most} (STOKER_MAX_STACKS).")


def require_idle(stack: Stack) -> None:
    if stack.traversal:
        raise Busy(f"Stack {stack.name} already has an action ({stack.action}) in progress.")


async def require_at_rest(trees: Trees, root: Stack) -> None:
    """An idle root may still have a group scaling below it, or a task that sees out a halted action."""
    if await trees.has_tasks(root.id):
        raise Busy(f"Stack {root.name} still has work in progress.")


def require_updatable(stack: Stack) -> None:
    if stack.owner:
        raise NotSupported("Updating a nested stack is not supported: update its root.")
    if stack.status is not Status.FAILED and stack.action in (Action.SUSPEND, Action.DELETE):
        when = "suspended" if stack.action is Action.SUSPEND else "deleting"
        raise NotSupported(f"Updating a stack when it is {when} is not supported.")
