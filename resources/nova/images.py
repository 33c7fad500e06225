"""A server's snapshot, which is an image in Glance."""

import json
from contextlib import suppress

from stoker.resources.contract import Existing
from stoker.resources.copies import copy_once
from stoker.resources.lookups import EXACTLY
from stoker.resources.nova.changes import act
from stoker.resources.outcomes import Gone
from stoker.resources.rest import States
from stoker.schemas.status import Action

SAVED = "snapshot_image_id"  # in `data`
_STATES = States(
    ready={"active"},
    busy={"queued", "saving", "uploading", "importing"},
    error={"killed", "deleted", "pending_delete"},
)


async def save(resource: Existing) -> None:
    async def find_or_make(name: str) -> str:
        found = await resource.cloud.list("image", "/images", "images", query={"name": EXACTLY + name})
        return str(
            found[0]["id"] if found else (await act(resource, "createImage", {"name": name}, "2.45"))["image_id"]
        )

    image_id = await copy_once(resource, SAVED, find_or_make)
    try:
        image = await resource.cloud.get("image", f"/images/{image_id}")
    except Gone:  # Nova removes the image of a snapshot that fails
        image = {"status": "deleted"}
    _STATES.require(Action.CREATE, image, "server's snapshot")


async def remove(resource: Existing) -> None:
    if SAVED not in resource.data:
        return
    path = f"/images/{resource.data[SAVED]}"
    with suppress(Gone):
        image = await resource.cloud.get("image", path)
        # The image of a server that boots from a volume is only a list of Cinder's snapshots.
        for device in json.loads(image.get("block_device_mapping", "[]")):
            if device.get("snapshot_id"):
                with suppress(Gone):
                    await resource.cloud.delete("block-storage", f"/snapshots/{device['snapshot_id']}")
        await resource.cloud.delete("image", path)
