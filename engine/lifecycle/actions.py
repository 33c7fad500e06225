"""Follows an action on one incarnation through its stages, to success or failure."""

from collections.abc import Awaitable, Callable
from contextlib import suppress

from stoker.engine.binding.handles import handler_of
from stoker.engine.language import scrub
from stoker.engine.language.blueprint import secret_texts
from stoker.engine.lifecycle import nesting, ownership, saving, stages, twins
from stoker.engine.lifecycle.step import Crashing, Interrupted, Step, Untouched
from stoker.engine.lifecycle.waits import patiently
from stoker.engine.store.rows import clean
from stoker.resources.composite import Composite
from stoker.resources.outcomes import Failed, MustReplace
from stoker.schemas.errors import Refusal
from stoker.schemas.records import Incarnation
from stoker.schemas.status import Action, Status
from stoker.schemas.values import JsonMap
from stoker.schemas.work import Event

FAILURES = (Failed, Refusal)

STAGES: dict[str, Callable[[Step, Incarnation], Awaitable[None]]] = {
    stage.__name__: stage
    for stage in (
        *(stages.create, stages.configure, stages.restore, stages.update, stages.observe, stages.post_hook),
        *(ownership.locate, twins.remove_twins),
        *(saving.save_contents, stages.delete, stages.see_gone, stages.discard),
        *(stages.suspend, stages.resume, stages.see_resumed, saving.snapshot),
        *(nesting.nest, nesting.relay),
    )
}


async def perform(
    step: Step, row: Incarnation, action: Action, program: list[str], notes: JsonMap | None = None
) -> None:
    step.begin(row, action, program, notes or {})
    await follow(step, row)


async def follow(step: Step, row: Incarnation) -> None:
    step.row, pending = row, row.state.pending
    assert pending
    while pending.stages:
        if pending.stages[0] != "create":  # which has more to say in that commit
            await step.declare(row)
        step.cloud.begin_stage()
        try:
            await STAGES[pending.stages[0]](step, row)
        except Failed as error:
            await twins.suspect(step, pending.notes, error)
            raise
        del pending.stages[0]
    await _succeed(step, row)


async def resume_own(step: Step) -> bool:
    """Go on with what this task began. True says that the task has nothing else to do."""
    row = own_row(step)
    if row and row.state.pending and (step.task.fate or not row.state.pending.inherited):
        await follow(step, row)
        return True
    return step.task.fate is not None


def own_row(step: Step) -> Incarnation | None:
    """The incarnation whose pending action this task follows."""
    return next((row for row in step.rows if row.state.pending and row.state.pending.task == step.task.id), None)


async def inherit(step: Step, row: Incarnation) -> None:
    """See an earlier traversal's action to its end. Whatever that is, this task then decides for itself."""
    assert row.state.pending
    if (earlier := own_row(step)) and earlier is not row:
        await interrupt(step, earlier)
    row.state.pending.task, row.state.pending.inherited = step.task.id, True
    try:
        with patiently(step):
            await follow(step, row)
    except (*FAILURES, MustReplace) as error:
        await record_failure(step, error)
    await set_aside(step)


async def interrupt(step: Step, row: Incarnation) -> None:
    step.row = row
    await record_failure(step, Interrupted(f"{row.action} aborted"))
    await set_aside(step)


async def set_aside(step: Step) -> None:
    """Store the incarnation in hand, so that the step can turn to another."""
    await step.checkpoint()
    step.row = None


async def record_failure(step: Step, error: Exception) -> str:
    """Mark the incarnation in hand as FAILED, and return the reason."""
    row, path, said = step.row, f"resources.{step.task.name}", str(error)
    if isinstance(error, nesting.FailedBelow):
        below, _, said = said.partition(": ")
        path += f".{below}"
    label = f"{error.label}: " if isinstance(error, Failed) and error.label else ""
    harmless = not isinstance(error, Crashing)  # else reading its template or calling its type may be what crashes
    secrets = await _secrets(step) if harmless else ()
    reason = clean(f"{scrub(label, secrets)}{path}: {scrub(said, secrets)}")  # names are in every listing: no secret
    if row is None:
        return reason
    if isinstance(error, Untouched):
        refusal = Event(row.name, row.type, row.physical_id, Action.UPDATE, Status.FAILED, clean(str(error)))
        step.report.events.append(refusal)
        return reason
    if isinstance(error, Interrupted) and row.physical_id:
        with suppress(Failed):
            await handler_of(row).cancel(step.existing(row))
    if row.state.pending and harmless:
        with suppress(Failed):
            await nesting.settle(step, row, reached=False)
    row.state.pending = None
    step.announce(row, Status.FAILED, reason)
    return reason


def rest_on(row: Incarnation, requirements: list[int]) -> None:
    row.was_on = sorted({*row.was_on, *row.built_on}.difference(requirements))
    row.built_on = requirements


async def _succeed(step: Step, row: Incarnation) -> None:
    state = row.state
    assert state.pending
    if "built on" in state.pending.notes:  # a create or an update
        state.reference = await _reference(step, row)
        rest_on(row, state.pending.notes["built on"])
        row.claims = state.pending.notes["claims"]
        state.applied = state.pending.notes.get("count as applied", state.properties)
        state.attempted, state.uncertain, state.configured = None, [], True
    if row.action in (Action.RESUME, Action.UPDATE):
        state.suspended = False
    step.announce(row, Status.COMPLETE)
    state.pending = None
    if row.action is Action.DELETE:
        twins.watch_after_delete(step, row)
        step.rows.remove(row)
        step.row, step.report.removed = None, row.id


async def _reference(step: Step, row: Incarnation) -> object:
    """None where it is the physical id."""
    handler, resource = handler_of(row), step.existing(row)
    if isinstance(handler, Composite) and (nested := await step.reader.nested(row)):
        reference = await handler.read_reference(resource, nested)
    else:
        reference = handler.reference(resource)
    return None if reference == row.physical_id else reference


async def _secrets(step: Step) -> set[str]:
    secrets = set[str]()
    with suppress(Exception):  # the failure may be that the goal cannot be read, and it must still be recorded
        secrets.update((await step.engine.blueprint(step.stack)).secrets)
    for row in filter(None, [step.row, *step.rows]):
        hidden = [each.get(name) for each in (row.state.properties, row.state.spelled) for name in row.state.hidden]
        secrets |= secret_texts(hidden)
    return secrets
