"""Elastic IPs, on Neutron's floating IPs."""

from collections.abc import Iterable
from dataclasses import replace

from stoker.resources.aws.facade import Facade
from stoker.resources.aws.routing import external_network, main_router, set_gateway
from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.neutron import base, floating, routers
from stoker.resources.nova import floating as nova
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap

INSTANCE = Property("string", "The server that it leads to.", update=True, refers_to="nova.server")
TO_SERVER, TO_PORT = nova.FloatingIPAssociation(), floating.FloatingIPAssociation()


class ElasticIP(Facade):
    description = "A floating IP on the first external network. Its reference is the address."
    service, behind = "network", nova.FloatingIP()
    counterparts = {}
    follows_updates = True
    properties = {
        "Domain": Property("string", "Ignored, as in Heat.", allowed=("vpc",), support="deprecated"),
        "InstanceId": INSTANCE,
    }
    attributes = {"AllocationId": Attribute("string", "The id of the floating IP.")}

    def shown(self, resource: Existing, attributes: JsonMap) -> JsonMap:
        resource.data["address"] = attributes["ip"]
        return {"AllocationId": resource.id}

    def reference(self, resource: Existing) -> Json:
        return resource.data.get("address", resource.id)

    async def create(self, resource: Draft) -> str:
        return await self.behind.create(replace(resource, properties={"pool": await external_network(resource)}))

    async def configure(self, resource: Existing) -> None:
        if resource.properties.get("InstanceId"):
            await TO_SERVER.link(_association(resource))

    async def update(self, resource: Existing) -> None:
        if "InstanceId" in resource.changed:
            await TO_SERVER.unlink(_association(resource))
        await self.configure(resource)


def _association(resource: Existing) -> Existing:
    ends = {"floating_ip": resource.id, "server_id": resource.properties.get("InstanceId")}
    return replace(resource, properties=ends)


class Association(Facade):
    description = (
        "Points a floating IP at a server or at a port. With AllocationId, a VPC that has no gateway gets one."
    )
    service = "network"
    follows_updates = True
    counterparts = {"InstanceId": "server_id", "NetworkInterfaceId": "port_id"}
    properties = {
        "InstanceId": INSTANCE,
        "NetworkInterfaceId": Property("string", "A port, which comes first.", update=True, refers_to="neutron.port"),
        "EIP": Property("string", "The floating IP's address.", update=True, refers_to="neutron.floatingip"),
        "AllocationId": Property("string", "Or else its id.", update=True),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        yield from base.conflicts(properties, "EIP", "AllocationId")
        yield from base.needs_one(properties, "EIP", "AllocationId")
        yield from base.needs_one(properties, "InstanceId", "NetworkInterfaceId")

    def target(self, properties: JsonMap) -> ResourceType:
        return TO_PORT if properties.get("NetworkInterfaceId") else TO_SERVER

    def replaced_by(self, changed: frozenset[str], old: JsonMap, new: JsonMap) -> Iterable[str]:
        return () if self.target(old) is self.target(new) else ("NetworkInterfaceId",)

    def reshaped(self, known: JsonMap) -> JsonMap:
        return dict.fromkeys(("floating_ip", "floatingip_id"), known.get("EIP") or known.get("AllocationId", ""))

    async def create(self, resource: Draft) -> str:
        await _open_the_way(resource)
        return await super().create(resource)

    async def update(self, resource: Existing) -> None:
        await _open_the_way(resource)
        await super().update(resource)


async def _open_the_way(resource: Draft) -> None:
    given, cloud = resource.properties, resource.cloud
    if not given.get("AllocationId"):
        return
    query = {"id": port} if (port := given.get("NetworkInterfaceId")) else {"device_id": given["InstanceId"]}
    for found in (await cloud.list(base.NETWORK, "/ports", "ports", query=query))[:1]:
        router = await main_router(resource, found["network_id"])
        if router and not router.get(routers.GATEWAY):
            address = (await cloud.get(base.NETWORK, f"/floatingips/{given['AllocationId']}"))["floatingip"]
            await set_gateway(resource, router["id"], address["floating_network_id"])
