"""A resource's path is its name after those of its owners, as in `web/0/server`. The root stack's is empty. Pure."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from stoker.schemas.records import Stack
from stoker.schemas.values import JsonMap


def join(above: str, name: str) -> str:
    return f"{above}/{name}" if above else name


def of_stack(stack: Stack, known: Mapping[str, Stack]) -> str:
    """`known` holds its ancestors, by id."""
    return "/".join(each.owner for each in (*(known[above] for above in stack.ancestors), stack) if each.owner)


def within(path: str, outer: str) -> bool:
    return not outer or f"{path}/".startswith(f"{outer}/")


def guarding(protected: Iterable[str], path: str) -> str | None:
    """The protected path that the removal of `path` would violate: one around it, or one inside it."""
    return next((each for each in protected if within(path, each) or within(each, path)), None)


def heeded(properties: JsonMap, path: str, ignored: Iterable[str]) -> JsonMap:
    """Those that match none of the patterns, which are of the form PATH.PROPERTY."""
    return {
        name: value
        for name, value in properties.items()
        if not any(fnmatchcase(f"{path}.{name}", pattern) for pattern in ignored)
    }
