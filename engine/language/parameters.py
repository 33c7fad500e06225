"""A template's parameters: their declarations in either dialect, and the conversion and checking of values."""

import json
from collections.abc import Callable, Container
from dataclasses import dataclass, field
from functools import lru_cache

from stoker.engine.language import confined
from stoker.engine.language.faults import Fault, suggest, unknown_keys
from stoker.engine.language.formats import FORMATS, check_format
from stoker.engine.language.functions import expect
from stoker.engine.language.properties import check_allowed, check_length, check_range, to_number
from stoker.engine.language.versions import Version
from stoker.schemas.values import UNKNOWN, Json, JsonMap, is_known

CFN_TYPES = {
    "String": "string",
    "Number": "number",
    "CommaDelimitedList": "comma_delimited_list",
    "Json": "json",
    "Boolean": "boolean",
}
HOT_KEYS = ("type", "description", "default", "schema", "constraints", "hidden", "label", "immutable")
CFN_KEYS = (
    *("Type", "Default", "Schema", "AllowedValues", "AllowedPattern", "MaxLength", "MinLength", "MaxValue", "MinValue"),
    *("Description", "NoEcho", "ConstraintDescription", "Label"),
)
APPLIES_TO = {
    "length": ("string", "comma_delimited_list", "json"),
    "range": ("number",),
    "modulo": ("number",),
    "allowed_values": ("string", "number", "boolean", "comma_delimited_list"),
    "allowed_pattern": ("string",),
    "custom_constraint": ("string", "number", "boolean", "comma_delimited_list"),
}
BOOLEANS = dict.fromkeys(("1", "t", "true", "on", "y", "yes"), True)
BOOLEANS |= dict.fromkeys(("0", "f", "false", "off", "n", "no"), False)


def convert(kind: str, value: Json) -> Json:
    """A value as a parameter of this type holds it. Clients send most values as text."""
    if value is UNKNOWN:
        return value
    match kind:
        case "string":
            return value if type(value) is str else str(value) if is_known(value) else UNKNOWN
        case "number":
            return to_number(value)
        case "boolean":
            if (word := str(value).strip().lower()) not in BOOLEANS:
                raise Fault("{} is not a valid boolean.", value)
            return BOOLEANS[word]
        case "comma_delimited_list":
            if isinstance(value, list):
                return [convert("string", item) for item in value]
            if not isinstance(value, str):
                raise Fault("This must be a list, or text with commas between the items, not {}.", value)
            return value.split(",") if value else []
    try:
        return json.loads(value) if value and isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise Fault("Value must be valid JSON, not {}.", value) from None


@dataclass(frozen=True, slots=True)
class Constraint:
    kind: str
    rule: Json  # as HOT writes it
    description: str | None
    check: Callable[[Json], None]


@dataclass(slots=True)
class Parameter:
    type: str
    description: Json = None
    label: Json = None
    default: Json = None  # as written
    hidden: bool = False
    immutable: bool = False
    tags: Json = None
    constraints: list[Constraint] = field(default_factory=list)
    broken: bool = False  # its declaration has been reported, so its value is not

    def accept(self, given: Json, waived: Container[str] = ()) -> Json:
        """The converted value. `waived` names custom constraints to skip."""
        value = convert(self.type, given)
        if self.constraints and is_known(value):
            for constraint in self.constraints:
                try:
                    if constraint.kind != "custom_constraint" or constraint.rule not in waived:
                        constraint.check(value)
                except Fault as fault:
                    if constraint.description:
                        fault.cause = f"{constraint.description.strip()} ({fault.cause.removesuffix('.')})"
                    raise
        return value

    def check_default(self) -> None:
        """Without constraints, a default of the wrong type is refused only if it is used."""
        if self.default is not None and self.constraints and not (self.type == "json" and type(self.default) is str):
            self.accept(self.default, waived=FORMATS)

    @property
    def cloud_kinds(self) -> list[str]:
        return [each.rule for each in self.constraints if each.kind == "custom_constraint" and each.rule not in FORMATS]


def declare(given: Json, version: Version) -> Parameter:
    expect(given, dict, "A parameter")
    allowed = (*HOT_KEYS, *version.spelt("tags")) if version.hot else CFN_KEYS
    for fault in unknown_keys(given, allowed, "a parameter"):
        raise fault
    key = version.spelling["type"]
    if key not in given:
        raise Fault("Missing parameter type.")
    types = list(CFN_TYPES.values() if version.hot else CFN_TYPES)
    if given[key] not in types:
        raise Fault(f"Invalid type {{}}.{suggest(given[key], types)}", given[key], path=(key,))
    if not version.hot:
        given = _as_hot(given)
    if given.get("tags") is not None:
        expect(given["tags"], list, "tags")
    parameter = Parameter(
        given["type"],
        description=given.get("description"),
        label=given.get("label"),
        default=given.get("default"),
        hidden=bool(given.get("hidden")),
        immutable=bool(given.get("immutable")),
        tags=given.get("tags"),
    )
    rules = given.get("constraints")
    for index, rule in enumerate(() if rules is None else expect(rules, list, "constraints")):
        try:
            parameter.constraints.append(_constraint(rule, parameter.type, version))
        except Fault as fault:
            raise fault.under("constraints", index) if version.hot else fault from None
    return parameter


