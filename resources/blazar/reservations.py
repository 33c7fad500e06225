"""Hosts and leases."""

from collections.abc import Iterable

from stoker.resources.contract import Draft, Existing
from stoker.resources.rest import RestType, States
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap

MINUTE = r"\d{4}-\d{2}-\d{2}\s\d{2}:\d{2}"
COUNT = (0, 2**31 - 1)
RESERVATION = {
    "resource_type": Property("string", "What is held.", required=True, allowed=("virtual:instance", "physical:host")),
    "min": Property("integer", "The fewest hosts.", range=(1, None)),
    "max": Property("integer", "The most hosts.", range=(1, None)),
    "hypervisor_properties": Property("string", "Conditions on what Nova knows of a host."),
    "resource_properties": Property("string", "Conditions on its extra capabilities."),
    "before_end": Property("string", "What is done near the end.", default="default", allowed=("default", "snapshot")),
    "amount": Property("integer", "How many instances.", range=COUNT),
    "vcpus": Property("integer", "The processors of each.", range=COUNT),
    "memory_mb": Property("integer", "Its memory.", range=COUNT),
    "disk_gb": Property("integer", "Its disk.", range=COUNT),
    "affinity": Property("boolean", "Whether they share a host.", default=False),
}
UNCONDITIONAL = {"hypervisor_properties": "", "resource_properties": ""}  # Blazar refuses a reservation without them
EVENT = {
    "event_type": Property("string", "What happens.", required=True),
    "time": Property("string", "When.", required=True),
}
COMMON = {
    "status": Attribute("string", "Blazar's status.", live=True),
    "trust_id": Attribute("string", "The trust through which Blazar acts."),
    "created_at": Attribute("string", "When it was made."),
    "updated_at": Attribute("string", "When it last changed.", live=True),
}


class BlazarType(RestType):
    service = "reservation"
    bare_requests = True

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        return {}


class Host(BlazarType):
    description = "Puts a compute host into the pool that leases draw on."
    path, envelope = "/os-hosts", "host"
    properties = {
        "name": Property("string", "The hypervisor's host name.", required=True),
        "extra_capability": Property("map", "Keys and values that a reservation can ask for."),
    }
    attributes = COMMON | {
        "hypervisor_hostname": Attribute("string", "The hypervisor's name."),
        "hypervisor_type": Attribute("string", "Its kind."),
        "hypervisor_version": Attribute("integer", "Its version."),
        "service_name": Attribute("string", "The name of Nova's service on it."),
        "vcpus": Attribute("integer", "Its processors."),
        "cpu_info": Attribute("map", "Their details."),
        "memory_mb": Attribute("integer", "Its memory."),
        "local_gb": Attribute("integer", "Its disk."),
        "reservable": Attribute("boolean", "Whether new leases may have it.", live=True),
        "extra_capability": Attribute("map", "Those that the template set, as Blazar has them."),
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"reservable host {properties['name']}"]

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        return {**properties.get("extra_capability", {}), "name": properties["name"]}

    def attribute_of(self, resource: Existing, found: JsonMap, name: str) -> Json:
        if name == "extra_capability":
            return {key: found.get(key) for key in resource.properties.get(name, ())}
        return found.get(name)

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        """Blazar keeps no name. It takes the hypervisor's id, or any part of its name that no other has."""
        name, hosts = query["name"], await super().search(resource, {})
        return [host | query for host in hosts if name == str(host["id"]) or name in host["hypervisor_hostname"]]


class Lease(BlazarType):
    description = "Holds hosts or instances for a period. It is complete once it is booked, before it starts."
    path, envelope = "/leases", "lease"
    unfiltered = True
    states = States(
        ready={"PENDING", "ACTIVE", "TERMINATED"},
        busy={"CREATING", "STARTING", "UPDATING", "TERMINATING", "DELETING"},
        error={"ERROR"},
    )
    properties = {
        "name": Property("string", "Its name.", required=True),
        "start_date": Property("string", "When it starts, in UTC.", required=True, pattern=MINUTE),
        "end_date": Property("string", "When it ends.", required=True, pattern=MINUTE),
        "before_end_date": Property("string", "When the before_end actions run.", pattern=MINUTE),
        "reservations": Property("list", "What it holds.", required=True, items=Property("map", fields=RESERVATION)),
        "events": Property("list", "Further events.", default=[], items=Property("map", fields=EVENT)),
    }
    attributes = COMMON | {
        "name": Attribute("string", "Its name."),
        "start_date": Attribute("string", "When it starts."),
        "end_date": Attribute("string", "When it ends."),
        "user_id": Attribute("string", "Who made it."),
        "project_id": Attribute("string", "The project that owns it."),
        "degraded": Attribute("boolean", "Whether something that it holds is missing.", live=True),
        "reservations": Attribute("list", "Its reservations, with their ids.", live=True),
        "events": Attribute("list", "Its events.", live=True),
    }

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        reservations = [UNCONDITIONAL | reservation for reservation in properties["reservations"]]
        return super().to_wire(resource, properties) | {"reservations": reservations}
