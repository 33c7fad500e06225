"""The last look before an object is destroyed: is it protected, and did the plan show this?"""

from stoker.engine.binding.doom import objection
from stoker.engine.lifecycle.step import Step, Untouched
from stoker.schemas.records import Incarnation
from stoker.schemas.status import Action


async def require_consent(step: Step, row: Incarnation, fate: str) -> None:
    if not row.physical_id or (step.stack.action is Action.DELETE and not step.stack.owner):
        return  # a root's delete was checked when it was asked for
    if why_not := await objection(step.engine, step.stack, row, step.stack.flags):
        raise Untouched(f"It would be {fate}, {why_not}")
