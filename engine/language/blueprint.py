"""A goal bound to one stack: a compiled template with values for its parameters and conditions."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from stoker.engine.language.environments import parameter_defaults
from stoker.engine.language.expressions import (
    Call,
    Expression,
    Mistake,
    Node,
    blame,
    evaluate,
    reachable,
    truth,
    written,
)
from stoker.engine.language.faults import MAX_DEPTH, OVER_LIMIT, Fault, suggest
from stoker.engine.language.parameters import Parameter
from stoker.engine.language.reading import locate, stop_if_enough
from stoker.engine.language.registry import registry_of
from stoker.engine.language.scope import Peers, Scope
from stoker.engine.language.template import Output, compiled
from stoker.schemas.errors import Invalid, Problem
from stoker.schemas.goal import Goal, Identity, stack_arn
from stoker.schemas.values import MASK, UNKNOWN, Evaluated, Json, JsonMap, Path, Unknown, is_known, leaves

SHORTEST_SECRET = 3  # scrubbing a shorter text would spoil every message and hide nothing


def bind(goal: Goal, identity: Identity) -> "Blueprint":
    blueprint = Blueprint(goal, identity, waived=("expiration",))  # a stack must stay usable once that time has come
    if blueprint.problems:
        raise Invalid(blueprint.problems)
    return blueprint


def secret_texts(value: Json) -> set[str]:
    texts = (str(leaf) for leaf in leaves(value) if isinstance(leaf, str | int | float) and not isinstance(leaf, bool))
    return {text for text in texts if len(text) >= SHORTEST_SECRET}


class Blueprint:
    """It can be made from a faulty goal, so that validation can go on: `problems` then says what is wrong.

    With `partial`, a parameter that has no acceptable value is UNKNOWN and no problem. A value that was given
    and refused is then in `overlooked`.
    """

    def __init__(self, goal: Goal, identity: Identity, partial: bool = False, waived: Collection[str] = ()) -> None:
        self.goal = goal
        self.identity = identity
        self._partial = partial
        self._waived = waived
        self.template = compiled(goal.template)
        self.registry = registry_of(goal.environment)
        self.description = self.template.description
        self.problems = list(self.template.problems)
        self.overlooked: list[Problem] = []
        self.values: dict[str, Evaluated] = {}
        self.types: dict[Any, Any] = {}  # kept here by whoever resolves them
        self._conditions: dict[str, bool | Unknown] = {}
        declared = self.template.parameters
        if declared:
            defaults = parameter_defaults(goal.environment)
            marked = goal.environment.data.get("encrypted_param_names", ())
            for name, parameter in declared.items():
                hidden = parameter.hidden or name in goal.hidden_parameters or name in marked
                self.values[name] = Evaluated(self._value(name, parameter, defaults, hidden), hidden)
        for name in goal.parameters:
            if name not in declared:
                cause = f"The Parameter ({name}) was not defined in template.{suggest(name, declared)}"
                self.problems.append(Problem(cause, kind="UnknownUserParameter", given_at=self._given_at(name)))
                stop_if_enough(self.problems)

    def _value(self, name: str, parameter: Parameter, defaults: JsonMap, hidden: bool) -> Json:
        given = self.goal.parameters.get(name)
        if given is None:
            given = defaults.get(name)
        if given is None:
            given = parameter.default
        if parameter.broken:
            return UNKNOWN
        try:
            if given is None:
                raise Fault(f"The Parameter ({name}) was not provided.", kind="UserParameterMissing")
            return parameter.accept(given, self._waived)
        except Fault as fault:
            if given is not None:
                fault.cause = f"Parameter '{name}' is invalid: {fault.cause}"
            elif self._partial:
                return UNKNOWN
            problem = locate(self.goal.template, fault, self.template.path("parameters", name), hidden)
            problems = self.overlooked if self._partial and fault.kind != OVER_LIMIT else self.problems
            problems.append(replace(problem, given_at=self._given_at(name)))
            stop_if_enough(self.problems)
            return UNKNOWN

    def _given_at(self, name: str) -> Path:
        if self.goal.parameters.get(name) is not None:
            return () if self.identity.depth else ("parameters", name)  # a nested stack's are its owner's properties
        return ("parameter_defaults", name) if name in parameter_defaults(self.goal.environment) else ()

    def problem(self, fault: Fault, path: Path, hidden: bool = False) -> Problem:
        if hidden:  # a name in the message may have been computed
            fault.conceal(self.secrets)
        return locate(self.goal.template, fault, path, hidden or self.goal.hidden_template)

    # Parameters.

    @cached_property
    def pseudo_parameters(self) -> dict[str, str]:
        stack = self.identity
        if self.template.version.hot:
            return {"OS::stack_id": stack.id, "OS::stack_name": stack.name, "OS::project_id": stack.project}
        arn = stack_arn(stack.project, stack.name, stack.id)
        return {"AWS::StackId": arn, "AWS::StackName": stack.name, "AWS::Region": "ap-southeast-1"}  # as in Heat

    def parameter(self, name: str) -> Evaluated:
        if name in self.values:
            return self.values[name]
        if name in self.pseudo_parameters:
            return Evaluated(self.pseudo_parameters[name])
        hint = suggest(name, [*self.values, *self.pseudo_parameters])
        if name in self.template.resources:
            hint = " That is the name of a resource: use get_resource."
        raise Fault(f"The Parameter ({name}) was not provided.{hint}", kind="UserParameterMissing")

    def shown_parameters(self) -> dict[str, str]:
        shown = {name: MASK if hidden else self._as_text(name, value) for name, (value, hidden) in self.values.items()}
        return self.pseudo_parameters | shown

    def _as_text(self, name: str, value: Json) -> str:
        if not is_known(value):
            return UNKNOWN.value
        kind = self.template.parameters[name].type
        return (
            ",".join(value) if kind == "comma_delimited_list" else json.dumps(value) if kind == "json" else str(value)
        )

    @cached_property
    def secrets(self) -> Collection[str]:
        hidden = [name for name, value in self.values.items() if value.hidden]
        return secret_texts([[self.values[name].value, self.goal.parameters.get(name)] for name in hidden])

    # Conditions.

    def condition(self, name: str, trail: tuple[str, ...] = ()) -> bool | Unknown:
        if name in self._conditions:
            return self._conditions[name]
        conditions = self.template.conditions
        if name not in conditions:
            raise Fault("Invalid condition {}: it is not defined." + suggest(name, conditions), name)
        if name in trail or len(trail) > MAX_DEPTH // 2:
            raise Fault(f"Circular definition for condition {name}: {' -> '.join([*trail, name])}.")
        scope = Scope(self)
        scope.trail = (*trail, name)
        try:
            self._conditions[name] = truth(conditions[name], scope)
        except Fault as fault:
            if scope.hidden:
                fault.conceal(self.secrets)
            raise Fault(f'In the condition "{name}": {fault.cause}', fault.value, kind=fault.kind) from None
        return self._conditions[name]

    def holds(self, condition: Expression, path: Path) -> bool | Unknown:
        scope = Scope(self)
        try:
            return truth(condition, scope)
        except Fault as fault:
            raise Invalid([self.problem(fault, path, scope.hidden)]) from None

    # Resources.

    def enabled(self, name: str) -> bool | Unknown:
        """Whether the stack has this resource."""
        if name not in self.template.resource_conditions:
            return name in self.template.resources
        return self.holds(self.template.resource_conditions[name], self.template.path("resources", name, "condition"))

    @cached_property
    def names(self) -> Sequence[str]:
        if not self.template.resource_conditions:
            return self.template.names
        return [name for name in self.template.names if self.enabled(name)]

    def check_reference(self, name: Json) -> None:
        if not isinstance(name, str) or name not in self.template.resources:
            why = "there is no such resource." + suggest(name, self.template.names)
        elif name in self.template.resource_conditions and not self.enabled(name):
            why = "that resource's condition is false."
        else:
            return
        raise Fault(f"The specified reference {{}} is incorrect: {why}", name, kind="InvalidTemplateReference")

    def references(self, mentions: list[Node]) -> Iterator[tuple[Call, str, Json] | Fault]:
        """Each call that names a resource, with that name and the attribute if there is one; and each mistake."""
        scope = Scope(self)
        for node in reachable(mentions, scope):
            try:
                if isinstance(node, Mistake):
                    node.evaluate(scope)
                    continue
                args = written(node.args) if node.function.form == "attribute" else [node.args]
                if not isinstance(args, list):
                    continue
                name = evaluate(args[0], scope)
                if name is not UNKNOWN:
                    self.check_reference(name)
                    yield node, name, evaluate(args[1], scope) if len(args) > 1 else UNKNOWN
            except Fault as fault:
                if scope.hidden:
                    fault.conceal(self.secrets)
                yield fault if isinstance(node, Mistake) else blame(fault, node.source)

    def requires(self, name: str) -> Collection[str]:
        definition = self.template.definition(name)
        if definition.external_id is not None or not (definition.depends_on or definition.mentions):
            return ()
        needed = {other: None for other in definition.depends_on if self.enabled(other)}
        for found in self.references(definition.mentions):
            if isinstance(found, Fault):
                raise Invalid([self.problem(found, self.template.path("resources", name))])
            needed[found[1]] = None
        return needed.keys()

    def written_type(self, name: str) -> str:
        return self.template.definition(name).type

    def hooks(self, name: str) -> Collection[str]:
        return self.registry.marks(name, "hooks")

    def restricted(self, name: str) -> Collection[str]:
        return self.registry.marks(name, "restricted_actions")

    # Values that are read on demand.

    def evaluate(self, expression: Expression, peers: Peers, path: Path) -> Evaluated:
        scope = Scope(self, peers)
        try:
            return Evaluated(evaluate(expression, scope), scope.hidden)
        except Fault as fault:
            raise Invalid([self.problem(fault, path, scope.hidden)]) from None

    def metadata(self, name: str, peers: Peers) -> Evaluated:
        path = self.template.path("resources", name, "metadata")
        value, hidden = self.evaluate(self.template.definition(name).metadata, peers, path)
        return Evaluated(value or {}, hidden and bool(value))

    @property
    def outputs(self) -> Mapping[str, Output]:
        return self.template.outputs

    def output(self, name: str, peers: Peers) -> Evaluated:
        output, path = self.outputs[name], self.template.path("outputs", name)
        holds = output.condition is True or self.holds(output.condition, path)
        if holds is not True:
            return Evaluated(holds or None)
        return self.evaluate(output.value, peers, path)
