"""OS::Ironic::Port."""

import uuid
from collections.abc import Iterable, Sequence

from stoker.resources.contract import Draft, Existing
from stoker.resources.markers import ChosenId
from stoker.resources.outcomes import Gone
from stoker.resources.rest import RestType
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import JsonMap


class Port(RestType):
    description = "A network card of a bare-metal node."
    service, path, id_field = "baremetal", "/ports", "uuid"
    json_patch = True
    marker = ChosenId("uuid")
    wire = {"node": "node_uuid", "portgroup": "portgroup_uuid"}
    cleared = {"pxe_enabled": True, "is_smartnic": False}
    properties = {
        "node": Property("string", "The node that has it.", required=True, update=True, refers_to="ironic.node"),
        "address": Property("string", "Its MAC address.", required=True, update=True),
        "portgroup": Property("string", "The bond that it is part of.", update=True, refers_to="ironic.portgroup"),
        "local_link_connection": Property("map", "The switch and the socket that it is cabled to.", update=True),
        "pxe_enabled": Property("boolean", "Whether the node may boot through it.", update=True),
        "physical_network": Property("string", "The physical network that it is on.", update=True),
        "extra": Property("map", "Your own notes.", update=True),
        "is_smartnic": Property("boolean", "Whether it runs a switch of its own.", update=True),
    }
    attributes = {
        "address": Attribute("string", "Its MAC address."),
        "node_uuid": Attribute("string", "Its node."),
        "portgroup_uuid": Attribute("string", "Its bond."),
        "local_link_connection": Attribute("map", "What it is cabled to."),
        "pxe_enabled": Attribute("boolean", "Whether the node may boot through it."),
        "physical_network": Attribute("string", "Its physical network."),
        "internal_info": Attribute("map", "What Ironic notes about it, such as the Neutron port on it.", live=True),
        "extra": Attribute("map", "Your own notes."),
        "is_smartnic": Attribute("boolean", "Whether it runs a switch of its own."),
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        yield f"the bare-metal port {str(properties['address']).lower()}"

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        return {name: None if value == "" else value for name, value in super().to_wire(resource, properties).items()}

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        """Ironic puts an address in lower case, and shows no text as null."""
        live = {name: "" if value is None else value for name, value in super().from_wire(resource, found).items()}
        wanted = resource.properties.get("address", "")
        return live | {"address": wanted} if live["address"] == wanted.lower() else live

    async def marked(self, resource: Draft) -> Sequence[str]:
        """The list cannot be filtered by id."""
        try:
            return [(await self.call(resource, "GET", f"{self.path}/{uuid.UUID(resource.token)}"))["uuid"]]
        except Gone:
            return ()
