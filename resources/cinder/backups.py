"""A volume's snapshot is a backup, because Cinder's own snapshots cannot outlive their volume."""

import secrets
from contextlib import suppress

from stoker.resources.contract import Existing
from stoker.resources.outcomes import Gone
from stoker.resources.rest import States
from stoker.schemas.status import Action

SAVED = "backup_id"  # in `data`
_STATES = States(ready={"available"}, busy={"creating"}, error={"error"}, reason=("fail_reason",))


async def save(resource: Existing) -> None:
    """The name is chosen and stored first, so that the backup is found again if Cinder's reply is lost."""
    cloud, progress = resource.cloud, resource.progress
    if "backup_name" not in progress:
        progress["backup_name"] = f"{resource.physical_name[-240:]}-{secrets.token_hex(4)}"
        await resource.checkpoint()
    if "backup" not in progress:
        name = {"name": progress["backup_name"]}
        found = await cloud.list("block-storage", "/backups", "backups", query=name)
        body = {"backup": {"volume_id": resource.id, "force": True, **name}}
        backup = found[0] if found else (await cloud.post("block-storage", "/backups", body))["backup"]
        progress["backup"] = resource.data[SAVED] = backup["id"]
        await resource.checkpoint()
    try:
        backup = (await cloud.get("block-storage", f"/backups/{progress['backup']}"))["backup"]
    except Gone:  # the volume is not
        backup = {"status": "deleted"}
    _STATES.require(Action.CREATE, backup, "volume's backup")


async def remove(resource: Existing) -> None:
    if SAVED in resource.data:
        with suppress(Gone):
            await resource.cloud.delete("block-storage", f"/backups/{resource.data[SAVED]}")
