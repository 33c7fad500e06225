"""OS::Nova::HostAggregate."""

from collections.abc import Iterable

from stoker.resources.contract import Draft, Existing
from stoker.resources.nova.pairs import as_specs, as_written, differences
from stoker.resources.rest import RestType
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap

ZONE = "availability_zone"  # Nova keeps it among the metadata


class HostAggregate(RestType):
    description = "A set of compute hosts, with metadata for the scheduler. Making one takes an admin."
    service, path, envelope = "compute", "/os-aggregates", "aggregate"
    wire = {"hosts": None, "metadata": None}
    cleared = {ZONE: None}
    properties = {
        "name": Property("string", "The aggregate's name.", required=True, update=True),
        ZONE: Property("string", "The zone that its hosts make up.", update=True),
        "hosts": Property("list", "The hosts' names.", update=True, items=Property("string", custom="nova.host")),
        "metadata": Property("map", "Keys and values for the scheduler.", default={}, update=True),
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"host aggregate {properties['name']}"]

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        hosts = resource.properties.get("hosts", [])
        return super().from_wire(resource, found) | {
            "hosts": hosts if set(hosts) == set(found["hosts"]) else found["hosts"],
            "metadata": as_written(resource.properties["metadata"], _metadata(resource, found)),
        }

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        return await super().search(resource, {})

    async def configure(self, resource: Existing) -> None:
        found = await self.fetch(resource)
        wanted, present = as_specs(resource.properties["metadata"]), _metadata(resource, found)
        if wanted != present:
            await self._act(resource, "set_metadata", {"metadata": dict.fromkeys(present) | wanted})
        await self._set_hosts(resource, found, resource.properties.get("hosts", ()))

    async def update(self, resource: Existing) -> None:
        await super().update(resource)
        await self.configure(resource)

    async def delete(self, resource: Existing) -> None:
        await self._set_hosts(resource, await self.fetch(resource), [])  # Nova deletes only an empty one
        await super().delete(resource)

    async def _set_hosts(self, resource: Existing, found: JsonMap, hosts: list[str]) -> None:
        for verb, host in differences(found["hosts"], hosts):
            await self._act(resource, f"{verb}_host", {"host": host})

    async def _act(self, resource: Existing, action: str, body: JsonMap) -> None:
        await self.call(resource, "POST", f"{self.url(resource)}/action", {action: body})


def _metadata(resource: Existing, found: JsonMap) -> JsonMap:
    """Without the zone, unless the template sets it there."""
    pairs = found["metadata"]
    return {key: pairs[key] for key in pairs if key != ZONE or key in resource.properties["metadata"]}
