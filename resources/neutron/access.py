"""What other projects may use, and how much a project may have."""

from collections.abc import Iterable
from dataclasses import replace

from stoker.resources import lookups
from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.markers import Unmarked
from stoker.resources.neutron import base
from stoker.resources.neutron.base import NETWORK
from stoker.resources.outcomes import Gone
from stoker.schemas.properties import Property
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap

SHAREABLE = ("network", "qos_policy", "security_group", "address_scope", "subnetpool")
LIMITS = (
    *("subnet", "network", "floatingip", "security_group_rule", "security_group"),
    *("router", "port", "subnetpool", "rbac_policy"),
)


class RBACPolicy(base.NeutronType):
    description = "Lets another project use an object."
    path, envelope, plural = "/rbac-policies", "rbac_policy", "rbac_policies"
    title = "RBAC policy"
    marker = Unmarked(("object_type", "object_id", "action", "target_tenant"))
    unique = True
    shared_polls = False
    properties = {
        "object_type": Property("string", "The kind of object.", required=True, allowed=SHAREABLE),
        "target_tenant": Property("string", "The id of the project, or * for all.", required=True, update=True),
        "action": Property(
            "string", "How it may be used.", required=True, allowed=("access_as_shared", "access_as_external")
        ),
        "object_id": Property("string", "The object, by name or id.", required=True),
        "tenant_id": base.OWNER,
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if properties.get("action") == "access_as_external" and properties.get("object_type") in SHAREABLE[1:]:
            yield "Only a network can be given access_as_external."

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return ["{action} to {object_id} for {target_tenant}".format_map(properties)]

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        resolved = {"object_id": resource.data["object"]} if "object" in resource.data else {}
        return super().to_wire(resource, properties | resolved if "object_id" in properties else properties)

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        return super().from_wire(resource, found) | {"object_id": resource.properties["object_id"]}

    async def create_body(self, resource: Draft) -> JsonMap:
        kind, name = resource.properties["object_type"], resource.properties["object_id"]
        resource.data["object"] = await lookups.resolve(resource.cloud, f"neutron.{kind}", name)
        return await super().create_body(resource)


class Quota(ResourceType):
    description = "A project's limits in Neutron. Deleting it brings back the site's defaults."
    service = NETWORK
    properties = {
        "project": Property("string", "The project.", required=True, refers_to="keystone.project"),
        **{
            name: Property("integer", "How many it may have. -1 is no limit.", update=True, range=(-1, None))
            for name in LIMITS
        },
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if properties.keys().isdisjoint(LIMITS):
            yield f"Give at least one of these: {', '.join(sorted(LIMITS))}."

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"network quota of project {properties.get('project')}"]

    async def configure(self, resource: Existing) -> None:
        await self.update(replace(resource, changed=frozenset(resource.properties)))

    async def update(self, resource: Existing) -> None:
        limits = resource.properties
        if not resource.changed <= limits.keys():
            limits = (await resource.cloud.get(NETWORK, f"{self._url(resource)}/default"))["quota"] | limits
        changes = {name: limits[name] for name in LIMITS if name in resource.changed}
        await resource.cloud.put(NETWORK, self._url(resource), {"quota": changes})

    async def observe(self, resource: Existing) -> JsonMap:
        """A project always has a quota, so there is none to see go."""
        if resource.action is Action.DELETE:
            raise Gone
        return {}

    async def delete(self, resource: Existing) -> None:
        await resource.cloud.delete(NETWORK, self._url(resource))

    async def attribute(self, resource: Existing, name: str) -> Json:
        return (await resource.cloud.get(NETWORK, self._url(resource)))["quota"]

    async def live_properties(self, resource: Existing) -> JsonMap:
        limits = await self.attribute(resource, "show")
        return {name: limits[name] for name in LIMITS if name in resource.properties}

    def _url(self, resource: Draft) -> str:
        return f"/quotas/{resource.properties['project']}"
