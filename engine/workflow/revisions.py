"""The goals that a stack has been given, and what it would take to resume the last operation."""

from typing import TypedDict

from stoker.engine.context import Engine
from stoker.engine.store import history
from stoker.schemas.errors import NotFound
from stoker.schemas.records import Flag, Stack
from stoker.schemas.status import Action, Status


class Retry(TypedDict, total=False):
    """An action to run again, or else the fields of an update."""

    action: Action
    revision: int  # the one that was not reached
    converge: bool


async def entry_of(engine: Engine, stack: Stack, number: int) -> history.Entry:
    for entry in await history.entries(engine.database.pool, stack.id):
        if entry.number == number:
            return entry
    raise NotFound(f"Stack {stack.name} has no revision {number}.")


async def number_before(engine: Engine, stack: Stack, number: int) -> int:
    """0 for the oldest revision that is kept."""
    entries = await history.entries(engine.database.pool, stack.id)
    return max((entry.number for entry in entries if entry.number < number), default=0)


def has_failed(stack: Stack) -> bool:
    return not stack.traversal and (stack.status is not Status.COMPLETE or stack.action is Action.ROLLBACK)


async def what_to_retry(engine: Engine, stack: Stack) -> Retry | None:
    """None if nothing has failed, or if what has cannot be resumed."""
    if not has_failed(stack) or stack.action is Action.SNAPSHOT:
        return None
    if stack.action in (Action.DELETE, Action.SUSPEND, Action.RESUME, Action.CHECK):
        return Retry(action=stack.action)
    entries = await history.entries(engine.database.pool, stack.id)
    if not entries or entries[-1].action not in (Action.CREATE, Action.UPDATE):
        return None
    number = entries[-1].number
    return Retry(revision=number, converge=True) if Flag.OBSERVE in stack.flags else Retry(revision=number)
