"""How a resource type declares its properties and attributes."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeAlias

from stoker.schemas.values import Json

ValueType: TypeAlias = Literal["string", "integer", "number", "boolean", "list", "map", "any"]
Bounds: TypeAlias = tuple[float | None, float | None]
Support: TypeAlias = Literal["supported", "deprecated", "unsupported", "hidden"]


@dataclass(frozen=True, slots=True)
class Property:
    type: ValueType
    description: str = ""
    _: KW_ONLY
    required: bool = False
    default: Json = None
    update: bool = False  # changes in place; otherwise a change replaces the object
    immutable: bool = False  # a change fails the update
    nullable: bool = False  # an explicit null is kept, and differs from leaving the property out
    secret: bool = False  # hidden whatever it was computed from
    allowed: Sequence[Json] = ()
    range: Bounds | None = None
    length: Bounds | None = None
    pattern: str | None = None
    custom: str | None = None  # a custom constraint that the value must pass, such as "ip_addr"
    refers_to: str | None = None  # like `custom`, and the type is handed the id in place of a name
    items: "Property | None" = None  # of a list
    fields: "Schema | None" = None  # of a map
    old_names: Sequence[str] = ()  # accepted, and renamed before the type sees them
    support: Support = "supported"


@dataclass(frozen=True, slots=True)
class Attribute:
    type: ValueType = "any"
    description: str = ""
    _: KW_ONLY
    live: bool = False  # asked for at each read; otherwise stored when an action completes
    secret: bool = False
    echoes: bool = False  # repeats the properties, so it is hidden when they are
    support: Support = "supported"


Schema: TypeAlias = Mapping[str, Property]
