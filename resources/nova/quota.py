"""OS::Nova::Quota, and the life cycle that Cinder's shares. A project always has a quota, so nothing is made."""

from collections.abc import Iterable
from dataclasses import replace
from typing import ClassVar

from stoker.resources.contract import Existing, ResourceType
from stoker.resources.outcomes import Gone
from stoker.schemas.properties import Property, Schema
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap


def limits(**counted: str) -> dict[str, Property]:
    return {
        name: Property("integer", f"The most {what}, or -1 for no limit.", update=True, range=(-1, None))
        for name, what in counted.items()
    }


PROJECT: Schema = {"project": Property("string", "The project to limit.", required=True, refers_to="keystone.project")}


class QuotaSet(ResourceType):
    service: ClassVar[str]

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if properties.keys() == {"project"}:
            yield "A quota needs at least one limit."

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"{self.service} quota of {properties['project']}"]

    async def configure(self, resource: Existing) -> None:
        """A limit that the template no longer sets goes back to the default."""
        wanted = {name: value for name, value in resource.properties.items() if name != "project"}
        if dropped := resource.changed - resource.properties.keys():
            defaults = (await resource.cloud.get(self.service, f"{_url(resource)}/defaults"))["quota_set"]
            wanted |= {name: defaults[name] for name in dropped}
        await resource.cloud.put(self.service, _url(resource), {"quota_set": wanted})

    async def observe(self, resource: Existing) -> JsonMap:
        if resource.action is Action.DELETE:
            raise Gone
        return {}

    async def update(self, resource: Existing) -> None:
        await self.configure(resource)

    async def delete(self, resource: Existing) -> None:
        await resource.cloud.delete(self.service, _url(resource))

    async def attribute(self, resource: Existing, name: str) -> Json:
        return (await resource.cloud.get(self.service, _url(resource)))["quota_set"]

    async def live_properties(self, resource: Existing) -> JsonMap:
        shown = await self.attribute(resource, "show")
        return {name: shown[name] for name in resource.properties if name in shown}


def _url(resource: Existing) -> str:
    return f"/os-quota-sets/{resource.properties['project']}"


_FILE_LIMITS = limits(
    injected_files="personality files for a server",
    injected_file_content_bytes="bytes in a personality file",
    injected_file_path_bytes="bytes in the path of a personality file",
)


class Quota(QuotaSet):
    description = "A project's limits in Nova. Setting them takes an admin, and deleting restores the defaults."
    service = "compute"
    properties = {
        **PROJECT,
        **limits(
            instances="servers",
            cores="virtual processors",
            ram="MiB of memory",
            key_pairs="key pairs for a user",
            metadata_items="metadata keys on a server",
            server_groups="server groups",
            server_group_members="servers in a group",
            fixed_ips="fixed addresses",
            floating_ips="floating addresses",
            security_groups="security groups",
            security_group_rules="rules in a security group",
        ),
        **{name: replace(limit, support="deprecated") for name, limit in _FILE_LIMITS.items()},
    }
