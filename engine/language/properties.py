"""Checks values against a schema, converts them to its types and fills in its defaults."""

import math
import re
from collections.abc import Iterator, Sequence
from copy import deepcopy

from stoker.engine.language.faults import Fault, suggest
from stoker.engine.language.formats import FORMATS, check_format
from stoker.schemas.properties import Bounds, Property, Schema
from stoker.schemas.values import UNKNOWN, Json, JsonMap, Path

EMPTY: JsonMap = {"string": "", "integer": 0, "number": 0, "boolean": False, "list": [], "map": {}, "any": None}


def to_number(value: Json) -> int | float:
    if isinstance(value, int):
        return value
    for kind in (float,) if isinstance(value, float) else (int, float):
        try:
            if math.isfinite(number := kind(value)):
                return number
        except (TypeError, ValueError, OverflowError):
            pass
    raise Fault("Value {} is not a number.", value)


def check_range(value: float, bounds: Bounds, what: str = "{}") -> None:
    low, high = bounds
    if (low is not None and value < low) or (high is not None and value > high):
        raise Fault(f"{what} is out of range (min: {low}, max: {high}).", value)


def check_length(value: Json, bounds: Bounds) -> None:
    if not isinstance(value, str | list | dict):
        raise Fault("{} has no length.", value)
    check_range(len(value), bounds, "The length ({})")


def check_allowed(value: Json, allowed: Sequence[Json]) -> None:
    for item in value if isinstance(value, list) else [value]:
        if item is not UNKNOWN and item not in allowed:
            raise Fault(f"{{}} is not an allowed value [{', '.join(map(str, allowed))}].", item)


def current_name(schema: Schema, key: str) -> str | None:
    if key in schema:
        return key
    return next((name for name, declared in schema.items() if key in declared.old_names), None)


def unknown_property(schema: Schema, key: str) -> Fault:
    return Fault(f"Unknown Property {key}.{suggest(key, schema)}", path=(key,))


class Conversion:
    """Gathers every fault, with its path. A value at fault becomes UNKNOWN, so that it causes no second one."""

    __slots__ = ("constrained", "faults")

    def __init__(self, constrained: bool = True) -> None:
        self.constrained = constrained
        self.faults: list[Fault] = []

    def fields(self, schema: Schema, given: JsonMap, path: Path = (), open_ended: bool = False) -> JsonMap:
        result = {}
        for key, value in given.items():
            name = key if key in schema else current_name(schema, key)
            if name is None:
                if open_ended:
                    result[key] = value
                else:
                    self.faults.append(unknown_property(schema, key).under(*path))
                continue
            declared = schema[name]
            if name != key and given.get(name) not in (None, ""):
                if value not in (None, ""):
                    cause = f"Give only one of these: {name}, {key}."
                    self.faults.append(Fault(cause, kind="ResourcePropertyConflict", path=(*path, key)))
            elif value is None and declared.nullable:
                result.setdefault(name, None)
            elif value is not None and result.get(name) in (None, ""):
                result[name] = self.value(declared, value, (*path, key))
        if len(result) < len(schema) or open_ended:
            self._fill(schema, given, result, path)
        return result

    def _fill(self, schema: Schema, given: JsonMap, result: JsonMap, path: Path) -> None:
        for name, declared in schema.items():
            if (declared.default is None and not declared.required) or name in result:
                continue
            if declared.default is not None:
                default = declared.default
                nested = isinstance(default, list | dict)
                result[name] = self.value(declared, deepcopy(default), (*path, name)) if nested else default
            elif name in given:  # null, which an attribute gives when it has nothing to tell
                result[name] = self.value(declared, None, (*path, name))
            else:
                self.faults.append(Fault(f"Property {name} not assigned.", path=path))
                result[name] = UNKNOWN

    def value(self, declared: Property, value: Json, path: Path) -> Json:
        if value is UNKNOWN:
            return value
        try:
            value = self._convert(declared, deepcopy(EMPTY[declared.type]) if value is None else value, path)
            if self.constrained:
                _constrain(declared, value)
        except Fault as fault:
            self.faults.append(fault.under(*path))
            return UNKNOWN
        return value

    def _convert(self, declared: Property, value: Json, path: Path) -> Json:
        match declared.type:
            case "any":
                return value
            case "string":
                if not isinstance(value, str | int):
                    raise Fault("Value must be a string; got {}.", value)
                return str(value)
            case "integer":
                try:
                    return int(value)
                except (TypeError, ValueError, OverflowError):
                    raise Fault("Value {} is not an integer.", value) from None
            case "number":
                return to_number(value)
            case "boolean":
                if not isinstance(value, bool | str) or str(value).lower() not in ("true", "false"):
                    raise Fault("{} is not a valid boolean.", value)
                return str(value).lower() == "true"
            case "list":
                if not isinstance(value, list):
                    raise Fault("{} is not a list.", value)
                if (items := declared.items) is None:
                    return list(value)
                return [self.value(items, item, (*path, index)) for index, item in enumerate(value)]
            case "map":
                if not isinstance(value, dict):
                    raise Fault("{} is not a map.", value)
                return dict(value) if declared.fields is None else self.fields(declared.fields, value, path)


def _constrain(declared: Property, value: Json) -> None:
    if declared.allowed:
        check_allowed(value, declared.allowed)
    if declared.range:
        check_range(value, declared.range)
    if declared.length:
        check_length(value, declared.length)
    if declared.pattern and not re.fullmatch(declared.pattern, value):
        raise Fault(f'{{}} does not match the pattern "{declared.pattern}".', value)
    if declared.custom and value != "":
        check_format(declared.custom, value)


def cloud_names(schema: Schema, properties: JsonMap, path: Path = ()) -> Iterator[tuple[str, str, Path]]:
    """The known values that must name something in the cloud, each with its kind and its place."""
    for key, value in properties.items():
        if key in schema and value:
            yield from _cloud_names(schema[key], value, (*path, key))


def _cloud_names(declared: Property, value: Json, path: Path) -> Iterator[tuple[str, str, Path]]:
    kind = declared.refers_to or declared.custom
    if declared.fields and isinstance(value, dict):
        yield from cloud_names(declared.fields, value, path)
    elif isinstance(value, list) and (declared.items or kind):
        for index, item in enumerate(value):
            yield from _cloud_names(declared.items or declared, item, (*path, index))
    elif kind and kind not in FORMATS and isinstance(value, str) and value:
        yield kind, value, path
