"""Template values: JSON, plus one value for "not known yet"."""

import enum
from collections.abc import Iterator
from typing import Any, Final, NamedTuple, TypeAlias

Json: TypeAlias = Any
JsonMap: TypeAlias = dict[str, Any]
Path: TypeAlias = tuple[str | int, ...]

MASK: Final = "******"


class Unknown(enum.Enum):
    UNKNOWN = "(not known yet)"


UNKNOWN: Final = Unknown.UNKNOWN
"""Stands for what only exists once a resource does. It may sit anywhere inside a value."""


class Evaluated(NamedTuple):
    """A value, and whether something hidden went into it."""

    value: Json
    hidden: bool = False


def leaves(value: Json) -> Iterator[Json]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def is_known(value: Json) -> bool:
    return UNKNOWN not in leaves(value)


def select(value: Json, path: Path) -> Json:
    """Follow keys and indexes into a value. A path that leads nowhere gives None."""
    for step in path:
        if value is UNKNOWN:
            break
        try:
            value = value[int(step)] if isinstance(value, list | str) else value[step]
        except (LookupError, TypeError, ValueError):
            return None
    return value
