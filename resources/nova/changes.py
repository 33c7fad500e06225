"""The slow changes to a server. Each decides from what Nova shows, so repeating one does nothing twice."""

import hashlib
import secrets
from base64 import b64encode
from collections.abc import Awaitable, Callable

from stoker.resources.contract import Existing
from stoker.resources.outcomes import Failed, NotYet
from stoker.schemas.values import Json, JsonMap, select

USER_DATA_VERSION = "2.57"  # the first whose rebuild takes user data


async def act(resource: Existing, action: str, body: Json = None, version: str | None = None) -> Json:
    return await resource.cloud.post("compute", f"/servers/{resource.id}/action", {action: body}, version=version)


def encoded(text: str) -> str:
    return b64encode(text.encode()).decode()


async def resize(resource: Existing, server: JsonMap) -> None:
    """Nova answers a resize that no host can take by leaving the server as it was, which only we can notice."""
    flavor = resource.properties["flavor"]
    has_flavor = server["flavor"]["id"] == flavor
    if server["status"] == "VERIFY_RESIZE":
        if not await _is_confirming(resource):
            await act(resource, "confirmResize" if has_flavor else "revertResize")
        raise NotYet("The server is ending a resize")
    if has_flavor:
        return
    if resource.progress.get("resized") == flavor:
        raise Failed(f"Nova left the server with the flavor {server['flavor']['id']}: no host could resize it.")
    await act(resource, "resize", {"flavorRef": flavor})
    resource.progress["resized"] = flavor
    raise NotYet("The server is being resized")


async def _is_confirming(resource: Existing) -> bool:
    """A confirmation sets no task state, and Nova refuses a second one. Only its log of actions shows it."""
    log = await resource.cloud.get("compute", f"/servers/{resource.id}/os-instance-actions")
    last = next((entry for entry in log["instanceActions"] if entry["action"] in ("resize", "confirmResize")), None)
    if last is None or last["action"] == "resize":
        return False
    if last["message"]:
        raise Failed("Nova could not confirm the server's resize.")
    return True


async def rebuild(resource: Existing, server: JsonMap, user_data: Callable[[Existing], Awaitable[str]]) -> None:
    """A rebuild wipes the disk, so it is sent only if the server lacks the image or the user data."""
    wanted = resource.properties
    image = select(server, ("image", "id"))
    new_image = "image" in resource.changed and wanted.get("image") and wanted["image"] != image
    new_user_data = _lacks_user_data(resource, server)
    if not (new_image or new_user_data):
        return
    body: JsonMap = {
        "imageRef": wanted["image"] if new_image else image or await _image_of_root_volume(resource, server)
    }
    if wanted["image_update_policy"] == "REBUILD_PRESERVE_EPHEMERAL":
        body["preserve_ephemeral"] = True
    if wanted.get("admin_pass"):
        body["adminPass"] = wanted["admin_pass"]
    if new_user_data:
        # Nova shows user data to nobody but admins. It changes the description in the same write, so that is a receipt.
        receipt = f"User data {secrets.token_hex(6)}"
        resource.data.setdefault("user_data", {})[receipt] = _digest(wanted)
        await resource.checkpoint()
        body |= {"description": receipt, "user_data": encoded(await user_data(resource)) or None}
    await act(resource, "rebuild", body, USER_DATA_VERSION if new_user_data else None)
    resource.progress["password"] = True
    raise NotYet("The server is being rebuilt")


async def _image_of_root_volume(resource: Existing, server: JsonMap) -> str:
    """Nova rebuilds a server that boots from a volume only with the image that filled it, and leaves the data."""
    images = {}
    for attached in server["os-extended-volumes:volumes_attached"]:
        volume = (await resource.cloud.get("block-storage", f"/volumes/{attached['id']}"))["volume"]
        for attachment in volume["attachments"]:
            if attachment["server_id"] == resource.id:
                images[attachment["device"]] = select(volume, ("volume_image_metadata", "image_id"))
    if not (images and (image := images[min(images)])):  # only admins are told which device is the root
        raise Failed("Nova cannot rebuild the server, since its root volume was not made from an image.")
    return str(image)


def _lacks_user_data(resource: Existing, server: JsonMap) -> bool:
    if "user_data" not in resource.changed or resource.properties["user_data_update_policy"] != "REBUILD":
        return False
    booted_with: str = resource.data.get("user_data", {}).get(server.get("description")) or _digest(resource.previous)
    return booted_with != _digest(resource.properties)


def _digest(properties: JsonMap) -> str:
    return hashlib.sha256(properties.get("user_data", "").encode()).hexdigest()


async def set_password(resource: Existing) -> None:
    password = resource.properties.get("admin_pass")
    if "admin_pass" in resource.changed and password and not resource.progress.get("password"):
        await act(resource, "changePassword", {"adminPass": password})
        resource.progress["password"] = True
