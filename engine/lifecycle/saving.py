"""Saving a resource's contents, for a snapshot or before a delete, and removing what was saved."""

from contextlib import suppress

from stoker.engine.binding.handles import handler_of
from stoker.engine.lifecycle.step import Step
from stoker.engine.lifecycle.waits import patiently
from stoker.engine.store import snapshots
from stoker.resources.outcomes import Failed, Gone
from stoker.schemas.records import Incarnation
from stoker.schemas.status import Action


async def snapshot(step: Step, row: Incarnation) -> None:
    """What the type adds to `data` belongs to this one snapshot, and is kept even if the snapshot fails."""
    assert row.state.pending
    handler, resource, notes = handler_of(row), step.existing(row, Action.SNAPSHOT), row.state.pending.notes
    resource.data = notes.setdefault("data", dict(row.state.data))
    try:
        await handler.snapshot(resource)
        await handler.observe(resource)
    finally:
        saved = {key: value for key, value in resource.data.items() if row.state.data.get(key) != value}
        if saved and (place := notes.get("place")):
            part = snapshots.Part([*place["path"], row.name], resource.id, row.state.keepsake(), saved)
            await snapshots.save_part(step.engine.database, place["snapshot"], part)


async def save_contents(step: Step, row: Incarnation) -> None:
    """What the deletion policy Snapshot asks for. An object that has vanished has no contents."""
    with suppress(Gone):
        if row.physical_id and row.state.configured:
            await snapshot(step, row)


async def unsave(step: Step) -> None:
    database, part_id = step.engine.database, step.task.resource_id
    try:
        with patiently(step), suppress(Gone):
            if part := await snapshots.part(database, part_id):
                row = step.unstored(part.state | {"data": part.state["data"] | part.saved}, part.physical_id)
                await handler_of(row).delete_snapshot(step.existing(row, Action.DELETE))
    except Failed as error:
        await snapshots.fail_deleting(database, part_id, str(error))
        raise
    await snapshots.remove_part(database, step.stack.id, part_id)
