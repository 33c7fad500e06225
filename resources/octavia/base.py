"""What a load balancer and its parts have in common."""

import re
from contextlib import suppress

from stoker.resources.contract import Draft, Existing
from stoker.resources.markers import InTags
from stoker.resources.octavia import broken
from stoker.resources.octavia.broken import Broken, Part, require_doomed
from stoker.resources.outcomes import Conflict, Failed, Gone, NotYet, Transient
from stoker.resources.rest import RestType, States
from stoker.schemas.properties import Property
from stoker.schemas.values import Json, JsonMap

SERVICE = broken.SERVICE
PROTOCOLS = ("TCP", "HTTP", "HTTPS", "TERMINATED_HTTPS", "PROXY", "UDP")
PORTS = (1, 65535)
_BUSY = re.compile(r"is immutable|Invalid state")
_PARENT = re.compile(r"(Load ?Balancer|loadbalancer|Pool|L7Policy)(?: resource)? ([0-9a-f-]{36})")
_GOES_WITH = "goes with"  # in `progress`: the broken parent whose delete stands in for that of this part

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
        cloud, given = resource.cloud, resource.properties
        with suppress(Gone):  # the change itself will say what that means
            listener = given.get("listener")
            if policy := given.get("l7policy"):
                listener = (await Part("l7policy", policy).show(cloud))["listener_id"]
            if listener:
                return str((await Part("listener", listener).show(cloud))["loadbalancers"][0]["id"])
            if pool := given.get("pool"):
                return str((await Part("pool", pool).show(cloud))["loadbalancers"][0]["id"])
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
            if named := _PARENT.search(str(error)):
                parent = Part(named[1].replace(" ", "").lower(), named[2])
                if await parent.is_broken(resource.cloud):  # it gives the same 409, and will go on giving it
                    raise Broken(parent) from error
            raise Transient(str(error)) from error

    async def delete(self, resource: Existing) -> None:
        try:
            await super().delete(resource)
        except Broken as error:
            await self._delete_whole(resource, error.parent)

    async def _delete_whole(self, resource: Existing, whole: Part) -> None:
        try:
            await require_doomed(resource, whole)
            await self.call(resource, "DELETE", whole.url + ("?cascade=true" if whole.kind == "loadbalancer" else ""))
        except Gone as error:  # that is about another object, and proves nothing of this one
            raise Transient(str(error)) from error
        except Broken as error:
            if error.parent == whole:  # it was busy, and has failed since
                raise Transient(str(error)) from error
            await self._delete_whole(resource, error.parent)
        else:
            resource.progress[_GOES_WITH] = list(whole)

    async def observe(self, resource: Existing) -> JsonMap:
        """A part that goes with its parent keeps its own status, even ERROR, until it is gone."""
        if _GOES_WITH not in resource.progress:
            return await super().observe(resource)
        whole = Part(*resource.progress[_GOES_WITH])
        await self.fetch(resource)
        if await whole.is_broken(resource.cloud):
            raise Failed(f"Octavia failed to delete the {whole}, which is in status ERROR again.")
        raise NotYet(f"The {whole} is being deleted")
