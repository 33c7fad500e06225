"""Floating IPs, and the ways to point one at a port."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

from stoker.resources.contract import Draft, Existing
from stoker.resources.markers import Unmarked
from stoker.resources.neutron import base, order
from stoker.resources.neutron.base import NETWORK
from stoker.resources.neutron.links import Link
from stoker.resources.outcomes import Failed, Gone, MustReplace
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap

ICMP6 = "ipv6-icmp"  # Neutron's name for it
ROUTED = (order.ANY_INTERFACE, order.ANY_GATEWAY)
PORT = Property("string", "The port that it leads to.", update=True, refers_to="neutron.port")
FIXED_ADDRESS = Property("string", "Which of the port's addresses it leads to.", update=True, custom="ip_addr")


def target_claim(floating_ip: Json) -> str:
    return f"target of floating IP {floating_ip}"


def _target(properties: JsonMap) -> JsonMap:
    """Neutron takes the port and the address together, or forgets the address."""
    port, address = properties.get("port_id") or None, properties.get("fixed_ip_address")
    return {"port_id": port} | ({"fixed_ip_address": address} if port and address else {})


class FloatingIP(base.NeutronType):
    description = "An address on an external network that can be pointed at a port."
    path, envelope = "/floatingips", "floatingip"
    title = "floating IP"
    states = base.STATES
    wire = {"floating_network": "floating_network_id", "floating_subnet": "subnet_id"}
    properties = {
        "floating_network": Property(
            "string",
            "The external network.",
            required=True,
            refers_to="neutron.network",
            old_names=["floating_network_id"],
        ),
        "floating_subnet": Property("string", "The subnet to take the address from.", refers_to="neutron.subnet"),
        "value_specs": replace(base.VALUE_SPECS, update=False),
        "port_id": PORT,
        "fixed_ip_address": FIXED_ADDRESS,
        "floating_ip_address": Property("string", "The address itself.", custom="ip_addr"),
        "dns_name": Property(
            "string", "Its name in DNS. Neutron refuses to change it later.", update=True, custom="rel_dns_name"
        ),
        "dns_domain": Property("string", "The domain of that name, likewise.", update=True, custom="dns_domain"),
    }
    attributes = {
        "router_id": Attribute("string", "The router that serves it.", live=True),
        "tenant_id": Attribute("string", "The project that owns it."),
        "floating_network_id": Attribute("string", "The id of its network."),
        "fixed_ip_address": Attribute("string", "The address that it leads to.", live=True),
        "floating_ip_address": Attribute("string", "The address itself."),
        "port_id": Attribute("string", "The port that it leads to.", live=True),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if base.given(properties, "fixed_ip_address") and not properties.get("port_id"):
            yield "fixed_ip_address cannot be specified without port_id."

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        """Even with no port: something outside the stack may point it at one, and then it must go first."""
        return [order.subnets_of(properties.get("floating_network")), *ROUTED]

    def claims(self, properties: JsonMap) -> Iterable[str]:
        network = properties.get("floating_network")
        if base.given(properties, "floating_ip_address"):
            yield f"floating IP {properties['floating_ip_address']}"
        if base.given(properties, "port_id"):
            address = properties.get("fixed_ip_address", "the address")
            yield f"floating IP from network {network} for {address} of port {properties['port_id']}"

    async def update_body(self, resource: Existing) -> JsonMap:
        body = await super().update_body(resource)
        for name in ("dns_name", "dns_domain"):  # refused even unchanged, as a rollback would send them
            if resource.properties.get(name) == resource.previous.get(name):
                body.pop(name, None)
        if resource.changed & {"port_id", "fixed_ip_address"}:
            body.pop("fixed_ip_address", None)
            body |= _target(resource.properties)
        return body

    async def release(self, resource: Existing) -> bool:
        if f"floating IP {resource.properties.get('floating_ip_address')}" in resource.changed:
            return False  # a successor wants the address itself
        await self.change(resource, {"port_id": None})
        return True

    async def restore(self, resource: Existing) -> None:
        await self.change(resource, _target(resource.properties))


class Association(Link):
    """Where a floating IP leads."""

    title = "association"
    exclusive = False
    floating_ip: ClassVar[str]  # the property that holds its id

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        return ROUTED

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [target_claim(properties.get(self.floating_ip))]

    async def unlink(self, resource: Draft) -> None:
        await self.point(resource, {"port_id": None})

    async def update(self, resource: Existing) -> None:
        """A floating IP that is being let go must leave the port before another can come."""
        wanted = resource.properties
        for earlier in await base.ever_asked(resource, "asked", [wanted], [resource.previous]):
            if earlier and earlier[self.floating_ip] != wanted[self.floating_ip]:
                with suppress(Gone):
                    await self.delete(replace(resource, properties=earlier))
        await self.link(resource)
        resource.data["asked"] = [wanted]

    async def show(self, resource: Draft) -> JsonMap:
        answer = await resource.cloud.get(NETWORK, f"/floatingips/{resource.properties[self.floating_ip]}")
        return base.MARKER.hide(answer["floatingip"])

    async def point(self, resource: Draft, target: JsonMap) -> None:
        url = f"/floatingips/{resource.properties[self.floating_ip]}"
        await resource.cloud.put(NETWORK, url, {"floatingip": target})


class FloatingIPAssociation(Association):
    description = "Points a floating IP at a port."
    floating_ip = "floatingip_id"
    properties = {
        "floatingip_id": Property("string", "The id of the floating IP.", required=True, update=True),
        "port_id": replace(PORT, required=True),
        "fixed_ip_address": FIXED_ADDRESS,
    }

    async def is_linked(self, resource: Draft) -> bool:
        return bool((await self.show(resource))["port_id"] == resource.properties["port_id"])

    async def link(self, resource: Draft) -> None:
        if not resource.properties["port_id"]:  # Neutron would take it as a request to point at nothing
            raise Failed("port_id is empty. If it comes from get_attr, that path leads to no value.")
        await self.point(resource, _target(resource.properties))

    async def attribute(self, resource: Existing, name: str) -> Json:
        with suppress(Gone):
            return await self.show(resource)
        return None

    async def live_properties(self, resource: Existing) -> JsonMap:
        found = await self.show(resource)
        return {name: found[name] for name in base.given(resource.properties, "port_id", "fixed_ip_address")}


class PortForward(base.NeutronType):
    description = "Forwards one TCP or UDP port of a floating IP."
    path, envelope = "/floatingips/{floating_ip}/port_forwardings", "port_forwarding"
    marker = Unmarked(("external_port", "protocol"))
    shared_polls = False
    wire = {"internal_port": "internal_port_id", "internal_port_number": "internal_port"}
    properties = {
        "internal_ip_address": replace(FIXED_ADDRESS, required=True),
        "internal_port_number": Property(
            "integer", "The port number inside. Left out, the one outside.", update=True, range=(1, 65535)
        ),
        "external_port": Property("integer", "The port number outside.", required=True, update=True, range=(1, 65535)),
        "internal_port": replace(PORT, required=True),
        "protocol": Property(
            "string",
            "The protocol.",
            required=True,
            update=True,
            allowed=("tcp", "udp", "icmp", "icmp6", "sctp", "dccp"),
        ),
        "floating_ip": Property("string", "The id of the floating IP.", required=True),
    }

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        return ROUTED

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return ["{protocol} port {external_port} of floating IP {floating_ip}".format_map(properties)]

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        inside = resource.properties.get("internal_port_number", resource.properties["external_port"])
        body = super().to_wire(resource, properties | {"internal_port_number": inside})
        return body | {"protocol": ICMP6} if body.get("protocol") == "icmp6" else body

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        return super().from_wire(resource, found) | ({"protocol": "icmp6"} if found["protocol"] == ICMP6 else {})

    async def update(self, resource: Existing) -> None:
        try:
            await super().update(resource)
        except Gone:  # Neutron deletes a forwarding when its port loses the address
            raise MustReplace from None
