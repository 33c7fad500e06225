"""OS::Cinder::Volume."""

import json
from collections.abc import Iterable

from stoker.resources import copies
from stoker.resources.cinder import attaching, backups
from stoker.resources.contract import Draft, Existing
from stoker.resources.markers import InMetadata
from stoker.resources.nova.pairs import as_text
from stoker.resources.outcomes import Conflict, Failed, NotYet
from stoker.resources.rest import RestType, States
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import UNKNOWN, Json, JsonMap

OFFERED = "awaiting-transfer"  # to another project
AT_REST = {"available", "in-use", "reserved", OFFERED}
BUSY = (attaching.MOVING | attaching.WORKING) - AT_REST
SOURCES = ("snapshot_id", "image", "source_volid")
DETACHED = "detached"  # in `data`: the attachments that an update undid, and has to make again


class Volume(RestType):
    description = "A Cinder volume."
    service, path, envelope = "block-storage", "/volumes", "volume"
    list_path = "/volumes/detail"
    shared_polls = True
    holds_data = True
    marker = InMetadata(filtered=True)
    states = States(
        ready=AT_REST,
        busy=BUSY,
        error={"error", "error_extending", "error_restoring", "error_backing-up", "error_deleting"},
        undeletable={"error_deleting"},
        gone={"deleted"},
    )
    wire = {"image": "imageRef", "scheduler_hints": None, "read_only": None, "multiattach": None}
    wire_attributes = {"display_name": "name", "display_description": "description"}
    properties = {
        "name": Property("string", "The volume's name.", update=True),
        "description": Property("string", "What the volume is for.", update=True),
        "size": Property("integer", "In GiB. It can grow, and cannot shrink.", update=True, range=(1, None)),
        "availability_zone": Property("string", "The zone that holds the volume."),
        "volume_type": Property("string", "The volume's type.", update=True, refers_to="cinder.vtype"),
        "metadata": Property("map", "Keys and values to keep with the volume.", default={}, update=True),
        "image": Property("string", "An image to fill it from.", refers_to="glance.image", old_names=["imageRef"]),
        "snapshot_id": Property("string", "A snapshot to fill it from.", refers_to="cinder.snapshot"),
        "source_volid": Property("string", "A volume to copy.", refers_to="cinder.volume"),
        "backup_id": Property(
            "string", "A backup to fill it from. A change overwrites the data.", update=True, refers_to="cinder.backup"
        ),
        "scheduler_hints": Property("map", "Hints for Cinder's choice of a back end."),
        "read_only": Property("boolean", "Whether servers may only read it.", update=True),
        "multiattach": Property(
            "boolean", "Whether its type must let several servers attach it.", default=False, support="hidden"
        ),
    }
    attributes = {
        "availability_zone": Attribute("string", "The zone that holds the volume."),
        "size": Attribute("string", "In GiB."),
        "snapshot_id": Attribute("string", "The snapshot that it was filled from."),
        "display_name": Attribute("string", "The volume's name."),
        "display_description": Attribute("string", "The volume's description."),
        "volume_type": Attribute("string", "The name of its type."),
        "metadata": Attribute("string", "The metadata, as JSON text."),
        "metadata_values": Attribute("map", "The metadata."),
        "source_volid": Attribute("string", "The volume that it is a copy of."),
        "status": Attribute("string", "Cinder's status.", live=True),
        "created_at": Attribute("string", "When it was made."),
        "bootable": Attribute("string", "Whether a server can boot from it."),
        "encrypted": Attribute("string", "Whether its data is encrypted."),
        "attachments": Attribute("string", "The attachments, as text.", live=True, support="deprecated"),
        "attachments_list": Attribute("list", "Where it is attached.", live=True),
        "multiattach": Attribute("boolean", "Whether several servers can attach it."),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        sources = [name for name in SOURCES if properties.get(name) not in (None, "", UNKNOWN)]
        if len(sources) > 1:
            yield f"A volume has one source, but this one has {' and '.join(sources)}."
        if not any(properties.get(name) for name in ("size", "backup_id", "snapshot_id", "source_volid")):
            yield "A volume needs a size, or one of backup_id, snapshot_id and source_volid to take it from."

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        body = super().to_wire(resource, properties)
        return body | {"metadata": as_text(body["metadata"])} if "metadata" in body else body

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        flags = {"read_only": _is_read_only(found), "metadata": _own_metadata(found)}
        if flags["metadata"] == as_text(resource.properties["metadata"]):
            flags["metadata"] = resource.properties["metadata"]
        return {"name": found["name"], "description": found["description"] or "", "size": found["size"]} | flags

    def attribute_of(self, resource: Existing, found: JsonMap, name: str) -> Json:
        """Templates rely on Heat giving most of these as text, "None" and "False" included."""
        match name:
            case "metadata":
                return json.dumps(found["metadata"])
            case "metadata_values":
                return found["metadata"]
            case "attachments_list":
                return found["attachments"]
            case "display_name" | "display_description" | "multiattach":
                return super().attribute_of(resource, found, name)
        return str(found.get(name))

    def check_change(self, old: JsonMap, changed: JsonMap) -> None:
        if isinstance(size := changed.get("size"), int) and size < (old.get("size") or 0):
            raise Failed(f"Shrinking volume is not supported: it has {old['size']} GiB, and {size} is asked for.")

    def judge(self, resource: Existing, found: JsonMap) -> None:
        super().judge(resource, found)
        if resource.properties.get("multiattach") and not found["multiattach"]:
            raise Failed("Only one server can attach the volume. For multiattach, Cinder needs a volume_type with it.")

    async def create(self, resource: Draft) -> str:
        wanted = resource.properties
        body = {name: value for name, value in (await self.create_body(resource)).items() if value != ""}
        if "backup_id" in body:
            body = {name: value for name, value in body.items() if name not in {*SOURCES, "imageRef"}}
        request: JsonMap = {"volume": self.marker.stamp(body, resource.token)}
        if wanted.get("scheduler_hints"):
            request["OS-SCH-HNT:scheduler_hints"] = wanted["scheduler_hints"]
        made = await resource.cloud.post(
            self.service, self.path, request, version="3.47" if "backup_id" in body else None
        )
        return str(made["volume"]["id"])

    async def configure(self, resource: Existing) -> None:
        if resource.properties.get("backup_id") or resource.properties.get("read_only"):
            await self._at_rest(resource)
            if resource.properties.get("backup_id"):
                await self._label(resource)
            if resource.properties.get("read_only"):
                await self._act(resource, "os-update_readonly_flag", {"readonly": True})

    async def observe(self, resource: Existing) -> JsonMap:
        try:
            return await super().observe(resource)
        except Failed as error:
            if type(error) is Failed and (reason := await self._last_complaint(resource)):
                raise Failed(str(error).replace("no reason was given", reason)) from error
            raise

    async def update(self, resource: Existing) -> None:
        volume = await self._at_rest(resource)
        await self._extend(resource, volume)
        await self._retype(resource, volume)
        await self._change_unattached(resource, volume)
        if resource.changed & {"name", "description", "metadata", "backup_id"}:
            await self._label(resource)

    async def delete(self, resource: Existing) -> None:
        volume = await self.fetch(resource)
        if volume["status"] in BUSY:
            raise NotYet(f"The volume is {volume['status']}")
        if volume["attachments"] or volume["status"] == "reserved":
            holders = ", ".join(attachment["server_id"] for attachment in volume["attachments"]) or "a server"
            raise Conflict(f"The volume is in use by {holders}.")
        if volume["status"] == OFFERED:
            raise Conflict("The volume is on offer to another project. Delete that transfer first.")
        if volume["status"] != "deleting":
            await super().delete(resource)

    async def snapshot(self, resource: Existing) -> None:
        if copies.NAME not in resource.progress:
            await self._at_rest(resource)
        await backups.save(resource)

    async def delete_snapshot(self, resource: Existing) -> None:
        await backups.remove(resource)

    def restored(self, properties: JsonMap, data: JsonMap) -> JsonMap:
        return properties | {"backup_id": data[backups.SAVED]} if backups.SAVED in data else properties

    async def _at_rest(self, resource: Existing) -> JsonMap:
        volume = await self.fetch(resource)
        if volume["status"] in BUSY:
            raise NotYet(f"The volume is {volume['status']}")
        if volume["status"] not in AT_REST:
            reason = await self._last_complaint(resource) or "no reason was given"
            raise Failed(f'The volume went to status {volume["status"]} due to "{reason}"')
        return volume

    async def _last_complaint(self, resource: Existing) -> str | None:
        """A volume has no field for a reason. Cinder keeps those as messages."""
        query = {"resource_uuid": resource.id, "sort": "created_at:desc", "limit": 1}
        try:
            messages = (await resource.cloud.get(self.service, "/messages", query=query, version="3.5"))["messages"]
        except Failed:
            return None
        return next((message["user_message"] for message in messages if message["resource_uuid"] == resource.id), None)

    async def _act(self, resource: Existing, action: str, body: JsonMap, version: str | None = None) -> None:
        await resource.cloud.post(self.service, f"{self.url(resource)}/action", {action: body}, version=version)

    async def _ask_once(self, resource: Existing, action: str, body: JsonMap, version: str | None = None) -> None:
        """Cinder answers some requests that it cannot meet by leaving the volume as it was."""
        if resource.progress.get(action) == body:
            reason = await self._last_complaint(resource) or "no reason was given"
            raise Failed(f"Cinder could not {action.removeprefix('os-')} the volume: {reason}")
        await self._act(resource, action, body, version)
        resource.progress[action] = body
        raise NotYet(f"The volume awaits {action}")

    async def _extend(self, resource: Existing, volume: JsonMap) -> None:
        size = resource.properties.get("size")
        if "size" not in resource.changed or size in (None, volume["size"]):
            return
        self.check_change(volume, {"size": size})
        await self._ask_once(resource, "os-extend", {"new_size": size}, "3.42" if volume["attachments"] else None)

    async def _retype(self, resource: Existing, volume: JsonMap) -> None:
        wanted = resource.properties.get("volume_type")
        if "volume_type" not in resource.changed or not wanted:
            return
        kinds = await resource.cloud.list(self.service, "/types", "volume_types", query={"is_public": "None"})
        names = {found["name"] for found in kinds if found["id"] == wanted}
        if volume["volume_type"] not in {wanted, *names}:
            await self._ask_once(resource, "os-retype", {"new_type": wanted, "migration_policy": "never"})

    async def _change_unattached(self, resource: Existing, volume: JsonMap) -> None:
        """Cinder restores a backup and sets the read-only flag only on a volume that no server has."""
        backup, read_only = resource.properties.get("backup_id"), bool(resource.properties.get("read_only"))
        restored = resource.data.get("restored", resource.previous.get("backup_id"))
        restoring = "backup_id" in resource.changed and backup and backup != restored
        flagging = "read_only" in resource.changed and read_only != _is_read_only(volume)
        if restoring or flagging:
            if DETACHED not in resource.data:
                resource.data[DETACHED] = [[found["server_id"], found["device"]] for found in volume["attachments"]]
                await resource.checkpoint()
            for server_id, _ in resource.data[DETACHED]:
                await attaching.detach(resource, server_id, resource.id)
        if flagging:
            await self._act(resource, "os-update_readonly_flag", {"readonly": read_only})
        if restoring:
            await self.call(resource, "POST", f"/backups/{backup}/restore", {"restore": {"volume_id": resource.id}})
            resource.data["restored"] = backup
            raise NotYet("The volume is being restored")
        for server_id, device in resource.data.get(DETACHED, ()):
            await attaching.attach(resource, server_id, resource.id, device=device)
        resource.data.pop(DETACHED, None)

    async def _label(self, resource: Existing) -> None:
        """All three are sent, since restoring a backup brings back those of the volume that it was taken of."""
        body = await self.create_body(resource)
        await self.change(
            resource, {"description": ""} | {n: body[n] for n in ("name", "description", "metadata") if n in body}
        )


def _is_read_only(volume: JsonMap) -> bool:
    return bool(volume["metadata"].get("readonly") == "True")


def _own_metadata(volume: JsonMap) -> JsonMap:
    return {key: value for key, value in volume["metadata"].items() if key not in ("readonly", "attached_mode")}
