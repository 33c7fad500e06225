"""The confined process itself. It is run as a script and imports nothing of Stoker, so that it starts quickly."""

import json
import re
import resource
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

CPU_SECONDS = 0.8
MEMORY_BYTES = 200 * 2**20
YAQL_OPTIONS = {"yaql.limitIterators": 10_000, "yaql.memoryQuota": 2**24, "yaql.convertSetsToLists": True}


@cache
def _yaql() -> tuple[Any, Any]:
    import collections.abc  # noqa: F401  (yaql uses it without importing it)

    import yaql  # type: ignore[import-untyped]

    return yaql.YaqlFactory().create(YAQL_OPTIONS), yaql.create_context()


def _check_yaql(expression: str) -> None:
    _yaql()[0](expression)


def _evaluate_yaql(expression: str, data: Any) -> Any:
    engine, context = _yaql()
    return engine(expression).evaluate({"data": data}, context.create_child_context())


def _matches(pattern: str, text: str) -> bool:
    # Heat takes the first match and asks whether it is all of the text, which is stricter than `fullmatch`.
    found = re.match(pattern, text)
    return found is not None and found.end() == len(text)


JOBS: dict[str, Callable[..., Any]] = {"check_yaql": _check_yaql, "yaql": _evaluate_yaql, "matches": _matches}


def _serve() -> None:
    with suppress(ValueError):  # not every system enforces it
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    for line in sys.stdin:
        job, arguments = json.loads(line)
        if "yaql" in job:
            _yaql()  # loading it is not charged to the job
        signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
        try:
            reply = json.dumps([True, JOBS[job](*arguments)], default=str)
        except Exception as error:
            reply = json.dumps([False, str(error) or type(error).__name__])
        signal.setitimer(signal.ITIMER_PROF, 0)
        print(reply, flush=True)


if __name__ == "__main__":
    _serve()
