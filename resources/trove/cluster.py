"""OS::Trove::Cluster."""

from collections.abc import Hashable, Iterable

from stoker.resources.contract import Draft, Existing
from stoker.resources.neutron.base import entries
from stoker.resources.neutron.order import subnets_of
from stoker.resources.outcomes import NotYet
from stoker.resources.rest import RestType
from stoker.resources.trove import base
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap

MEMBER = {"flavor": base.FLAVOR, "volume_size": base.SIZE, "networks": base.NETWORKS, "availability_zone": base.ZONE}


class Cluster(RestType):
    description = "Database servers that hold one set of data together. The datastore must support clusters."
    service, path, envelope = base.SERVICE, "/clusters", "cluster"
    holds_data = True
    wire = dict.fromkeys(("datastore_type", "datastore_version", "instances"))
    properties = {
        "name": Property("string", "Left out, it is made from the stack's name.", length=(None, 255)),
        "datastore_type": Property("string", "The database program.", required=True, length=(None, 255)),
        "datastore_version": Property("string", "Its version.", required=True, length=(None, 255)),
        "instances": Property("list", "The members.", required=True, items=Property("map", fields=MEMBER)),
    }
    attributes = {
        "instances": Attribute("list", "The ids of its members."),
        "ip": Attribute("list", "The addresses that clients connect to."),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        for member in entries(properties["instances"]):
            yield from base.network_problems(member.get("networks"))

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        for member in entries(properties.get("instances")):
            yield from (subnets_of(entry.get("network")) for entry in entries(member.get("networks")))

    async def create_body(self, resource: Draft) -> JsonMap:
        given = resource.properties
        return await super().create_body(resource) | {
            "datastore": {"type": given["datastore_type"], "version": given["datastore_version"]},
            "instances": [await _member(resource, member) for member in given["instances"]],
        }

    def judge(self, resource: Existing, found: JsonMap) -> None:
        """A cluster has a task and no status. A build that fails ends the task too, so the members decide."""
        super().judge(resource, found)
        for member in sorted(found["instances"], key=lambda each: each["status"] not in base.STATES.error):
            base.STATES.require(Action.CHECK, member, f"cluster's instance {member['id']}")
        if found["task"]["name"] != "NONE":
            raise NotYet(f"The cluster is {found['task']['name']}")

    def attribute_of(self, resource: Existing, found: JsonMap, name: str) -> Json:
        if name == "instances":
            return [member["id"] for member in found["instances"]]
        return [each["address"] for each in found.get("ip", ())]

    async def delete(self, resource: Existing) -> None:
        task = (await self.fetch(resource))["task"]["name"]
        if task not in ("NONE", "DELETING"):  # Trove would refuse
            raise NotYet(f"The cluster is {task}")
        await super().delete(resource)


async def _member(resource: Draft, member: JsonMap) -> JsonMap:
    fields = {
        "flavorRef": member["flavor"],
        "volume": {"size": member["volume_size"]},
        "nics": await base.nics(resource.cloud, member["networks"]),
        "availability_zone": member.get("availability_zone"),
    }
    return {name: value for name, value in fields.items() if value}
