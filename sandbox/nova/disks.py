"""A server's volumes. Each is noted in its `_volumes`, from the moment that it is asked for."""

from string import ascii_lowercase

from stoker.sandbox.cinder.volumes import Volumes
from stoker.sandbox.service import Caller, Refuse
from stoker.sandbox.world import World
from stoker.schemas.values import JsonMap

_TABLES = {"volume": "volumes", "snapshot": "volume_snapshots", "image": "images"}


def check(world: World, caller: Caller, devices: list[JsonMap], has_image: bool) -> None:
    order = sorted(index for device in devices if (index := int(device.get("boot_index", -1))) >= 0)
    if not (has_image or devices):
        raise Refuse(400, "Missing imageRef attribute")
    if devices and (order != list(range(len(order))) or not order):
        raise Refuse(400, "Block Device Mapping is Invalid: Boot sequence for the instance is not valid.")
    for device in devices:
        if device["destination_type"] == "local":
            continue
        source = world.tables[_TABLES[device["source_type"]]].get(device["uuid"])
        if not source or not world.collections[_TABLES[device["source_type"]]].visible(caller, source):
            raise Refuse(
                400, f"Block Device Mapping is Invalid: failed to get {device['source_type']} {device['uuid']}."
            )
        if device["source_type"] == "image" and not device.get("volume_size"):
            raise Refuse(400, "Images with destination_type 'volume' need to have a non-zero size specified")
        if device["source_type"] == "volume":
            if device.get("boot_index") == 0 and source["bootable"] != "true":
                raise Refuse(400, f"Block Device {source['id']} is not bootable.")
            world.of(Volumes).reserve(dict(source))  # a copy, so that a refusal reserves nothing


def reserve(world: World, server: JsonMap, volume: JsonMap, device: JsonMap) -> JsonMap:
    taken = {entry["device"] for entry in server["_volumes"].values()}
    names = [f"/dev/vd{letter}" for letter in ascii_lowercase[device.get("boot_index") != 0 :]]
    name = f"/dev/{device['device_name'].removeprefix('/dev/')}" if device.get("device_name") else None
    if name in taken:
        raise Refuse(409, f"The supplied device path ({name}) is in use.")
    world.of(Volumes).reserve(volume)
    entry: JsonMap = {
        "id": volume["id"],
        "volumeId": volume["id"],
        "serverId": server["id"],
        "device": name or next(free for free in names if free not in taken),
        "delete_on_termination": device.get("delete_on_termination", False),
    }
    server["_volumes"][volume["id"]] = entry
    if device.get("boot_index") == 0:
        server["_root"] = volume["id"]
    return entry


def make(world: World, server: JsonMap, device: JsonMap) -> None:
    fields = {"size": device.get("volume_size"), "volume_type": device.get("volume_type")}
    if source := {"image": "imageRef", "snapshot": "snapshot_id"}.get(device["source_type"]):
        fields[source] = device["uuid"]
    volume = world.of(Volumes).create(Caller(server["user_id"], server["tenant_id"]), fields)
    volume["status"] = "available"
    reserve(world, server, volume, device)


def connect(world: World, server: JsonMap, volume_id: str) -> None:
    if volume_id in server["_volumes"]:
        volumes = world.of(Volumes)
        volumes.attached(volumes.objects[volume_id], server["id"], server["_volumes"][volume_id]["device"])


def disconnect(world: World, server: JsonMap, volume_id: str, *, terminated: bool = False) -> None:
    volumes, entry = world.of(Volumes), server["_volumes"].pop(volume_id, None)
    if entry and (volume := volumes.objects.get(volume_id)):
        volumes.detached(volume, server["id"])
        if terminated and entry["delete_on_termination"]:
            volumes.vanish(volume)
