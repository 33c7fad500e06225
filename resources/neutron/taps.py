"""Tap as a Service: traffic that is copied to a port."""

from dataclasses import replace

from stoker.resources.neutron import base
from stoker.resources.rest import States
from stoker.schemas.properties import Property

NAMED = {name: replace(declared, default="") for name, declared in base.NAMED.items()}
# DOWN until an agent has set it up, which it cannot while the port is not plugged in.
STATES = States(ready={"ACTIVE", "DOWN"}, busy={"PENDING_CREATE", "PENDING_UPDATE"}, error={"ERROR"})


class TapService(base.NeutronType):
    description = "A port that receives copies of other ports' traffic."
    path, envelope = "/taas/tap_services", "tap_service"
    states = STATES
    wire = {"port": "port_id"}
    properties = NAMED | {"port": Property("string", "Where the copies go.", required=True, refers_to="neutron.port")}


class TapFlow(base.NeutronType):
    description = "Copies one port's traffic to a tap service."
    path, envelope = "/taas/tap_flows", "tap_flow"
    states = STATES
    wire = {"port": "source_port", "tap_service": "tap_service_id"}
    properties = NAMED | {
        "port": Property("string", "The port that is listened to.", required=True, refers_to="neutron.port"),
        "tap_service": Property("string", "The tap service.", required=True, refers_to="neutron.taas.tap_service"),
        "direction": Property("string", "Which traffic is copied.", default="BOTH", allowed=("IN", "OUT", "BOTH")),
        "vlan_filter": Property("string", "Only these VLANs, such as 9,18-27.", pattern=r"\d+(-\d+)?(,\d+(-\d+)?)*"),
    }
