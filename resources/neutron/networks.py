"""Networks and their segments."""

from collections.abc import Iterable

from stoker.resources.contract import Existing
from stoker.resources.neutron import base
from stoker.resources.neutron.agents import Hosted
from stoker.resources.neutron.base import NETWORK, NeutronType
from stoker.resources.outcomes import Conflict
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap

KINDS = ("local", "vlan", "vxlan", "gre", "geneve", "flat")
PORT_SECURITY = Property("boolean", "Whether its ports filter traffic, unless they say otherwise.", update=True)
DNS_DOMAIN = Property("string", "The DNS domain of its ports.", update=True, custom="dns_domain")
LIVE_ATTRIBUTES = {
    "status": Attribute("string", "Its status.", live=True),
    "subnets": Attribute("list", "The ids of its subnets.", live=True),
    "segments": Attribute("list", "Its segments.", live=True),
}


class Network(NeutronType):
    path, envelope = "/networks", "network"
    states = base.STATES
    cleared = {"port_security_enabled": True}

    def users(self, resource: Existing) -> JsonMap:
        return {"network_id": resource.id}

    async def delete(self, resource: Existing) -> None:
        """Neutron would take the subnets with it. Ours have gone by now, so any that remain are another's."""
        if subnets := await resource.cloud.list(NETWORK, "/subnets", "subnets", query={"network_id": resource.id}):
            raise Conflict(f"The network still has {base.named('subnet', subnets)}, which deleting it would remove.")
        await super().delete(resource)

    async def attribute(self, resource: Existing, name: str) -> Json:
        if name == "segments":
            segments = await resource.cloud.list(NETWORK, "/segments", "segments", query={"network_id": resource.id})
            return list(map(base.MARKER.hide, segments))
        return await super().attribute(resource, name)


class Net(Network, Hosted):
    description = "A layer 2 network."
    agent = "dhcp"
    wire = {"qos_policy": "qos_policy_id", "dhcp_agent_ids": None}
    properties = {
        "name": base.NAME,
        "value_specs": base.VALUE_SPECS,
        "admin_state_up": base.ADMIN_STATE,
        "tenant_id": base.OWNER,
        "shared": Property("boolean", "Whether every project may use it.", default=False, update=True),
        "dhcp_agent_ids": Property("list", "The DHCP agents that serve it.", update=True),
        "port_security_enabled": PORT_SECURITY,
        "qos_policy": base.QOS_POLICY,
        "dns_domain": DNS_DOMAIN,
        "availability_zone_hints": Property("list", "The zones in which its services should run."),
        "tags": base.TAGS,
    }
    attributes = LIVE_ATTRIBUTES | {
        "name": Attribute("string", "Its name."),
        "admin_state_up": Attribute("string", "Whether it is switched on."),
        "tenant_id": Attribute("string", "The project that owns it."),
        "port_security_enabled": Attribute("boolean", "Whether its ports filter traffic by default."),
        "mtu": Attribute("integer", "The largest packet that it carries, in bytes."),
        "qos_policy_id": Attribute("string", "The id of its QoS policy."),
        "l2_adjacency": Attribute("boolean", "Whether all its ports share one layer 2 domain.", live=True),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        specs = properties.get("value_specs")
        for name in specs if isinstance(specs, dict) else ():
            if name in self.properties:
                yield f"{name} not allowed in value_specs"


class ProviderNet(Network):
    description = "A network that maps onto one of the site's own."
    wire = {
        "network_type": "provider:network_type",
        "physical_network": "provider:physical_network",
        "segmentation_id": "provider:segmentation_id",
        "router_external": "router:external",
    }
    set_once = ("availability_zone_hints", "provider:network_type", "provider:physical_network")
    cleared = Network.cleared | {"physical_network": None, "segmentation_id": None}
    properties = {
        "name": base.NAME,
        "network_type": Property("string", "How it is carried.", required=True, update=True, allowed=KINDS),
        "physical_network": Property("string", "The site's network that carries it.", update=True),
        "segmentation_id": Property("string", "Its VLAN or tunnel number.", update=True),
        "admin_state_up": base.ADMIN_STATE,
        "shared": Property("boolean", "Whether every project may use it.", default=True, update=True),
        "port_security_enabled": PORT_SECURITY,
        "router_external": Property("boolean", "Whether routers may use it as a gateway.", default=False, update=True),
        "tags": base.TAGS,
        "dns_domain": DNS_DOMAIN,
        "availability_zone_hints": Property(
            "list", "The zones in which its services should run. Neutron refuses to change them.", update=True
        ),
        "tenant_id": base.OWNER,
    }
    attributes = LIVE_ATTRIBUTES

    def validate(self, properties: JsonMap) -> Iterable[str]:
        kind = properties.get("network_type")
        if kind == "flat" and base.given(properties, "segmentation_id"):
            yield "A flat network has no segmentation_id."


class Segment(NeutronType):
    description = "One layer 2 part of a routed network."
    path, envelope = "/segments", "segment"
    wire = {"network": "network_id"}
    properties = {
        "network": Property("string", "The network that it is part of.", required=True, refers_to="neutron.network"),
        "network_type": Property("string", "How it is carried.", required=True, allowed=KINDS),
        "physical_network": Property("string", "The site's network that carries it."),
        "segmentation_id": Property("integer", "Its VLAN or tunnel number.", range=(1, None)),
        "name": base.NAME,
        "description": base.DESCRIPTION,
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        kind, number = properties.get("network_type"), properties.get("segmentation_id")
        if kind in ("flat", "vlan") and not properties.get("physical_network"):
            yield f"A {kind} segment needs a physical_network."
        if kind in ("local", "vxlan", "gre", "geneve") and base.given(properties, "physical_network"):
            yield f"A {kind} segment has no physical_network."
        if kind == "flat" and isinstance(number, int):
            yield "A flat segment has no segmentation_id."
        if kind == "vlan" and isinstance(number, int) and number > 4094:
            yield "A VLAN's segmentation_id is at most 4094."

    def claims(self, properties: JsonMap) -> Iterable[str]:
        carrier = [properties.get(name) for name in ("network_type", "physical_network", "segmentation_id")]
        if carrier[0] == "flat" or carrier[2]:
            yield f"segment {carrier}"
