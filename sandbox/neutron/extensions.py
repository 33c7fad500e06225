"""Neutron's optional extensions: VPN, metering, taps and service chains. No traffic is ever carried."""

from collections.abc import Collection as Names
from typing import ClassVar

from stoker.sandbox.neutron.base import NeutronCollection, block, invalid
from stoker.sandbox.service import Caller, Refuse
from stoker.schemas.values import Json, JsonMap

NAMED: JsonMap = {"name": "", "description": ""}
ENDS = [
    f"{end}_{field}" for end in ("source", "destination") for field in ("ip_prefix", "port_range_min", "port_range_max")
]
ALGORITHMS = NAMED | {
    "auth_algorithm": "sha1",
    "encryption_algorithm": "aes-128",
    "pfs": "group5",
    "lifetime": {"units": "seconds", "value": 3600},
}


class Extension(NeutronCollection):
    updatable: ClassVar[Names[str]] = tuple(NAMED)
    lists: ClassVar[dict[str, str]] = {}  # like `references`, for fields that name several

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        for kind in KINDS:
            for field in (field for field, table in (kind.references | kind.lists).items() if table == self.table):
                if any(found["id"] in _listed(user[field]) for user in self.others(kind.table)):
                    raise Refuse(409, f"The {self.envelope} is in use by a {kind.envelope}.", "InUse")

    def rivals(self, found: JsonMap, **fields: Json) -> list[JsonMap]:
        return [other for other in self.all(**fields) if other["id"] != found["id"]]

    def require_unshared(self, found: JsonMap, field: str) -> None:
        if any(set(other[field]) & set(found[field]) for other in self.rivals(found)):
            raise Refuse(409, f"One of the {field} is in use by another {self.envelope}.", "InUse")


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value]


class Policies(Extension):
    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        self.on_delete(caller, found)


class Pending(Extension):
    updatable = (*NAMED, "admin_state_up")

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        if found["status"].startswith("PENDING"):
            message = f"Invalid state {found['status']} of vpnaas resource {found['id']} for updating"
            raise Refuse(400, message, "VPNStateInvalidToUpdate")


class IKEPolicies(Policies):
    table, path, envelope = "ikepolicies", "/vpn/ikepolicies", "ikepolicy"
    defaults = ALGORITHMS | {"phase1_negotiation_mode": "main", "ike_version": "v1"}
    updatable = tuple(defaults)


class IPsecPolicies(Policies):
    table, path, envelope = "ipsecpolicies", "/vpn/ipsecpolicies", "ipsecpolicy"
    defaults = ALGORITHMS | {"transform_protocol": "esp", "encapsulation_mode": "tunnel"}


class VPNServices(Pending):
    table, path, envelope = "vpnservices", "/vpn/vpnservices", "vpnservice"
    required = ("router_id",)
    defaults = NAMED | {"admin_state_up": True, "subnet_id": None, "status": "PENDING_CREATE"}
    references = {"router_id": "routers", "subnet_id": "subnets"}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if not self.world.tables["routers"][new["router_id"]].get("external_gateway_info"):
            raise invalid("the router has no gateway")


class SiteConnections(Pending):
    table, path, envelope = "ipsec_site_connections", "/vpn/ipsec-site-connections", "ipsec_site_connection"
    references = {"vpnservice_id": "vpnservices", "ikepolicy_id": "ikepolicies", "ipsecpolicy_id": "ipsecpolicies"}
    required = (*references, "peer_address", "peer_id", "peer_cidrs", "psk")
    defaults = NAMED | {"admin_state_up": True, "mtu": 1500, "initiator": "bi-directional", "dpd": {}}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if new["dpd"].keys() - {"action", "interval", "timeout"}:
            raise invalid("dpd takes an action, an interval and a timeout")
        new["dpd"] = {"action": "hold", "interval": 30, "timeout": 120} | new["dpd"]
        new |= {"auth_mode": "psk", "route_mode": "static", "status": "PENDING_CREATE"}
        self.later(new, "set_up")

    def set_up(self, found: JsonMap) -> None:
        """As an agent reports it when the peer does not answer."""
        found["status"] = "DOWN"
        self.world.tables["vpnservices"][found["vpnservice_id"]]["status"] = "ACTIVE"


