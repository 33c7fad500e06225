"""What only one object can hold, such as an address, passes from an outgoing incarnation to its successor."""

from stoker.engine.lifecycle.step import Step
from stoker.resources.outcomes import Cause, Failed, NotYet
from stoker.schemas.records import Incarnation
from stoker.schemas.work import TaskKind

POLL_SECONDS = 0.25


async def make_room(step: Step, row: Incarnation) -> None:
    """Return once nothing else in the tree holds what the pending action newly claims, or may yet give it up."""
    pending = row.state.pending
    if not pending or not (claims := pending.notes.get("claims")):
        return
    if step.report.chosen:  # its predecessor counts as outgoing only once that is stored
        await step.checkpoint()
    holders = [each for each in await step.engine.reads.claimants(step.task.root_id, claims) if each.row.id != row.id]
    outgoing = [holder for holder in holders if holder.outgoing]
    asked_before = pending.notes.setdefault("asked", [])
    for holder in outgoing:
        if holder.row.id in asked_before and not holder.asked:
            raise Failed(f"The outgoing resource {holder.row.name} is in the way: {holder.row.reason}")
        if holder.row.id not in asked_before:
            step.start_something()
            asked_before.append(holder.row.id)
            step.spawn(TaskKind.RELEASE, holder.row, {"for": [row.stack_id, row.name], "claims": claims})
    if outgoing:
        raise NotYet("an outgoing resource", Cause.CHILD)
    # Nothing is taken from a holder that is in use. But its turn may come, in which it moves on or is replaced.
    patient = pending.notes.get("claims more") and step.now - pending.started < step.engine.settings.conflict_seconds
    if patient and any(holder.awaits_goal and holder.row.physical_id for holder in holders):
        raise NotYet("a resource that may move on", Cause.TIMER, POLL_SECONDS)
