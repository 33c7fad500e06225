"""The parameters of a template and of those nested in it: the answer to a request for validation. Pure."""

from collections.abc import Iterator

from stoker.engine.language import UNBUILT, Blueprint, shown_environment
from stoker.engine.language.registry import is_template_file
from stoker.engine.language.views import describe_template
from stoker.engine.planning.desired import child_goal, desire, type_of
from stoker.resources.composite import Composite, Outline
from stoker.schemas.errors import Invalid, OverLimit
from stoker.schemas.values import JsonMap

MAX_DESCRIBED = 10_000  # nested stacks in one answer


def describe(blueprint: Blueprint, show_nested: bool = False, max_nesting: int = 10) -> JsonMap:
    environment = shown_environment(blueprint)
    del environment["encrypted_param_names"]
    files = {kind: kind for kind in map(blueprint.written_type, blueprint.names) if is_template_file(kind)}
    environment["resource_registry"] = files | environment["resource_registry"]
    described = describe_template(blueprint) | {"Environment": environment}
    if show_nested and (nested := _describe_nested(blueprint, max_nesting, iter(range(MAX_DESCRIBED)))):
        described["NestedParameters"] = nested
    return described


def _describe_nested(blueprint: Blueprint, levels: int, allowance: Iterator[int]) -> JsonMap:
    nested = {}
    for name in blueprint.names:
        if not isinstance(handler := type_of(blueprint, name)[1], Composite):
            continue
        if levels <= 0 or next(allowance, None) is None:
            raise OverLimit("Recursion depth or the number of nested stacks exceeds the limit.")
        desired = desire(blueprint, name, UNBUILT, checked=False)
        if (sample := handler.sample(Outline(desired.properties, desired.update_policy, {}))) is None:
            continue
        inner = Blueprint(child_goal(blueprint, desired, sample[0]), blueprint.identity, partial=True)
        if inner.problems:
            raise Invalid(inner.problems)
        nested[name] = {"Type": desired.type} | describe_template(inner)
        if below := _describe_nested(inner, levels - 1, allowance):
            nested[name]["NestedParameters"] = below
    return nested
