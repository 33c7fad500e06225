"""A project's limits in Octavia."""

from collections.abc import Collection

from stoker.resources.contract import Existing
from stoker.resources.octavia.base import SERVICE
from stoker.resources.setting import PROJECT, QuotaSet, limits
from stoker.schemas.values import JsonMap


class Quota(QuotaSet):
    description = "A project's limits in Octavia. Setting them takes an admin, and deleting restores the defaults."
    service, path, envelope = SERVICE, "/lbaas/quotas", "quota"
    wire = {"loadbalancer": "load_balancer", "healthmonitor": "health_monitor"}
    properties = {
        **PROJECT,
        **limits(
            healthmonitor="health monitors",
            listener="listeners",
            loadbalancer="load balancers",
            pool="pools",
            member="members",
        ),
    }

    async def defaults(self, resource: Existing, names: Collection[str]) -> JsonMap:
        return dict.fromkeys(names)  # Octavia takes null for its default
