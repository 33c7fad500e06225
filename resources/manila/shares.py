"""Shares and their types. Where no microversion is asked for, Manila answers as 2.0."""

from collections.abc import Iterable

from stoker.resources.contract import Draft, Existing
from stoker.resources.manila.access import RULE, SERVICE, export_paths, set_rules
from stoker.resources.markers import InMetadata
from stoker.resources.nova.pairs import as_text, set_extra_specs
from stoker.resources.rest import RestType, States
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import JsonMap

NAME = Property("string", "Left out, it is made from the stack's name.", update=True)
DESCRIPTION = Property("string", "A note about it.", update=True)
BUSY = {
    *("creating", "extending", "shrinking", "reverting", "replication_change", "manage_starting"),
    *("migrating", "migrating_to", "backup_creating", "backup_restoring"),
}
LABELS = {"name": "display_name", "description": "display_description", "is_public": "is_public"}  # in an update


class Share(RestType):
    description = "A file system that servers mount."
    service, path, envelope = SERVICE, "/shares", "share"
    list_path = "/shares/detail"
    holds_data = True
    marker = InMetadata()
    states = States(
        ready={"available"},
        busy=BUSY,
        error={"error", "error_deleting"},
        undeletable={"error_deleting"},
        locked={*BUSY, "deleting"},
    )
    wire = {
        "share_protocol": "share_proto",
        "snapshot": "snapshot_id",
        "share_network": "share_network_id",
        "access_rules": None,
    }
    properties = {
        "name": NAME,
        "description": DESCRIPTION,
        "share_protocol": Property(
            "string", "How it is mounted.", required=True, allowed=("NFS", "CIFS", "GlusterFS", "HDFS", "CEPHFS")
        ),
        "size": Property("integer", "In GiB.", required=True),
        "snapshot": Property("string", "A snapshot to fill it from.", refers_to="manila.share_snapshot"),
        "share_network": Property("string", "The network that it is served on.", refers_to="manila.share_network"),
        "share_type": Property("string", "Its type, by name or id."),
        "metadata": Property("map", "Keys and values to keep with it.", update=True),
        "is_public": Property("boolean", "Whether every project sees it.", default=False, update=True),
        "access_rules": Property(
            "list", "Who may mount it.", default=[], update=True, items=Property("map", fields=RULE)
        ),
    }
    attributes = {
        "availability_zone": Attribute("string", "The zone that holds it."),
        "host": Attribute("string", "Its back end, which only admins are shown."),
        "export_locations": Attribute("list", "The paths to mount."),
        "share_server_id": Attribute("string", "The server that exports it, which only admins are shown."),
        "created_at": Attribute("string", "When it was made."),
        "status": Attribute("string", "Manila's status.", live=True),
        "project_id": Attribute("string", "The project that owns it."),
    }

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        return super().to_wire(resource, properties) | {"metadata": as_text(properties.get("metadata"))}

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        return {name: found[name] for name in LABELS}

    async def fetch(self, resource: Existing) -> JsonMap:
        """The share itself also lists the paths that only an admin can mount."""
        found = await super().fetch(resource)
        paths = await export_paths(resource, self.url(resource)) if found["status"] == "available" else []
        return found | {"export_locations": paths}

    async def configure(self, resource: Existing) -> None:
        if resource.properties["access_rules"]:
            await self._set_rules(resource)

    async def update(self, resource: Existing) -> None:
        body = {"description": ""} | await self.create_body(resource)
        if labels := {field: body[name] for name, field in LABELS.items() if name in resource.changed}:
            await self.change(resource, labels)  # only an admin may send a true is_public, even unchanged
        if "metadata" in resource.changed:
            metadata = self.marker.stamp({"metadata": body["metadata"]}, resource.token)
            await self.call(resource, "PUT", f"{self.url(resource)}/metadata", metadata)
        if "access_rules" in resource.changed:
            await self._set_rules(resource)

    async def _set_rules(self, resource: Existing) -> None:
        await self.observe(resource)  # only a share that is available takes rules
        await set_rules(resource, self.url(resource))


class ShareType(RestType):
    description = "A kind of share that users can choose."
    service, path, envelope = SERVICE, "/types", "share_type"
    properties = {
        "name": Property("string", "Its name.", required=True),
        "is_public": Property("boolean", "Whether every project may use it.", default=True),
        "driver_handles_share_servers": Property("boolean", "Whether Manila makes the servers.", required=True),
        "snapshot_support": Property("boolean", "Whether its shares can have snapshots.", default=True),
        "extra_specs": Property("map", "What else it asks of a back end.", update=True),
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"share type {properties['name']}"]

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        fixed = {name: properties[name] for name in ("driver_handles_share_servers", "snapshot_support")}
        specs = {name: str(value) for name, value in (properties.get("extra_specs", {}) | fixed).items()}
        return {
            "name": properties["name"],
            "os-share-type-access:is_public": properties["is_public"],
            "extra_specs": specs,
        }

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        return {}

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        return await super().search(resource, {"is_public": "all"})

    async def update(self, resource: Existing) -> None:
        specs = self.to_wire(resource, resource.properties)["extra_specs"]
        await set_extra_specs(resource, self.service, f"{self.url(resource)}/extra_specs", specs)
