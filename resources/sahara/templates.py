"""The templates that Sahara builds clusters from. It refuses to change one that a cluster uses."""

from collections.abc import Iterable

from stoker.resources.contract import Draft, Existing
from stoker.resources.lookups import UUID
from stoker.resources.sahara.base import DESCRIPTION, GENERATED, HOST_NAME, SHARES, CheckedWhole
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap

_TEXT = Property("string")
_COMMON = {
    "name": Property("string", GENERATED, update=True, length=(1, 50), pattern=HOST_NAME),
    "description": DESCRIPTION,
    "plugin_name": Property("string", "Sahara's plug-in.", required=True, update=True, custom="sahara.plugin"),
    "hadoop_version": Property("string", "The version of that plug-in.", required=True, update=True),
    "shares": SHARES,
}
_NODE_GROUP = {
    "name": Property("string", "Part of the host name of each node.", required=True),
    "count": Property("integer", "How many nodes.", required=True, range=(1, None)),
    "node_group_template_id": Property(
        "string", "How they are made.", required=True, refers_to="sahara.node_group_template"
    ),
}


class NodeGroupTemplate(CheckedWhole):
    description = "How one kind of node in a Sahara cluster is made, and what runs on it."
    path, envelope = "/node-group-templates", "node_group_template"
    wire = {"flavor": "flavor_id"}
    cleared = dict.fromkeys(
        ("volume_type", "availability_zone", "volumes_availability_zone", "floating_ip_pool", "image_id")
    )
    properties = _COMMON | {
        "flavor": Property("string", "The size of each node.", required=True, update=True, refers_to="nova.flavor"),
        "volumes_per_node": Property("integer", "How many volumes.", default=0, update=True, range=(0, None)),
        "volumes_size": Property("integer", "The size of each volume, in GB.", update=True, range=(1, None)),
        "volume_type": Property("string", "The type of those volumes.", update=True, custom="cinder.vtype"),
        "security_groups": Property("list", "Names or ids of groups for the nodes.", update=True, items=_TEXT),
        "auto_security_group": Property("boolean", "Add a group that opens what the processes need.", update=True),
        "availability_zone": Property("string", "Where the nodes run.", update=True),
        "volumes_availability_zone": Property("string", "Where the volumes are made.", update=True),
        "node_processes": Property(
            "list", "What runs on each node.", required=True, update=True, length=(1, None), items=_TEXT
        ),
        "floating_ip_pool": Property(
            "string", "The network that gives each node a floating IP.", update=True, refers_to="neutron.network"
        ),
        "node_configs": Property("map", "Settings for the processes, by service.", update=True),
        "image_id": Property("string", "Overrides the cluster's image.", update=True, refers_to="sahara.image"),
        "is_proxy_gateway": Property("boolean", "Sahara reaches the other nodes through these.", update=True),
        "volume_local_to_instance": Property("boolean", "Keep each volume on its node's host.", update=True),
        "use_autoconfig": Property("boolean", "Let the plug-in tune the settings to the flavor.", update=True),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        volumes = properties.get("volumes_per_node")
        if isinstance(volumes, int) and volumes and "volumes_size" not in properties:
            yield "volumes_per_node needs volumes_size."

    async def create_body(self, resource: Draft) -> JsonMap:
        return await self._with_type_name(resource, await super().create_body(resource))

    async def update_body(self, resource: Existing) -> JsonMap:
        return await self._with_type_name(resource, await super().update_body(resource))

    async def _with_type_name(self, resource: Draft, body: JsonMap) -> JsonMap:
        """Sahara knows a volume type only by name, and `get_resource` gives an id."""
        if UUID.fullmatch(body.get("volume_type") or ""):
            found = await resource.cloud.get("block-storage", f"/types/{body['volume_type']}")
            return body | {"volume_type": found["volume_type"]["name"]}
        return body

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        live = super().from_wire(resource, found)
        if UUID.fullmatch(resource.properties.get("volume_type", "")):
            live.pop("volume_type", None)
        return live


class ClusterTemplate(CheckedWhole):
    description = "The node groups and settings of a Sahara cluster."
    path, envelope = "/cluster-templates", "cluster_template"
    cleared = {"default_image_id": None, "neutron_management_network": None}
    properties = _COMMON | {
        "default_image_id": Property("string", "The image of the nodes.", update=True, refers_to="sahara.image"),
        "neutron_management_network": Property(
            "string", "The network of the nodes.", update=True, refers_to="neutron.network"
        ),
        "anti_affinity": Property("list", "Processes whose nodes must not share a host.", update=True, items=_TEXT),
        "cluster_configs": Property("map", "Settings for the whole cluster, by service.", update=True),
        "node_groups": Property("list", "The nodes to make.", update=True, items=Property("map", fields=_NODE_GROUP)),
        "use_autoconfig": Property("boolean", "Let the plug-in tune the settings to the flavors."),
    }

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        """Sahara copies each group's whole template into it, and keeps no order."""
        order = {group["name"]: place for place, group in enumerate(resource.properties.get("node_groups", ()))}
        groups = [{field: group.get(field) for field in _NODE_GROUP} for group in found["node_groups"]]
        groups.sort(key=lambda group: order.get(group["name"], len(order)))
        return super().from_wire(resource, found | {"node_groups": groups})
