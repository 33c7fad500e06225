"""Tasks that take something away: an incarnation, a nested stack's leftovers, a claim, a twin."""

from contextlib import suppress
from dataclasses import replace

from stoker.engine.coordinator import Start
from stoker.engine.handles import handler_of
from stoker.engine.lifecycle import actions, nesting
from stoker.engine.lifecycle.hooks import pause_at_hook
from stoker.engine.lifecycle.step import Step
from stoker.resources.composite import Composite
from stoker.resources.outcomes import Cause, Failed, Gone, NotYet
from stoker.schemas.records import Flag, Incarnation
from stoker.schemas.status import Action


async def remove(step: Step) -> None:
    row = step.target
    if await actions.resume_own(step) or row is None:
        return
    if not row.state.kind:  # it was never started
        step.start_something()
        step.report.removed = row.id
        return
    await pause_at_hook(step, row, "pre", Action.DELETE)
    await _delete(step, row, last=["post_hook"])


async def _delete(step: Step, row: Incarnation, last: list[str]) -> None:
    if row.state.pending and row.action is not Action.DELETE and row.physical_id:
        with suppress(Failed):
            await handler_of(row).cancel(step.existing(row))
    await actions.perform(step, row, Action.DELETE, [*await _deletion(step, row), *last])


async def _deletion(step: Step, row: Incarnation) -> list[str]:
    state, abandoned = row.state, Flag.ABANDON in step.stack.flags
    if state.external or (state.deletion_policy == "Retain" and not (abandoned and row.child_id)):
        return []
    handler = handler_of(row)
    if isinstance(handler, Composite):
        return ["relay", "discard"]
    if abandoned or await _is_borrowed(step, row) or (handler.effects and await _has_successor(step, row)):
        return []
    return [
        "locate",
        *(["save_contents"] if state.deletion_policy == "Snapshot" else []),
        "delete",
        "see_gone",
        "discard",
    ]


async def _is_borrowed(step: Step, row: Incarnation) -> bool:
    """An adopted object is the stack's own only once the whole adoption has succeeded."""
    root = await step.reader.stack(step.task.root_id) if row.state.adopted else None
    return root is not None and root.good_revision is None


async def _has_successor(step: Step, row: Incarnation) -> bool:
    """Whether the object lives on under another incarnation, as one whose id is its name can."""
    if row.physical_id is None or (step.stack.action is Action.DELETE and not step.stack.owner):
        return False
    return any(
        other.id != row.id
        and other.current
        and other.action is not Action.DELETE
        and (other.state.kind, root_id) == (row.state.kind, step.task.root_id)
        for other, root_id in await step.engine.reads.holders(row.physical_id)
    )


async def tidy(step: Step) -> None:
    row = step.target
    nested = await step.reader.nested(row) if row and not step.task.fate else None
    if row is None or nested is None or not nested.stack.untidy:
        return
    if nested.stack.traversal or step.task.cause == Cause.CHILD:
        await nesting.outcome(step, row)
    step.start_something()
    raise nesting.start_child(step, Start(nested.stack, nested.stack.action, {Flag.CLEANING, Flag.QUIET}, None))


async def release(step: Step) -> None:
    """The holder gives up its claims or, if it cannot and holds no data, is deleted first."""
    row = step.target
    if await actions.resume_own(step) or row is None or not row.claims:
        return
    if all(holder.id != row.id for holder, _ in await step.engine.reads.outgoing(step.task.root_id, row.claims)):
        return  # a rollback has taken it back
    step.row, handler = row, handler_of(row)
    if row.physical_id:
        row.state.released = True  # before the call, so that half a release is restored too
        await step.checkpoint()
        with suppress(Gone):
            if await handler.release(step.existing(row, Action.UPDATE)):
                row.claims = []
                return
            row.state.released = False
            if handler.holds_data or row.state.deletion_policy == "Retain":
                raise Failed("It would have to be deleted before its successor exists. Remove it in an update first.")
    await _delete(step, row, last=[])


async def remove_twins(step: Step) -> None:
    """Delete what a lost create made after all, besides the object that its incarnation holds."""
    row = step.target
    if row and row.state.sent:
        return  # it is still looking for its object, and will ask again when it knows
    search = step.stand_in(step.task.payload["state"])
    handler, keep = handler_of(search), step.task.payload["keep"]
    if not (row or keep) and Flag.ABANDON in step.stack.flags:
        return  # there is no telling which was handed over
    found = await handler.find(step.draft(search, Action.DELETE))
    twins = [each for each in found if each != keep and not await step.engine.reads.holders(each)]
    for twin in twins:
        with suppress(Gone):
            await handler.delete(step.existing(replace(search, physical_id=twin), Action.DELETE))
    if twins:
        raise NotYet("the twins to go", seconds=step.engine.settings.twin_seconds / 10)
