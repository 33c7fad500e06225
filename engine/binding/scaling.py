"""Updates that a resource is asked for outside any traversal, as a scaling group is by an alarm."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from stoker.engine.store import metadata
from stoker.resources.host import Standing
from stoker.schemas.records import Incarnation, Stack
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap
from stoker.schemas.work import Task, TaskKind

if TYPE_CHECKING:
    from stoker.engine.context import Engine


async def request_update(
    engine: "Engine", stack: Stack, asked: Incarnation, decide: Callable[[JsonMap, Standing], bool]
) -> bool:
    """The decision, what it writes in the metadata and the task that acts on it are committed together.

    So there is never a claim without work behind it, and the task is recovered after a crash like any other.
    """
    async with engine.locked(stack.root_id) as trees:
        await trees.load([stack.id])
        found = await trees.owner_standing(asked.id)
        if found is None or trees.stacks[stack.id].action in (Action.DELETE, Action.SUSPEND):
            return False
        row, has_work, failed_members = found
        standing = Standing(row.state.data, has_work, failed_members)
        wanted = await metadata.edit_within(
            trees.connection, engine.database.vault, row.id, lambda document: decide(document, standing)
        )
        if wanted:
            trees.changes.tasks.append(Task.alone(TaskKind.REFRESH, stack.root_id, row, {}, trees.now.timestamp()))
        return wanted
