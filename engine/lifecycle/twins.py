"""A create that was sent again may have made two objects, and the first may turn up at any time."""

from contextlib import suppress
from dataclasses import replace

from stoker.engine.binding.handles import handler_of
from stoker.engine.lifecycle.step import Step
from stoker.resources.cloud import Refused
from stoker.resources.outcomes import Conflict, Failed, Gone, NotYet, Transient
from stoker.schemas.records import Flag, Incarnation
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap
from stoker.schemas.work import TaskKind


def search_later(step: Step, row: Incarnation, after: float | None = None) -> None:
    payload = {"state": row.state.keepsake(), "keep": row.physical_id}
    step.spawn(TaskKind.TWIN, row, payload, step.engine.settings.twin_seconds if after is None else after)


async def suspect(step: Step, notes: JsonMap, error: Failed) -> None:
    """What the cloud objects to may be a late twin, which no row knows and so no order accounts for.

    The tree's searches are brought forward, and the refusal stands only if it is repeated after them.
    """
    if isinstance(error, Gone | Transient) or not isinstance(error, Refused | Conflict) or notes.get("twins ruled out"):
        return
    searches = await step.engine.reads.twin_searches(step.task.root_id)
    if "twins ruled out" in notes:
        notes["twins ruled out"] = not any(search.hurried for search in searches)
    elif searches:
        notes["twins ruled out"] = False
        step.report.woken += [(search.stack_id, search.name) for search in searches]
    else:
        return
    raise Conflict(str(error), label=error.label) from error


async def search(step: Step) -> None:
    row = step.target
    if row and row.state.sent:
        return  # it is still looking for its object, and will ask again when it knows
    sought = step.unstored(step.task.payload["state"], step.task.payload["keep"])
    handed_over = Flag.ABANDON in step.stack.flags or sought.state.deletion_policy == "Retain"
    if row or sought.physical_id or not handed_over:  # else there is no telling which of them was handed over
        await remove_twins(step, sought)
    if step.task.wakes:  # it was brought forward, and a twin may yet come
        search_later(step, replace(sought, id=step.task.resource_id or 0))


async def remove_twins(step: Step, row: Incarnation) -> None:
    """Delete what bears the incarnation's token and is held by none."""
    handler = handler_of(row)
    marked = await handler.marked(step.draft(row, Action.DELETE))
    twins = [each for each in marked if each != row.physical_id and not await step.engine.reads.holders(each)]
    for twin in twins:
        with suppress(Gone):
            spare = step.existing(step.unstored(row.state.keepsake(), twin), Action.DELETE)
            await handler.delete(spare)
    if twins:
        raise NotYet("the twins to go")
