"""A step, with its time counted and, if tracing is on, in a span of the request that caused it."""

import time

from stoker.engine.lifecycle.run import run
from stoker.engine.lifecycle.step import Report, Step
from stoker.engine.reporting import metrics
from stoker.engine.store import traces
from stoker.resources import tracing


async def run_measured(step: Step) -> Report:
    began = time.perf_counter()
    report = await (_run_traced(step) if step.engine.settings.tracing else run(step))
    metrics.steps_of(_kind(step)).observe(time.perf_counter() - began)
    return report


async def _run_traced(step: Step) -> Report:
    with tracing.span(step.task.kind, await traces.parent_of(step.engine.database, step.task)) as span:
        report = await run(step)
        if span:
            facts = {"stack": step.stack.id, "resource": step.task.name, "type": _kind(step), "outcome": report.outcome}
            span.set_attributes({f"stoker.{name}": str(value) for name, value in facts.items()})
        return report


def _kind(step: Step) -> str:
    """A step that finds nothing to do acts on no row."""
    return step.row.state.kind if step.row and step.row.state.kind else "none"
