"""QoS policies with their rules, and the policies that share objects between projects."""

from typing import ClassVar

from stoker.sandbox.neutron.base import NAMED, NeutronCollection
from stoker.sandbox.service import Call, Caller, Refuse, require_admin
from stoker.schemas.values import JsonMap


class QosRules(NeutronCollection):
    admin_only, owner = True, None
    references = {"qos_policy_id": "qos_policies"}
    defaults: ClassVar[JsonMap] = {"direction": "egress"}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if "project_id" in new:
            raise Refuse(400, "Unrecognized attribute(s) 'tenant_id, project_id'", "HTTPBadRequest")
        rivals = self.all(qos_policy_id=new["qos_policy_id"], direction=new.get("direction"))
        if any(rival["id"] != new["id"] for rival in rivals):
            raise Refuse(409, "The rule conflicts with one that already exists in the policy.", "QoSRulesConflict")

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        self.on_create(caller, found | changes)


def _rules(kind: str, amount: str, defaults: JsonMap = QosRules.defaults) -> type[QosRules]:
    place = {"table": f"{kind}_rules", "path": f"/qos/policies/{{qos_policy_id}}/{kind}_rules"}
    fields = {"envelope": f"{kind}_rule", "required": ("qos_policy_id", amount), "defaults": defaults}
    return type(kind, (QosRules,), place | fields)


RULES = (
    _rules("bandwidth_limit", "max_kbps", {"direction": "egress", "max_burst_kbps": 0}),
    _rules("dscp_marking", "dscp_mark", {}),
    _rules("minimum_bandwidth", "min_kbps"),
    _rules("minimum_packet_rate", "min_kpps"),
)


class QosPolicies(NeutronCollection):
    table, path, envelope, plural = "qos_policies", "/qos/policies", "policy", "policies"
    admin_only = True
    defaults = NAMED | {"shared": False, "is_default": False}
    updatable = ("name", "description", "shared", "is_default")

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        for table in ("networks", "ports", "floatingips"):
            for user in self.others(table, qos_policy_id=found["id"]):
                raise Refuse(409, f"QoS Policy {found['id']} is used by {table[:-1]} {user['id']}.", "QosPolicyInUse")

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        for kind in RULES:
            self.sweep(kind.table, qos_policy_id=found["id"])

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        rules = [
            rule | {"type": kind.table.removesuffix("_rules")}
            for kind in RULES
            for rule in self.others(kind.table, qos_policy_id=found["id"])
        ]
        return super().view(found) | {"rules": rules}


class RbacPolicies(NeutronCollection):
    table, path, envelope = "rbac_policies", "/rbac-policies", "rbac_policy"
    required = ("object_type", "object_id", "action", "target_tenant")
    updatable = ("target_tenant",)

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        shared = self.world.collections[
            "qos_policies" if new["object_type"] == "qos_policy" else f"{new['object_type']}s"
        ]
        shared.require_owner(caller, shared.get(caller, new["object_id"]))
        if new["target_tenant"] == "*":
            require_admin(caller, "sharing with every project")
        if self.all(**{name: new[name] for name in self.required}):
            raise Refuse(409, "An RBAC policy already exists with those values.", "DuplicateRbacPolicy")
