"""What other projects may use, and how much a project may have."""

from collections.abc import Iterable

from stoker.resources import lookups
from stoker.resources.contract import Draft, Existing
from stoker.resources.markers import Unmarked
from stoker.resources.neutron import base
from stoker.resources.setting import PROJECT, QuotaSet, limits
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap

SHAREABLE = ("network", "qos_policy", "security_group", "address_scope", "subnetpool")


class RBACPolicy(base.NeutronType):
    description = "Lets another project use an object."
    path, envelope, plural = "/rbac-policies", "rbac_policy", "rbac_policies"
    title = "RBAC policy"
    marker = Unmarked(("object_type", "object_id", "action", "target_tenant"))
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


class Quota(QuotaSet):
    description = "A project's limits in Neutron. Setting them takes an admin, and deleting restores the defaults."
    service, path, envelope, defaults_at = base.NETWORK, "/quotas", "quota", "default"
    properties = {
        **PROJECT,
        **limits(
            subnet="subnets",
            network="networks",
            floatingip="floating IPs",
            security_group_rule="rules in all security groups",
            security_group="security groups",
            router="routers",
            port="ports",
            subnetpool="subnet pools",
            rbac_policy="RBAC policies",
        ),
    }
