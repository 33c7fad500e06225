"""A volume's snapshot is a backup, because Cinder's own snapshots cannot outlive their volume."""

from contextlib import suppress

from stoker.resources.contract import Existing
from stoker.resources.copies import copy_once
from stoker.resources.outcomes import Gone
from stoker.resources.rest import States
from stoker.schemas.status import Action

SAVED = "backup_id"  # in `data`
_STATES = States(ready={"available"}, busy={"creating"}, error={"error"}, reason=("fail_reason",))


async def save(resource: Existing) -> None:
    cloud = resource.cloud

    async def find_or_make(name: str) -> str:
        found = await cloud.list("block-storage", "/backups", "backups", query={"name": name})
        body = {"backup": {"volume_id": resource.id, "force": True, "name": name}}
        return str((found[0] if found else (await cloud.post("block-storage", "/backups", body))["backup"])["id"])

    backup_id = await copy_once(resource, SAVED, find_or_make)
    try:
        backup = (await cloud.get("block-storage", f"/backups/{backup_id}"))["backup"]
    except Gone:  # the volume is not
        backup = {"status": "deleted"}
    _STATES.require(Action.CREATE, backup, "volume's backup")


async def remove(resource: Existing) -> None:
    if SAVED in resource.data:
        with suppress(Gone):
            await resource.cloud.delete("block-storage", f"/backups/{resource.data[SAVED]}")
