"""A load balancer, pool or L7 policy in ERROR lets none of its parts change or go. It can only go with them all."""

from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote

from stoker.resources.cloud import Cloud
from stoker.resources.contract import Existing
from stoker.resources.outcomes import Failed, Gone
from stoker.schemas.values import JsonMap

SERVICE = "load-balancer"
# For each kind that has parts: the fields that list them, and the kind of each.
_PARTS = {
    "loadbalancer": {"listeners": "listener", "pools": "pool"},
    "listener": {"l7policies": "l7policy"},
    "l7policy": {"rules": "rule"},
    "pool": {"members": "member"},
}


class Part(NamedTuple):
    kind: str  # its envelope
    id: str

    def __str__(self) -> str:
        return f"{self.kind} {self.id}"

    @property
    def url(self) -> str:
        return f"/lbaas/{'l7policies' if self.kind == 'l7policy' else f'{self.kind}s'}/{quote(self.id, safe='')}"

    async def show(self, cloud: Cloud) -> JsonMap:
        return dict((await cloud.get(SERVICE, self.url))[self.kind])

    async def is_broken(self, cloud: Cloud) -> bool:
        with suppress(Gone):
            return bool((await self.show(cloud))["provisioning_status"] == "ERROR")
        return False

    async def with_its_parts(self, cloud: Cloud) -> list["Part"]:
        if self.kind not in _PARTS:
            return [self]
        shown = await self.show(cloud)
        parts = [Part(kind, each["id"]) for field, kind in _PARTS[self.kind].items() for each in shown[field]]
        if monitor := shown.get("healthmonitor_id"):
            parts.append(Part("healthmonitor", monitor))
        return [self, *[each for part in parts for each in await part.with_its_parts(cloud)]]


class Broken(Failed):
    def __init__(self, parent: Part) -> None:
        super().__init__(f"The {parent} is in status ERROR, and takes no changes. Mend or replace it, and try again.")
        self.parent = parent


async def require_doomed(resource: Existing, whole: Part) -> None:
    """Return only if deleting `whole` takes nothing that the removal in hand would leave."""
    parts = await whole.with_its_parts(resource.cloud)
    if staying := [part for part in parts if part.id != resource.id and not await resource.host.is_doomed(part.id)]:
        raise Failed(
            f"The {whole} is in status ERROR and can only go with all its parts. "
            f"These are not this operation's to delete: {', '.join(map(str, staying))}."
        )
