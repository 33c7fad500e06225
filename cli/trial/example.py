"""What the contract suite is told about a type, and the templates that follow from it. Pure, but for fresh names."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from stoker.schemas.values import Json, JsonMap


@dataclass(frozen=True)
class Example:
    """Among properties, "$unique" is a fresh name, and "$name" or "$name.attribute" refers to an entry of `needs`.

    The key "after" is no property: it names one entry or several that must be made first.
    """

    properties: JsonMap
    update: JsonMap | None = None  # a change that is made in place
    replace: JsonMap | None = None  # a further one, which takes a new object
    error: tuple[str, JsonMap] | None = None  # the sandbox's table, and the fields that put an object in an error state
    _: KW_ONLY
    needs: Mapping[str, tuple[str, JsonMap] | str] = field(default_factory=dict)  # a type and properties, or a value
    files: JsonMap = field(default_factory=dict)  # of the stack
    attributes: Sequence[str] | None = None  # those that can be read with no further path, if not all
    leaves: Sequence[str] = ()  # the sandbox's tables in which it is meant to leave objects behind
    setting: bool = False  # it only sets something on another's object, so there is nothing to import or to lose


class Definitions:
    """The example as a template has it. `around` holds the needs that it refers to, directly or not."""

    def __init__(self, type_name: str, example: Example) -> None:
        self._needs = example.needs
        self.around: JsonMap = {}
        first = self._filled(example.properties)
        updated = first | self._filled(example.update or {})
        replaced = updated | self._filled(example.replace or {})
        self.first, self.updated, self.replaced = (_definition(type_name, each) for each in (first, updated, replaced))

    def _filled(self, value: Json) -> Json:
        if isinstance(value, dict):
            return {key: self._filled(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._filled(item) for item in value]
        if value == "$unique":
            return f"trial-{uuid.uuid4().hex[:10]}"
        if isinstance(value, str) and value.startswith("$"):
            return self._reference(*value[1:].split(".", 1))
        return value

    def _reference(self, name: str, attribute: str | None = None) -> Json:
        need = self._needs[name]
        if isinstance(need, str):
            return need
        if name not in self.around:
            self.around[name] = _definition(need[0], self._filled(need[1]))
        return {"get_attr": [name, attribute]} if attribute else {"get_resource": name}


def _definition(type_name: str, filled: JsonMap) -> JsonMap:
    properties = dict(filled)
    after = properties.pop("after", [])
    depends_on = [each["get_resource"] for each in (after if isinstance(after, list) else [after])]
    return {"type": type_name, "properties": properties, "depends_on": depends_on}
