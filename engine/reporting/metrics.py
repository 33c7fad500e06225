"""What a process counts for Prometheus. Each label has a fixed set of values, and none comes from a project."""

import hmac
from collections.abc import Iterable, Sequence
from functools import cache

from prometheus_client import Counter, Histogram, disable_created_metrics

from stoker.schemas.records import Stack
from stoker.schemas.settings import Settings
from stoker.schemas.status import Status
from stoker.schemas.work import Claim

disable_created_metrics()  # type: ignore[no-untyped-call]

SECONDS = (0.001, 0.005, 0.025, 0.1, 0.5, 2, 10, 60, 300)

QUEUE_DELAY = Histogram(
    "stoker_queue_delay_seconds", "The longest that a task was ready, in each batch of claims.", buckets=SECONDS
)
CLAIMS = Counter("stoker_tasks_claimed", "Claims of tasks. A task that waits is claimed again.")
EXPIRED_LEASES = Counter("stoker_leases_expired", "Tasks taken over from a worker that went silent.")
STEPS = Histogram("stoker_step_seconds", "Steps of tasks, without their last commit.", ["type"], buckets=SECONDS)
OPERATIONS = Counter("stoker_operations", "Operations on root stacks that have ended.", ["action", "outcome"])
REQUESTS = Histogram("stoker_api_request_seconds", "Requests to the API.", ["route", "status"], buckets=SECONDS)

NEEDS_TOKEN = "Metrics need STOKER_METRICS_TOKEN to be set, and sent as a bearer token."


def may_scrape(settings: Settings, authorization: str) -> bool:
    """Without STOKER_METRICS_TOKEN nobody may."""
    if not settings.metrics_token:
        return False
    expected = f"Bearer {settings.metrics_token.get_secret_value()}"
    return hmac.compare_digest(authorization.encode(errors="replace"), expected.encode())


def count_claims(claims: Sequence[Claim]) -> None:
    if claims:
        now = claims[0].now
        CLAIMS.inc(len(claims))
        QUEUE_DELAY.observe((now - min(claim.task.due_at or now for claim in claims)).total_seconds())
        if expired := sum(claim.lapses > 0 for claim in claims):
            EXPIRED_LEASES.inc(expired)


@cache
def steps_of(kind: str) -> Histogram:
    """`kind` is a type's resolved name. The name in a template may be a file's, or any other word of its author's."""
    return STEPS.labels(kind)


def count_operations(announced: Iterable[Stack]) -> None:
    for stack in announced:
        if not stack.owner and stack.status is not Status.IN_PROGRESS:
            OPERATIONS.labels(stack.action.lower(), stack.status.lower()).inc()
