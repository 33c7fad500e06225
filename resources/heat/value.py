"""OS::Heat::Value and OS::Heat::None: resources with no object behind them."""

import json
import math
import uuid
from collections.abc import Callable, Iterable

from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap, is_known


def _as_string(value: Json) -> str:
    if not isinstance(value, str | int):
        raise ValueError("Value must be a string")
    return str(value)


def _as_number(value: Json) -> float:
    if isinstance(value, int | float):
        return value
    try:
        return int(value)
    except (TypeError, ValueError):
        pass
    try:
        if math.isfinite(number := float(value)):
            return number
    except (TypeError, ValueError):
        pass
    raise ValueError("Value must be a number")


def _as_list(value: Json) -> list[Json]:
    if not isinstance(value, list):
        raise ValueError("Value is not a list")
    return value


def _as_json(value: Json) -> Json:
    if isinstance(value, list):
        value = json.dumps(value)
    if not isinstance(value, dict | str):
        raise ValueError("Value is not a map")
    return value


def _as_boolean(value: Json) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise ValueError("Value is not a valid boolean")
    return str(value).lower() == "true"


CONVERSIONS: dict[str, Callable[[Json], Json]] = {
    "string": _as_string,
    "number": _as_number,
    "comma_delimited_list": _as_list,
    "json": _as_json,
    "boolean": _as_boolean,
}


def _converted(properties: JsonMap) -> Json:
    value = properties.get("value")
    return CONVERSIONS[properties["type"]](value) if "type" in properties and value is not None else value


class Value(ResourceType):
    description = "Gives a name to a value, so that it is worked out once and used in several places."
    effects = False
    properties = {
        "value": Property("any", "The value.", required=True, update=True, nullable=True),
        "type": Property("string", "What the value must be.", update=True, allowed=tuple(CONVERSIONS)),
    }
    attributes = {"value": Attribute("any", "The value, converted to its type.", echoes=True)}

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if "type" in properties and is_known(properties):
            try:
                _converted(properties)
            except ValueError as error:
                yield f"value: {error}"

    async def observe(self, resource: Existing) -> JsonMap:
        return {"value": _converted(resource.properties)}


class Nothing(ResourceType):
    description = "Takes any properties, makes nothing, and has null for every attribute. It switches a resource off."
    effects = False
    any_property = True
    any_attribute = True

    async def create(self, resource: Draft) -> str:
        return str(uuid.UUID(resource.token))
