"""Nova's floating IP types. Nova has long handed these to Neutron, so that is who is asked."""

from collections.abc import Hashable, Iterable

from stoker.resources.contract import Draft
from stoker.resources.neutron import base, floating, order
from stoker.resources.nova.addresses import attached_ports
from stoker.resources.outcomes import Failed
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import JsonMap


class FloatingIP(base.NeutronType):
    description = "An external address. OS::Neutron::FloatingIP does more."
    support = "hidden"
    path, envelope = "/floatingips", "floatingip"
    title = "floating IP"
    states = base.STATES
    wire = {"pool": "floating_network_id"}
    wire_attributes = {"pool": "floating_network_id", "ip": "floating_ip_address"}
    properties = {
        "pool": Property("string", "The external network, if there are several.", refers_to="neutron.network"),
    }
    attributes = {
        "pool": Attribute("string", "The id of its network."),
        "ip": Attribute("string", "The address itself."),
    }

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        return [order.subnets_of(properties.get("pool")), *floating.ROUTED]

    async def create_body(self, resource: Draft) -> JsonMap:
        if resource.properties.get("pool"):
            return await super().create_body(resource)
        pools = await resource.cloud.list(base.NETWORK, "/networks", "networks", query={"router:external": True})
        if len(pools) != 1:
            raise Failed(
                f'Name an external network as the "pool". There are: {base.named("network", pools) or "none"}.'
            )
        return {"floating_network_id": pools[0]["id"]}


class FloatingIPAssociation(floating.Association):
    description = "Points a floating IP at a server's first IPv4 address."
    support = "hidden"
    service = "compute"
    floating_ip = "floating_ip"
    follows_updates = True  # the server may have a new port, though its id is the same
    properties = {
        "server_id": Property("string", "The server.", required=True, update=True, refers_to="nova.server"),
        "floating_ip": Property("string", "The id of the floating IP.", required=True, update=True),
    }

    async def is_linked(self, resource: Draft) -> bool:
        port_id = (await self.show(resource))["port_id"]
        port = port_id and (await resource.cloud.get(base.NETWORK, f"/ports/{port_id}"))["port"]
        return bool(port and port["device_id"] == resource.properties["server_id"])

    async def link(self, resource: Draft) -> None:
        server = (await resource.cloud.get("compute", f"/servers/{resource.properties['server_id']}"))["server"]
        targets = [
            {"port_id": port["id"], "fixed_ip_address": address["ip_address"]}
            for port in await attached_ports(resource.cloud, server)
            for address in port["fixed_ips"]
            if ":" not in address["ip_address"]
        ]
        if not targets:
            raise Failed(f"The server {server['id']} has no IPv4 address for a floating IP to lead to.")
        await self.point(resource, targets[0])
