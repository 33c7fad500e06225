"""A Senlin node, alone or in a cluster."""

from collections.abc import Iterable

from stoker.resources.contract import Draft, Existing
from stoker.resources.senlin import actions
from stoker.resources.senlin.base import NAME, Acted
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import JsonMap


class Node(Acted):
    description = "One server or stack, made from a profile."
    path, envelope = "/nodes", "node"
    wire = {"profile": "profile_id", "cluster": "cluster_id"}
    properties = {
        "name": NAME,
        "metadata": Property("map", "Keys and values of your own.", update=True),
        "profile": Property("string", "How it is made.", required=True, update=True, refers_to="senlin.profile"),
        "cluster": Property(
            "string", "The cluster to join, which grows by one.", update=True, refers_to="senlin.cluster"
        ),
    }
    attributes = {
        "details": Attribute("map", "The server or stack, as its own service shows it."),
        "cluster_id": Attribute("string", "Its cluster, or an empty string."),
    }

    def related(self, resource: Existing) -> Iterable[str]:
        return filter(None, {resource.previous.get("cluster"), resource.properties.get("cluster")})

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        """A node made in a cluster does not get the name that was asked for."""
        return await super().search(resource, {} if resource.properties.get("cluster") else query)

    async def configure(self, resource: Existing) -> None:
        await super().configure(resource)
        name = resource.properties.get("name")
        if name and name != (await self.fetch(resource))["name"]:
            await self.change(resource, {"name": name})

    async def update(self, resource: Existing) -> None:
        await self.settle(resource)
        await super().update(resource)
        if "cluster" in resource.changed:
            current, wanted = (await self.fetch(resource))["cluster_id"], resource.properties.get("cluster")
            if current and current != wanted:
                await actions.start_on_cluster(resource, current, "del_nodes", nodes=[resource.id])
            if wanted and current != wanted:
                await actions.start_on_cluster(resource, wanted, "add_nodes", nodes=[resource.id])

    async def update_body(self, resource: Existing) -> JsonMap:
        return {field: value for field, value in (await super().update_body(resource)).items() if field != "cluster_id"}

    async def observe(self, resource: Existing) -> JsonMap:
        """The details cost Senlin a call of its own, so polls go without them."""
        stored = await super().observe(resource)
        detailed = self.unwrap(await self.call(resource, "GET", f"{self.url(resource)}?show_details=true"))
        return stored | {"details": detailed.get("details")}
