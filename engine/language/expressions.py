"""The one form to which HOT and CloudFormation compile, and its evaluator.

Whatever holds no function stays the data that it was. A mistake compiles to a node of its own, so that all
mistakes can be reported together, and one in a branch that is not chosen does no harm.
"""

from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Final, Literal, TypeAlias

from stoker.engine.language.faults import MAX_DEPTH, Fault, too_deep
from stoker.engine.language.inputs import get_resource
from stoker.engine.language.scope import Scope
from stoker.schemas.values import UNKNOWN, Json, JsonMap, Unknown

Expression: TypeAlias = Any  # a Node, or plain data
OMITTED: Final = object()  # what an `if` without an else gives; the list or map around it leaves the item out


@dataclass(frozen=True, slots=True)
class Function:
    description: str
    apply: Callable[[Json, Scope], Json] | None = None
    check: Callable[[Expression], None] | None = None  # of the arguments as written
    form: Literal["value", "resource", "attribute", "ref", "if", "not", "and", "or", "refused"] = "value"
    recheck: Callable[[Json], None] | None = None  # of their values; without it, each argument keeps its place


GET_RESOURCE = Function("Gives the id of a resource of this stack.", get_resource, form="resource")


class Node:
    __slots__ = ()

    def evaluate(self, scope: Scope) -> Json:
        raise NotImplementedError


def evaluate(expression: Expression, scope: Scope) -> Json:
    if not isinstance(expression, Node):
        return expression
    value = expression.evaluate(scope)
    return None if value is OMITTED else value


@dataclass(slots=True)
class ListOf(Node):
    items: list[Expression]

    def evaluate(self, scope: Scope) -> Json:
        return [
            value
            for item in self.items
            if (value := item.evaluate(scope) if isinstance(item, Node) else item) is not OMITTED
        ]


@dataclass(slots=True)
class MapOf(Node):
    items: dict[str, Expression]

    def evaluate(self, scope: Scope) -> Json:
        return {
            key: value
            for key, item in self.items.items()
            if (value := item.evaluate(scope) if isinstance(item, Node) else item) is not OMITTED
        }


def written(expression: Expression) -> Expression:
    """A list or map as it was written, whether or not there are functions inside it."""
    return expression.items if isinstance(expression, ListOf | MapOf) else expression


class NotKnown(Node):
    """A group writes UNKNOWN into the template of a stack that is only being validated or planned."""

    def evaluate(self, scope: Scope) -> Json:
        return scope.unknown()


@dataclass(slots=True)
class Mistake(Node):
    fault: Fault

    def evaluate(self, scope: Scope) -> Json:
        raise copy_of(self.fault)


def copy_of(fault: Fault) -> Fault:
    """A compiled template is shared, and a fault is changed on its way up."""
    twin = Fault(fault.cause)
    twin.__dict__ = dict(fault.__dict__)
    return twin


def blame(fault: Fault, source: JsonMap) -> Fault:
    if fault.source is None:
        fault.source, fault.path = source, ()
        if fault.kind == "StackValidationFailed":
            fault.cause = f"{next(iter(source))}: {fault.cause}"
    return fault


@dataclass(slots=True)
class Call(Node):
    function: Function
    args: Expression
    source: JsonMap

    def evaluate(self, scope: Scope) -> Json:
        args, function = self.args, self.function
        try:
            if isinstance(args, Node):
                unknowns = scope.unknowns
                args = evaluate(args, scope)
                if scope.unknowns != unknowns:
                    return UNKNOWN
            if function.recheck:
                function.recheck(args)
            return function.apply(args, scope)  # type: ignore[misc]
        except Fault as fault:
            raise blame(fault, self.source) from None
        except UnicodeError:
            raise blame(Fault("The text is not valid Unicode."), self.source) from None


def truth(expression: Expression, scope: Scope) -> bool | Unknown:
    """A condition is true, false, the name of another condition, or a function that gives one of these."""
    value = evaluate(expression, scope)
    if value is None:
        return True  # as when no condition is given
    if isinstance(value, str):
        value = scope.stack.condition(value, scope.trail)
    if value is UNKNOWN:
        return scope.unknown()
    if not isinstance(value, bool):
        raise Fault("Invalid condition {}: it must be true, false or the name of a condition.", value)
    return value


