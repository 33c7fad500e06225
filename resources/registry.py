"""Finds types by name. An entry point in `stoker.types` gives a map from names to "module:Class"."""

import pkgutil
from functools import cache
from importlib.metadata import entry_points

from stoker.resources.contract import ResourceType


@cache
def type_places() -> dict[str, str]:
    return {name: place for entry in entry_points(group="stoker.types") for name, place in entry.load().items()}


def find_type(name: str) -> ResourceType | None:
    place = type_places().get(name)
    return _load(place) if place else None


@cache
def _load(place: str) -> ResourceType:
    kind: ResourceType = pkgutil.resolve_name(place)()
    return kind
