"""A create that was sent again may have made two objects, and the first may turn up at any time."""

from contextlib import suppress
from dataclasses import replace

from stoker.engine.binding.handles import handler_of
from stoker.engine.lifecycle.step import Step
from stoker.engine.lifecycle.waits import RETRY, wait, waited_for
from stoker.engine.planning import typenames
from stoker.resources.cloud import Refused
from stoker.resources.outcomes import Conflict, Failed, Gone, NotYet, Transient
from stoker.schemas.records import Flag, Incarnation
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap
from stoker.schemas.work import TaskKind

LONGEST_SEARCH = 60  # seconds that a refusal waits for one


def search_later(step: Step, row: Incarnation, after: float | None = None) -> None:
    since = step.task.payload["since"] if step.task.kind is TaskKind.TWIN else step.now
    payload = {"state": row.state.keepsake(), "keep": row.physical_id, "since": since}
    step.spawn(TaskKind.TWIN, row, payload, step.engine.settings.twin_seconds if after is None else after)


def watch_after_delete(step: Step, row: Incarnation) -> None:
    """The object of a create that was unanswered, or that its service only queued, may outlive its row."""
    handler = typenames.handler_of(row.state.kind)
    if row.state.sent or (row.physical_id and not row.state.configured and handler and handler.queued_seconds):
        search_later(step, replace(row, physical_id=None))


async def suspect(step: Step, notes: JsonMap, error: Failed) -> None:
    """What the cloud objects to may be a late twin, which no row knows and so no order accounts for.

    The tree's searches are brought forward, and the refusal stands only if it is repeated after them. A conflict is
    retried for a while, so it has them run twice: when it begins, and before it fails.
    """
    if step.task.fate or isinstance(error, Gone | Transient) or not isinstance(error, Refused | Conflict):
        return
    is_retried = isinstance(error, Conflict) and waited_for(step, RETRY) < step.engine.settings.conflict_seconds
    began = "first twin search" if is_retried else "last twin search"  # the note has when, and None once it is over
    if notes.get(began, 0) is None:
        return
    searches = await step.engine.reads.twin_searches(step.task.root_id)
    waited = step.now - notes.get(began, step.now)
    if began in notes:
        if waited > LONGEST_SEARCH or not any(search.hurried for search in searches):
            notes[began] = None
    elif searches:
        notes[began] = step.now
        step.report.woken += [(search.stack_id, search.name) for search in searches]
    else:
        return
    raise wait(step, RETRY, 0.1 + waited / 4) from error


async def search(step: Step) -> None:
    row = step.target
    if row and row.state.sent:
        return  # it is still looking for its object, and will ask again when it knows
    sought = step.unstored(step.task.payload["state"], step.task.payload["keep"])
    handed_over = Flag.ABANDON in step.stack.flags or sought.state.deletion_policy == "Retain"
    if row or sought.physical_id or not handed_over:  # else there is no telling which of them was handed over
        await remove_twins(step, sought, row)
    keep = sought.physical_id or (row.physical_id if row else None)  # which may be handed over before the next
    again = replace(sought, id=step.task.resource_id or 0, physical_id=keep)
    age = step.now - step.task.payload["since"]
    if step.task.wakes:  # it was brought forward, and a twin may yet come
        search_later(step, again)
    elif age < handler_of(sought).queued_seconds:  # so a twin lives no longer than it was late
        search_later(step, again, after=age)


async def remove_twins(step: Step, row: Incarnation, live: Incarnation | None = None) -> None:
    """Delete what bears the incarnation's token and is held by none.

    If `row` is only a keepsake, the `live` one may since have noted in its data which further objects are its own.
    """
    handler, draft = handler_of(row), step.draft(row, Action.DELETE)
    marked = await handler.marked(replace(draft, data=draft.data | live.state.data) if live else draft)
    twins = [each for each in marked if each != row.physical_id and not await step.engine.reads.holders(each)]
    for twin in twins:
        with suppress(Gone):
            spare = step.existing(step.unstored(row.state.keepsake(), twin), Action.DELETE)
            await handler.delete(spare)
    if twins:
        raise NotYet("the twins to go")
