"""Servers: how one is asked for, built, shown and removed. Nothing boots."""

import re
from base64 import b64decode

from stoker.sandbox.actions import named_in_body, require_known, require_text
from stoker.sandbox.cinder.volumes import ZONE, Volumes
from stoker.sandbox.collection import Collection
from stoker.sandbox.glance import Images
from stoker.sandbox.nova import disks, interfaces
from stoker.sandbox.nova.ingredients import Flavors, KeyPairs, ServerGroups
from stoker.sandbox.quotas import require_room
from stoker.sandbox.service import Answer, Call, Caller, Refuse
from stoker.sandbox.world import timestamp
from stoker.schemas.values import Json, JsonMap

TASK = "OS-EXT-STS:task_state"
HOST_VCPUS = 1024  # a flavor with more finds no host
NO_HOST = "No valid host was found. "
VM_STATES = {
    "BUILD": "building",
    "SHUTOFF": "stopped",
    "VERIFY_RESIZE": "resized",
    "RESIZE": "active",
    "REBUILD": "active",
}
_ALWAYS = (
    "name imageRef flavorRef networks metadata key_name adminPass availability_zone security_groups user_data "
    "config_drive OS-DCF:diskConfig block_device_mapping_v2 personality min_count max_count accessIPv4 accessIPv6"
)
FIELDS: dict[str, tuple[int, ...]] = dict.fromkeys(_ALWAYS.split(), ()) | {"description": (2, 19), "tags": (2, 52)}


def require_tags(tags: list[str]) -> list[str]:
    if len(tags) > 50 or not all(re.fullmatch(r"[^,/]{1,60}", tag) for tag in tags):
        raise Refuse(400, "Invalid input for field/attribute tags. Up to 50, of up to 60 characters, without , and /.")
    return list(dict.fromkeys(tags))


def require_user_data(text: str | None) -> str:
    if len(text or "") > 65535:
        raise Refuse(400, "Invalid input for field/attribute user_data. It is too long.")
    return b64decode(text or "", validate=True).decode(errors="replace")


