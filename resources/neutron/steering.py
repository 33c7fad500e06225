"""Traffic that is copied to a port (Tap as a Service), or led through a chain of them (service function chaining)."""

from dataclasses import replace

from stoker.resources.neutron import base
from stoker.resources.neutron.vpn import NAMED
from stoker.schemas.properties import Property

TAP_NAMED = {name: replace(declared, default="") for name, declared in NAMED.items()}
PORT_NUMBERS = {
    f"{end}_port_range_{bound}": Property("integer", f"The {word} {end} port number.", range=(1, 65535))
    for end in ("source", "destination")
    for bound, word in (("min", "lowest"), ("max", "highest"))
}


def _port(meaning: str, *, required: bool = True) -> Property:
    return Property("string", meaning, required=required, refers_to="neutron.port")


def _ids(meaning: str, kind: str) -> Property:
    return Property("list", meaning, required=True, update=True, items=Property("string", refers_to=f"neutron.{kind}"))


class TapService(base.NeutronType):
    description = "A port that receives copies of other ports' traffic."
    path, envelope = "/taas/tap_services", "tap_service"
    wire = {"port": "port_id"}
    properties = TAP_NAMED | {"port": _port("Where the copies go.")}


class TapFlow(base.NeutronType):
    description = "Copies one port's traffic to a tap service."
    path, envelope = "/taas/tap_flows", "tap_flow"
    wire = {"port": "source_port", "tap_service": "tap_service_id"}
    properties = TAP_NAMED | {
        "port": _port("The port that is listened to."),
        "tap_service": Property("string", "The tap service.", required=True, refers_to="neutron.taas.tap_service"),
        "direction": Property("string", "Which traffic is copied.", default="BOTH", allowed=("IN", "OUT", "BOTH")),
        "vlan_filter": Property("string", "Only these VLANs, such as 9,18-27.", pattern=r"\d+(-\d+)?(,\d+(-\d+)?)*"),
    }


class PortPair(base.NeutronType):
    description = "The way into and out of one server that handles passing traffic."
    path, envelope = "/sfc/port_pairs", "port_pair"
    properties = NAMED | {
        "ingress": _port("The way in."),
        "egress": _port("The way out, which may be the same port."),
        "service_function_parameters": Property("map", "Settings for the driver.", default={"correlation": None}),
    }


class PortPairGroup(base.NeutronType):
    description = "Port pairs that share the work of one step in a chain."
    path, envelope = "/sfc/port_pair_groups", "port_pair_group"
    properties = NAMED | {"port_pairs": _ids("The pairs.", "port_pair")}


class FlowClassifier(base.NeutronType):
    description = "Says which traffic enters a chain."
    path, envelope = "/sfc/flow_classifiers", "flow_classifier"
    properties = NAMED | {
        "protocol": Property("string", "The protocol.", allowed=("tcp", "udp", "icmp")),
        "ethertype": Property("string", "The IP version.", default="IPv4", allowed=("IPv4", "IPv6")),
        "source_ip_prefix": Property("string", "The block that it comes from.", custom="net_cidr"),
        "destination_ip_prefix": Property("string", "The block that it goes to.", custom="net_cidr"),
        **PORT_NUMBERS,
        "logical_source_port": _port("The port that it comes from.", required=False),
        "logical_destination_port": _port("The port that it goes to.", required=False),
        "l7_parameters": Property("map", "Conditions on its content, for the driver."),
    }


class PortChain(base.NeutronType):
    description = "Leads traffic through groups of port pairs, in order."
    path, envelope = "/sfc/port_chains", "port_chain"
    properties = NAMED | {
        "port_pair_groups": _ids("The steps.", "port_pair_group"),
        "flow_classifiers": replace(_ids("The traffic.", "flow_classifier"), required=False, default=[]),
        "chain_parameters": Property("map", "Settings for the driver.", default={"correlation": "mpls"}),
    }
