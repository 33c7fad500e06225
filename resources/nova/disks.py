"""A server's block devices: both spellings of the mapping, and the one form that Nova is sent."""

from collections.abc import Iterator

from stoker.resources.neutron.base import entries
from stoker.schemas.properties import Property, Schema
from stoker.schemas.values import UNKNOWN, Json, JsonMap, is_known

_SHARED: Schema = {
    "volume_id": Property("string", "An existing volume to attach.", refers_to="cinder.volume"),
    "snapshot_id": Property("string", "A snapshot from which Nova makes a volume.", refers_to="cinder.snapshot"),
    "volume_size": Property("integer", "The size in GiB of a volume that Nova makes."),
    "delete_on_termination": Property("boolean", "Whether the volume goes when the server does."),
}
_FIRST: Schema = {
    "device_name": Property("string", "The device in the guest. The server boots from vda.", required=True),
    **_SHARED,
}
_SECOND: Schema = {
    "device_name": Property("string", "The device in the guest, such as vdb."),
    **_SHARED,
    "image": Property(
        "string", "An image from which Nova makes a volume.", refers_to="glance.image", old_names=["image_id"]
    ),
    "swap_size": Property("integer", "Makes this a swap disk of so many MiB."),
    "ephemeral_size": Property("integer", "Makes this an empty local disk of so many GiB.", range=(1, None)),
    "ephemeral_format": Property(
        "string", "The file system of an empty local disk.", allowed=["ext2", "ext3", "ext4", "xfs", "ntfs"]
    ),
    "device_type": Property("string", "What the guest takes the device for.", allowed=["cdrom", "disk"]),
    "disk_bus": Property(
        "string", "The bus that carries the device.", allowed=["ide", "lame_bus", "sata", "scsi", "usb", "virtio"]
    ),
    "boot_index": Property("integer", "The place in the boot order: 0, the default, is first, and -1 is never."),
    "volume_type": Property("string", "The type of a volume that Nova makes.", refers_to="cinder.vtype"),
}
DISK_PROPERTIES: Schema = {
    "block_device_mapping": Property("list", "Volumes, in the older form.", items=Property("map", fields=_FIRST)),
    "block_device_mapping_v2": Property("list", "Volumes and local disks.", items=Property("map", fields=_SECOND)),
}

_SOURCES = {"volume_id": "volume", "snapshot_id": "snapshot", "image": "image"}
_PASSED_ON = ("device_name", "device_type", "disk_bus", "boot_index", "volume_size", "volume_type")


def block_devices(properties: JsonMap) -> list[JsonMap]:
    """In the form of Nova's `block_device_mapping_v2`."""
    return [_device(entry) for entry in _entries(properties)]


def boot_devices(properties: JsonMap) -> list[JsonMap]:
    """Once any device is listed, Nova wants the root among them, even if that is only the image."""
    devices = block_devices(properties)
    if not devices or any(device["boot_index"] == 0 for device in devices):
        return devices
    root = {"source_type": "image", "destination_type": "local", "uuid": properties["image"], "boot_index": 0}
    return [root | {"delete_on_termination": True}, *devices]


def given_volumes(properties: JsonMap) -> list[JsonMap]:
    """The devices whose volumes exist apart from the server."""
    return [device for device in block_devices(properties) if device["source_type"] == "volume"]


def disk_problems(properties: JsonMap) -> Iterator[str]:
    if all(properties.get(name) not in (None, [], UNKNOWN) for name in DISK_PROPERTIES):
        yield "block_device_mapping and block_device_mapping_v2 cannot both be set."
    for entry in filter(is_known, _entries(properties)):
        sources = [name for name in (*_SOURCES, "swap_size") if entry.get(name)]
        sources += [name for name in ("ephemeral_size", "ephemeral_format") if entry.get(name)][:1]
        if not sources:
            yield "A block device needs one of volume_id, snapshot_id, image, swap_size and ephemeral_size."
        elif len(sources) > 1:
            yield f"A block device has one source, but this one has {' and '.join(sources)}."

    roots = [device["boot_index"] for device in block_devices(properties)]
    undecided = UNKNOWN in roots or any(_has_unknown_entry(properties.get(name)) for name in DISK_PROPERTIES)
    if not (properties.get("image") or 0 in roots or undecided):
        yield "The server has neither an image nor a volume to boot from."
    if properties.get("image") not in (None, "", UNKNOWN) and any(map(_boots_image, _entries(properties))):
        yield "The server has several things to boot from: its image, and a block device made from an image."


def _entries(properties: JsonMap) -> list[JsonMap]:
    first, second = (entries(properties.get(name)) for name in DISK_PROPERTIES)
    order = {"vda": 0, "/dev/vda": 0, UNKNOWN: UNKNOWN}
    return [{**entry, "boot_index": order.get(entry["device_name"], -1)} for entry in first] + second


def _has_unknown_entry(listed: Json) -> bool:
    return listed is UNKNOWN or UNKNOWN in (listed or ())


def _boots_image(entry: JsonMap) -> bool:
    return entry.get("image") not in (None, "", UNKNOWN) and entry.get("boot_index", 0) == 0


def _device(entry: JsonMap) -> JsonMap:
    device: JsonMap
    if source := next((name for name in _SOURCES if entry.get(name)), None):
        device = {"source_type": _SOURCES[source], "destination_type": "volume", "uuid": entry[source], "boot_index": 0}
    else:
        device = {"source_type": "blank", "destination_type": "local", "boot_index": -1}
        if size := entry.get("swap_size") or entry.get("ephemeral_size"):
            device["volume_size"] = size
        if layout := "swap" if entry.get("swap_size") else entry.get("ephemeral_format"):
            device["guest_format"] = layout
    device["delete_on_termination"] = entry.get("delete_on_termination", source is None)
    return device | {name: entry[name] for name in _PASSED_ON if entry.get(name) not in (None, "")}


def device_path(device: JsonMap) -> str | None:
    """A mapping takes "vdb", but an attachment only "/dev/vdb"."""
    return f"/dev/{name.removeprefix('/dev/')}" if (name := device.get("device_name")) else None
