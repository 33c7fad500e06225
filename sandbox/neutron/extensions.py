"""Neutron's optional extensions: VPN, metering, taps and service chains. Only fields and references are checked."""

from stoker.sandbox.neutron.base import NeutronCollection, invalid
from stoker.sandbox.service import Caller, Refuse
from stoker.schemas.values import JsonMap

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
    updatable = tuple(NAMED)

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        for kind in KINDS:
            fields = (field for field, table in kind.references.items() if table == self.table)
            if any(self.others(kind.table, **{field: found["id"]}) for field in fields):
                raise Refuse(409, f"The {self.envelope} is in use by a {kind.envelope}.", "InUse")


class IKEPolicies(Extension):
    table, path, envelope = "ikepolicies", "/vpn/ikepolicies", "ikepolicy"
    defaults = ALGORITHMS | {"phase1_negotiation_mode": "main", "ike_version": "v1"}
    updatable = tuple(defaults)


class IPsecPolicies(Extension):
    table, path, envelope = "ipsecpolicies", "/vpn/ipsecpolicies", "ipsecpolicy"
    defaults = ALGORITHMS | {"transform_protocol": "esp", "encapsulation_mode": "tunnel"}


class VPNServices(Extension):
    table, path, envelope = "vpnservices", "/vpn/vpnservices", "vpnservice"
    required = ("router_id",)
    defaults = NAMED | {"admin_state_up": True, "subnet_id": None, "status": "PENDING_CREATE"}
    references = {"router_id": "routers", "subnet_id": "subnets"}
    updatable = (*NAMED, "admin_state_up")

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if not self.world.tables["routers"][new["router_id"]].get("external_gateway_info"):
            raise invalid("the router has no gateway")


class SiteConnections(Extension):
    table, path, envelope = "ipsec_site_connections", "/vpn/ipsec-site-connections", "ipsec_site_connection"
    references = {"vpnservice_id": "vpnservices", "ikepolicy_id": "ikepolicies", "ipsecpolicy_id": "ipsecpolicies"}
    required = (*references, "peer_address", "peer_id", "peer_cidrs", "psk")
    defaults = NAMED | {"admin_state_up": True, "mtu": 1500, "initiator": "bi-directional", "dpd": {}}
    updatable = (*NAMED, "admin_state_up")

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if new["dpd"].keys() - {"action", "interval", "timeout"}:
            raise invalid("dpd takes an action, an interval and a timeout")
        new |= {"auth_mode": "psk", "route_mode": "static", "status": "PENDING_CREATE"}
        self.later(new, status="DOWN")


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


class TapServices(Extension):
    table, path, envelope = "tap_services", "/taas/tap_services", "tap_service"
    references, required, defaults = {"port_id": "ports"}, ("port_id",), NAMED

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        self.sweep("tap_flows", tap_service_id=found["id"])


class TapFlows(Extension):
    table, path, envelope = "tap_flows", "/taas/tap_flows", "tap_flow"
    references = {"source_port": "ports", "tap_service_id": "tap_services"}
    required = (*references, "direction")
    defaults = NAMED | {"vlan_filter": None}


class PortPairs(Extension):
    table, path, envelope = "port_pairs", "/sfc/port_pairs", "port_pair"
    references = {"ingress": "ports", "egress": "ports"}
    required = tuple(references)
    defaults = NAMED | {"service_function_parameters": {}}


class PortPairGroups(Extension):
    table, path, envelope = "port_pair_groups", "/sfc/port_pair_groups", "port_pair_group"
    defaults = NAMED | {"port_pairs": []}
    updatable = tuple(defaults)


class FlowClassifiers(Extension):
    table, path, envelope = "flow_classifiers", "/sfc/flow_classifiers", "flow_classifier"
    references = {"logical_source_port": "ports", "logical_destination_port": "ports"}
    defaults = NAMED | {"ethertype": "IPv4", "l7_parameters": {}} | dict.fromkeys(("protocol", *references, *ENDS))


class PortChains(Extension):
    table, path, envelope = "port_chains", "/sfc/port_chains", "port_chain"
    required = ("port_pair_groups",)
    defaults = NAMED | {"flow_classifiers": [], "chain_parameters": {}}
    updatable = (*NAMED, "port_pair_groups", "flow_classifiers")


KINDS = (
    *(IKEPolicies, IPsecPolicies, VPNServices, SiteConnections, MeteringLabels, MeteringRules),
    *(TapServices, TapFlows, PortPairs, PortPairGroups, FlowClassifiers, PortChains),
)
