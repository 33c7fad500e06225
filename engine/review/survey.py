"""The part of validation that needs no cloud: one walk over a tree of templates that gathers all that is wrong."""

import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace

from stoker.engine.language import UNBUILT, Blueprint, scrub
from stoker.engine.language.expressions import Expression, Mistake, Node, blame, reachable, written
from stoker.engine.language.faults import Fault, suggest
from stoker.engine.language.properties import cloud_names, current_name, unknown_property
from stoker.engine.language.reading import stop_if_enough
from stoker.engine.language.registry import is_template_file
from stoker.engine.language.scope import Scope
from stoker.engine.planning.desired import Desired, child_goal, desire
from stoker.engine.planning.graph import find_cycle
from stoker.engine.planning.provider import Provider, provider_for
from stoker.engine.planning.typenames import type_of
from stoker.resources.composite import Composite, Outline
from stoker.resources.contract import ResourceType
from stoker.resources.outcomes import Failed
from stoker.schemas.errors import Invalid, OverLimit, Problem
from stoker.schemas.settings import Settings
from stoker.schemas.values import UNKNOWN, Path, Unknown

MAX_SECONDS = 120  # each resource is bounded, but a template may have very many that come close


@dataclass(frozen=True, slots=True)
class Level:
    """One stack of the tree."""

    blueprint: Blueprint
    trail: Path = ()  # the resources that lead to it
    times: int = 1  # how many stacks it stands for
    waits: bool = False  # something is built before it, which may be what its values name

    def place(self, problem: Problem) -> Problem:
        """Put a nested stack's problem after its trail, in the form that Heat's clients match on."""
        if not self.trail:
            return problem
        inner = ".".join(map(str, problem.path[2:]))
        cause = f": {problem.cause}" + (f" (at {inner})" if inner else "")
        return replace(problem, path=(*self.trail, *problem.path[:2]), cause=cause)


@dataclass(frozen=True, slots=True)
class Place:
    level: Level
    path: Path
    hidden: bool = False

    def problem(self, fault: Fault) -> Problem:
        return self.level.place(self.level.blueprint.problem(fault, self.path, self.hidden))


