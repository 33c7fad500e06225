"""Tasks that take something away: an incarnation, a nested stack's leftovers, a claim."""

from contextlib import suppress
from dataclasses import replace

from stoker.engine.binding.handles import handler_of
from stoker.engine.coordinator import Start
from stoker.engine.lifecycle import actions, nesting, stages
from stoker.engine.lifecycle.consent import require_consent
from stoker.engine.lifecycle.hooks import pause_at_hook
from stoker.engine.lifecycle.ownership import lives_on
from stoker.engine.lifecycle.step import Step
from stoker.engine.store import loans
from stoker.resources.composite import Composite
from stoker.resources.outcomes import Cause, Failed, Gone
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
    if row.state.pending and row.action is Action.DELETE and not row.child_id:
        # To start afresh would run a guest's script, or a backup, twice.
        row.state.pending.task, row.state.pending.inherited = step.task.id, False
        await actions.follow(step, row)
        return
    await pause_at_hook(step, row, "pre", Action.DELETE)
    await _delete(step, row, last=["post_hook"])


async def _delete(step: Step, row: Incarnation, last: list[str]) -> None:
    await require_consent(step, row, "deleted")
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
    if abandoned or (state.adopted and await loans.has(step.engine.database.pool, step.task.root_id, row.id)):
        return []
    if handler.effects and row.physical_id and await lives_on(step, row, row.physical_id):
        return []
    return [
        "locate",
        *(["remove_twins"] if state.doubted or state.sent else []),  # one would block what this is built on
        *(["save_contents"] if state.deletion_policy == "Snapshot" else []),
        "delete",
        "see_gone",
        "discard",
    ]


async def tidy(step: Step) -> None:
    row = step.target
    nested = await step.reader.nested(row) if row and not step.task.fate else None
    if row is None or nested is None or not nested.stack.untidy:
        return
    if nested.stack.traversal or step.task.cause == Cause.CHILD:
        await nesting.outcome(step, row)
    raise nesting.start_child(step, Start(nested.stack, nested.stack.action, {Flag.CLEANING, Flag.QUIET}, None))


async def release(step: Step) -> None:
    """The holder gives up its claims or, if it cannot and holds no data, is deleted first."""
    row = step.target
    if await actions.resume_own(step) or row is None or not row.claims:
        return
    claimants = await step.engine.reads.claimants(step.task.root_id, row.claims)
    if not any(each.outgoing and each.row.id == row.id for each in claimants):
        return  # a rollback has taken it back
    step.row, handler = row, handler_of(row)
    if row.physical_id:
        row.state.released = True  # before the call, so that half a release is restored too
        await step.checkpoint()
        key, claims = step.engine.database.vault.key, handler.claims(row.state.properties)
        wanted = frozenset(claim for claim in claims if key(step.stack.project, claim) in step.task.payload["claims"])
        with suppress(Gone):
            if row.state.suspended:  # it can give up nothing in that state
                await stages.resume(step, row)
                await stages.see_resumed(step, row)
            if await handler.release(replace(step.existing(row, Action.UPDATE), changed=wanted)):
                row.claims = []
                return
            row.state.released = False
            if handler.holds_data or row.state.deletion_policy == "Retain":
                raise Failed("It would have to be deleted before its successor exists. Remove it in an update first.")
    await _delete(step, row, last=[])
