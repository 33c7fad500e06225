"""OS::Heat::DeployedServer: a machine that something else runs, and that takes deployments like any server."""

import uuid

from stoker.resources.contract import Draft, Existing
from stoker.resources.guests.server import GuestServer, guest_attributes, transport_properties
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import JsonMap


class DeployedServer(GuestServer):
    description = "Stands for an existing machine. Give its agent the os_collect_config attribute."
    properties = {
        "name": Property("string", "A name for the machine.", update=True),
        "metadata": Property("map", "Has no effect.", update=True, support="deprecated"),
        **transport_properties,
    }
    attributes = {"name": Attribute("string", "The machine's name."), **guest_attributes}

    def takes_deployments(self, properties: JsonMap) -> bool:
        return True

    async def create(self, resource: Draft) -> str:
        resource.data["deployed"] = True
        await self.prepare_guest(resource)
        return str(uuid.UUID(resource.token))

    async def take_over(self, resource: Existing, software: JsonMap) -> None:
        resource.data["deployed"] = True

    async def update(self, resource: Existing) -> None:
        if resource.changed & transport_properties.keys():
            await self.prepare_guest(resource)

    async def observe(self, resource: Existing) -> JsonMap:
        return {"name": resource.properties.get("name") or resource.physical_name}
