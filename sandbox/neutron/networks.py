"""Networks, their segments and subnets."""

from itertools import combinations

from stoker.sandbox.neutron.base import NAMED, Block, NeutronCollection, address, block, invalid
from stoker.sandbox.neutron.pools import SubnetPools
from stoker.sandbox.service import Call, Caller, Refuse
from stoker.schemas.values import JsonMap

PROVIDER = ("provider:network_type", "provider:physical_network", "provider:segmentation_id")
AUTOMATIC = ("slaac", "dhcpv6-stateless")  # IPv6 modes in which every port gets an address unasked


class Networks(NeutronCollection):
    table, path, envelope = "networks", "/networks", "network"
    admin_fields = ("shared", "router:external", *PROVIDER)
    references = {"qos_policy_id": "qos_policies"}
    defaults = (
        NAMED
        | dict.fromkeys(PROVIDER)
        | {
            "admin_state_up": True,
            "shared": False,
            "router:external": False,
            "port_security_enabled": True,
            "mtu": 1450,
            "qos_policy_id": None,
            "dns_domain": "",
            "availability_zone_hints": [],
        }
    )
    updatable = defaults.keys() - {"availability_zone_hints", "tags"}

    def visible(self, caller: Caller, found: JsonMap) -> bool:
        return found["router:external"] or super().visible(caller, found)

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        kind, carrier, number = (new.pop(name) for name in PROVIDER)
        segment = {"network_type": kind or "vxlan", "physical_network": carrier, "segmentation_id": number}
        segments = self.world.of(Segments)
        segments.settle(segment)
        segment |= NAMED | {"id": self.new_id(), "network_id": new["id"], "project_id": new["project_id"]}
        segments.objects[segment["id"]] = segment
        new["status"] = "BUILD" if self.world.ready_seconds.get(self.table) else "ACTIVE"
        self.later(new, status="ACTIVE")

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        if changes.keys() & set(PROVIDER[:2]):
            raise invalid("Plugin does not support updating the provider network attributes")
        if PROVIDER[2] in changes:
            self.others("segments", network_id=found["id"])[0]["segmentation_id"] = int(changes.pop(PROVIDER[2]))

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if any(port["device_owner"] != "network:dhcp" for port in self.others("ports", network_id=found["id"])):
            message = (
                f"Unable to complete operation on network {found['id']}. There are one or more ports still in use."
            )
            raise Refuse(409, message, "NetworkInUse")

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        for table in ("ports", "subnets", "segments"):
            self.sweep(table, network_id=found["id"])

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        segments = self.others("segments", network_id=found["id"])
        subnets = self.others("subnets", network_id=found["id"])
        shown = super().view(found) | {"subnets": [subnet["id"] for subnet in subnets]}
        if len(segments) == 1 and (call is None or call.caller.admin):
            shown |= {name: segments[0][name.removeprefix("provider:")] for name in PROVIDER}
        return shown | {"l2_adjacency": len(segments) <= 1 or not any(subnet["segment_id"] for subnet in subnets)}


class Segments(NeutronCollection):
    table, path, envelope = "segments", "/segments", "segment"
    admin_only = True
    required = ("network_id", "network_type")
    references = {"network_id": "networks"}
    defaults = {"name": "", "description": "", "physical_network": None, "segmentation_id": None}
    updatable = ("name", "description")

    def visible(self, caller: Caller, found: JsonMap) -> bool:
        return caller.admin

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        self.settle(new)

    def settle(self, segment: JsonMap) -> None:
        """Give it a number if it needs one, and refuse what another has."""
        kind, carrier = segment["network_type"], segment["physical_network"]
        if kind == "flat" and not carrier:
            raise invalid("physical_network required for flat provider network")
        taken = [each["segmentation_id"] for each in self.all(network_type=kind, physical_network=carrier)]
        if kind not in ("flat", "local"):
            segment["segmentation_id"] = int(segment["segmentation_id"] or max(taken, default=0) + 1)
        if kind != "local" and segment["segmentation_id"] in taken:
            raise Refuse(409, f"Unable to create the network. The {kind} segment is in use.", "SegmentInUse")

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if self.others("subnets", segment_id=found["id"]):
            raise Refuse(409, f"Segment '{found['id']}' is still associated with a subnet.", "SegmentInUse")


