"""The stages that actions are made of. Each may run again, and one that returns is done."""

from contextlib import suppress

from stoker.engine.binding.handles import handler_of
from stoker.engine.lifecycle.claims import make_room
from stoker.engine.lifecycle.hooks import pause_at_hook
from stoker.engine.lifecycle.ownership import keep_id, let_it_land, locate
from stoker.engine.lifecycle.step import Step
from stoker.engine.lifecycle.turns import take_turn
from stoker.resources.outcomes import Failed, Gone, NotYet, Transient
from stoker.schemas.records import Incarnation
from stoker.schemas.status import Action


async def create(step: Step, row: Incarnation) -> None:
    state = row.state
    await locate(step, row)
    if row.physical_id:
        return
    let_it_land(step, row)
    await make_room(step, row)
    await take_turn(step, row)
    step.start_something()
    state.sent = True
    await step.declare(row)
    try:
        physical_id = await handler_of(row).create(step.draft(row))
    except Transient:
        raise
    except (Failed, NotYet):
        state.sent = state.doubted  # the cloud has answered, so only an earlier try is still in question
        await locate(step, row)  # which may have landed just now, and be the reason for the refusal
        if row.physical_id:
            return
        raise
    await keep_id(step, row, physical_id)


async def configure(step: Step, row: Incarnation) -> None:
    await handler_of(row).configure(step.existing(row))


async def restore(step: Step, row: Incarnation) -> None:
    await make_room(step, row)
    await handler_of(row).restore(step.existing(row))
    row.state.released = False


async def update(step: Step, row: Incarnation) -> None:
    await make_room(step, row)
    await take_turn(step, row)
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
            await take_turn(step, row)
            await handler_of(row).delete(step.existing(row))
    except Gone:
        if row.state.pending:
            row.state.pending.stages.remove("see_gone")
    row.state.unhealthy = True  # however well it still looks, no later goal may take it back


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
