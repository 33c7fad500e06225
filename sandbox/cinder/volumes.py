"""Volumes, and the snapshots and backups that are taken of them. None holds any data."""

import json

from stoker.sandbox.actions import add_actions, require_text
from stoker.sandbox.cinder.types import DEFAULT_TYPE, VolumeTypes
from stoker.sandbox.collection import Collection
from stoker.sandbox.glance import Images
from stoker.sandbox.quotas import limits_of, require_room
from stoker.sandbox.service import Answer, Call, Caller, Refuse
from stoker.schemas.values import Json, JsonMap

ZONE = "nova"
CAPACITY = 1_000_000  # GiB. A larger volume is accepted, and then finds no back end
NO_BACK_END = "schedule allocate volume: Could not find any available weighted backend."


def require_status(volume: JsonMap, purpose: str, *statuses: str) -> None:
    if volume["status"] not in statuses:
        wanted = " or ".join(statuses)
        raise Refuse(
            400,
            f"Volume {volume['id']} status must be {wanted} to {purpose}, but it is {volume['status']}.",
        )


class Volumes(Collection):
    table, path, envelope = "volumes", "/volumes", "volume"
    detail = newest_first = True
    create_status, delete_status = 202, 202
    owner = "os-vol-tenant-attr:tenant_id"
    updatable = ["name", "description", "metadata"]
    defaults = {
        **dict.fromkeys(["name", "description", "snapshot_id", "source_volid"]),
        "status": "creating",
        "metadata": {},
        "attachments": [],
        "_flags": {},  # shown among the metadata, but kept apart
        "_messages": [],
    }

    def add_routes(self) -> None:
        super().add_routes()
        add_actions(self, {"os-extend": self._extend, "os-retype": self._retype, "os-update_readonly_flag": self._flag})
        self.service.route("GET", "/messages", self._messages)

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        kind = self.world.of(VolumeTypes).objects[found["_type"]]
        return super().view(found) | {
            "metadata": found["metadata"] | found["_flags"],
            "volume_type": kind["name"],
            "encrypted": bool(kind["_encryption"]),
            "multiattach": kind["extra_specs"].get("multiattach") == "<is> True",
        }

    def matches(self, shown: JsonMap, name: str, wanted: list[str]) -> bool:
        if name == "metadata":
            return bool(json.loads(wanted[-1].replace("'", '"')).items() <= shown[name].items())
        return super().matches(shown, name, wanted)

    def fields(self, call: Call) -> JsonMap:
        fields = super().fields(call)
        return {name: fields[name] for name in fields if name != "backup_id" or call.version >= (3, 47)}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if new.pop("multiattach", False):
            raise Refuse(400, "The multiattach parameter has been removed. Use a volume type that allows it.")
        if (new.get("availability_zone") or ZONE) != ZONE:
            raise Refuse(400, f"Availability zone '{new['availability_zone']}' is invalid.")
        source = self._source(caller, new)
        size = new.get("size") or source.get("size")
        if not isinstance(size, int) or size < max(1, source.get("size", 1), source.get("min_disk", 1)):
            raise Refuse(400, f"Invalid input received: the size {size} is missing, or less than the source needs.")
        if limits_of(self.world, "block-storage", caller.project_id):  # counting reads every volume
            sizes = [size, *(found["size"] for found in self.all(**{self.owner: caller.project_id}))]
            require_room(self.world, "block-storage", caller.project_id, 413, volumes=len(sizes), gigabytes=sum(sizes))
        named = new.pop("volume_type", None) or source.get("_type") or DEFAULT_TYPE
        new |= {"size": size, "availability_zone": ZONE, "user_id": caller.user_id}
        new |= {"bootable": source.get("bootable", "false"), "metadata": require_text(new["metadata"] or {})}
        new["_type"] = self.world.of(VolumeTypes).named(caller, named)["id"]
        self.later(new, "made")

    def made(self, found: JsonMap) -> None:
        if found["size"] > CAPACITY:
            found.update(status="error", _messages=[NO_BACK_END])
        elif found["status"] == "creating":  # Nova may have taken it meanwhile
            found["status"] = "available"

    def _source(self, caller: Caller, new: JsonMap) -> JsonMap:
        tables = {"snapshot_id": "volume_snapshots", "source_volid": "volumes", "backup_id": "volume_backups"}
        given = [name for name in (*tables, "imageRef") if new.get(name)]
        if len(given) > 1:
            raise Refuse(400, f"Invalid input received: May specify only one of {', '.join(given)}.")
        if given == ["imageRef"]:
            image = self.world.of(Images).objects.get(new.pop("imageRef"))
            if not image or image["status"] != "active":
                raise Refuse(400, "Invalid image identifier or unable to access requested image.")
            new["volume_image_metadata"] = {"image_id": image["id"]}
            return {"min_disk": image["min_disk"], "bootable": "true"}
        return self.world.collections[tables[given[0]]].get(caller, new[given[0]]) if given else {}

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        require_text(changes.get("metadata", {}))

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        require_status(found, "delete", "available", "error", "error_restoring", "error_extending")
        if self.world.of(Snapshots).all(volume_id=found["id"]):
            raise Refuse(400, f"Invalid volume: Volume {found['id']} must not have snapshots to be deleted.")
        found["status"] = "deleting"

    def _extend(self, call: Call, found: JsonMap, arguments: Json) -> None:
        require_status(found, "extend", "available", *(["in-use"] if call.version >= (3, 42) else []))
        size = arguments["new_size"]
        if size <= found["size"]:
            raise Refuse(400, "Invalid input received: New size for extend must be greater than current size.")
        self.work(found, "extending", **({"_messages": [NO_BACK_END]} if size > CAPACITY else {"size": size}))

    def _retype(self, call: Call, found: JsonMap, arguments: Json) -> None:
        require_status(found, "retype", "available", "in-use")
        types = self.world.of(VolumeTypes)
        old, new = types.objects[found["_type"]], types.named(call.caller, arguments["new_type"])
        if old is new:
            raise Refuse(400, "Invalid input received: Retype needs volume to be of a different type.")
        stays = (
            bool(old["_encryption"]) != bool(new["_encryption"]) and arguments.get("migration_policy") != "on-demand"
        )
        self.work(found, "retyping", _type=(old if stays else new)["id"])

    def _flag(self, call: Call, found: JsonMap, arguments: Json) -> None:
        require_status(found, "update readonly flag", "available")
        found["_flags"]["readonly"] = str(arguments["readonly"])

    def work(self, found: JsonMap, status: str, **changes: Json) -> None:
        """Be in this status for a while, and then as before, with these changes."""
        self.later(found, status=found["status"], **changes)
        found["status"] = status

    def _messages(self, call: Call) -> Json:
        volume_id = call.option("resource_uuid") or ""
        texts = self.objects.get(volume_id, self.defaults)["_messages"]
        return {"messages": [{"resource_uuid": volume_id, "user_message": text} for text in texts]}

    # For Nova.

    def reserve(self, found: JsonMap) -> None:
        require_status(found, "reserve", "available", *(["in-use"] if self.view(found)["multiattach"] else []))
        found["status"] = "reserved"

    def attached(self, found: JsonMap, server_id: str, device: str) -> None:
        ids = {"id": found["id"], "volume_id": found["id"], "attachment_id": self.new_id(), "server_id": server_id}
        found["attachments"].append(ids | {"device": device, "host_name": None})
        found["status"] = "in-use"

    def detached(self, found: JsonMap, server_id: str) -> None:
        found["attachments"] = [entry for entry in found["attachments"] if entry["server_id"] != server_id]
        found["status"] = "in-use" if found["attachments"] else "available"