class Servers(Collection):
    table, path, envelope = "servers", "/servers", "server"
    detail = newest_first = True
    create_status = 202
    owner = "tenant_id"
    required = ["name", "flavorRef"]
    updatable = ["name", "description", "accessIPv4", "accessIPv6"]
    defaults = {
        **dict.fromkeys(["key_name", "description", "OS-SRV-USG:launched_at", "_group", "_root"]),
        **dict.fromkeys(["accessIPv4", "accessIPv6", "config_drive"], ""),
        "status": "BUILD",
        TASK: "scheduling",
        "OS-DCF:diskConfig": "MANUAL",
        "metadata": {},
        "tags": [],
        "_ports": {},  # "given" or "made", by id, in the order of the guest's interfaces
        "_volumes": {},
        "_actions": [],  # the latest first
    }
    keeps_deleted = False  # as where an operator has set reclaim_instance_interval

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        version = call.version if call else ()
        flavor, groups = found["_flavor"], self.world.tables["security_groups"]
        sizes = {name: flavor[name] for name in ("vcpus", "ram", "disk", "swap", "extra_specs")}
        sizes["ephemeral"] = flavor["OS-FLV-EXT-DATA:ephemeral"]
        ports = interfaces.ports_of(self.world, found)
        shown = super().view(found) | {
            "created": found["created_at"],
            "updated": found["updated_at"],
            "flavor": sizes | {"original_name": flavor["name"]} if version >= (2, 47) else {"id": flavor["id"]},
            "addresses": interfaces.addresses(self.world, found),
            "security_groups": [{"name": groups[group]["name"]} for port in ports for group in port["security_groups"]],
            "OS-EXT-STS:vm_state": VM_STATES.get(found["status"], found["status"].lower()),
            "os-extended-volumes:volumes_attached": [{"id": volume} for volume in found["_volumes"]],
        }
        if call and call.caller.admin:
            shown["OS-EXT-SRV-ATTR:instance_name"] = f"instance-{found['id'][:8]}"
        if version < (2, 26):
            del shown["tags"]
        return shown

    def matches(self, shown: JsonMap, name: str, wanted: list[str]) -> bool:
        return bool(re.search(wanted[-1], shown["name"])) if name == "name" else super().matches(shown, name, wanted)

    def not_found(self, object_id: str) -> Refuse:
        return Refuse(404, f"Instance {object_id} could not be found.")

    def handle_create(self, call: Call) -> Json:
        fields = self.fields(call)
        known = {name: FIELDS[name] for name in FIELDS if name != "personality" or call.version < (2, 57)}
        require_known("server", fields, known, call.version)
        if call.version >= (2, 37) and not fields.get("networks"):
            raise Refuse(400, "Invalid input for field/attribute server. 'networks' is a required property")
        if call.version < (2, 67) and any("volume_type" in d for d in fields.get("block_device_mapping_v2", ())):
            raise Refuse(400, "Invalid input for field/attribute block_device_mapping_v2. 'volume_type' was unexpected")
        if group := call.body.get("os:scheduler_hints", {}).get("group"):
            fields = fields | {"_group": named_in_body(self.world.of(ServerGroups), call.caller, group)["id"]}
        return Answer(202, {"server": {"id": self.create(call.caller, fields)["id"]}})

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        world = self.world
        flavor = named_in_body(world.of(Flavors), caller, new.pop("flavorRef"))
        image_id, devices = new.pop("imageRef", ""), new.pop("block_device_mapping_v2", [])
        if image_id:
            self.require_image(caller, image_id, flavor)
        if new["key_name"] is not None and not world.of(KeyPairs).named(caller.user_id, new["key_name"]):
            raise Refuse(400, "Invalid key_name provided.")
        if new.pop("availability_zone", ZONE).partition(":")[0] != ZONE:
            raise Refuse(400, "The requested availability zone is not available")
        flavors = [flavor, *(server["_flavor"] for server in self.all(tenant_id=caller.project_id))]
        cores, ram = (sum(each[name] for each in flavors) for name in ("vcpus", "ram"))
        require_room(world, "compute", caller.project_id, 403, instances=len(flavors), cores=cores, ram=ram)
        disks.check(world, caller, devices, bool(image_id))
        groups = interfaces.security_groups(world, caller, [group["name"] for group in new.pop("security_groups", ())])
        nics = interfaces.check(world, caller, new.pop("networks", None))
        new |= {"tags": require_tags(new["tags"]), "metadata": require_text(new["metadata"])}
        new |= {"_user_data": require_user_data(new.pop("user_data", None)), "_files": new.pop("personality", [])}
        new |= {"_password": new.pop("adminPass", None), "_flavor": flavor, "user_id": caller.user_id}
        new |= {"image": {"id": image_id} if image_id else "", "OS-EXT-AZ:availability_zone": ZONE}
        for device in devices:
            if device["source_type"] == "volume":
                disks.reserve(world, new, world.of(Volumes).objects[device["uuid"]], device)
        self.later(new, "build", nics=nics, groups=groups, devices=devices)

    def require_image(self, caller: Caller, image_id: str, flavor: JsonMap) -> None:
        image = named_in_body(self.world.of(Images), caller, image_id)
        if image["status"] != "active":
            raise Refuse(400, f"Image {image_id} is not active.")
        if image["min_ram"] > flavor["ram"] or image["min_disk"] > flavor["disk"] > 0:
            raise Refuse(400, "Flavor's memory or disk is too small for requested image.")

    def build(self, found: JsonMap, nics: list[JsonMap], groups: list[str], devices: list[JsonMap]) -> None:
        if found[TASK] == "deleting":
            return
        if found["_flavor"]["vcpus"] > HOST_VCPUS:
            self.break_down(found, NO_HOST)
            return
        try:
            for nic in nics:
                interfaces.plug(self.world, found, nic, groups)
            for device in devices:
                if device["source_type"] != "volume" and device["destination_type"] == "volume":
                    disks.make(self.world, found, device)
        except Refuse as error:
            self._unplug(found)
            self.break_down(found, f"Build of instance {found['id']} aborted: {error}")
            return
        for volume_id in found["_volumes"]:
            disks.connect(self.world, found, volume_id)
        found.update({"status": "ACTIVE", TASK: None, "OS-SRV-USG:launched_at": timestamp()})

    def break_down(self, found: JsonMap, reason: str) -> None:
        found.update({"status": "ERROR", TASK: None, "fault": {"code": 500, "message": reason, "created": timestamp()}})

    def work(self, found: JsonMap, task: str, **changes: Json) -> None:
        """Be busy with this task for a while, and then have these changes."""
        found[TASK] = task
        self.later(found, "become", **{TASK: None}, **changes)

    def attach_volume(self, found: JsonMap, volume_id: str) -> None:
        disks.connect(self.world, found, volume_id)

    def detach_volume(self, found: JsonMap, volume_id: str) -> None:
        disks.disconnect(self.world, found, volume_id)

    def detach_port(self, found: JsonMap, port_id: str) -> None:
        for port in interfaces.ports_of(self.world, found):
            if port["id"] == port_id:
                interfaces.unplug(self.world, found, port)

    def delete(self, caller: Caller, found: JsonMap) -> None:
        if self.keeps_deleted:
            found["status"] = "SOFT_DELETED"
        else:
            super().delete(caller, found)

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        found[TASK] = "deleting"

    def vanish(self, found: JsonMap) -> None:
        self._unplug(found)
        for volume_id in list(found["_volumes"]):
            disks.disconnect(self.world, found, volume_id, terminated=True)
        super().vanish(found)

    def _unplug(self, found: JsonMap) -> None:
        for port in interfaces.ports_of(self.world, found):
            interfaces.unplug(self.world, found, port)
