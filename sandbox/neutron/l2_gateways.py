"""networking-l2gw: gateways and their connections are kept. No switch is spoken to."""

from stoker.sandbox.neutron.base import NeutronCollection, invalid
from stoker.sandbox.service import Caller, Refuse
from stoker.schemas.values import JsonMap

VLANS = "segmentation_id"


def _stored(device: JsonMap) -> JsonMap:
    if any(each.get(VLANS) == [] for each in device["interfaces"]):
        raise invalid("a list of segmentation ids is empty")
    return device | {"interfaces": [each | {VLANS: [*map(str, each.get(VLANS, ()))]} for each in device["interfaces"]]}


class Gateways(NeutronCollection):
    table, path, envelope = "l2_gateways", "/l2-gateways", "l2_gateway"
    required, defaults, admin_only = ("devices",), {"name": ""}, True
    updatable = ("name", "devices")

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        new["devices"] = [_stored(device) | {"id": self.new_id()} for device in new["devices"]]

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        """Only the interfaces of a device can change, and one that is left out stays."""
        devices = {device["device_name"]: device for device in found["devices"]}
        for device in changes.get("devices", ()):
            if device["device_name"] not in devices:
                raise Refuse(404, f"The gateway has no device {device['device_name']}.", "L2GatewayDeviceNotFound")
            devices[device["device_name"]] = devices[device["device_name"]] | _stored(device)
        changes["devices"] = [*devices.values()]

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if self.others(Connections.table, l2_gateway_id=found["id"]):
            raise Refuse(409, "The gateway has connections.", "L2GatewayInUse")


class Connections(NeutronCollection):
    table, path, envelope = "l2_gateway_connections", "/l2-gateway-connections", "l2_gateway_connection"
    methods, admin_only = ("GET", "POST", "DELETE"), True
    references = {"l2_gateway_id": Gateways.table, "network_id": "networks"}
    required, defaults = tuple(references), {VLANS: ""}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        devices = self.world.tables[Gateways.table][new["l2_gateway_id"]]["devices"]
        if bool(new[VLANS]) == any(each[VLANS] for device in devices for each in device["interfaces"]):
            raise invalid("exactly one of the gateway and the connection gives the segmentation id")
        if self.all(l2_gateway_id=new["l2_gateway_id"], network_id=new["network_id"]):
            raise Refuse(409, "The network is connected to this gateway already.", "L2GatewayConnectionExists")
