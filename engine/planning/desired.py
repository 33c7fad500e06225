"""What one resource should be: its definition, evaluated and fitted to its type."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace

from stoker.engine.language import Blueprint, Peers, parse_template, scrub
from stoker.engine.language.blueprint import secret_texts
from stoker.engine.language.expressions import OMITTED, Expression, MapOf, Node, evaluate
from stoker.engine.language.faults import Fault
from stoker.engine.language.goals import template_file
from stoker.engine.language.properties import Conversion, current_name
from stoker.engine.language.scope import Scope, Unbuilt
from stoker.engine.language.template import Definition
from stoker.engine.planning.provider import Provider
from stoker.engine.planning.typenames import handler_of, type_of
from stoker.resources.composite import Child
from stoker.resources.contract import ResourceType
from stoker.schemas.errors import Invalid, Problem
from stoker.schemas.goal import Document, Goal
from stoker.schemas.properties import Property
from stoker.schemas.values import UNKNOWN, Evaluated, Json, JsonMap, leaves

__all__ = ["Desired", "child_goal", "desire", "handler_of", "implicit_requirements", "type_of"]

POLICIES = ("Delete", "Retain", "Snapshot")


@dataclass(slots=True)
class Desired:
    name: str
    type: str  # as written
    kind: str  # after aliases
    handler: ResourceType
    properties: JsonMap  # translated, converted and checked, with defaults; names are not yet ids
    hidden: frozenset[str] = frozenset()  # of the properties
    metadata: JsonMap = field(default_factory=dict)
    update_policy: JsonMap = field(default_factory=dict)
    deletion_policy: str = "Delete"
    external_id: Json = None
    hidden_metadata: bool = False

    @property
    def secrets(self) -> set[str]:
        """The texts of the hidden properties, to scrub from reasons."""
        return secret_texts([self.properties.get(name) for name in self.hidden])


def desire(blueprint: Blueprint, name: str, peers: Peers, *, checked: bool = True) -> Desired:
    """Any part of the result is UNKNOWN where `peers` says so. Unless `checked`, so is a faulty property."""
    definition = blueprint.template.definition(name)
    kind, handler = type_of(blueprint, name)
    desired = Desired(name, definition.type, kind, handler, {})
    problems: list[Problem] = []
    if definition.external_id is None:
        _fit_properties(blueprint, definition.properties, desired, Scope(blueprint, peers), checked, problems)
    else:
        desired.properties = Conversion().fields({k: v for k, v in handler.properties.items() if not v.required}, {})
    if definition.metadata or definition.update_policy or definition.deletion_policy or definition.external_id:
        _fit_the_rest(blueprint, definition, desired, peers, problems)
    if problems:
        raise Invalid(problems)
    return desired


def _fit_properties(
    blueprint: Blueprint, given: Expression, desired: Desired, scope: Scope, checked: bool, problems: list[Problem]
) -> None:
    handler, schema = desired.handler, desired.handler.properties
    values, hidden, faults = _evaluate_properties(given, scope)
    if faults and handler.any_property:  # it is put in another type's place to switch that off, faults and all
        values, faults = {}, []
    if shapeless := values is UNKNOWN:
        values = dict.fromkeys(schema, UNKNOWN)
    if type(handler).translate is not ResourceType.translate:
        before, values = values, handler.translate(deepcopy(values))
        if hidden:  # a hidden value may have moved
            hidden |= {key for key in values if values[key] != before.get(key)}
    conversion = Conversion(checked)
    desired.properties = properties = conversion.fields(schema, values, open_ended=handler.any_property)
    for key in properties:
        if key in schema and _is_secret(schema[key]):
            hidden.add(key)
    if hidden:
        hidden |= {current_name(schema, key) or key for key in hidden}
        desired.hidden = frozenset(hidden & properties.keys())
    if checked:
        faults += conversion.faults
    else:
        faults.clear()
    if checked and not faults and not shapeless:
        for cause in handler.validate(properties):
            faults.append(Fault(scrub(cause, [*desired.secrets, *blueprint.secrets])))
    for fault in faults:
        path = blueprint.template.path("resources", desired.name, "properties")
        problem = blueprint.problem(fault, path, bool(hidden) and (not fault.path or fault.path[0] in hidden))
        problems.append(_in_heats_words(problem) if fault.kind == "UserParameterMissing" else problem)


def _is_secret(declared: Property) -> bool:
    if declared.items:
        return declared.secret or _is_secret(declared.items)
    return declared.secret or (declared.fields is not None and any(map(_is_secret, declared.fields.values())))


def _in_heats_words(problem: Problem) -> Problem:
    """Clients match on this form, stray colons included."""
    cause = f"Property error: : {'.'.join(map(str, problem.path))}: : {problem.cause}"
    return replace(problem, cause=cause, path=(), kind="StackValidationFailed")


def _evaluate_properties(given: Expression, scope: Scope) -> tuple[Json, set[str], list[Fault]]:
    """Each on its own, so that a hidden value or a fault stays with its property."""
    all_hidden = scope.hidden
    if not isinstance(given, Node):
        return given or {}, set(given) if all_hidden and given else set(), []
    if not isinstance(given, MapOf):  # one function gives them all
        try:
            whole = evaluate(given, scope) or {}
            if whole is not UNKNOWN and not isinstance(whole, dict):
                raise Fault("The properties must be a map, not {}.", whole)
        except Fault as fault:
            if scope.hidden:
                fault.conceal()
            return UNKNOWN, set(), [fault]
        return whole, set(whole) if scope.hidden and whole is not UNKNOWN else set(), []
    values, hidden, faults = {}, set(), []
    for key, value in given.items.items():
        scope.hidden = all_hidden
        if isinstance(value, Node):
            try:
                value = value.evaluate(scope)
            except Fault as fault:
                faults.append(fault.under(key))
                value = UNKNOWN
        if value is not OMITTED:
            values[key] = value
            if scope.hidden:
                hidden.add(key)
    return values, hidden, faults


def _fit_the_rest(
    blueprint: Blueprint, definition: Definition, desired: Desired, peers: Peers, problems: list[Problem]
) -> None:
    for key in ("metadata", "update_policy", "deletion_policy", "external_id"):
        scope, faults = Scope(blueprint, peers), []
        try:
            value = evaluate(getattr(definition, key), scope)
            if value is None:
                continue
            if key == "deletion_policy":
                value = _deletion_policy(blueprint, desired.handler, value)
            elif value is not UNKNOWN and not isinstance(value, str if key == "external_id" else dict):
                raise Fault(f"This must be a {'string' if key == 'external_id' else 'map'}, not {{}}.", value)
            elif key == "update_policy" and not desired.handler.any_property and isinstance(value, dict):
                conversion = Conversion()
                value = conversion.fields(desired.handler.update_policy, value)
                faults = conversion.faults
            setattr(desired, key, value)
            desired.hidden_metadata |= key == "metadata" and scope.hidden
        except Fault as fault:
            faults = [fault]
        for each in faults:
            problems.append(
                blueprint.problem(each, blueprint.template.path("resources", desired.name, key), scope.hidden)
            )


def _deletion_policy(blueprint: Blueprint, handler: ResourceType, value: Json) -> Json:
    if value is UNKNOWN:
        return value
    lower_case = "external_id" in blueprint.template.spelling  # they came with the same version
    if value not in POLICIES and not (lower_case and value in map(str.lower, POLICIES)):
        raise Fault(f"Invalid deletion policy {{}}: it must be one of {', '.join(POLICIES)}.", value)
    if value.title() == "Snapshot" and type(handler).snapshot is ResourceType.snapshot:
        if handler.any_property:
            return "Delete"
        raise Fault('"Snapshot" deletion policy not supported by this type.')
    return value.title()


def child_goal(blueprint: Blueprint, desired: Desired, child: Child) -> Goal:
    goal, provided = blueprint.goal, isinstance(desired.handler, Provider)
    if child.text is not None:
        template = parse_template(child.text, str(child.template))
    elif isinstance(child.template, str):
        try:
            template = template_file(goal, child.template)
        except Fault as fault:
            raise Invalid([blueprint.problem(fault, blueprint.template.path("resources", desired.name))]) from None
    else:
        template = Document(child.template)
    # The entry that led here is left out, so that a provider can use the type that it overrides.
    entry = blueprint.registry.resolve(desired.type, desired.name).entry if provided else None
    facade: JsonMap = {key: value for key in ("metadata", "update_policy") if (value := getattr(desired, key))}
    if desired.deletion_policy != "Delete":
        facade["deletion_policy"] = desired.deletion_policy
    if desired.hidden_metadata:
        facade["hidden"] = True
    return Goal(
        template,
        blueprint.registry.for_child(desired.name, entry),
        goal.files,
        child.parameters,
        desired.hidden if provided or not desired.hidden else frozenset(child.parameters),
        bool(desired.hidden) and not isinstance(child.template, str),
        facade,
    )


class _StandIns(Unbuilt):
    def reference(self, name: str) -> Evaluated:
        return Evaluated(stand_in(name))


def stand_in(name: str) -> str:
    return f"<{name}>"


def implicit_requirements(blueprint: Blueprint, names: Iterable[str] | None = None) -> Mapping[str, Collection[str]]:
    """Who comes after whom because of `provides` and `follows`. It may hold cycles."""
    providers: defaultdict[Hashable, list[str]] = defaultdict(list)
    followed: dict[str, list[Hashable]] = {}
    for desired in _linked(blueprint, blueprint.names if names is None else names):
        for key in filter(_is_settled, desired.handler.provides(desired.properties)):
            providers[key].append(desired.name)
        followed[desired.name] = list(desired.handler.follows(desired.properties))
    needs = {
        name: {each for key in keys for each in providers.get(key, ())} - {name} for name, keys in followed.items()
    }
    return {name: sorted(others) for name, others in needs.items() if others}


def _is_settled(key: Hashable) -> bool:
    return not any(part is UNKNOWN or part is None for part in leaves(list(key) if isinstance(key, tuple) else key))


def _linked(blueprint: Blueprint, names: Iterable[str]) -> Iterator[Desired]:
    peers = _StandIns()
    for name in names:
        try:
            kind = type(type_of(blueprint, name)[1])
            if kind.provides is not ResourceType.provides or kind.follows is not ResourceType.follows:
                yield desire(blueprint, name, peers, checked=False)
        except Invalid:
            continue  # a function choked on a stand-in; a real fault is reported when the resource runs
