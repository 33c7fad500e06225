"""Attaching and detaching, which are asked of Nova and seen in Cinder. Both are safe to repeat."""

from contextlib import suppress

from stoker.resources.cloud import Cloud, Place, Refused
from stoker.resources.contract import Draft
from stoker.resources.outcomes import Conflict, Failed, Gone, NotYet
from stoker.schemas.values import JsonMap

VOLUMES = Place("block-storage", "/volumes", "volume", "/volumes/detail", "volumes")
MOVING = {"reserved", "attaching", "detaching"}
WORKING = {
    *("creating", "downloading", "uploading", "extending", "retyping", "backing-up", "restoring-backup"),
    "maintenance",  # an operator is moving it to another back end
}


def volume_claim(volume_id: str) -> str:
    return f"volume {volume_id}"


async def show_volume(cloud: Cloud, volume_id: str) -> JsonMap:
    return await cloud.poll(VOLUMES, volume_id)


def is_attached(volume: JsonMap, server_id: str) -> bool:
    return any(attachment["server_id"] == server_id for attachment in volume["attachments"])


def nova_path(server_id: str, volume_id: str) -> str:
    return f"/servers/{server_id}/os-volume_attachments/{volume_id}"


async def known_to_nova(cloud: Cloud, server_id: str, volume_id: str) -> bool:
    """True from the moment that an attach is accepted until a detach is over."""
    try:
        await cloud.get("compute", nova_path(server_id, volume_id))
    except Gone:
        return False
    return True


def require_attached(volume: JsonMap, server_id: str) -> None:
    if volume["status"] in MOVING:
        raise NotYet(f"The volume is {volume['status']}")
    if not is_attached(volume, server_id):
        raise Failed(f"The volume {volume['id']} is not attached to the server {server_id}. It is {volume['status']}.")


async def ask_to_attach(cloud: Cloud, server_id: str, volume: JsonMap, **options: str | bool | None) -> None:
    if volume["status"] in WORKING:
        raise NotYet(f"The volume is {volume['status']}")
    if volume["status"] in MOVING or (volume["attachments"] and not volume.get("multiattach")):
        holders = ", ".join(attachment["server_id"] for attachment in volume["attachments"]) or "another server"
        raise Conflict(f"The volume {volume['id']} is {volume['status']}, for {holders}.")
    body = {"volumeId": volume["id"]} | {name: value for name, value in options.items() if value}
    version = "2.79" if "delete_on_termination" in body else "2.60"  # 2.60 allows a volume that has several servers
    await cloud.post(
        "compute", f"/servers/{server_id}/os-volume_attachments", {"volumeAttachment": body}, version=version
    )


async def attach(resource: Draft, server_id: str, volume_id: str, **options: str | bool | None) -> None:
    """Returns once the volume is attached. One that Nova accepts and then drops is a failure, not asked for again."""
    cloud, asked = resource.cloud, f"attach {volume_id} {server_id}"
    known = await known_to_nova(cloud, server_id, volume_id)
    try:
        volume = await show_volume(cloud, volume_id)
    except Gone as error:  # which says nothing of the resource that wants it
        raise Failed(str(error)) from error
    if not known and not resource.progress.get(asked):
        await ask_to_attach(cloud, server_id, volume, **options)
        resource.progress[asked] = True
        volume = await show_volume(cloud, volume_id)
    require_attached(volume, server_id)


async def detach(resource: Draft, server_id: str, volume_id: str) -> None:
    """Returns once both services agree that the server does not have the volume, or one of the two is gone."""
    if not await nova_lets_go(resource, server_id, volume_id):
        return
    if is_attached(await show_volume(resource.cloud, volume_id), server_id):  # a deleted server lets go a moment later
        raise Conflict(f"Cinder has the volume {volume_id} attached to the server {server_id}, but Nova has not.")


async def _ask_to_detach(resource: Draft, server_id: str, volume_id: str) -> None:
    """Returns once Cinder shows no detach to begin or to wait for. Its polls are shared, so Nova's word can wait."""
    cloud, asked = resource.cloud, _detach_asked(server_id, volume_id)
    with suppress(Gone):
        volume = await show_volume(cloud, volume_id)
        if resource.progress.get(asked):
            if volume["status"] == "detaching":
                raise NotYet("The volume is being detached")
        elif _in_use_by(volume, server_id):
            try:
                await cloud.delete("compute", nova_path(server_id, volume_id), version="2.20")
            except Refused as error:  # as it is while an earlier request for the same is being carried out
                if isinstance(error, Gone) or (await show_volume(cloud, volume_id))["status"] == "in-use":
                    raise
            resource.progress[asked] = True
            raise NotYet("The volume is being detached")


async def nova_lets_go(resource: Draft, server_id: str, volume_id: str) -> bool:
    """Returns once Nova is seen to have detached the volume. False says that the volume is gone instead."""
    await _ask_to_detach(resource, server_id, volume_id)
    try:
        volume = await show_volume(resource.cloud, volume_id)
    except Gone:
        return False
    if not await known_to_nova(resource.cloud, server_id, volume_id):
        return True
    if _in_use_by(volume, server_id) and resource.progress.get(_detach_asked(server_id, volume_id)):
        raise Failed(f"The server {server_id} did not let go of the volume {volume_id}. Is it mounted?")
    if volume["status"].startswith("error"):
        raise Failed(f"The volume {volume_id} cannot be detached, since it is in status {volume['status']}.")
    raise NotYet("The volume is being detached")


def _in_use_by(volume: JsonMap, server_id: str) -> bool:
    return volume["status"] == "in-use" and is_attached(volume, server_id)


def _detach_asked(server_id: str, volume_id: str) -> str:
    return f"detach {volume_id} {server_id}"
