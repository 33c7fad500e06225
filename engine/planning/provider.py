"""A template file as a resource type: its parameters are the properties, and its outputs the attributes."""

from collections.abc import Collection, Mapping

from stoker.engine.language.environments import parameter_defaults
from stoker.engine.language.goals import template_file
from stoker.engine.language.parameters import Parameter
from stoker.engine.language.template import compiled
from stoker.resources.composite import Child, Composite, Nested, Outline
from stoker.resources.contract import Existing
from stoker.resources.outcomes import Failed
from stoker.schemas.goal import Goal, stack_arn
from stoker.schemas.properties import Attribute, Property, ValueType
from stoker.schemas.values import UNKNOWN, Json, JsonMap, Path, is_known, select

TEMPLATE = "(template)"  # the resolved name of every provider, so that renaming a file replaces nothing
OWN_ID = "OS::stack_id"  # an output of this name stands in for the nested stack's id
LIST = "comma_delimited_list"
PROPERTY_TYPES: dict[str, ValueType] = {"string": "string", "number": "number", "boolean": "boolean"}
EMPTY: JsonMap = {"string": "", "number": 0, "boolean": False, LIST: [], "json": {}}


class Provider(Composite):
    """Without a file it can still read and delete, which is all that a resource gone from the template needs."""

    description = "A stack made from a template file."
    needs_members = False
    any_attribute = True

    def __init__(
        self,
        file: str = "",
        parameters: Mapping[str, Parameter] | None = None,
        outputs: Collection[str] = (),
        defaulted: Collection[str] = (),
    ) -> None:
        self.file = file
        self.parameters = parameters or {}
        self.attributes = {name: Attribute(live=True) for name in outputs}
        self.properties = {
            name: Property(
                PROPERTY_TYPES.get(parameter.type, "any"),  # the nested stack converts lists and JSON
                required=parameter.default is None and name not in defaulted,
                update=True,
                nullable=True,
                secret=parameter.hidden,
            )
            for name, parameter in self.parameters.items()
        }

    def goal(self, outline: Outline) -> Child:
        values = outline.properties
        return Child(self.file, {name: _as_parameter(self.parameters[name].type, values[name]) for name in values})

    def foreseeable(self, outline: Outline) -> bool:
        return True

    async def read(self, resource: Existing, nested: Nested, path: Path) -> Json:
        name, rest = str(path[0]), path[1:]
        if name.startswith("resource."):
            member, *inner = name.split(".", 2)[1:]
            value = await (nested.attribute(member, (*inner, *rest)) if inner or rest else nested.reference(member))
            if value is None and all(each.name != member for each in await nested.members()):
                raise Failed(f"The nested stack of {resource.name} has no resource {member}.")
            return value
        if name in await nested.outputs():
            return select(await nested.output(name), rest)
        raise Failed(f"The Referenced Attribute ({resource.name} {name}) is incorrect.")

    async def read_reference(self, resource: Existing, nested: Nested) -> Json:
        if OWN_ID in await nested.outputs():
            return await nested.output(OWN_ID)
        return stack_arn(resource.stack.project, resource.physical_name, resource.id)


def _as_parameter(kind: str, value: Json) -> Json:
    """As in Heat, null gives an empty value and not the default, and a list's item with a comma becomes two."""
    if value is None:
        return EMPTY.get(kind)
    if kind != LIST or not isinstance(value, list):
        return value
    if not is_known(value):
        return UNKNOWN
    if value and all(isinstance(item, dict) for item in value):
        value = [f".member.{index}.{key}={each}" for index, item in enumerate(value) for key, each in item.items()]
    return ",".join("" if item is None else str(item) for item in value)


def provider_for(goal: Goal, file: str) -> Provider:
    document = template_file(goal, file)
    template = compiled(document)
    defaults = parameter_defaults(goal.environment)
    defaulted = frozenset(name for name in template.parameters if defaults.get(name) is not None) if defaults else ()
    key = (Provider, defaulted)
    if key not in document.derived:
        document.derived[key] = Provider(file, template.parameters, template.outputs, defaulted)
    provider: Provider = document.derived[key]
    return provider
