"""Subnets."""

import ipaddress
from collections.abc import Hashable, Iterable

from stoker.resources.contract import Draft, Existing
from stoker.resources.neutron import base, order
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import JsonMap

IPV6_MODES = ("dhcpv6-stateful", "dhcpv6-stateless", "slaac")
POOL = Property(
    "map",
    fields={
        "start": Property("string", "The first address.", required=True, custom="ip_addr"),
        "end": Property("string", "The last address.", required=True, custom="ip_addr"),
    },
)


class Subnet(base.NeutronType):
    description = "A block of addresses on a network."
    path, envelope = "/subnets", "subnet"
    wire = {"network": "network_id", "subnetpool": "subnetpool_id", "segment": "segment_id"}
    set_once = ("segment_id",)
    properties = {
        "network": Property(
            "string", "The network that it is on.", required=True, refers_to="neutron.network", old_names=["network_id"]
        ),
        "subnetpool": Property("string", "The pool that its block is taken from.", refers_to="neutron.subnetpool"),
        "prefixlen": Property("integer", "The prefix length of the block to take from the pool.", range=(0, None)),
        "cidr": Property("string", "Its block of addresses.", custom="net_cidr"),
        "value_specs": base.VALUE_SPECS,
        "name": base.NAME,
        "ip_version": Property("integer", "4 or 6.", default=4, allowed=(4, 6)),
        "dns_nameservers": Property("list", "The DNS servers that its hosts are told of.", default=[], update=True),
        "gateway_ip": Property(
            "string",
            "Its gateway. Left out at creation, it is the first address; null or empty, there is none.",
            update=True,
            nullable=True,
        ),
        "enable_dhcp": Property("boolean", "Whether DHCP serves it.", default=True, update=True),
        "allocation_pools": Property("list", "The ranges that addresses are handed out from.", update=True, items=POOL),
        "tenant_id": base.OWNER,
        "host_routes": Property("list", "The routes that its hosts are told of.", update=True, items=base.ROUTE),
        "ipv6_ra_mode": Property("string", "What router advertisements tell hosts to do.", allowed=IPV6_MODES),
        "ipv6_address_mode": Property("string", "How hosts get IPv6 addresses.", allowed=IPV6_MODES),
        "segment": Property("string", "The segment that it is confined to.", update=True, refers_to="neutron.segment"),
        "tags": base.TAGS,
    }
    attributes = {
        "name": Attribute("string", "Its name."),
        "network_id": Attribute("string", "The id of its network."),
        "tenant_id": Attribute("string", "The project that owns it."),
        "allocation_pools": Attribute("list", "The ranges that addresses are handed out from."),
        "gateway_ip": Attribute("string", "Its gateway."),
        "host_routes": Attribute("list", "The routes that its hosts are told of."),
        "ip_version": Attribute("string", "4 or 6."),
        "cidr": Attribute("string", "Its block of addresses."),
        "dns_nameservers": Attribute("list", "The DNS servers that its hosts are told of."),
        "enable_dhcp": Attribute("string", "Whether DHCP serves it."),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        yield from base.conflicts(properties, "subnetpool", "cidr")
        yield from base.conflicts(properties, "prefixlen", "cidr")
        yield from base.needs_one(properties, "subnetpool", "cidr")
        modes = {properties[name] for name in base.given(properties, "ipv6_ra_mode", "ipv6_address_mode")}
        if modes and properties.get("ip_version") == 4:
            yield "An IPv6 mode needs ip_version 6."
        if len(modes) > 1:
            yield "ipv6_ra_mode differs from ipv6_address_mode."
        if base.given(properties, "gateway_ip"):
            try:
                ipaddress.ip_address(properties["gateway_ip"])
            except ValueError:
                yield "gateway_ip is not an IP address."

    def provides(self, properties: JsonMap) -> Iterable[Hashable]:
        return [order.subnets_of(properties.get("network"))]

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return base.block_claims(properties.get("cidr"), f"network {properties.get('network')}")

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        body = super().to_wire(resource, properties)
        if "gateway_ip" in body:
            body["gateway_ip"] = body["gateway_ip"] or None
        return body

    def users(self, resource: Existing) -> JsonMap:
        return {"fixed_ips": f"subnet_id={resource.id}"}
