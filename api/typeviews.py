"""A resource type's schema in Heat's shapes, and the templates that wrap a type."""

from collections.abc import Mapping

from stoker.resources.contract import ResourceType
from stoker.schemas.properties import Attribute, Bounds, Property, Schema
from stoker.schemas.values import Json, JsonMap

SINCE = "0.1.0"  # the release from which a type is there; so far all came with the first

_SHOW = Attribute("map", "The object as its service gives it.")
# Lists are passed as JSON, since their items need not be text.
_HOT_TYPES = {"string": "string", "integer": "number", "number": "number", "boolean": "boolean"}
_CFN_BOUNDS = {"range": "Value", "length": "Length"}


def schema(name: str, kind: ResourceType) -> JsonMap:
    return {
        "resource_type": name,
        "properties": _properties(kind.properties),
        "attributes": {
            key: {"description": attribute.description, "type": attribute.type}
            for key, attribute in _attributes(kind).items()
        },
        "support_status": {"status": kind.support.upper(), "message": None, "version": SINCE, "previous_status": None},
    }


def hot_template(name: str, kind: ResourceType) -> JsonMap:
    short, properties = name.rpartition("::")[2], _listed(kind.properties)
    outputs = {
        key: {"value": {"get_attr": [short, key]}, "description": attribute.description}
        for key, attribute in _attributes(kind).items()
    }
    return {
        "heat_template_version": "2016-10-14",
        "description": f"One {name}.",
        "parameters": {key: _hot_parameter(each) for key, each in properties.items()},
        "resources": {short: {"type": name, "properties": {key: {"get_param": key} for key in properties}}},
        "outputs": outputs | {"OS::stack_id": {"value": {"get_resource": short}}},
    }


def cfn_template(name: str, kind: ResourceType) -> JsonMap:
    short, properties = name.rpartition("::")[2], _listed(kind.properties)
    outputs = {
        key: {"Value": {"Fn::GetAtt": [short, key]}, "Description": attribute.description}
        for key, attribute in _attributes(kind).items()
    }
    return {
        "HeatTemplateFormatVersion": "2012-12-12",
        "Description": f"One {name}.",
        "Parameters": {key: _cfn_parameter(each) for key, each in properties.items()},
        "Resources": {short: {"Type": name, "Properties": {key: {"Ref": key} for key in properties}}},
        "Outputs": outputs | {"OS::stack_id": {"Value": {"Ref": short}}},
    }


def _listed(properties: Schema) -> Schema:
    return {name: each for name, each in properties.items() if each.support != "hidden"}


def _attributes(kind: ResourceType) -> Mapping[str, Attribute]:
    return {name: each for name, each in kind.attributes.items() if each.support != "hidden"} | {"show": _SHOW}


def _properties(properties: Schema) -> JsonMap:
    return {name: _property(each) for name, each in _listed(properties).items()}


def _property(it: Property) -> JsonMap:
    inner = {"*": it.items} if it.items else it.fields
    return _present(
        type=it.type,
        description=it.description or None,
        default=it.default,
        schema=_properties(inner) if inner else None,
        required=it.required,
        constraints=_constraints(it) or None,
        update_allowed=it.update,
        immutable=it.immutable,
    )


def _constraints(it: Property) -> list[JsonMap]:
    rules = _present(
        range=_bounds(it.range),
        length=_bounds(it.length),
        allowed_values=list(it.allowed) or None,
        allowed_pattern=it.pattern,
        custom_constraint=it.custom or it.refers_to,
    )
    return [{kind: rule} for kind, rule in rules.items()]


def _bounds(bounds: Bounds | None) -> JsonMap | None:
    return _present(min=bounds[0], max=bounds[1]) if bounds else None


def _hot_parameter(it: Property) -> JsonMap:
    return _present(
        type=_HOT_TYPES.get(it.type, "json"),
        description=it.description or None,
        default=it.default,
        hidden=it.secret or None,
        constraints=_constraints(it) if it.type in _HOT_TYPES and _constraints(it) else None,
    )


def _cfn_parameter(it: Property) -> JsonMap:
    hot = _hot_parameter(it)
    parameter = _present(
        Type=hot["type"].title(), Description=hot.get("description"), Default=it.default, NoEcho=hot.get("hidden")
    )
    for constraint in hot.get("constraints", ()):
        ((kind, rule),) = constraint.items()
        if kind in _CFN_BOUNDS:
            parameter |= {end.title() + _CFN_BOUNDS[kind]: number for end, number in rule.items()}
        elif kind != "custom_constraint":
            parameter[kind.title().replace("_", "")] = rule
    return parameter


def _present(**fields: Json) -> JsonMap:
    return {name: value for name, value in fields.items() if value is not None}
