"""Runs one claimed task as far as it can go now, and says what to store."""

import traceback
from collections.abc import Awaitable, Callable

import structlog

from stoker.engine.binding.reader import in_use
from stoker.engine.lifecycle import actions, converge, removal, saving, twins, upkeep
from stoker.engine.lifecycle.step import Crashing, LeaseLost, Report, Step, Untouched
from stoker.engine.lifecycle.turns import TURN
from stoker.engine.lifecycle.waits import RETRY, Waiting, patiently
from stoker.resources.outcomes import Cause, Failed, MustReplace
from stoker.schemas.status import Action, Status
from stoker.schemas.work import Outcome, TaskKind

MOST_LAPSES = 5

log = structlog.get_logger()


async def _close(step: Step) -> None:
    """All of it is the coordinator's, when the result is stored."""


RUNNERS: dict[TaskKind, Callable[[Step], Awaitable[None]]] = {
    TaskKind.CONVERGE: converge.converge,
    TaskKind.REMOVE: removal.remove,
    TaskKind.TIDY: removal.tidy,
    TaskKind.ACT: upkeep.act,
    TaskKind.CLOSE: _close,
    TaskKind.REFRESH: upkeep.refresh,
    TaskKind.RELEASE: removal.release,
    TaskKind.UNSAVE: saving.unsave,
    TaskKind.TWIN: twins.search,
}


async def run(step: Step) -> Report:
    try:
        if step.claim.lapses >= MOST_LAPSES:
            raise Crashing(f"{step.claim.lapses} workers in a row stopped while they were working on it.")
        with patiently(step):
            await RUNNERS[step.task.kind](step)
        step.report.outcome = Outcome.DONE
    except Waiting as waiting:
        step.report.outcome, step.report.cause, step.report.delay = Outcome.WAITING, waiting.cause, waiting.delay
        if step.row and step.row.state.pending:
            step.row.state.pending.cause = waiting.cause
            if waiting.cause not in (Cause.CLOUD, RETRY, TURN):  # what it waits for may be behind it in the line
                step.give_up_turn(step.row)
    except LeaseLost:
        raise
    except actions.FAILURES as error:
        await _fail(step, error)
    except MustReplace:
        await _fail(step, Failed("It can only be replaced, which takes an update."))
    except Exception as error:
        # The error's own text may quote a hidden value.
        log.error("step crashed", error=type(error).__name__, at=_origin(error), **_place(step))
        await _fail(step, Failed(f"Internal error ({type(error).__name__}). The worker's log says where."))
    if step.task.kind is TaskKind.RELEASE and step.report.outcome is not Outcome.WAITING:
        step.report.woken.append(tuple(step.task.payload["for"]))
    return step.finished()


async def _fail(step: Step, error: Exception) -> None:
    task = step.task
    if step.row is None and task.kind not in (TaskKind.TWIN, TaskKind.UNSAVE):
        _blame_a_row(step, error)
    reason = await actions.record_failure(step, error)
    log.info("resource failed", reason=reason, **_place(step))
    step.report.outcome, step.report.child = Outcome.DONE, None
    # A check goes on past failures, and its closing task counts them.
    if task.traversal and not task.fate and not (task.kind is TaskKind.ACT and step.stack.action is Action.CHECK):
        action = step.row.action if step.row and not isinstance(error, Untouched) else step.stack.action
        step.report.outcome, step.report.failure = Outcome.FAILED, f"Resource {action} failed: {reason}"


def _blame_a_row(step: Step, error: Exception) -> None:
    """For a failure outside any action, such as a property that cannot be evaluated."""
    step.row = row = actions.own_row(step) or step.target or in_use(step.rows)
    if row and row.state.pending and row.state.pending.task != step.task.id:
        step.row = None  # another task is seeing its action out
    elif row and row.status is not Status.IN_PROGRESS and not isinstance(error, Untouched):
        by_kind = {TaskKind.REMOVE: Action.DELETE, TaskKind.ACT: step.stack.action}
        row.action = by_kind.get(step.task.kind, Action.UPDATE if row.physical_id else Action.CREATE)


def _place(step: Step) -> dict[str, str]:
    return {"stack": step.stack.id, "resource": step.task.name}


def _origin(error: Exception) -> list[str]:
    return [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)[-4:]]
