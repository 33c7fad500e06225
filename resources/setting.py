"""The life cycle of a setting on objects that exist without it, such as a project's limits."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from typing import ClassVar
from urllib.parse import quote

from stoker.resources.contract import Existing, ResourceType
from stoker.resources.outcomes import Failed, Gone
from stoker.schemas.properties import Property, Schema
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap

LIMIT = Property("integer", update=True, range=(-1, None))
PROJECT: Schema = {"project": Property("string", "The project to limit.", required=True, refers_to="keystone.project")}


class Setting(ResourceType):
    """Nothing is made, so nothing is found or seen to go. `configure` applies it, and `delete` takes it back."""

    async def observe(self, resource: Existing) -> JsonMap:
        if resource.action is Action.DELETE:
            raise Gone
        return {}

    async def update(self, resource: Existing) -> None:
        await self.configure(resource)


def limits(**counted: str) -> dict[str, Property]:
    return {name: replace(LIMIT, description=f"The most {what}, or -1 for no limit.") for name, what in counted.items()}


class QuotaSet(Setting):
    """Its properties are `PROJECT` and some `limits`."""

    service: ClassVar[str]
    path: ClassVar[str] = "/os-quota-sets"
    envelope: ClassVar[str] = "quota_set"
    defaults_at: ClassVar[str] = "defaults"  # under the project's URL
    wire: ClassVar[Mapping[str, str]] = {}  # the service's name for a limit, where it differs

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if properties.keys() <= PROJECT.keys():
            yield f"Give at least one of these: {', '.join(sorted(self.properties.keys() - PROJECT.keys()))}."

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"{self.service} quota of {properties['project']}"]

    async def configure(self, resource: Existing) -> None:
        """A limit that the template no longer sets goes back to the default."""
        wanted = {name: value for name, value in resource.properties.items() if name not in PROJECT}
        if dropped := resource.changed - resource.properties.keys():
            wanted |= await self.defaults(resource, dropped)
        body = {self.wire.get(name, name): value for name, value in wanted.items()}
        kept = (await resource.cloud.put(self.service, self._url(resource), {self.envelope: body}))[self.envelope]
        # A service that takes its limits from Keystone answers as if it had made the change.
        if ignored := sorted(name for name in body if body[name] not in (None, kept.get(name))):
            raise Failed(f"The {self.service} service did not set these limits: {', '.join(ignored)}.")

    async def defaults(self, resource: Existing, names: Collection[str]) -> JsonMap:
        """The values that undo these limits."""
        shown = await resource.cloud.get(self.service, f"{self._url(resource)}/{self.defaults_at}")
        return {name: shown[self.envelope][name] for name in names}

    async def delete(self, resource: Existing) -> None:
        await resource.cloud.delete(self.service, self._url(resource))

    async def attribute(self, resource: Existing, name: str) -> Json:
        return (await resource.cloud.get(self.service, self._url(resource)))[self.envelope]

    async def live_properties(self, resource: Existing) -> JsonMap:
        shown = await self.attribute(resource, "show")
        return {name: shown[field] for name in resource.properties if (field := self.wire.get(name, name)) in shown}

    def _url(self, resource: Existing) -> str:
        return f"{self.path}/{quote(resource.properties['project'], safe='')}"
