"""Changes to one parent object, such as a load balancer, go one at a time within a tree, in the order of asking."""

from stoker.engine.binding.handles import handler_of
from stoker.engine.lifecycle.step import Step
from stoker.engine.lifecycle.waits import wait
from stoker.engine.store import turns
from stoker.schemas.records import Incarnation

TURN = "turn"


async def take_turn(step: Step, row: Incarnation) -> None:
    """The turn lasts until the action ends, or waits for anything but the cloud."""
    if not row.state.in_line:
        handler = handler_of(row)
        if not handler.effects or not (parent := await handler.parent(step.draft(row))):
            return
        row.state.in_line, step.report.joins_line = True, parent
        await step.checkpoint()
    if await turns.is_behind(step.engine.database.pool, row):
        raise wait(step, TURN)