class Subnets(NeutronCollection):
    table, path, envelope = "subnets", "/subnets", "subnet"
    required = ("network_id", "ip_version")
    admin_fields = ("segment_id",)
    references = {"network_id": "networks", "subnetpool_id": "subnetpools", "segment_id": "segments"}
    defaults = (
        NAMED
        | dict.fromkeys(["cidr", "subnetpool_id", "segment_id", "ipv6_ra_mode", "ipv6_address_mode"])
        | {
            "prefixlen": None,
            "gateway_ip": "first",
            "allocation_pools": None,
            "enable_dhcp": True,
            "dns_nameservers": [],
            "host_routes": [],
            "service_types": [],
            "dns_publish_fixed_ip": False,
        }
    )
    updatable = (
        *("name", "description", "gateway_ip", "allocation_pools", "enable_dhcp", "dns_nameservers"),
        *("host_routes", "segment_id", "service_types", "dns_publish_fixed_ip"),
    )

    def visible(self, caller: Caller, found: JsonMap) -> bool:
        networks = self.world.of(Networks)
        return self.owns(caller, found) or networks.visible(caller, networks.objects[found["network_id"]])

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        networks = self.world.of(Networks)
        networks.require_owner(caller, networks.objects[new["network_id"]])
        prefixlen = new.pop("prefixlen")
        if new["subnetpool_id"]:
            if not new["cidr"] and new["gateway_ip"] is None:  # Neutron ignores that null when it picks the block
                new["gateway_ip"] = "first"
            new["cidr"] = self.world.of(SubnetPools).cut(new["subnetpool_id"], new["cidr"], prefixlen)
        if not new["cidr"]:
            raise Refuse(400, "A cidr must be specified in the absence of a subnet pool.", "BadRequest")
        cidr = block(new["cidr"])
        if cidr.version != new["ip_version"]:
            raise invalid(f"cidr '{cidr}' does not match the ip_version '{new['ip_version']}'")
        for other in self.all(network_id=new["network_id"], ip_version=cidr.version):
            if cidr.overlaps(block(other["cidr"])):
                raise invalid(
                    f"Requested subnet with cidr: {cidr} for network: {new['network_id']} overlaps with another subnet"
                )
        new["cidr"] = str(cidr)
        if new["gateway_ip"] == "first":
            new["gateway_ip"] = str(cidr[1 if cidr.version == 4 and cidr.num_addresses > 2 else 0])
        if new["allocation_pools"] is None:
            new["allocation_pools"] = _whole_pools(cidr, new["gateway_ip"])
        _check_subnet(new)

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        _check_subnet(found | changes)
        if changes.get("gateway_ip", found["gateway_ip"]) != found["gateway_ip"]:
            held = {"subnet_id": found["id"], "ip_address": found["gateway_ip"]}
            if any(held in port["fixed_ips"] and "router" in port["device_owner"] for port in self.others("ports")):
                raise Refuse(409, f"Current gateway ip {found['gateway_ip']} is already in use.", "GatewayIpInUse")

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        for port in self.others("ports", network_id=found["network_id"]):
            lets_go = found["ipv6_address_mode"] in AUTOMATIC and "router" not in port["device_owner"]
            if not lets_go and any(entry["subnet_id"] == found["id"] for entry in port["fixed_ips"]):
                message = "One or more ports have an IP allocation from this subnet."
                raise Refuse(409, f"Unable to complete operation on subnet {found['id']}: {message}", "SubnetInUse")

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        for port in self.others("ports", network_id=found["network_id"]):
            port["fixed_ips"] = [entry for entry in port["fixed_ips"] if entry["subnet_id"] != found["id"]]


def _hosts(cidr: Block) -> tuple[int, int]:
    """The first and last usable addresses, as numbers."""
    first, last = int(cidr[0]), int(cidr[-1])
    return (first, last) if cidr.num_addresses <= 2 else (first + 1, last - (cidr.version == 4))


def _whole_pools(cidr: Block, gateway: str | None) -> list[JsonMap]:
    first, last = _hosts(cidr)
    gap = int(address(gateway)) if gateway else -1
    ranges = [(first, gap - 1), (gap + 1, last)] if first <= gap <= last else [(first, last)]
    start = int(cidr[0])
    return [{"start": str(cidr[low - start]), "end": str(cidr[high - start])} for low, high in ranges if low <= high]


def _check_subnet(subnet: JsonMap) -> None:
    cidr = block(subnet["cidr"])
    first, last = _hosts(cidr)
    gateway = None if subnet["gateway_ip"] is None else int(address(subnet["gateway_ip"]))
    if subnet["enable_dhcp"] and cidr.num_addresses <= 2:
        raise invalid("Subnet has a prefix length that is incompatible with DHCP service enabled")
    if subnet["ipv6_address_mode"] in AUTOMATIC and cidr.prefixlen != 64:
        raise invalid(f"Invalid CIDR {cidr} for IPv6 address mode: the prefix must be /64")
    for server in subnet["dns_nameservers"]:
        address(server)
    ranges = []
    for pool in subnet["allocation_pools"]:
        low, high, text = int(address(pool["start"])), int(address(pool["end"])), f"{pool['start']}-{pool['end']}"
        if low > high:
            raise Refuse(400, f"The allocation pool {pool} is not valid.", "InvalidAllocationPool")
        if low < first or high > last:
            message = f"The allocation pool {text} spans beyond the subnet cidr {cidr}."
            raise Refuse(400, message, "OutOfBoundsAllocationPool")
        if gateway and low <= gateway <= high:
            message = f"Gateway ip {subnet['gateway_ip']} conflicts with allocation pool {text}."
            raise Refuse(409, message, "GatewayConflictWithAllocationPools")
        ranges.append((low, high))
    if any(one[0] <= other[1] and other[0] <= one[1] for one, other in combinations(ranges, 2)):
        raise Refuse(409, f"Found overlapping allocation pools for subnet {cidr}.", "OverlappingAllocationPools")
