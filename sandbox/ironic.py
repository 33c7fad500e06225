"""Ironic: the ports of two nodes that do nothing."""

import json

from stoker.sandbox.by_uuid import ByUuid
from stoker.sandbox.service import ADMIN, Call, Caller, Refuse, Service
from stoker.sandbox.world import fixed_id
from stoker.schemas.values import Json, JsonMap

SINCE = {
    "pxe_enabled": 19,
    "local_link_connection": 19,
    "portgroup_uuid": 24,
    "physical_network": 34,
    "is_smartnic": 53,
}


def _minor_version(call: Call) -> int:
    """Only recent releases also read OpenStack-API-Version."""
    return int(call.headers.get("X-OpenStack-Ironic-API-Version", "1.1").removeprefix("1."))


class Nodes(ByUuid):
    table, path, plural, methods = "baremetal_nodes", "/nodes", "nodes", ("GET",)

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        named = call is None or _minor_version(call) >= 5
        return {key: value for key, value in found.items() if named or key != "name"}


class Portgroups(ByUuid):
    table, path, methods = "portgroups", "/portgroups", ("GET",)


class Ports(ByUuid):
    table, path, plural = "baremetal_ports", "/ports", "ports"
    required, admin_only, filters = ("node_uuid", "address"), True, ("address", "node_uuid")
    defaults = {
        "extra": {},
        "internal_info": {},
        "local_link_connection": {},
        "pxe_enabled": True,
        "is_smartnic": False,
        "portgroup_uuid": None,
        "physical_network": None,
    }
    updatable = (*required, "extra", *SINCE)

    def fields(self, call: Call) -> JsonMap:
        given = super().fields(call)
        if late := [name for name in given if name in SINCE and _minor_version(call) < SINCE[name]]:
            raise Refuse(406, f"{late[0]} needs a later version of the API.")
        return {"id" if name == "uuid" else name: value for name, value in given.items()}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        self.on_update(caller, new, new)

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        port = found | changes
        changes["address"] = port["address"].lower()
        if port["node_uuid"] not in self.world.tables[Nodes.table]:
            raise Refuse(400, f"There is no node {port['node_uuid']}.")
        if port["physical_network"] == "":
            raise Refuse(400, "A physical network's name cannot be empty.")
        group = port["portgroup_uuid"]
        if group is not None and not self.world.of(Portgroups).all(id=group, node_uuid=port["node_uuid"]):
            raise Refuse(400, f"The node has no port group {group}.")
        if any(other is not found for other in self.all(address=changes["address"])):
            raise Refuse(409, f"Another port has the address {changes['address']}.")


class Ironic(Service):
    type, name, root, root_in_catalog = "baremetal", "ironic", "/v1", False
    microversions = ("1.1", "1.53")
    collections = (Nodes, Portgroups, Ports)

    def seed(self) -> None:
        for name in ("node-1", "node-2"):
            self.world.of(Nodes).create(ADMIN, {"id": fixed_id(name), "name": name})
        bond = {"id": fixed_id("bond-1"), "name": "bond-1", "node_uuid": fixed_id("node-1")}
        self.world.of(Portgroups).create(ADMIN, bond)

    def error_body(self, error: Refuse) -> Json:
        return {"error_message": json.dumps({"faultcode": "Client", "faultstring": str(error), "debuginfo": None})}
