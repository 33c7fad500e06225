"""A Senlin cluster."""

from collections.abc import Iterable

from stoker.resources.contract import Existing
from stoker.resources.outcomes import Gone
from stoker.resources.senlin import actions
from stoker.resources.senlin.base import NAME, Acted
from stoker.resources.senlin.bindings import attached, binding_list, set_bindings
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap, Path, is_known, select

SIZES = ("desired_capacity", "min_size", "max_size")
NO_LIMIT = -1


class Cluster(Acted):
    description = "A set of nodes made from one profile. It is complete only when enough of them are active."
    path, envelope = "/clusters", "cluster"
    wire = {"profile": "profile_id", "policies": None}
    properties = {
        "profile": Property(
            "string", "How its nodes are made.", required=True, update=True, refers_to="senlin.profile"
        ),
        "name": NAME,
        "desired_capacity": Property("integer", "How many nodes to have.", default=0, update=True),
        "min_size": Property("integer", "The fewest nodes allowed.", default=0, update=True, range=(0, None)),
        "max_size": Property(
            "integer", "The most nodes allowed, or -1 for no limit.", default=NO_LIMIT, update=True, range=(-1, None)
        ),
        "metadata": Property("map", "Keys and values of your own.", default={}, update=True),
        "timeout": Property("integer", "The seconds that each action may take.", update=True, range=(0, None)),
        "policies": binding_list("policy", "The policies to attach.", default=[]),
    }
    attributes = {
        "name": Attribute("string", "The cluster's name."),
        "metadata": Attribute("map", "Its keys and values.", echoes=True),
        "desired_capacity": Attribute("integer", "How many nodes it aims at."),
        "nodes": Attribute("list", "The ids of its nodes.", live=True),
        "min_size": Attribute("integer", "The fewest nodes allowed."),
        "max_size": Attribute("integer", "The most nodes allowed."),
        "policies": Attribute("list", "Its policies, each with policy_id and enabled."),
        "collect": Attribute("list", "Each node with its details. A path after it picks from every node.", live=True),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        desired, least, most = sizes = [properties[name] for name in SIZES]
        if is_known(sizes) and (desired < least or NO_LIMIT != most < desired):
            yield f"desired_capacity ({desired}) must be between min_size ({least}) and max_size ({most})."

    async def configure(self, resource: Existing) -> None:
        await super().configure(resource)
        await self._set_policies(resource)

    async def update(self, resource: Existing) -> None:
        await self.settle(resource)
        await super().update(resource)
        await self._resize(resource)
        await self._set_policies(resource)

    async def update_body(self, resource: Existing) -> JsonMap:
        return {field: value for field, value in (await super().update_body(resource)).items() if field not in SIZES}

    async def _resize(self, resource: Existing) -> None:
        """A size that the template has not changed is left to Senlin, which may have scaled the cluster since."""
        found, wanted = await self.fetch(resource), resource.properties
        if any(found[name] != wanted[name] for name in SIZES if name in resource.changed):
            within = {"min_size": wanted["min_size"], "max_size": wanted["max_size"], "strict": False}
            if "desired_capacity" in resource.changed:
                within |= {"adjustment_type": "EXACT_CAPACITY", "number": wanted["desired_capacity"]}
            await actions.start_on_cluster(resource, resource.id, "resize", **within)

    async def _set_policies(self, resource: Existing) -> None:
        policies = resource.properties["policies"]
        await set_bindings(resource, {(resource.id, entry["policy"]): entry["enabled"] for entry in policies})

    async def observe(self, resource: Existing) -> JsonMap:
        stored = await super().observe(resource)
        return stored | {"policies": await self.attribute(resource, "policies") if stored["policies"] else []}

    async def attribute(self, resource: Existing, name: str) -> Json:
        try:
            if name == "policies":
                return await resource.cloud.list(self.service, f"{self.url(resource)}/policies", "cluster_policies")
            if name == "collect":
                nodes = (await self.fetch(resource))["nodes"]
                shown = [await self.call(resource, "GET", f"/nodes/{node}?show_details=true") for node in nodes]
                return [self.marker.hide(answer["node"]) for answer in shown]
        except Gone:
            return None
        return await super().attribute(resource, name)

    def pick(self, value: Json, path: Path) -> Json:
        if path[0] == "collect" and value:
            return [select(node, path[1:]) for node in value]
        return super().pick(value, path)

    async def live_properties(self, resource: Existing) -> JsonMap:
        policies = await attached(resource, resource.id)
        ours = (entry["policy"] for entry in resource.properties["policies"])
        bound = [{"policy": policy, "enabled": policies[policy]} for policy in ours if policy in policies]
        return await super().live_properties(resource) | {"policies": bound}
