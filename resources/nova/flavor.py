"""OS::Nova::Flavor."""

from collections.abc import Iterable

from stoker.resources.contract import Draft, Existing
from stoker.resources.markers import ChosenId
from stoker.resources.nova.pairs import as_written, differences, set_extra_specs
from stoker.resources.rest import RestType
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import JsonMap

IS_PUBLIC = "os-flavor-access:is_public"


class Flavor(RestType):
    description = "A size of server. Making one takes an admin."
    service, path, envelope = "compute", "/flavors", "flavor"
    version = "2.61"  # the first that shows the extra specs with the flavor
    marker = ChosenId()
    wire = {
        "flavorid": "id",
        "ephemeral": "OS-FLV-EXT-DATA:ephemeral",
        "is_public": IS_PUBLIC,
        "tenants": None,
        "extra_specs": None,
    }
    wire_attributes = {"is_public": IS_PUBLIC}
    properties = {
        "name": Property("string", "The flavor's name."),
        "flavorid": Property("string", "The flavor's id, by default a new UUID."),
        "ram": Property("integer", "Memory, in MiB.", required=True),
        "vcpus": Property("integer", "Virtual processors.", required=True),
        "disk": Property("integer", "The root disk, in GiB. With 0, it is as large as the image.", default=0),
        "swap": Property("integer", "The swap disk, in MiB.", default=0),
        "ephemeral": Property("integer", "A second local disk, in GiB.", default=0),
        "rxtx_factor": Property("number", "The share of network bandwidth.", default=1.0),
        "extra_specs": Property("map", "Keys and values for the scheduler and the hypervisor.", update=True),
        "is_public": Property("boolean", "Whether all projects may use it.", default=True),
        "tenants": Property(
            "list",
            "The projects that may use a private flavor. By default, the stack's own.",
            default=[],
            update=True,
            items=Property("string", refers_to="keystone.project"),
        ),
    }
    attributes = {
        "is_public": Attribute("boolean", "Whether all projects may use it."),
        "extra_specs": Attribute("map", "Keys and values for the scheduler and the hypervisor."),
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"flavor {field} {properties[field]}" for field in ("name", "flavorid") if properties.get(field)]

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        body = super().to_wire(resource, properties)
        return body | {"id": None} if body.get("id") == "auto" else body  # the old client's word for a new id

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        """All else about a flavor is fixed."""
        return {"extra_specs": as_written(resource.properties.get("extra_specs"), found["extra_specs"])}

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        return await super().search(resource, {"is_public": "None"})

    async def configure(self, resource: Existing) -> None:
        wanted, url = resource.properties, self.url(resource)
        await set_extra_specs(resource, self.service, f"{url}/os-extra_specs", wanted.get("extra_specs"))
        if not wanted["is_public"]:
            access = (await self.call(resource, "GET", f"{url}/os-flavor-access"))["flavor_access"]
            projects = wanted["tenants"] or [(await resource.cloud.account()).project_id]
            for verb, project in differences([entry["tenant_id"] for entry in access], projects):
                await self.call(resource, "POST", f"{url}/action", {f"{verb}TenantAccess": {"tenant": project}})

    async def update(self, resource: Existing) -> None:
        await self.configure(resource)
