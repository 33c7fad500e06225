"""Octavia's routes, and what only an operator changes."""

from typing import ClassVar

from stoker.sandbox.octavia.balancers import Balancers, Listeners, Members, Monitors, Policies, Pools, Rules
from stoker.sandbox.octavia.base import Paged
from stoker.sandbox.service import Answer, Call, Caller, Refuse, Service, require_admin
from stoker.schemas.values import Json, JsonMap

LIMITS = ("load_balancer", "listener", "pool", "member", "health_monitor", "l7policy", "l7rule")


def _limits_in(call: Call) -> JsonMap:
    """Two have a second spelling, which is taken and never shown."""
    spelt = {name.replace("_", ""): name for name in LIMITS}
    return {spelt[name.replace("_", "")]: limit for name, limit in call.body["quota"].items()}


class Offered(Paged):
    admin_only = True
    owner = None
    used_by: ClassVar[tuple[str, str]]  # a table, and its field that names this object

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        table, field = self.used_by
        if self.world.collections[table].all(**{field: found["id"]}):
            raise Refuse(409, f"{self.envelope} {found['id']} is in use and cannot be modified.")


class Flavors(Offered):
    table, path, envelope, plural = "lb_flavors", "/lbaas/flavors", "flavor", "flavors"
    required = ("name", "flavor_profile_id")
    updatable = ("name", "description", "enabled")
    used_by = ("loadbalancers", "flavor_id")

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if self.all(name=new["name"]):
            raise Refuse(409, f"A flavor of {new['name']} already exists.")


class FlavorProfiles(Offered):
    table, path, envelope = "flavorprofiles", "/lbaas/flavorprofiles", "flavorprofile"
    required = updatable = ("name", "provider_name", "flavor_data")
    used_by = ("lb_flavors", "flavor_profile_id")


class Zones(Offered):
    table, path, envelope, plural = "lb_zones", "/lbaas/availabilityzones", "availability_zone", "availability_zones"
    required = ("name", "availability_zone_profile_id")
    updatable = ("description", "enabled")
    used_by = ("loadbalancers", "availability_zone")

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        new["id"] = new["name"]


class ZoneProfiles(Offered):
    table, path = "availability_zone_profiles", "/lbaas/availabilityzoneprofiles"
    envelope = "availability_zone_profile"
    required = updatable = ("name", "provider_name", "availability_zone_data")
    used_by = ("lb_zones", "availability_zone_profile_id")


class Octavia(Service):
    type, name, root = "load-balancer", "octavia", "/v2"
    root_in_catalog = False
    collections = (
        *(Balancers, Listeners, Pools, Members, Monitors, Policies, Rules),
        *(Flavors, FlavorProfiles, Zones, ZoneProfiles),
    )

    def add_routes(self) -> None:
        for method in ("GET", "PUT", "DELETE"):
            self.route(method, "/lbaas/quotas/{project}", self._quota)

    def _quota(self, call: Call) -> Json:
        """The limits are kept, and not enforced."""
        quotas, project = self.world.tables["lb_quotas"], call.params["project"]
        if call.method != "GET":
            require_admin(call.caller, "changing quotas")
            if call.method == "PUT":
                quotas[project] = quotas.get(project, {}) | _limits_in(call)
            else:
                quotas.pop(project, None)
        limits = {name: limit for name, limit in quotas.get(project, {}).items() if limit is not None}
        return Answer(200 if call.method == "GET" else 202, {"quota": dict.fromkeys(LIMITS, -1) | limits})

    def error_body(self, error: Refuse) -> Json:
        return {"faultcode": "Client", "faultstring": str(error), "debuginfo": None}
