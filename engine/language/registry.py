"""An environment's resource registry: what a type's name stands for, and the hooks and restrictions by resource."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from stoker.engine.language.faults import Fault
from stoker.schemas.goal import Document
from stoker.schemas.values import Json, JsonMap

SITE = "site"  # where an environment keeps what the operator's files say, apart from the user's
HOOKS = ("pre-create", "post-create", "pre-update", "post-update", "pre-delete", "post-delete")
MARKS = {"hooks": HOOKS, "restricted_actions": ("update", "replace")}
OLD_ALARMS = ("", "Combination", "GnocchiResources", "GnocchiAggregationByMetrics", "GnocchiAggregationByResources")
DEFAULT_ALIASES = {
    "OS::Quantum*": "OS::Neutron*",
    "OS::Heat::SoftwareDeployments": "OS::Heat::SoftwareDeploymentGroup",
    "OS::Heat::StructuredDeployments": "OS::Heat::StructuredDeploymentGroup",
    "OS::Metering::Alarm": "OS::Aodh::Alarm",
    **{f"OS::Ceilometer::{name}Alarm": f"OS::Aodh::{name}Alarm" for name in OLD_ALARMS},
}


def is_template_file(name: str) -> bool:
    return name.endswith((".yaml", ".template"))


class Resolved(NamedTuple):
    name: str  # of a type or of a template file
    entry: str | None = None  # the general entry that led to the file, which the file's own stack must not see


def registry_of(environment: Document) -> "Registry":
    registry: Registry | None = environment.derived.get(Registry)
    if registry is None:
        registry = environment.derived[Registry] = Registry(environment)
    return registry


class Registry:
    def __init__(self, environment: Document) -> None:
        self.environment = environment
        user: JsonMap = environment.data.get("resource_registry", {})
        site: JsonMap = environment.data.get(SITE, {}).get("resource_registry", {})
        self.layers = [
            (layer, sorted(key for key in layer if key.endswith("*"))) for layer in (user, DEFAULT_ALIASES | site)
        ]
        self.resources: JsonMap = site.get("resources", {}) | user.get("resources", {})
        self.patterns = [key for key in self.resources if not set(key).isdisjoint("*?[")]
        self._children: dict[tuple[str | None, ...], Document] = {}

    def names(self) -> Iterator[str]:
        return (key for layer, _ in self.layers for key in layer if key != "resources" and not key.endswith("*"))

    def resolve(self, name: str, resource: str = "") -> Resolved:
        """Follow aliases until a file, or a name that no entry changes."""
        own = self.resources.get(resource)
        seen, entry = [name], None
        while True:
            if isinstance(own, dict) and isinstance(own.get(name), str):
                target, entry_now = own[name], None
            else:
                target, entry_now = self._step(name)
            if target == name:
                return Resolved(name, entry)
            if target in seen or len(seen) > 50:
                raise Fault(f"The registry's aliases go round in a circle: {' -> '.join([*seen[:8], target])}.")
            if is_template_file(target):
                return Resolved(target, entry_now)
            seen.append(name := target)

    def _step(self, name: str) -> tuple[str, str | None]:
        for layer, wildcards in self.layers:
            for key in wildcards:
                if name.startswith(key[:-1]) and isinstance(target := layer[key], str) and target != name:
                    return target[:-1] + name[len(key) - 1 :] if target.endswith("*") else target, key
            if isinstance(layer.get(name), str):
                return layer[name], name
        return name, None

    def _matching(self, resource: str) -> list[str]:
        """The entries that speak of this resource, with the one that has its very name last."""
        keys = [key for key in self.patterns if key != resource and fnmatchcase(resource, key)]
        keys += [resource] if resource in self.resources else []
        return [key for key in keys if isinstance(self.resources[key], dict)]

    def marks(self, resource: str, kind: str) -> frozenset[str]:
        if not self.resources:
            return frozenset()
        return frozenset(mark for key in self._matching(resource) for mark in as_list(self.resources[key].get(kind)))

    def for_child(self, resource: str, without: str | None) -> Document:
        """The environment of a resource's nested stack. It is this very document whenever nothing differs."""
        if not self.resources and without is None:
            return self.environment
        matching = self._matching(resource)
        key = (without, *matching)
        if key not in self._children:
            inner = {
                name: entry
                for each in matching
                for name, entry in self.resources[each].items()
                if isinstance(entry, dict)
            }
            data = _narrowed(self.environment.data, without, inner)
            if SITE in data:
                shadowed = without in self.layers[0][0]
                data[SITE] = _narrowed(data[SITE], None if shadowed else without, {})
            self._children[key] = Document(data)
        return self._children[key]


def _narrowed(environment: JsonMap, without: str | None, resources: JsonMap) -> JsonMap:
    entries = {key: value for key, value in environment.get("resource_registry", {}).items() if key != without}
    return {**environment, "resource_registry": {**entries, "resources": resources}}


def as_list(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [] if value is None else [value]
