"""Manila: shares with their rules, types, networks and security services. Nothing is exported."""

from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Answer, Call, Caller, Refuse, Service, require_admin
from stoker.schemas.values import Json, JsonMap

NAMED: JsonMap = {"name": None, "description": None}
UNKNOWN_USER = "nobody"  # the back end fails to apply a rule for this one


class ManilaCollection(Collection):
    create_status, delete_status = 200, 202


class Shares(ManilaCollection):
    table, path, envelope, required = "shares", "/shares", "share", ("share_proto", "size")
    detail = True
    defaults = NAMED | {"is_public": False, "metadata": {}, "status": "creating", "_rules": []}
    updatable = ("display_name", "display_description", "is_public")

    def add_routes(self) -> None:
        super().add_routes()
        self.service.route("PUT", "/shares/{id}/metadata", lambda call: self.target(call).update(call.body))
        self.service.route("POST", "/shares/{id}/action", self._act)
        self.service.route("GET", "/shares/{id}/export_locations", self._export_locations)

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        self.later(new, status="available", export_locations=[f"192.0.2.{n}:/{new['id']}" for n in (1, 2)])

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        if changes.get("is_public"):
            require_admin(caller, "making a share public")
        for name in list(changes):
            changes[name.removeprefix("display_")] = changes.pop(name)

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if found["status"] not in ("available", "error", "inactive"):
            raise Refuse(403, f"A share cannot be deleted while it is {found['status']}.")
        found["status"] = "deleting"

    def apply_rules(self, found: JsonMap) -> None:
        found["_rules"] = [rule for rule in found["_rules"] if rule["state"] != "queued_to_deny"]
        for rule in found["_rules"]:
            rule["state"] = "error" if rule["access_to"] == UNKNOWN_USER else "active"

    def _export_locations(self, call: Call) -> Json:
        """A share's second path is for admins."""
        _require_version(call, 9)
        paths = self.target(call).get("export_locations", [])
        return {"export_locations": [{"path": path} for path in (paths if call.caller.admin else paths[:1])]}

    def _act(self, call: Call) -> Json:
        _require_version(call, 28)  # earlier ones, in which a rule has no state of its own, are not simulated
        share, [(action, body)] = self.target(call), call.body.items()
        rules = share["_rules"]
        if action == "access_list":
            return {"access_list": rules}
        if share["status"] != "available":
            raise Refuse(400, "The share is not available.")
        self.later(share, "apply_rules")
        if action == "deny_access":
            {rule["id"]: rule for rule in rules}[body["access_id"]]["state"] = "queued_to_deny"
            return Answer(202)
        if action != "allow_access" or any(rule["access_to"] == body["access_to"] for rule in rules):
            raise Refuse(400, "There is no such action, or that client has a rule already.")
        if body["access_type"] == "ip" and ":" in body["access_to"]:
            _require_version(call, 38)
        rules.append(body | {"id": self.new_id(), "state": "queued_to_apply"})
        return {"access": rules[-1]}


def _require_version(call: Call, minor: int) -> None:
    if int(call.headers.get("X-OpenStack-Manila-API-Version", "2.0").removeprefix("2.")) < minor:
        raise Refuse(400, f"This needs version 2.{minor}.")


class ShareTypes(ManilaCollection):
    table, path, envelope, required = "share_types", "/types", "share_type", ("name", "extra_specs")
    methods, admin_only, owner = ("GET", "POST", "DELETE"), True, None

    def add_routes(self) -> None:
        super().add_routes()
        for method, tail in ("GET", ""), ("POST", ""), ("DELETE", "/{key}"):
            self.service.route(method, "/types/{id}/extra_specs" + tail, self._specs)

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if self.all(name=new["name"]):
            raise Refuse(409, "A type has this name already.")

    def _specs(self, call: Call) -> Json:
        require_admin(call.caller, "managing extra specs")
        specs = self.target(call)["extra_specs"]
        specs.pop(call.params.get("key"), None)
        specs.update(call.body["extra_specs"] if call.body else {})
        return {"extra_specs": specs}


class SecurityServices(ManilaCollection):
    table, path, envelope, required = "security_services", "/security-services", "security_service", ("type",)
    defaults = NAMED

    def matches(self, shown: JsonMap, name: str, wanted: list[str]) -> bool:
        if name == "share_network_id":
            return shown["id"] in self.world.of(ShareNetworks).objects[wanted[0]]["_services"]
        return super().matches(shown, name, wanted)

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if any(found["id"] in network["_services"] for network in self.world.of(ShareNetworks).all()):
            raise Refuse(403, "A share network uses the security service.")


class ShareNetworks(ManilaCollection):
    table, path, envelope = "share_networks", "/share-networks", "share_network"
    defaults = NAMED | {"neutron_net_id": None, "neutron_subnet_id": None, "_services": []}

    def add_routes(self) -> None:
        super().add_routes()
        self.service.route("POST", "/share-networks/{id}/action", self._act)

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if bool(new["neutron_net_id"]) != bool(new["neutron_subnet_id"]):
            raise Refuse(400, "A network and a subnet are given together.")

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        if changes.keys() - NAMED.keys() and self.world.of(Shares).all(share_network_id=found["id"]):
            raise Refuse(403, "Only the name and description of a share network that is in use can be changed.")

    def _act(self, call: Call) -> Json:
        network, [(action, body)] = self.target(call), call.body.items()
        change = {"add_security_service": list.append, "remove_security_service": list.remove}[action]
        change(
            network["_services"], self.world.of(SecurityServices).get(call.caller, body["security_service_id"])["id"]
        )
        return self.reply(network, call)


class Manila(Service):
    type, name, root = "shared-file-system", "manila", "/v2"
    collections = (Shares, ShareTypes, SecurityServices, ShareNetworks)
