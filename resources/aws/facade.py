"""An AWS type is an OpenStack type under other names. Each step goes to that type, with its own properties."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import ClassVar, TypeVar

from stoker.resources.aws.refusals import unsupported
from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.schemas.properties import Schema
from stoker.schemas.values import UNKNOWN, Json, JsonMap, is_known

R = TypeVar("R", bound=Draft)


class Facade(ResourceType):
    behind: ClassVar[ResourceType]
    counterparts: ClassVar[Mapping[str, str]]  # the property that each of this type's becomes, or goes into

    # What a mapping overrides.

    def reshaped(self, known: JsonMap) -> JsonMap:
        """The OpenStack properties that are more than a new name. Values that are not known yet are absent."""
        return {}

    def shown(self, resource: Existing, attributes: JsonMap) -> JsonMap:
        """This type's attributes, from those of the one behind it."""
        return {}

    def target(self, properties: JsonMap) -> ResourceType:
        return self.behind

    # The translation.

    def mapped(self, properties: JsonMap) -> JsonMap:
        schema = self.target(properties).properties
        known = {name: value for name, value in properties.items() if is_known(value)}
        renamed = {new: known.get(old, UNKNOWN) for old, new in self.counterparts.items() if old in properties}
        given = renamed | self.reshaped(known)
        return _with_defaults(schema, {name: given[name] for name in given if name in schema})

    def inner(self, resource: R) -> R:
        """It shares `data` and `progress` with the resource itself."""
        inner = replace(resource, properties=self.mapped(resource.properties))
        if isinstance(inner, Existing):
            inner.previous, inner.changed = self.mapped(inner.previous), self._renamed(inner.changed)
        return inner

    def _renamed(self, names: frozenset[str]) -> frozenset[str]:
        """In a `release` these are claims, which pass as they are."""
        return frozenset(self.counterparts.get(name, name) for name in names)

    # Decisions.

    def validate(self, properties: JsonMap) -> Iterable[str]:
        return unsupported(self.properties, properties)

    def check_change(self, old: JsonMap, changed: JsonMap) -> None:
        new, names = self.mapped(old | changed), self._renamed(frozenset(changed))
        self.target(old).check_change(self.mapped(old), {name: new.get(name) for name in names})

    def data_lost(self, properties: JsonMap, changed: frozenset[str] | None) -> str | None:
        return self.target(properties).data_lost(self.mapped(properties), changed and self._renamed(changed))

    def provides(self, properties: JsonMap) -> Iterable[Hashable]:
        return self.target(properties).provides(self.mapped(properties))

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        return self.target(properties).follows(self.mapped(properties))

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return self.target(properties).claims(self.mapped(properties))

    def reference(self, resource: Existing) -> Json:
        return self.target(resource.properties).reference(self.inner(resource))

    # Steps.

    async def create(self, resource: Draft) -> str:
        return await self.target(resource.properties).create(self.inner(resource))

    async def marked(self, resource: Draft) -> Sequence[str]:
        return await self.target(resource.properties).marked(self.inner(resource))

    async def find(self, resource: Draft) -> Sequence[str]:
        return await self.target(resource.properties).find(self.inner(resource))

    async def configure(self, resource: Existing) -> None:
        await self.target(resource.properties).configure(self.inner(resource))

    async def observe(self, resource: Existing) -> JsonMap:
        return self.shown(resource, await self.target(resource.properties).observe(self.inner(resource)))

    async def update(self, resource: Existing) -> None:
        await self.target(resource.properties).update(self.inner(resource))

    async def delete(self, resource: Existing) -> None:
        await self.target(resource.properties).delete(self.inner(resource))

    async def discard(self, resource: Draft) -> None:
        await self.target(resource.properties).discard(self.inner(resource))

    async def release(self, resource: Existing) -> bool:
        return await self.target(resource.properties).release(self.inner(resource))

    async def restore(self, resource: Existing) -> None:
        await self.target(resource.properties).restore(self.inner(resource))

    async def suspend(self, resource: Existing) -> None:
        await self.target(resource.properties).suspend(self.inner(resource))

    async def resume(self, resource: Existing) -> None:
        await self.target(resource.properties).resume(self.inner(resource))

    async def attribute(self, resource: Existing, name: str) -> Json:
        return await self.target(resource.properties).attribute(self.inner(resource), name) if name == "show" else None


def pairs(tags: Iterable[JsonMap]) -> JsonMap:
    return {tag["Key"]: tag["Value"] for tag in tags}


def _with_defaults(schema: Schema, given: JsonMap) -> JsonMap:
    defaults = {name: deepcopy(declared.default) for name, declared in schema.items() if declared.default is not None}
    return defaults | {name: value for name, value in given.items() if value is not None}
