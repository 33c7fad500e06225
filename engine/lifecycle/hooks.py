"""Hooks: a resource pauses until somebody clears them."""

from stoker.engine.lifecycle.step import Step
from stoker.engine.lifecycle.waits import wait
from stoker.schemas.records import Incarnation
from stoker.schemas.status import Action
from stoker.schemas.work import Event

HOOKS = [f"{when}-{action}" for when in ("pre", "post") for action in ("create", "update", "delete")]


async def pause_at_hook(step: Step, row: Incarnation, when: str, action: Action) -> None:
    hooks = (await step.engine.blueprint(step.stack)).hooks(row.name)
    if hooks and (hook := f"{when}-{action.lower()}") in hooks and hook not in step.task.cleared:
        if step.task.cause != hook:
            step.report.events.append(Event.of(row, f"{action} paused until Hook {hook} is cleared"))
        raise wait(step, hook)
