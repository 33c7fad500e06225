"""The last look before an object is destroyed: is it protected, and did the plan show this?"""

from stoker.engine.lifecycle.step import Step, Untouched
from stoker.engine.planning import paths
from stoker.schemas.records import Flag, Incarnation
from stoker.schemas.status import Action


async def require_consent(step: Step, row: Incarnation, fate: str) -> None:
    if not row.physical_id or (step.stack.action is Action.DELETE and not step.stack.owner):
        return  # a root's delete was checked when it was asked for
    rules = await step.engine.reads.safeguards.one(step.task.root_id)
    if rules is None or (rules.since and row.created_at >= rules.since):
        return  # an operation may take away what it has made itself
    if Flag.PLANNED in step.stack.flags and rules.approved is not None and row.id not in rules.approved:
        raise Untouched(f"It would be {fate}, which the plan did not show. It is untouched: plan again.")
    if rules.protected and row.was_made:
        path = await step.engine.reads.path_of(step.stack, row.name)
        if paths.guarding(rules.protected, path) is not None:
            raise Untouched(f"It would be {fate}, but it is protected. It is untouched.")
