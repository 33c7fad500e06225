"""OS::Nova::ServerGroup."""

from collections.abc import Iterable

from stoker.resources.contract import Draft
from stoker.resources.rest import RestType
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap, select


class ServerGroup(RestType):
    description = "A rule for placing servers together or apart. A server joins through its scheduler_hints."
    service, path, envelope = "compute", "/os-server-groups", "server_group"
    version = "2.64"  # the first with rules, and with one policy in place of a list
    wire = {"policies": None, "rules": None}
    properties = {
        "name": Property("string", "The group's name."),
        "policies": Property(
            "list",
            "The group's policy. As in Heat, only the first counts.",
            default=["anti-affinity"],
            items=Property("string", allowed=["anti-affinity", "affinity", "soft-anti-affinity", "soft-affinity"]),
        ),
        "rules": Property(
            "map",
            "Exceptions to anti-affinity.",
            fields={"max_server_per_host": Property("number", "How many members may share a host.")},
        ),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if properties["policies"] == []:
            yield "A server group needs a policy."

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        body = super().to_wire(resource, properties) | {"policy": properties["policies"][0]}
        if most := select(properties, ("rules", "max_server_per_host")):
            body["rules"] = {"max_server_per_host": int(most)}
        return body

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        """Nova has no filters for groups, and pages them by offset, with no link."""
        groups: list[JsonMap] = []
        while page := await super().search(resource, {"offset": len(groups)}):
            groups += page
        return groups
