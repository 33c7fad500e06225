"""A project's limits in Octavia."""

from collections.abc import Iterable

from stoker.resources.contract import Draft, Existing
from stoker.resources.octavia.base import SERVICE
from stoker.resources.outcomes import Gone
from stoker.resources.rest import RestType
from stoker.schemas.properties import Property
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap

LIMITS = ("healthmonitor", "listener", "loadbalancer", "pool", "member")


class Quota(RestType):
    """Every project always has limits. So there is nothing to make or find: they are set, and in the end reset."""

    description = "How many of each kind a project may have. Deleting it brings back the cloud's defaults."
    service, path, envelope = SERVICE, "/lbaas/quotas", "quota"
    wire = {"project": None, "loadbalancer": "load_balancer", "healthmonitor": "health_monitor"}
    properties = {
        "project": Property("string", "Whose limits they are.", required=True, refers_to="keystone.project"),
        **{
            name: Property("integer", "The most allowed, or -1 for any.", update=True, range=(-1, None))
            for name in LIMITS
        },
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if not properties.keys() & LIMITS:
            yield f"Give at least one of: {', '.join(LIMITS)}."

    async def create(self, resource: Draft) -> str:
        return str(resource.properties["project"])

    async def configure(self, resource: Existing) -> None:
        await self.change(resource, await self.create_body(resource))

    def judge(self, resource: Existing, found: JsonMap) -> None:
        if resource.action is Action.DELETE:
            raise Gone