@dataclass
class Survey:
    """With `template_only`, as for POST /validate, values and nested stacks are left unchecked."""

    settings: Settings
    template_only: bool = False
    permit: Callable[[str], None] | None = None
    adopting: bool = False
    problems: list[Problem] = field(default_factory=list)
    services: dict[str, tuple[str, Place]] = field(default_factory=dict)  # with the first type that needs each
    names: dict[tuple[str, str], Place] = field(default_factory=dict)  # (kind, value) that the cloud must know
    examined: list[tuple[Desired, Level]] = field(default_factory=list)  # resources that the cloud has a say on
    awaits_guest: Place | None = None  # the first resource that does
    size: int = 0
    deadline: float = field(default_factory=lambda: time.monotonic() + MAX_SECONDS)
    _permitted: set[str] = field(default_factory=set)

    def visit(self, level: Level) -> None:
        blueprint, template = level.blueprint, level.blueprint.template
        if blueprint.identity.depth > self.settings.max_nesting:
            where = f" It is reached at {level.trail[-1]}. Does a template contain itself?" if level.trail else ""
            raise OverLimit(f"Recursion depth exceeds {self.settings.max_nesting} (STOKER_MAX_NESTING).{where}")
        enabled = {name: state for name in template.names if (state := self._enabled(level, name))}
        self.size += len(enabled) * level.times
        if self.size > self.settings.max_resources:
            cause = f"Maximum resources per stack exceeded: the limit is {self.settings.max_resources}"
            raise OverLimit(f"{cause} (STOKER_MAX_RESOURCES).", "StackResourceLimitExceeded")
        if self.permit:
            self._ask_permission(blueprint, enabled, self.permit)
        self._report(level, *blueprint.problems)
        self._check_unused(level, enabled)
        self._note_parameters(level)
        handlers = {name: handler for name in enabled if (handler := self._handler(level, name))}
        requires = {}
        for name, state in enabled.items():
            if time.monotonic() > self.deadline:
                raise OverLimit(f"Request limit exceeded: validation takes more than {MAX_SECONDS} s.")
            before = len(self.problems)
            requires[name] = needs = self._requirements(level, name, handlers)
            if name not in handlers:
                continue
            if self.template_only or state is UNKNOWN:
                self._check_property_names(level, name, handlers[name])
            else:
                self._check_values(level, name, bool(needs), self.problems[before:])
        for name, output in template.outputs.items():
            path = template.path("outputs", name)
            if self._holds(level, output.condition, path):
                self._references(level, _checked_early(output.mentions, blueprint), path, handlers)
        if cycle := find_cycle(requires):
            fault = Fault(f"Circular Dependency Found: {' -> '.join(cycle)}.", kind="CircularDependencyException")
            self._fault(level, fault, template.path("resources", cycle[0]))

    def _report(self, level: Level, *problems: Problem) -> None:
        for problem in problems:
            self.problems.append(level.place(problem))
            stop_if_enough(self.problems)

    def _fault(self, level: Level, fault: Fault, path: Path) -> None:
        self._report(level, level.blueprint.problem(fault, path))

    def _enabled(self, level: Level, name: str) -> bool | Unknown:
        template = level.blueprint.template
        if name not in template.resource_conditions:
            return True
        return self._holds(level, template.resource_conditions[name], template.path("resources", name, "condition"))

    def _holds(self, level: Level, condition: Expression, path: Path) -> bool | Unknown:
        try:
            return level.blueprint.holds(condition, path)
        except Invalid as error:
            self._report(level, *error.problems)
            return False

    def _check_unused(self, level: Level, enabled: Collection[str]) -> None:
        """Conditions that nobody asks about, and the form of resources whose condition is false."""
        template = level.blueprint.template
        for name in template.conditions:
            try:
                level.blueprint.condition(name, ())
            except Fault as fault:
                self._fault(level, fault, template.path("conditions", name))
        for name in template.resource_conditions:
            for node in template.definition(name).mentions if name not in enabled else ():
                if isinstance(node, Mistake) and node.fault.source is None:
                    self._fault(level, node.fault, template.path("resources", name))

    def _ask_permission(self, blueprint: Blueprint, names: Collection[str], permit: Callable[[str], None]) -> None:
        for name in names:
            written_type = blueprint.written_type(name)
            if written_type in self._permitted and not blueprint.goal.environment.data:
                continue
            try:
                kind = blueprint.registry.resolve(written_type, name).name
            except Fault:
                continue  # reported with the type
            if kind not in self._permitted and not is_template_file(kind):
                permit(kind)
            self._permitted.add(kind)

    def _note_parameters(self, level: Level) -> None:
        blueprint = level.blueprint
        if self.template_only or level.waits:
            return
        for name, parameter in blueprint.template.parameters.items():
            value, hidden = blueprint.values[name]
            for kind in parameter.cloud_kinds:
                for item in value if isinstance(value, list) else [value]:
                    if item is not UNKNOWN and item != "":
                        place = Place(level, blueprint.template.path("parameters", name), hidden)
                        self.names.setdefault((kind, str(item)), place)

    def _handler(self, level: Level, name: str) -> ResourceType | None:
        blueprint = level.blueprint
        if not blueprint.written_type(name):
            return None  # among the definition's mistakes
        try:
            kind, handler = type_of(blueprint, name)
        except Invalid as error:
            self._report(level, *error.problems)
            return None
        if handler.service and handler.service not in self.services:
            self.services[handler.service] = kind, Place(level, blueprint.template.path("resources", name, "type"))
        if isinstance(handler, Provider) and name in blueprint.registry.resources:
            self._report(level, *map(Problem, _facade_faults(blueprint, name, handler)))
        return handler

    def _requirements(self, level: Level, name: str, handlers: dict[str, ResourceType]) -> list[str]:
        template = level.blueprint.template
        definition = template.definition(name)
        if not (definition.mentions or definition.depends_on):
            return []
        needs = self._references(level, definition.mentions, template.path("resources", name), handlers)
        for other in definition.depends_on:
            if other in handlers:
                needs.append(other)
            elif other not in template.resources:
                try:
                    level.blueprint.check_reference(other)
                except Fault as fault:
                    self._fault(level, fault, template.path("resources", name, "depends_on"))
        return needs if definition.external_id is None else []

    def _references(
        self, level: Level, mentions: list[Node], path: Path, handlers: dict[str, ResourceType]
    ) -> list[str]:
        needs, blueprint = [], level.blueprint
        try:
            references = list(blueprint.references(mentions))
        except Invalid:
            return []  # it names a resource whose condition is faulty, and that is reported with the resource
        for found in references:
            if isinstance(found, Fault):
                self._fault(level, found, path)
                continue
            call, name, attribute = found
            if handler := handlers.get(name):
                needs.append(name)
                if not _has_attribute(handler, attribute):
                    cause = scrub(f"The Referenced Attribute ({name} {attribute}) is incorrect.", blueprint.secrets)
                    fault = Fault(cause + suggest(attribute, handler.attributes), kind="InvalidTemplateAttribute")
                    self._fault(level, blame(fault, call.source), path)
        return needs

    def _check_property_names(self, level: Level, name: str, handler: ResourceType) -> None:
        definition = level.blueprint.template.definition(name)
        if handler.any_property or definition.external_id is not None:
            return
        for part in ("properties", "update_policy"):
            given, schema = written(getattr(definition, part)), getattr(handler, part)
            keys = dict.fromkeys(given, UNKNOWN) if isinstance(given, dict) else {}
            for key in handler.translate(keys) if part == "properties" else keys:
                if current_name(schema, key) is None:
                    path = level.blueprint.template.path("resources", name, part)
                    self._fault(level, unknown_property(schema, key), path)

    def _check_values(self, level: Level, name: str, waits: bool, known: list[Problem]) -> None:
        blueprint = level.blueprint
        try:
            desired = desire(blueprint, name, UNBUILT)
        except Invalid as error:
            self._report(level, *(each for each in error.problems if level.place(each) not in known))
            return
        if desired.external_id is not None:
            return
        if self.adopting and (why := desired.handler.unadoptable(desired.properties)):
            self._fault(level, Fault(f"It cannot be adopted: {why}"), blueprint.template.path("resources", name))
        if desired.handler.service and not level.waits:
            path = blueprint.template.path("resources", name, "properties")
            for kind, value, inner in cloud_names(desired.handler.properties, desired.properties):
                self.names.setdefault((kind, value), Place(level, (*path, *inner), inner[0] in desired.hidden))
        if not self.awaits_guest and desired.handler.waits_for_guest(desired.properties):
            self.awaits_guest = Place(level, blueprint.template.path("resources", name))
        if type(desired.handler).examine is not ResourceType.examine:
            self.examined.append((desired, level))
        if isinstance(desired.handler, Composite):
            self._descend(level, desired, desired.handler, waits)

    def _descend(self, level: Level, desired: Desired, handler: Composite, waits: bool) -> None:
        blueprint = level.blueprint
        path = blueprint.template.path("resources", desired.name)
        try:
            sample = handler.sample(Outline(desired.properties, desired.update_policy, {}))
            if sample is None:
                return
            child, times = sample
            stack = blueprint.identity
            identity = replace(stack, name=f"{stack.name}-{desired.name}", depth=stack.depth + 1)
            inner = Blueprint(child_goal(blueprint, desired, child), identity)
        except Failed as error:
            self._fault(level, Fault(scrub(str(error), desired.secrets)), path)
        except Invalid as error:
            self._report(level, *error.problems)
        else:
            label = child.template if isinstance(child.template, str) else "nested_stack"
            trail = (*level.trail, path[0], f"{desired.name}<{label}>")
            self.visit(Level(inner, trail, level.times * times, level.waits or waits))


