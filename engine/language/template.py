"""A template, compiled once for each document. It knows nothing of any stack's values."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from stoker.engine.language.expressions import Compiler, Expression, ListOf, Mistake, Node
from stoker.engine.language.faults import Fault, suggest
from stoker.engine.language.parameters import Parameter, declare
from stoker.engine.language.reading import locate, stop_if_enough
from stoker.engine.language.versions import version_of
from stoker.schemas.errors import Invalid, Problem
from stoker.schemas.goal import Document
from stoker.schemas.values import Json, JsonMap, Path

SECTIONS = ("description", "parameter_groups", "parameters", "mappings", "conditions", "resources", "outputs")
RESOURCE_KEYS = (
    *("type", "properties", "metadata", "depends_on", "deletion_policy", "update_policy"),
    *("description", "external_id", "condition"),
)


@dataclass(slots=True)
class Definition:
    """A resource. What is wrong with its form is among its mentions, as mistakes."""

    type: str
    mentions: list[Node]
    properties: Expression = None
    depends_on: tuple[str, ...] = ()
    metadata: Expression = None
    update_policy: Expression = None
    deletion_policy: Expression = None
    external_id: Expression = None


@dataclass(frozen=True, slots=True)
class Output:
    description: str
    value: Expression
    condition: Expression
    mentions: list[Node]


def compiled(document: Document) -> "Template":
    template: Template | None = document.derived.get(Template)
    if template is None:
        template = document.derived[Template] = Template(document)
    return template


class Template:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.problems: list[Problem] = []
        try:
            self.version = version = version_of(document.data)
        except Fault as fault:
            raise Invalid([locate(document, fault)]) from None
        self.spelling = version.spelling
        sections = [version.key, *version.spelt(*SECTIONS)]
        for key in document.data.keys() - sections:
            cause = f"The template section is invalid: {key}.{suggest(key, sections) or self._too_old(key)}"
            self._report(Fault(cause, kind="InvalidTemplateSection"), key)
        self.description = str(document.data.get(self.spelling["description"]) or "No description")
        self.resources = self._section("resources")
        self.names = list(self.resources)
        self.parameters: dict[str, Parameter] = dict(self._parameters())
        self._check_groups()
        self._resource_keys = {self.spelling[key]: key for key in RESOURCE_KEYS if key in self.spelling}
        self._definitions: dict[str, Definition] = {}
        self.conditions = {name: self._compiler().condition(each) for name, each in self._section("conditions").items()}
        key = self.spelling.get("condition", "")
        self.resource_conditions = {
            name: self._compiler().condition(given[key])
            for name, given in (self.resources.items() if key else ())
            if isinstance(given, dict) and given.get(key) is not None
        }
        self._outputs = self._section("outputs")

    def path(self, section: str, name: str, key: str | None = None) -> Path:
        """A place, as this template's dialect spells it."""
        return (self.spelling[section], name, *([self.spelling[key]] if key else ()))

    def definition(self, name: str) -> Definition:
        definition = self._definitions.get(name)
        if definition is None:
            definition = self._definitions[name] = self._define(name, self.resources[name])
        return definition

    @cached_property
    def outputs(self) -> dict[str, Output]:
        return {name: self._output(given) for name, given in self._outputs.items()}

    def _report(self, fault: Fault, *path: str | int, hidden: bool = False) -> None:
        self.problems.append(locate(self.document, fault, path, hidden))
        stop_if_enough(self.problems)

    def _too_old(self, key: str) -> str:
        newer = self.version.hot and key in ("conditions", "condition", "external_id")
        return " It needs version 2016-10-14 or later." if newer else ""

    def _section(self, name: str) -> JsonMap:
        key = self.spelling.get(name, "")
        section = self.document.data.get(key) or {}
        if isinstance(section, dict):
            return section
        self._report(Fault("This section must be a map."), key)
        return {}

    def _compiler(self) -> Compiler:
        return Compiler(self.version.functions, self.version.condition_functions, self.resources)

    def _parameters(self) -> Iterator[tuple[str, Parameter]]:
        for name, given in self._section("parameters").items():
            try:
                parameter = declare(given, self.version)
            except Fault as fault:
                fault.kind = "InvalidSchemaError"
                self._report(fault, *self.path("parameters", name))
                parameter = Parameter("json", hidden=True, broken=True)
            try:
                parameter.check_default()
            except Fault as fault:
                fault.cause = f"Invalid default: {fault.cause}"
                self._report(fault, *self.path("parameters", name), hidden=parameter.hidden)
                parameter.broken = True
            yield name, parameter

    def _check_groups(self) -> None:
        groups, seen = self.document.data.get(self.spelling.get("parameter_groups", "")) or [], set()
        if not isinstance(groups, list):
            self._report(Fault("This section must be a list."), "parameter_groups")
            return
        for index, group in enumerate(groups):
            names = group.get("parameters") if isinstance(group, dict) else None
            if not isinstance(names, list):
                self._report(Fault("A group needs a list of parameters."), "parameter_groups", index)
                continue
            for position, name in enumerate(map(str, names)):
                place = "parameter_groups", index, "parameters", position
                if name in seen:
                    self._report(Fault(f"The parameter {name} is in more than one group."), *place)
                elif name not in self.parameters:
                    self._report(Fault(f"There is no parameter {name}.{suggest(name, self.parameters)}"), *place)
                seen.add(name)

    def _define(self, name: str, given: Json) -> Definition:
        compiler = self._compiler()
        definition = Definition("", compiler.mentions)

        def mistake(cause: str, *path: str) -> None:
            definition.mentions.append(Mistake(Fault(cause, path=path)))

        if "/" in name:
            mistake('A resource\'s name may not contain "/".')
        if not isinstance(given, dict):
            mistake("A resource must be a map with a type.")
            return definition
        for spelt, value in given.items():
            key = self._resource_keys.get(spelt)
            if key == "type":
                definition.type = value if isinstance(value, str) else ""
            elif key is None:
                if self.version.hot:
                    hint = suggest(spelt, self._resource_keys) or self._too_old(spelt)
                    mistake(f'"{spelt}" is not a key that a resource can have.{hint}', spelt)
            elif value is None or key in ("description", "condition"):
                pass
            elif key == "depends_on":
                names = value if isinstance(value, list) else [value]
                if not all(isinstance(each, str) for each in names):
                    mistake("This must be a resource's name or a list of names.", spelt)
                definition.depends_on = tuple(each for each in names if isinstance(each, str))
            else:
                value = compiler.compile(value)
                kind, noun = (str, "string") if key in ("deletion_policy", "external_id") else (dict, "map")
                if isinstance(value, ListOf) or not isinstance(value, kind | Node):
                    mistake(f"This must be a {noun}.", spelt)
                else:
                    setattr(definition, key, value)
        if not definition.type:
            mistake(f'A resource needs a "{self.spelling["type"]}", which is a string.')
        if definition.external_id is not None and definition.depends_on:
            mistake("A resource with an external_id cannot depend on others.", "depends_on")
        return definition

    def _output(self, given: Json) -> Output:
        compiler, value = self._compiler(), self.spelling["value"]
        faults = []
        if not isinstance(given, dict):
            given = {}
        if value not in given:  # other keys are ignored, as in Heat
            faults.append(Fault(f'Each output must be a map with a "{value}" key.'))
        condition = given.get(self.spelling.get("condition", ""))
        return Output(
            given.get(self.spelling["description"]) or "No description given",
            compiler.compile(given.get(value)),
            True if condition is None else self._compiler().condition(condition),
            [*map(Mistake, faults), *compiler.mentions],
        )
