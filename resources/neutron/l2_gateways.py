"""Bridges between Neutron's networks and the VLANs of hardware switches, from networking-l2gw."""

from collections.abc import Iterable

from stoker.resources.contract import Draft
from stoker.resources.markers import Unmarked
from stoker.resources.neutron import base
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap

INTERFACE = {
    "name": Property("string", "Its name on the switch.", required=True),
    "segmentation_id": Property("list", "Its VLANs. Left out, each connection names one.", items=Property("string")),
}
DEVICE = {
    "device_name": Property("string", "The switch's name.", required=True),
    "interfaces": Property(
        "list", "Its sockets that take part.", required=True, items=Property("map", fields=INTERFACE)
    ),
}


def _switches(properties: JsonMap) -> set[object]:
    return {device.get("device_name") for device in base.entries(properties.get("devices"))}


class Gateway(base.NeutronType):
    description = "Sockets of hardware switches, to which networks can be bridged."
    path, envelope = "/l2-gateways", "l2_gateway"
    marker = Unmarked()
    properties = {
        "name": Property("string", "Its name.", required=True, update=True),
        "devices": Property(
            "list",
            "The switches. Adding one, or taking one out, replaces the gateway.",
            required=True,
            update=True,
            items=Property("map", fields=DEVICE),
        ),
    }

    def replaced_by(self, changed: frozenset[str], old: JsonMap, new: JsonMap) -> Iterable[str]:
        """An update is refused if it names a new switch, and silently keeps one that it leaves out."""
        return ["devices"] if _switches(old) != _switches(new) else []

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        """An empty list of VLANs would be refused."""
        devices = [
            device | {"interfaces": [{key: each[key] for key in each if each[key]} for each in device["interfaces"]]}
            for device in properties.get("devices", ())
        ]
        return properties | {"devices": devices} if devices else properties


class Connection(base.NeutronType):
    description = "Bridges a network to an L2 gateway."
    path, envelope = "/l2-gateway-connections", "l2_gateway_connection"
    marker = Unmarked(("l2_gateway_id", "network_id"))
    properties = {
        "l2_gateway_id": Property("string", "The gateway.", required=True),
        "network_id": Property("string", "The network.", required=True, refers_to="neutron.network"),
        "segmentation_id": Property("string", "The VLAN, if the gateway's sockets name none."),
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        yield f"the bridge from {properties['network_id']} to {properties['l2_gateway_id']}"