def _checked_early(mentions: list[Node], blueprint: Blueprint) -> list[Node]:
    """As in Heat, an output's `get_resource` that leads nowhere spoils only that output."""
    nodes = reachable(mentions, Scope(blueprint))
    return [node for node in nodes if isinstance(node, Mistake) or node.function.form == "attribute"]


def _has_attribute(handler: ResourceType, name: object) -> bool:
    if handler.any_attribute or isinstance(handler, Composite) or name is UNKNOWN:
        return True
    return isinstance(name, str) and (name in handler.attributes or name == "show")


def _facade_faults(blueprint: Blueprint, name: str, provider: Provider) -> Iterator[str]:
    """A template given for one resource must be able to stand in for the one that its type has in general."""
    written_type = blueprint.written_type(name)
    try:
        facade = provider_for(blueprint.goal, blueprint.registry.resolve(written_type).name)
    except (Fault, Invalid):
        return
    for key, declared in facade.properties.items():
        if key not in provider.properties:
            if declared.required:
                yield f"Required property {key} for facade {written_type} missing in provider"
        elif provider.parameters[key].type != facade.parameters[key].type:
            yield f"Property {key} has different types in facade {written_type} and in provider"
    for key, declared in provider.properties.items():
        if declared.required and key not in facade.properties:
            yield f"Provider requires property {key} unknown in facade {written_type}"
    for key in facade.attributes.keys() - provider.attributes.keys():
        yield f"Attribute {key} for facade {written_type} missing in provider"
