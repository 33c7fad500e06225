"""OS::Heat::Value and OS::Heat::None: resources with no object behind them."""

import uuid
from collections.abc import Callable, Iterable

from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import UNKNOWN, Json, JsonMap


def _is_number(value: Json) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


# What each type admits, and the complaint when it does not. A value is checked, and never converted.
TYPES: dict[str, tuple[Callable[[Json], bool], str]] = {
    "string": (lambda value: isinstance(value, str | int), "must be a string"),
    "number": (_is_number, "is not a number"),
    "comma_delimited_list": (lambda value: isinstance(value, list), "is not a list"),
    "json": (lambda value: isinstance(value, dict), "is not a map"),
    "boolean": (lambda value: str(value).lower() in ("true", "false"), "is not a valid boolean"),
}


class Value(ResourceType):
    description = "Gives a name to a value, so that it is worked out once and used in several places."
    effects = False
    properties = {
        "value": Property("any", "The value.", required=True, update=True, nullable=True),
        "type": Property("string", "What the value must be.", update=True, allowed=tuple(TYPES)),
    }
    attributes = {"value": Attribute("any", "The value.", echoes=True)}

    def validate(self, properties: JsonMap) -> Iterable[str]:
        value = properties.get("value")
        if properties.get("type") in TYPES and value is not None and value is not UNKNOWN:
            admits, complaint = TYPES[properties["type"]]
            if not admits(value):
                yield f"Value {complaint}, though its type is {properties['type']}."

    def foresee(self, properties: JsonMap, attribute: str) -> Json:
        return properties.get("value") if attribute == "value" else None

    async def observe(self, resource: Existing) -> JsonMap:
        return {"value": resource.properties.get("value")}


class Nothing(ResourceType):
    description = "Takes any properties, makes nothing, and has null for every attribute. It switches a resource off."
    effects = False
    any_property = True
    any_attribute = True

    async def create(self, resource: Draft) -> str:
        return str(uuid.UUID(resource.token))
