"""Tasks that keep a resource's definition as it is: suspend, resume, check, snapshot and refresh."""

from stoker.engine.binding.reader import in_use
from stoker.engine.lifecycle import actions
from stoker.engine.lifecycle.step import Step
from stoker.resources.outcomes import Cause, Failed, NotYet
from stoker.schemas.status import Action

PROGRAMS = {
    Action.SUSPEND: ["suspend", "observe"],
    Action.RESUME: ["resume", "observe"],
    Action.CHECK: ["observe"],
    Action.SNAPSHOT: ["snapshot"],
}


async def act(step: Step) -> None:
    row, action = step.target, step.stack.action
    if await actions.resume_own(step) or row is None or not row.state.kind:  # the last: it was never started
        return
    if row.state.pending:
        if row.child_id:
            raise NotYet("the scaling that is under way")
        await actions.inherit(step, row)
        if row not in step.rows:  # that was its delete
            return
    state = row.state
    if action is Action.CHECK and (state.unhealthy or not state.configured):
        raise Failed("It is marked unhealthy." if state.unhealthy else "It has not been created.")
    if not (state.configured or row.child_id) or (action is Action.RESUME and not state.suspended):
        return
    if state.external and action is not Action.CHECK:
        return
    state.suspended |= action is Action.SUSPEND  # from the start, so that half a suspend is resumed too
    program = ["relay"] if row.child_id else list(PROGRAMS[action])
    await actions.perform(step, row, action, program, {"place": step.task.payload})


async def refresh(step: Step) -> None:
    """Run a nested stack's owner through an update with the properties that it has."""
    row = in_use(step.rows)
    if await actions.resume_own(step) or row is None or not (row.current and row.child_id):
        return
    if row.action is Action.DELETE or row.state.suspended or step.task.cause == Cause.CHILD:
        return  # the last: a traversal has taken the action over
    if row.state.pending:
        raise NotYet("the action that is under way")
    await actions.perform(step, row, Action.UPDATE, ["nest", "update", "observe"])
