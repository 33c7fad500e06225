"""Load balancers and their parts."""

from stoker.sandbox.octavia.base import BALANCERS, STATUS, Provisioned, ids
from stoker.sandbox.service import Answer, Call, Caller, Refuse
from stoker.schemas.values import Json, JsonMap

CHANGEABLE = ("name", "description", "admin_state_up", "tags")


class Balancers(Provisioned):
    table, path, envelope = BALANCERS, "/lbaas/loadbalancers", "loadbalancer"
    required = ("vip_subnet_id",)
    defaults = {"provider": "amphora", "flavor_id": None, "availability_zone": None, "vip_sg_ids": []}
    children = {"listeners": "_balancer", "lb_pools": "_balancer"}
    updatable = (*CHANGEABLE, "vip_sg_ids")

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        self._check_groups(caller, new)
        subnet = self.world.collections["subnets"].get(caller, new["vip_subnet_id"])
        address = {"subnet_id": subnet["id"]} | ({"ip_address": new["vip_address"]} if new.get("vip_address") else {})
        wanted = {"network_id": subnet["network_id"], "fixed_ips": [address], "name": f"octavia-lb-{new['id']}"}
        port = self.world.collections["ports"].create(caller, wanted | {"device_owner": "Octavia"})
        new.update(_balancer=new["id"], vip_port_id=port["id"], vip_address=port["fixed_ips"][0]["ip_address"])
        self.begin(new, "PENDING_CREATE")

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        self._check_groups(caller, changes)
        super().on_update(caller, found, changes)

    def _check_groups(self, caller: Caller, fields: JsonMap) -> None:
        groups = self.world.collections["security_groups"]
        for group in fields.get("vip_sg_ids", ()):
            if not any(groups.visible(caller, each) for each in groups.all(id=group)):
                raise Refuse(400, f"There is no security group {group}.")

    def handle_delete(self, call: Call) -> Json:
        found = self.target(call)
        if call.option("cascade") != "true" and any(self.those(kind, _balancer=found["id"]) for kind in self.children):
            raise Refuse(400, f"Cannot delete Load Balancer {found['id']} with children")
        self.delete(call.caller, found)
        return Answer(204)

    def delete(self, caller: Caller, found: JsonMap) -> None:
        if found[STATUS] not in ("ACTIVE", "ERROR"):
            raise Refuse(409, f"Invalid state {found[STATUS]} of loadbalancer resource {found['id']}")
        self.begin(found, "PENDING_DELETE")

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        for port in self.those("ports", id=found["vip_port_id"]):
            self.world.collections["ports"].vanish(port)

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        return super().view(found) | {
            "listeners": ids(self.those("listeners", _balancer=found["id"])),
            "pools": ids(self.those("lb_pools", _balancer=found["id"])),
        }


class Listeners(Provisioned):
    table, path, envelope = "listeners", "/lbaas/listeners", "listener"
    required = ("protocol", "protocol_port", "loadbalancer_id")
    defaults = {"default_pool_id": None, "allowed_cidrs": None}
    parents = {"loadbalancer_id": BALANCERS, "default_pool_id": "lb_pools"}
    unique = ("loadbalancer_id", "protocol", "protocol_port")
    children = {"l7policies": "listener_id"}
    updatable = (
        *CHANGEABLE,
        *("connection_limit", "default_pool_id", "allowed_cidrs", "default_tls_container_ref", "sni_container_refs"),
    )

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        return super().view(found) | {
            "loadbalancers": [{"id": found["_balancer"]}],
            "l7policies": ids(self.those("l7policies", listener_id=found["id"])),
        }


class Pools(Provisioned):
    table, path, envelope, plural = "lb_pools", "/lbaas/pools", "pool", "pools"
    required = ("protocol", "lb_algorithm")
    defaults = {"session_persistence": None}
    parents = {"listener_id": "listeners", "loadbalancer_id": BALANCERS}
    children = {"lb_members": "pool_id", "healthmonitors": "pool_id"}
    updatable = (*CHANGEABLE, "lb_algorithm", "session_persistence", "tls_enabled")

    def check(self, new: JsonMap) -> None:
        if listener := self.world.tables["listeners"].get(new.pop("listener_id", "")):
            if listener["default_pool_id"]:
                raise Refuse(409, "This listener already has a default pool")
            listener["default_pool_id"] = new["id"]

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if policies := self.those("l7policies", redirect_pool_id=found["id"]):
            raise Refuse(409, f"Pool {found['id']} is in use by L7 policy {policies[0]['id']}")

    def vanish(self, found: JsonMap) -> None:
        super().vanish(found)
        for listener in self.those("listeners", default_pool_id=found["id"]):
            listener["default_pool_id"] = None

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        monitors = self.those("healthmonitors", pool_id=found["id"])
        return super().view(found) | {
            "loadbalancers": [{"id": found["_balancer"]}],
            "listeners": ids(self.those("listeners", default_pool_id=found["id"])),
            "members": ids(self.those("lb_members", pool_id=found["id"])),
            "healthmonitor_id": monitors[0]["id"] if monitors else None,
        }


class Members(Provisioned):
    table, path, envelope, plural = "lb_members", "/lbaas/pools/{pool_id}/members", "member", "members"
    required = ("address", "protocol_port")
    parents = {"pool_id": "lb_pools"}
    unique = ("pool_id", "address", "protocol_port")
    updatable = ("name", "admin_state_up", "tags", "weight", "monitor_address", "monitor_port")


class Monitors(Provisioned):
    table, path, envelope = "healthmonitors", "/lbaas/healthmonitors", "healthmonitor"
    required = ("type", "delay", "timeout", "max_retries", "pool_id")
    parents = {"pool_id": "lb_pools"}
    unique = ("pool_id",)
    held_up_by = "Pool"
    http_only = ("expected_codes", "http_method", "url_path")
    updatable = ("name", "admin_state_up", "tags", "delay", "timeout", "max_retries", "max_retries_down", *http_only)

    def check(self, new: JsonMap) -> None:
        if not new["type"].startswith("HTTP") and (given := new.keys() & self.http_only):
            raise Refuse(400, f"{min(given)} is not a valid option for health monitors of type {new['type']}")

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        return super().view(found) | {"pools": [{"id": found["pool_id"]}]}


class Policies(Provisioned):
    table, path, envelope = "l7policies", "/lbaas/l7policies", "l7policy"
    required = ("action", "listener_id")
    defaults = {"position": 1, "redirect_pool_id": None, "redirect_url": None}
    parents = {"listener_id": "listeners", "redirect_pool_id": "lb_pools"}
    children = {"l7rules": "l7policy_id"}
    updatable = (*CHANGEABLE, "action", "position", "redirect_pool_id", "redirect_url")

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        return super().view(found) | {"rules": ids(self.those("l7rules", l7policy_id=found["id"]))}


class Rules(Provisioned):
    table, path, envelope, plural = "l7rules", "/lbaas/l7policies/{l7policy_id}/rules", "rule", "rules"
    required = ("type", "compare_type", "value")
    parents = {"l7policy_id": "l7policies"}
    held_up_by = "L7Policy"
    updatable = ("admin_state_up", "tags", "type", "compare_type", "key", "value", "invert")
