"""Which objects are an incarnation's own, once the reply to a create has been lost."""

from stoker.engine.binding.handles import handler_of
from stoker.engine.lifecycle import twins
from stoker.engine.lifecycle.step import LeaseLost, Step
from stoker.resources.outcomes import Cause, NotYet
from stoker.schemas.records import Incarnation
from stoker.schemas.status import Action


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
        twins.search_later(step, row)
    if handler_of(row).effects:
        try:
            await step.checkpoint()
        except LeaseLost:
            row.physical_id = None
            twins.search_later(step, row, after=0)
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
