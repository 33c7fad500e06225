"""Whether a step that is not done waits, and for how long. Nobody waits in a slot: a wait is a row."""

import math
import random
from collections.abc import Iterator
from contextlib import contextmanager

from stoker.engine.lifecycle.step import Step
from stoker.engine.store.database import OUTAGES
from stoker.resources.outcomes import Cause, Conflict, Failed, NotYet, Transient
from stoker.schemas.work import Fate

RETRY = "retry"
QUICKEST_POLL, SLOWEST_POLL, SLOWEST_RETRY = 3 / 16, 24, 15


class Waiting(Exception):
    def __init__(self, cause: str, delay: float | None = None) -> None:
        self.cause, self.delay = cause, delay


@contextmanager
def patiently(step: Step) -> Iterator[None]:
    """Turn "not yet" and passing errors into a wait or, where there is no more waiting, into a failure."""
    try:
        yield
    except NotYet as error:
        if error.cause is not Cause.CLOUD or error.seconds is not None:
            raise wait(step, error.cause, error.seconds) from None
        step.report.awaited = step.cloud.only_sighting()
        interval = poll_interval(waited_for(step, Cause.CLOUD))
        raise wait(step, error.cause, interval - step.now % interval) from None
    except Conflict as error:
        raise _retry(step, str(error), step.engine.settings.conflict_seconds) from None
    except Transient as error:
        raise _retry(step, str(error), step.engine.settings.retry_seconds, error.retry_after) from None
    except OUTAGES:
        raise _retry(step, "The database did not answer.", math.inf) from None


def wait(step: Step, cause: str, delay: float | None = None) -> Waiting | Failed:
    task = step.task
    if task.traversal and not task.fate:  # its traversal's closing task watches the deadline
        return Waiting(cause, delay)
    left = step.deadline - step.now
    if left <= 0 or task.fate is Fate.EXPIRED or (task.fate is Fate.CANCELLED and cause != Cause.CLOUD):
        return step.interruption()
    return Waiting(cause, left if delay is None else min(delay, left))


def waited_for(step: Step, cause: str) -> float:
    return step.now - step.task.since.timestamp() if step.task.since and step.task.cause == cause else 0


def poll_interval(waited: float) -> float:
    """A change is seen within a tenth of the time waited and a quarter of a second, with some to spare for the call.

    Each interval is twice the last, and polls are made at its multiples, so that they fall together and share a list.
    """
    doublings = math.floor(math.log2(1 + max(waited, 0) / 12 / QUICKEST_POLL))
    return min(QUICKEST_POLL * 2.0**doublings, SLOWEST_POLL)


def _retry(step: Step, reason: str, patience: float, at_least: float | None = None) -> Waiting | Failed:
    waited = waited_for(step, RETRY)
    if waited >= patience or step.task.fate:
        return Failed(reason)
    backoff = min(0.1 + waited / 2, SLOWEST_RETRY, patience - waited) * random.uniform(0.5, 1)
    return wait(step, RETRY, max(backoff, min(at_least or 0, patience)))
