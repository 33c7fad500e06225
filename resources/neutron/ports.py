"""Ports: those that a template declares, and those that a server makes for itself."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from stoker.resources import lookups
from stoker.resources.cloud import Cloud, Refused
from stoker.resources.contract import Draft, Existing
from stoker.resources.neutron import base, following, order
from stoker.resources.neutron.base import NETWORK
from stoker.resources.outcomes import Gone, Transient
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap

MAC_CLAIM = "MAC address"
VNIC_TYPES = ("normal", "direct", "macvtap", "direct-physical", "baremetal", "virtio-forwarder", "smart-nic")
FIXED_IP = Property(
    "map",
    fields={
        "subnet": Property(
            "string", "The subnet to take it from.", refers_to="neutron.subnet", old_names=["subnet_id"]
        ),
        "ip_address": Property("string", "The address itself.", custom="ip_addr"),
    },
)
ADDRESS_PAIR = Property(
    "map",
    fields={
        "mac_address": Property("string", "The MAC address, if not the port's own.", custom="mac_addr"),
        "ip_address": Property("string", "An address or a block.", required=True, custom="ip_or_cidr"),
    },
)
# A server takes these too, for the ports that it makes.
EXTRA_PROPERTIES = {
    "value_specs": base.VALUE_SPECS,
    "admin_state_up": base.ADMIN_STATE,
    "mac_address": Property("string", "Its MAC address.", custom="mac_addr"),
    "allowed_address_pairs": Property(
        "list", "Other addresses that may send from it.", update=True, items=ADDRESS_PAIR
    ),
    "binding:vnic_type": Property("string", "How it is plugged in.", default="normal", update=True, allowed=VNIC_TYPES),
    "port_security_enabled": Property("boolean", "Whether it filters traffic.", update=True),
    "qos_policy": base.QOS_POLICY,
    "propagate_uplink_status": Property("boolean", "Whether it goes down with its uplink.", update=True),
    "no_fixed_ips": Property("boolean", "Whether it goes without an address.", default=False, update=True),
}


class Port(base.NeutronType):
    description = "A connection to a network, with its addresses."
    path, envelope = "/ports", "port"
    states = base.STATES
    whole_when_made = True
    wire = {"network": "network_id", "qos_policy": "qos_policy_id", "replacement_policy": None, "no_fixed_ips": None}
    cleared = {"port_security_enabled": True, "propagate_uplink_status": True}
    set_once = ("propagate_uplink_status",)  # before 2025.1
    properties = {
        "name": base.NAME,
        "network": Property(
            "string", "The network that it is on.", required=True, refers_to="neutron.network", old_names=["network_id"]
        ),
        "device_id": Property("string", "The id of what uses it.", default="", update=True),
        "device_owner": Property("string", "The kind of thing that uses it.", default="", update=True),
        "fixed_ips": Property("list", "Its addresses. Left out, Neutron chooses.", update=True, items=FIXED_IP),
        "security_groups": Property("list", "Its security groups, by name or id.", update=True),
        "replacement_policy": Property(
            "string",
            "REPLACE_ALWAYS makes a new port at every update of the stack.",
            default="AUTO",
            update=True,
            allowed=("REPLACE_ALWAYS", "AUTO"),
            support="hidden",
        ),
        "dns_name": Property("string", "Its name in DNS.", update=True, custom="dns_name"),
        "tags": base.TAGS,
        **EXTRA_PROPERTIES,
    }
    attributes = {
        "admin_state_up": Attribute("string", "Whether it is switched on."),
        "device_id": Attribute("string", "The id of what uses it.", live=True),
        "device_owner": Attribute("string", "The kind of thing that uses it.", live=True),
        "fixed_ips": Attribute("list", "Its addresses, each with its subnet's id."),
        "mac_address": Attribute("string", "Its MAC address."),
        "name": Attribute("string", "Its name."),
        "network_id": Attribute("string", "The id of its network."),
        "security_groups": Attribute("list", "The ids of its security groups."),
        "status": Attribute("string", "Its status.", live=True),
        "tenant_id": Attribute("string", "The project that owns it."),
        "allowed_address_pairs": Attribute("list", "Other addresses that may send from it."),
        "subnets": Attribute("list", "The subnet of each of its addresses, in full.", live=True),
        "port_security_enabled": Attribute("boolean", "Whether it filters traffic."),
        "qos_policy_id": Attribute("string", "The id of its QoS policy."),
        "dns_assignment": Attribute("map", "The DNS name of each address.", live=True),
        "network": Attribute("map", "Its network, in full.", live=True),
        "propagate_uplink_status": Attribute("boolean", "Whether it goes down with its uplink."),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if properties.get("no_fixed_ips") is True:
            yield from base.conflicts(properties, "fixed_ips", "no_fixed_ips")

    def replaced_by(self, changed: frozenset[str], old: JsonMap, new: JsonMap) -> Iterable[str]:
        yield from super().replaced_by(changed, old, new)
        if new.get("replacement_policy") == "REPLACE_ALWAYS":
            yield "replacement_policy"

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        return [order.subnets_of(properties.get("network"))]

    def claims(self, properties: JsonMap) -> Iterable[str]:
        network = properties.get("network")
        for entry in base.entries(properties.get("fixed_ips")):
            if base.given(entry, "ip_address"):
                yield address_claim(network, entry["ip_address"])
        if base.given(properties, "mac_address"):
            yield f"{MAC_CLAIM} {_plain_mac(properties['mac_address'])} on network {network}"

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        body = super().to_wire(resource, properties)
        addresses = base.addresses_to_wire(body.pop("fixed_ips", ()))
        if addresses or properties.get("no_fixed_ips"):  # else Neutron chooses, or the port keeps what it has
            body["fixed_ips"] = addresses
        if "allowed_address_pairs" in body:
            pairs = body["allowed_address_pairs"]
            body["allowed_address_pairs"] = [{key: pair[key] for key in pair if pair[key]} for pair in pairs]
        return body | (properties.get("value_specs") or {})  # they are in Neutron's form already

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        live, wanted = super().from_wire(resource, found), resource.properties
        live["fixed_ips"] = base.addresses_from_wire(found["fixed_ips"])
        if _plain_mac(wanted.get("mac_address", "")) == _plain_mac(found["mac_address"]):
            live["mac_address"] = wanted["mac_address"]
        # Empty, these are left to Neutron and to whatever is plugged in.
        left_open = [name for name in ("fixed_ips", "device_id", "device_owner") if not wanted.get(name)]
        return {name: value for name, value in live.items() if name not in left_open}

    async def create_body(self, resource: Draft) -> JsonMap:
        return await _with_group_ids(resource.cloud, await super().create_body(resource))

    async def update_body(self, resource: Existing) -> JsonMap:
        body, wanted = await super().update_body(resource), resource.properties
        if "security_groups" not in wanted and resource.changed & {"security_groups", "port_security_enabled"}:
            port = await self.fetch(resource)
            if not body.get("port_security_enabled", port.get("port_security_enabled", True)):
                body["security_groups"] = []
            elif "security_groups" in resource.changed or not port.get("security_groups"):  # as on a new port
                query = {"name": "default", "project_id": port["tenant_id"]}
                usual = await resource.cloud.list(NETWORK, "/security-groups", "security_groups", query=query)
                body["security_groups"] = [group["id"] for group in usual]
        if "no_fixed_ips" in resource.changed and "fixed_ips" not in body:
            body |= await self._first_addresses(resource)
        return await _with_group_ids(resource.cloud, body)

    async def change(self, resource: Existing, body: JsonMap) -> None:
        if "fixed_ips" in body:
            await following.set_aside(resource, body["fixed_ips"])
        try:
            await super().change(resource, body)
        except Refused as error:
            if not isinstance(error, Transient):  # the port is as it was
                await following.bring_back(resource)
            raise

    async def update(self, resource: Existing) -> None:
        await super().update(resource)
        await following.bring_back(resource)

    async def release(self, resource: Existing) -> bool:
        """`changed` holds the claims that a successor wants."""
        freed: JsonMap = {"fixed_ips": []}
        if any(claim.startswith(MAC_CLAIM) for claim in resource.changed):
            freed["mac_address"] = None  # which asks for a new one
        if "released" not in resource.data:
            port = await self.fetch(resource)
            resource.data["released"] = {name: port[name] for name in freed}
            await resource.checkpoint()
        try:
            await self.change(resource, freed)
        except Refused as error:
            if isinstance(error, Transient) or "mac_address" not in freed:
                raise
            del resource.data["released"]
            return False  # a new MAC address takes an administrator, and a port that is not plugged in
        return True

    async def restore(self, resource: Existing) -> None:
        if held := resource.data.get("released"):
            # What the update is about to change may be another port's for good.
            replaced = resource.changed.intersection(base.given(resource.properties, *held))
            if held := {name: value for name, value in held.items() if name not in replaced}:
                await self.change(resource, held)
            del resource.data["released"]

    async def attribute(self, resource: Existing, name: str) -> Json:
        if name not in ("subnets", "network"):
            return await super().attribute(resource, name)
        try:
            port = await self.fetch(resource)
            if name == "network":
                return await _show(resource.cloud, "network", port["network_id"])
            return [await _show(resource.cloud, "subnet", address["subnet_id"]) for address in port["fixed_ips"]]
        except Gone:
            return None

    async def live_properties(self, resource: Existing) -> JsonMap:
        with_ids = await _with_group_ids(resource.cloud, resource.properties)
        live = await super().live_properties(replace(resource, properties=with_ids))
        return {name: resource.properties[name] if value == with_ids[name] else value for name, value in live.items()}

    async def _first_addresses(self, resource: Existing) -> JsonMap:
        """One of each IP version for a port that has none, as a new port would get."""
        if (await self.fetch(resource))["fixed_ips"]:
            return {}
        query = {"network_id": resource.properties["network"]}
        subnets = await resource.cloud.list(NETWORK, "/subnets", "subnets", query=query)
        return {"fixed_ips": list({each["ip_version"]: {"subnet_id": each["id"]} for each in subnets[::-1]}.values())}


def address_claim(network: Json, address: str) -> str:
    return f"address {address} on network {network}"


async def _with_group_ids(cloud: Cloud, fields: JsonMap) -> JsonMap:
    """Done late, and not by the schema, since a template may name a group that it makes itself."""
    if not fields.get("security_groups"):
        return fields
    groups = [
        await lookups.resolve(cloud, "neutron.security_group", name) for name in fields["security_groups"] if name
    ]
    return fields | {"security_groups": list(dict.fromkeys(groups))}


async def _show(cloud: Cloud, kind: str, object_id: str) -> JsonMap:
    return base.MARKER.hide((await cloud.get(NETWORK, f"/{kind}s/{object_id}"))[kind])


def _plain_mac(text: str) -> str:
    return text.lower().replace("-", ":")