def _as_hot(given: JsonMap) -> JsonMap:
    rules: JsonMap = {}
    for kind, low, high in (("range", "MinValue", "MaxValue"), ("length", "MinLength", "MaxLength")):
        if low in given or high in given:
            rules[kind] = {"min": given.get(low), "max": given.get(high)}
    for kind, key in (("allowed_values", "AllowedValues"), ("allowed_pattern", "AllowedPattern")):
        if key in given:
            rules[kind] = given[key]
    return {
        **{key.lower(): given.get(key) for key in ("Description", "Label", "Default")},
        "type": CFN_TYPES[given["Type"]],
        "hidden": str(given.get("NoEcho")).lower() == "true",
        "constraints": [
            {kind: rule, "description": given.get("ConstraintDescription")} for kind, rule in rules.items()
        ],
    }


def _constraint(given: Json, type: str, version: Version) -> Constraint:
    kinds = [kind for kind in APPLIES_TO if kind != "modulo" or version.spelt("modulo")]
    for fault in unknown_keys(expect(given, dict, "A constraint"), [*kinds, "description"], "a constraint"):
        raise fault
    kind = next((kind for kind in ("range", *kinds) if kind in given), None)
    if kind is None:
        raise Fault("No constraint expressed.")
    if type not in APPLIES_TO[kind]:
        raise Fault(f"A {kind} constraint does not apply to a parameter of type {type}.")
    description = given.get("description")
    rule, check = RULES[kind](given[kind], type)
    return Constraint(kind, rule, None if description is None else str(description), check)


Rule = tuple[Json, Callable[[Json], None]]


def _numbers(rule: Json, *keys: str) -> JsonMap:
    for fault in unknown_keys(expect(rule, dict, "The constraint"), keys, "this constraint"):
        raise Fault(fault.cause)
    return {key: to_number(rule[key]) for key in keys if rule.get(key) is not None}


def _bounds(rule: Json, type: str) -> Rule:
    if not (rule := _numbers(rule, "min", "max")):
        raise Fault("It needs a min, a max or both.")
    if type != "number" and not all(isinstance(bound, int) for bound in rule.values()):
        raise Fault("A length must be an integer.")
    check, bounds = check_range if type == "number" else check_length, (rule.get("min"), rule.get("max"))
    return rule, lambda value: check(value, bounds)


def _modulo(rule: Json, type: str) -> Rule:
    rule = _numbers(rule, "step", "offset")
    if len(rule) < 2 or any(number % 1 for number in rule.values()):
        raise Fault("It needs a step and an offset, both integers.")
    step, offset = rule["step"], rule["offset"]
    if abs(offset) >= abs(step) or step * offset < 0:
        raise Fault("The offset must be smaller than the step, and have the same sign.")

    def check(value: Json) -> None:
        if value % step != offset:
            raise Fault(f"{{}} is not a multiple of {step} with an offset of {offset}.", value)

    return rule, check


def _allowed_values(rule: Json, type: str) -> Rule:
    expect(rule, list, "allowed_values")
    whole_list = type == "comma_delimited_list"
    return rule, lambda value: check_allowed(value, rule if whole_list else [convert(type, each) for each in rule])


def _allowed_pattern(rule: Json, type: str) -> Rule:
    confined.run("matches", expect(rule, str, "allowed_pattern"), "")

    @lru_cache(maxsize=64)  # a stack is bound many times over to the same values
    def check(value: str) -> None:
        if not confined.run("matches", rule, value):
            raise Fault(f'{{}} does not match the pattern "{rule}".', value)

    return rule, check


def _custom(rule: Json, type: str) -> Rule:
    expect(rule, str, "custom_constraint")

    def check(value: Json) -> None:
        for item in value if isinstance(value, list) else [value]:
            check_format(rule, item)

    return rule, check


RULES: dict[str, Callable[[Json, str], Rule]] = {
    "length": _bounds,
    "range": _bounds,
    "modulo": _modulo,
    "allowed_values": _allowed_values,
    "allowed_pattern": _allowed_pattern,
    "custom_constraint": _custom,
}
