"""A Senlin node, alone or in a cluster."""

from collections.abc import Iterable

from stoker.resources.contract import Draft, Existing
from stoker.resources.outcomes import Failed
from stoker.resources.senlin import actions
from stoker.resources.senlin.base import NAME, Acted
from stoker.resources.senlin.bindings import attached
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
                await self._require_safe_exit(resource, current)
                await actions.start_on_cluster(resource, current, "del_nodes", nodes=[resource.id])
            if wanted and current != wanted:
                await actions.start_on_cluster(resource, wanted, "add_nodes", nodes=[resource.id])

    async def _require_safe_exit(self, resource: Existing, cluster: str) -> None:
        """A deletion policy also applies to a node that only leaves, and no request overrides it."""
        for policy_id in [policy for policy, enabled in (await attached(resource, cluster)).items() if enabled]:
            policy = (await self.call(resource, "GET", f"/policies/{policy_id}"))["policy"]
            destroys = str(policy["spec"]["properties"].get("destroy_after_deletion", True)).lower() != "false"
            if policy["type"].startswith("senlin.policy.deletion") and destroys:
                raise Failed(
                    f"The policy {policy['name']} would destroy the node as it leaves its cluster. "
                    "Disable the policy there, or set its destroy_after_deletion to false."
                )

    async def update_body(self, resource: Existing) -> JsonMap:
        return {field: value for field, value in (await super().update_body(resource)).items() if field != "cluster_id"}

    async def observe(self, resource: Existing) -> JsonMap:
        """The details cost Senlin a call of its own, so polls go without them."""
        stored = await super().observe(resource)
        detailed = self.unwrap(await self.call(resource, "GET", f"{self.url(resource)}?show_details=true"))
        return stored | {"details": detailed.get("details")}
