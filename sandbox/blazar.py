"""Blazar: hosts and leases are kept. Nothing is allocated, and no lease starts."""

from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Call, Caller, Refuse, Service
from stoker.schemas.values import JsonMap

DOMAIN = ".sandbox.test"  # of every hypervisor
NEEDED = {
    "physical:host": {"min", "max", "hypervisor_properties", "resource_properties"},
    "virtual:instance": {"amount", "vcpus", "memory_mb", "disk_gb", "affinity", "resource_properties"},
}


class BlazarCollection(Collection):
    methods = ("GET", "POST", "DELETE")

    def fields(self, call: Call) -> JsonMap:
        """A request has no envelope."""
        return dict(call.body)


class Hosts(BlazarCollection):
    table, path, envelope, plural = "reservable_hosts", "/os-hosts", "host", "hosts"
    required, admin_only = ("name",), True
    defaults = {"reservable": True}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        new["hypervisor_hostname"] = f"{new.pop('name').removesuffix(DOMAIN)}{DOMAIN}"
        if self.all(hypervisor_hostname=new["hypervisor_hostname"]):
            raise Refuse(409, "The host is in the pool already.")


class Leases(BlazarCollection):
    table, path, envelope = "leases", "/leases", "lease"
    required = ("name", "start_date", "end_date", "reservations")
    defaults = {"status": "CREATING", "degraded": False, "events": []}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if new["end_date"] <= new["start_date"]:
            raise Refuse(400, "A lease ends after it starts.")
        for reservation in new["reservations"]:
            if missing := NEEDED[reservation["resource_type"]] - reservation.keys():
                raise Refuse(400, f"A reservation lacks {', '.join(sorted(missing))}.")
        self.later(new, status="PENDING")


class Blazar(Service):
    type, name, root = "reservation", "blazar", "/v1"
    collections = (Hosts, Leases)
