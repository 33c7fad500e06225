"""The stages that actions are made of. Each may run again, and one that returns is done."""

from contextlib import suppress

from stoker.engine.handles import handler_of
from stoker.engine.lifecycle.hooks import pause_at_hook
from stoker.engine.lifecycle.step import LeaseLost, Step
from stoker.resources.outcomes import Cause, Failed, Gone, NotYet, Transient
from stoker.schemas.records import Incarnation
from stoker.schemas.status import Action
from stoker.schemas.work import TaskKind


class UnclaimedObject(LeaseLost):
    """The lease was lost between making an object and storing its id. All that is left is to report it."""


async def create(step: Step, row: Incarnation) -> None:
    state = row.state
    await locate(step, row)
    if row.physical_id:
        return
    await make_room(step, row)
    step.start_something()
    state.sent = True
    await step.declare(row)
    try:
        physical_id = await handler_of(row).create(step.draft(row))
    except Transient:
        raise
    except (Failed, NotYet):
        state.sent = state.doubted  # the cloud has answered, so only an earlier try is still in question
        raise
    await _keep_id(step, row, physical_id)


async def locate(step: Step, row: Incarnation) -> None:
    """Look for the object of a create whose outcome is unknown."""
    if row.state.sent:
        row.state.doubted = True
        if found := await handler_of(row).find(step.draft(row)):
            await _keep_id(step, row, found[0])


async def _keep_id(step: Step, row: Incarnation, physical_id: str) -> None:
    row.physical_id, row.state.sent = physical_id, False
    if row.state.doubted:
        look_for_twins(step, row)
    if handler_of(row).effects:
        try:
            await step.checkpoint()
        except LeaseLost:
            row.physical_id = None
            look_for_twins(step, row)
            raise UnclaimedObject from None


def look_for_twins(step: Step, row: Incarnation) -> None:
    state = row.state
    state.doubted = False
    if not handler_of(row).unique:
        search = state.keepsake()
        step.spawn(TaskKind.TWIN, row, {"state": search, "keep": row.physical_id}, step.engine.settings.twin_seconds)


async def make_room(step: Step, row: Incarnation) -> None:
    """Have outgoing incarnations give up what this one claims."""
    if not row.claims or not row.state.pending:
        return
    if step.report.chosen:  # its predecessor counts as outgoing only once that is stored
        await step.checkpoint()
    holders = [each for each in await step.engine.reads.outgoing(step.task.root_id, row.claims) if each[0].id != row.id]
    asked_before = row.state.pending.notes.setdefault("asked", [])
    for holder, being_asked in holders:
        if holder.id in asked_before and not being_asked:
            raise Failed(f"The outgoing resource {holder.name} is in the way: {holder.reason}")
        if holder.id not in asked_before:
            step.start_something()
            asked_before.append(holder.id)
            step.spawn(TaskKind.RELEASE, holder, {"for": [row.stack_id, row.name]})
    if holders:
        raise NotYet("an outgoing resource", Cause.CHILD)


async def configure(step: Step, row: Incarnation) -> None:
    await handler_of(row).configure(step.existing(row))


async def restore(step: Step, row: Incarnation) -> None:
    await make_room(step, row)
    await handler_of(row).restore(step.existing(row))
    row.state.released = False


async def update(step: Step, row: Incarnation) -> None:
    await make_room(step, row)
    await handler_of(row).update(step.existing(row))


async def observe(step: Step, row: Incarnation) -> None:
    row.state.attributes = await handler_of(row).observe(step.existing(row))


async def suspend(step: Step, row: Incarnation) -> None:
    await handler_of(row).suspend(step.existing(row))


async def resume(step: Step, row: Incarnation) -> None:
    await handler_of(row).resume(step.existing(row, Action.RESUME))


async def see_resumed(step: Step, row: Incarnation) -> None:
    await handler_of(row).observe(step.existing(row, Action.RESUME))
    row.state.suspended = False


async def delete(step: Step, row: Incarnation) -> None:
    try:
        if row.physical_id:
            await handler_of(row).delete(step.existing(row))
    except Gone:
        if row.state.pending:
            row.state.pending.stages.remove("see_gone")


async def see_gone(step: Step, row: Incarnation) -> None:
    with suppress(Gone):
        if row.physical_id:
            await handler_of(row).observe(step.existing(row))
            raise NotYet("the object to go")


async def discard(step: Step, row: Incarnation) -> None:
    with suppress(Gone):
        await handler_of(row).discard(step.draft(row))


async def post_hook(step: Step, row: Incarnation) -> None:
    await pause_at_hook(step, row, "post", row.action)
