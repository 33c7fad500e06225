"""What a load balancer and its parts have in common."""

import re
from contextlib import suppress
from urllib.parse import quote

from stoker.resources.contract import Draft, Existing
from stoker.resources.markers import InTags
from stoker.resources.outcomes import Conflict, Failed, Gone, Transient
from stoker.resources.rest import RestType, States
from stoker.schemas.properties import Property
from stoker.schemas.values import Json, JsonMap

SERVICE = "load-balancer"
PROTOCOLS = ("TCP", "HTTP", "HTTPS", "TERMINATED_HTTPS", "PROXY", "UDP")
PORTS = (1, 65535)
_BUSY = re.compile(r"is immutable|Invalid state")
_PARENT = re.compile(r"(Load ?Balancer|loadbalancer|Pool|L7Policy)(?: resource)? ([0-9a-f-]{36})")
_COLLECTIONS = {"loadbalancer": "loadbalancers", "pool": "pools", "l7policy": "l7policies"}

NAME = Property("string", "Left out, it is made from the stack's name.", update=True)
DESCRIPTION = Property("string", "Free text.", default="", update=True)
ADMIN_STATE = Property("boolean", "False takes it out of service.", default=True, update=True)
PROJECT = Property("string", "The project that owns it. Only an admin may name another.", refers_to="keystone.project")


class Provisioned(RestType):
    """Its provisioning status decides. The operating status tells only of traffic and of the members' health."""

    service = SERVICE
    marker = InTags()
    states = States(
        field="provisioning_status",
        ready={"ACTIVE"},
        busy={"PENDING_CREATE", "PENDING_UPDATE", "PENDING_DELETE"},
        error={"ERROR"},
        gone={"DELETED"},
        undeletable={"ERROR"},  # an accepted delete sets PENDING_DELETE before it is answered
    )

    async def parent(self, resource: Draft) -> str | None:
        async def shown(kind: str, collection: str, object_id: str) -> Json:
            return (await resource.cloud.get(SERVICE, f"/lbaas/{collection}/{quote(object_id, safe='')}"))[kind]

        given = resource.properties
        with suppress(Gone):  # the change itself will say what that means
            listener = given.get("listener")
            if policy := given.get("l7policy"):
                listener = (await shown("l7policy", "l7policies", policy))["listener_id"]
            if listener:
                return str((await shown("listener", "listeners", listener))["loadbalancers"][0]["id"])
            if pool := given.get("pool"):
                return str((await shown("pool", "pools", pool))["loadbalancers"][0]["id"])
        return given.get("loadbalancer")

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        """Octavia keeps lists in an order of its own, and may show an empty one as null."""
        live = super().from_wire(resource, found)
        for name, wanted in resource.properties.items():
            if isinstance(wanted, list) and set(map(str, wanted)) == set(live.get(name) or ()):
                live[name] = wanted
        return live

    async def call(self, resource: Draft, method: str, url: str, body: Json = None) -> Json:
        """A load balancer answers 409 while it is busy, as it may be for another stack or another client."""
        try:
            return await super().call(resource, method, url, body)
        except Conflict as error:
            if not _BUSY.search(str(error)):
                raise
            if parent := _PARENT.search(str(error)):
                await self._require_working(resource, parent[1].replace(" ", "").lower(), parent[2])
            raise Transient(str(error)) from error

    async def _require_working(self, resource: Draft, kind: str, parent: str) -> None:
        """One in ERROR gives the same 409 as one that is busy, and will go on giving it."""
        with suppress(Gone):
            shown = await resource.cloud.get(SERVICE, f"/lbaas/{_COLLECTIONS[kind]}/{parent}")
            if shown[kind]["provisioning_status"] == "ERROR":
                raise Failed(
                    f"The {kind} {parent} is in status ERROR, and takes no changes. "
                    "Mend it, or delete it with all its parts, and try again."
                )