class Snapshots(Collection):
    table, path, envelope, plural = "volume_snapshots", "/snapshots", "snapshot", "snapshots"
    detail = True
    create_status, delete_status = 202, 202
    required = ["volume_id"]
    defaults = {"name": None, "description": None, "status": "creating"}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        volume = self.world.of(Volumes).get(caller, new["volume_id"])
        require_status(volume, f"take a {self.envelope}", "available", *(["in-use"] if new.pop("force", False) else []))
        new |= {name: volume[name] for name in ("size", "bootable", "_type")}
        self.later(new, status="available")


class Backups(Snapshots):
    table, path, envelope, plural = "volume_backups", "/backups", "backup", "backups"

    def add_routes(self) -> None:
        super().add_routes()
        self.service.route("POST", "/backups/{id}/restore", self._restore)

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        super().on_create(caller, new)
        del new["_type"]  # a backup may outlive the type
        new["_metadata"] = dict(self.world.of(Volumes).objects[new["volume_id"]]["metadata"])

    def _restore(self, call: Call) -> Json:
        backup, volumes = self.target(call), self.world.of(Volumes)
        volume = volumes.get(call.caller, call.body["restore"]["volume_id"])
        require_status(volume, "be restored", "available")
        if volume["size"] < backup["size"]:
            raise Refuse(400, "Invalid volume: it is too small to restore the backup.")
        volumes.work(volume, "restoring-backup", metadata=backup["_metadata"])
        return Answer(202, {"restore": {"backup_id": backup["id"], "volume_id": volume["id"]}})