class MeteringLabels(Extension):
    table, path, envelope = "metering_labels", "/metering/metering-labels", "metering_label"
    methods, admin_only = ("GET", "POST", "DELETE"), True
    defaults = NAMED | {"shared": False}

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        self.sweep("metering_label_rules", metering_label_id=found["id"])


class MeteringRules(Extension):
    table, path, envelope = "metering_label_rules", "/metering/metering-label-rules", "metering_label_rule"
    methods, admin_only = ("GET", "POST", "DELETE"), True
    references = {"metering_label_id": "metering_labels"}
    required = (*references, "remote_ip_prefix")
    defaults = {"direction": "ingress", "excluded": False}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        alike = self.all(**{name: new[name] for name in (*self.references, *self.defaults)})
        if any(block(rule["remote_ip_prefix"]).overlaps(block(new["remote_ip_prefix"])) for rule in alike):
            raise Refuse(409, "The rule overlaps another of its label.", "MeteringLabelRuleOverlaps")


class TapServices(Extension):
    table, path, envelope = "tap_services", "/taas/tap_services", "tap_service"
    references, required, defaults = {"port_id": "ports"}, ("port_id",), NAMED | {"status": "DOWN"}

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        self.sweep("tap_flows", tap_service_id=found["id"])


class TapFlows(Extension):
    table, path, envelope = "tap_flows", "/taas/tap_flows", "tap_flow"
    references = {"source_port": "ports", "tap_service_id": "tap_services"}
    required = (*references, "direction")
    defaults = NAMED | {"vlan_filter": None, "status": "DOWN"}


class PortPairs(Extension):
    table, path, envelope = "port_pairs", "/sfc/port_pairs", "port_pair"
    references = {"ingress": "ports", "egress": "ports"}
    required = tuple(references)
    defaults = NAMED | {"service_function_parameters": {}}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        devices = {self.world.tables["ports"][new[end]]["device_id"] for end in self.references}
        if len(devices) > 1 or "" in devices:
            raise Refuse(400, "Both ports of a pair must belong to one host.", "PortPairIngressNoHost")
        if self.all(ingress=new["ingress"], egress=new["egress"]):
            raise Refuse(400, "These ports are already used by another pair.", "PortPairIngressEgressInUse")


class PortPairGroups(Extension):
    table, path, envelope = "port_pair_groups", "/sfc/port_pair_groups", "port_pair_group"
    defaults = NAMED | {"port_pairs": []}
    lists = {"port_pairs": "port_pairs"}
    updatable = tuple(defaults)

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        self.require_unshared(new, "port_pairs")
        pairs = (self.world.of(PortPairs).get(caller, pair) for pair in new["port_pairs"])
        if any("correlation" not in pair["service_function_parameters"] for pair in pairs):
            raise Refuse(500, "Request Failed: internal server error while processing your request.")

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        self.on_create(caller, found | changes)


class FlowClassifiers(Extension):
    table, path, envelope = "flow_classifiers", "/sfc/flow_classifiers", "flow_classifier"
    references = {"logical_source_port": "ports", "logical_destination_port": "ports"}
    defaults = NAMED | {"ethertype": "IPv4", "l7_parameters": {}} | dict.fromkeys(("protocol", *references, *ENDS))


class PortChains(Extension):
    table, path, envelope = "port_chains", "/sfc/port_chains", "port_chain"
    required = ("port_pair_groups",)
    defaults = NAMED | {"flow_classifiers": [], "chain_parameters": {}}
    lists = {"port_pair_groups": "port_pair_groups", "flow_classifiers": "flow_classifiers"}
    updatable = (*NAMED, *lists)

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        self.require_unshared(new, "flow_classifiers")
        if self.rivals(new, port_pair_groups=new["port_pair_groups"]):
            raise Refuse(409, "These groups are in use by another chain.", "InvalidPortPairGroups")

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        self.on_create(caller, found | changes)


KINDS = (
    *(IKEPolicies, IPsecPolicies, VPNServices, SiteConnections, MeteringLabels, MeteringRules),
    *(TapServices, TapFlows, PortPairs, PortPairGroups, FlowClassifiers, PortChains),
)
