"""Trunks."""

from collections.abc import Iterable

from stoker.resources.contract import Draft, Existing
from stoker.resources.neutron import base
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import JsonMap

SUB_PORT = Property(
    "map",
    fields={
        "port": Property("string", "The port.", required=True, refers_to="neutron.port"),
        "segmentation_type": Property("string", "How its traffic is told apart.", required=True, allowed=("vlan",)),
        "segmentation_id": Property("integer", "The VLAN that the guest sees.", required=True, range=(1, 4094)),
    },
)


def _renamed(entries: Iterable[JsonMap], old: str, new: str) -> list[JsonMap]:
    return [{new if key == old else key: value for key, value in entry.items()} for entry in entries]


class Trunk(base.NeutronType):
    description = "Carries several ports' traffic, as VLANs, through one port."
    path, envelope = "/trunks", "trunk"
    states = base.STATES
    wire = {"port": "port_id"}
    cleared = {"admin_state_up": True}
    properties = {
        "name": base.NAME,
        "port": Property("string", "The parent port.", required=True, immutable=True, refers_to="neutron.port"),
        "sub_ports": Property("list", "The ports that it carries.", update=True, items=SUB_PORT),
        "description": base.DESCRIPTION,
        "admin_state_up": Property("boolean", "Whether its ports may be changed.", update=True),
    }
    attributes = {"port_id": Attribute("string", "The id of the parent port.")}

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"trunk on port {properties.get('port')}"]

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        body = super().to_wire(resource, properties)
        return body | {"sub_ports": _renamed(body["sub_ports"], "port", "port_id")} if "sub_ports" in body else body

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        return super().from_wire(resource, found) | {"sub_ports": _renamed(found["sub_ports"], "port_id", "port")}

    async def update(self, resource: Existing) -> None:
        body = await self.update_body(resource)
        sub_ports = body.pop("sub_ports", None)
        if body.get("admin_state_up"):  # a trunk that is switched off keeps its ports as they are
            await self.change(resource, body)
            body = {}
        if sub_ports is not None:
            await self._set_sub_ports(resource, sub_ports)
        if body:
            await self.change(resource, body)

    async def delete(self, resource: Existing) -> None:
        if not (await self.fetch(resource))["admin_state_up"]:  # Neutron deletes none that is switched off
            await self.change(resource, {"admin_state_up": True})
        await super().delete(resource)

    async def _set_sub_ports(self, resource: Existing, wanted: list[JsonMap]) -> None:
        """Those that others added, as a container runtime does, are left alone."""
        before = _renamed(resource.previous.get("sub_ports", ()), "port", "port_id")
        ours = await base.ever_asked(resource, "sub_ports", wanted, before)
        present = (await self.fetch(resource))["sub_ports"]
        if stale := [{"port_id": entry["port_id"]} for entry in present if entry in ours and entry not in wanted]:
            await self.call(resource, "PUT", f"{self.url(resource)}/remove_subports", {"sub_ports": stale})
        if missing := [entry for entry in wanted if entry not in present]:
            await self.call(resource, "PUT", f"{self.url(resource)}/add_subports", {"sub_ports": missing})
        resource.data["sub_ports"] = wanted
