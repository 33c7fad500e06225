"""Which objects are an incarnation's own, once the reply to a create has been lost."""

from contextlib import suppress
from dataclasses import replace

from stoker.engine.binding.handles import handler_of
from stoker.engine.lifecycle.step import LeaseLost, Step
from stoker.resources.cloud import Refused
from stoker.resources.outcomes import Cause, Conflict, Failed, Gone, NotYet, Transient
from stoker.schemas.records import Flag, Incarnation
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap
from stoker.schemas.work import TaskKind


class UnclaimedObject(LeaseLost):
    """The lease was lost between making an object and storing its id. All that is left is to report it."""


async def locate(step: Step, row: Incarnation) -> None:
    """Look for the object of a create whose outcome is unknown."""
    if row.state.sent:
        row.state.doubted = True
        for found in await handler_of(row).find(step.draft(row)):
            # What goes by a name may have been made since, by a successor.
            if row.action is not Action.DELETE or not await lives_on(step, row, found):
                return await keep_id(step, row, found)
    return None


def let_it_land(step: Step, row: Incarnation) -> None:
    """A busy cloud may still be working on the call of a worker that has died, with nothing to show for it yet."""
    assert row.state.pending
    notes = row.state.pending.notes
    if row.state.sent and step.claim.lapses:
        seconds = min(handler_of(row).landing_seconds, step.engine.settings.twin_seconds)
        notes.setdefault("lands by", step.now + seconds)
    if (left := notes.get("lands by", 0) - step.now) > 0:
        raise NotYet("the outcome of an earlier call", Cause.TIMER, min(left, 1))
    notes.pop("lands by", None)


async def keep_id(step: Step, row: Incarnation, physical_id: str) -> None:
    row.physical_id, row.state.sent = physical_id, False
    if row.state.doubted:
        look_for_twins(step, row)
    if handler_of(row).effects:
        try:
            await step.checkpoint()
        except LeaseLost:
            row.physical_id = None
            look_for_twins(step, row, after=0)
            raise UnclaimedObject from None


async def lives_on(step: Step, row: Incarnation, physical_id: str) -> bool:
    """Whether another incarnation of the tree has this object in use, as can happen where the id is a name."""
    if step.stack.action is Action.DELETE and not step.stack.owner:
        return False
    return any(
        other.id != row.id
        and other.current
        and other.action is not Action.DELETE
        and (other.state.kind, root_id) == (row.state.kind, step.task.root_id)
        for other, root_id in await step.engine.reads.holders(physical_id)
    )


def look_for_twins(step: Step, row: Incarnation, after: float | None = None) -> None:
    payload = {"state": row.state.keepsake(), "keep": row.physical_id}
    step.spawn(TaskKind.TWIN, row, payload, step.engine.settings.twin_seconds if after is None else after)


async def suspect_twins(step: Step, notes: JsonMap, error: Failed) -> None:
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


async def remove_late_twins(step: Step) -> None:
    row = step.target
    if row and row.state.sent:
        return  # it is still looking for its object, and will ask again when it knows
    search = step.stand_in(step.task.payload["state"], step.task.payload["keep"])
    handed_over = Flag.ABANDON in step.stack.flags or search.state.deletion_policy == "Retain"
    if row or search.physical_id or not handed_over:  # else there is no telling which of them was handed over
        await remove_twins(step, search)
    if step.task.wakes:  # it was brought forward, and a twin may yet come
        look_for_twins(step, replace(search, id=step.task.resource_id or 0))


async def remove_twins(step: Step, row: Incarnation) -> None:
    """Delete what bears the incarnation's token and is held by none."""
    handler = handler_of(row)
    marked = await handler.marked(step.draft(row, Action.DELETE))
    twins = [each for each in marked if each != row.physical_id and not await step.engine.reads.holders(each)]
    for twin in twins:
        with suppress(Gone):
            spare = step.existing(step.stand_in(row.state.keepsake(), twin), Action.DELETE)
            await handler.delete(spare)
    if twins:
        raise NotYet("the twins to go")
