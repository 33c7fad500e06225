"""A WHERE clause that is put together for one request."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

Filters: TypeAlias = Mapping[str, Sequence[str] | None]


class Where:
    """Only the conditions that were asked for reach Postgres, so each combination gets a plan that suits it."""

    def __init__(self, *values: Any) -> None:
        self.values = list(values)
        self.conditions = ["true"]

    def parameter(self, value: Any) -> str:
        self.values.append(value)
        return f"${len(self.values)}"

    def add(self, condition: str, *values: Any) -> None:
        self.conditions.append(condition.format(*map(self.parameter, values)))

    def filter(self, known: Mapping[str, str], given: Filters) -> None:
        for name, condition in known.items():
            if wanted := given.get(name):
                self.add(condition, wanted)

    def __str__(self) -> str:
        return " AND ".join(self.conditions)