@dataclass(slots=True)
class Logic(Node):
    form: str
    operands: list[Expression]
    source: JsonMap

    def evaluate(self, scope: Scope) -> Json:
        decisive, result = self.form != "and", self.form != "or"
        unknown = False
        try:
            for operand in self.operands:
                value = truth(operand, scope)
                if value is decisive:
                    return not result
                unknown |= value is UNKNOWN
        except Fault as fault:
            raise blame(fault, self.source) from None
        return UNKNOWN if unknown else result


@dataclass(slots=True)
class Choice(Node):
    condition: Expression
    branches: list[Expression]
    mentions: list[list[Node]]  # of each branch
    source: JsonMap

    def choose(self, scope: Scope) -> bool | Unknown:
        try:
            return truth(self.condition, scope)
        except Fault as fault:
            raise blame(fault, self.source) from None

    def evaluate(self, scope: Scope) -> Json:
        chosen = self.choose(scope)
        if chosen is UNKNOWN:
            return UNKNOWN
        if not chosen and len(self.branches) == 1:
            return OMITTED
        branch = self.branches[not chosen]
        return branch.evaluate(scope) if isinstance(branch, Node) else branch


def reachable(mentions: list[Node], scope: Scope) -> Iterator[Call | Mistake]:
    """The references and mistakes that lie in the branches chosen."""
    for node in mentions:
        if isinstance(node, Call | Mistake):
            yield node
        elif isinstance(node, Choice):
            try:
                chosen = node.choose(scope)
            except Fault as fault:
                yield Mistake(fault)
                continue
            for branch in node.mentions if chosen is UNKNOWN else node.mentions[:1] if chosen else node.mentions[1:]:
                yield from reachable(branch, scope)


class Compiler:
    """Compiles the expressions of one resource, output or condition, and lists what they mention."""

    __slots__ = ("condition_functions", "functions", "mentions", "resources")

    def __init__(
        self, functions: Mapping[str, Function], condition_functions: Mapping[str, Function], resources: Container[str]
    ) -> None:
        self.functions = functions
        self.condition_functions = condition_functions
        self.resources = resources
        self.mentions: list[Node] = []

    def compile(self, data: Json, depth: int = 0) -> Expression:
        if isinstance(data, dict):
            if depth > MAX_DEPTH:
                return self._mistake(too_deep())
            if len(data) == 1:
                for name in data:
                    if name in self.functions:
                        return self._call(self.functions[name], data[name], data, depth + 1)
            entries, constant = {}, True
            for key, item in data.items():
                entries[key] = compiled = item if type(item) is str else self.compile(item, depth + 1)
                constant = constant and compiled is item
            return data if constant else MapOf(entries)
        if isinstance(data, list):
            if depth > MAX_DEPTH:
                return self._mistake(too_deep())
            items, constant = [], True
            for item in data:
                items.append(compiled := item if type(item) is str else self.compile(item, depth + 1))
                constant = constant and compiled is item
            return data if constant else ListOf(items)
        return NotKnown() if data is UNKNOWN else data

    def condition(self, data: Json, depth: int = 0) -> Expression:
        inner = Compiler(self.condition_functions, self.condition_functions, ())
        compiled = inner.compile(data, depth)
        self.mentions += inner.mentions
        return compiled

    def _mistake(self, fault: Fault) -> Node:
        self.mentions.append(node := Mistake(fault))
        return node

    def _call(self, function: Function, given: Json, source: JsonMap, depth: int) -> Node:
        form = function.form
        try:
            args = given if form == "if" else self.compile(given, depth)
            if function.check and not isinstance(args, NotKnown):
                function.check(written(args))
        except Fault as fault:
            return self._mistake(blame(fault, source))
        if form == "if":
            return self._choice(given, source, depth)
        if form in ("not", "and", "or"):
            operands = written(args)
            return Logic(form, operands if isinstance(operands, list) else [operands], source)
        if function.check and not function.recheck and isinstance(args, ListOf | MapOf):
            for item in args.items if isinstance(args, ListOf) else args.items.values():
                if type(item) is Choice and len(item.branches) == 1:
                    item.branches.append(None)
        if form == "ref" and isinstance(args, str) and args in self.resources:
            function = GET_RESOURCE
        call = Call(function, args, source)
        if function.form in ("resource", "attribute"):
            self.mentions.append(call)
        return call

    def _choice(self, given: list[Json], source: JsonMap, depth: int) -> Node:
        choice = Choice(self.condition(given[0], depth), [], [], source)
        outer = self.mentions
        for branch in given[1:]:
            self.mentions = []
            choice.branches.append(self.compile(branch, depth))
            choice.mentions.append(self.mentions)
        self.mentions = outer
        outer.append(choice)
        return choice
