"""Volume types, with their access lists and encryption."""

from dataclasses import replace

from stoker.sandbox.actions import add_actions, add_extra_specs, grant
from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Answer, Call, Caller, Refuse, require_admin
from stoker.schemas.values import Json, JsonMap

DEFAULT_TYPE = "__DEFAULT__"
IS_PUBLIC = "os-volume-type-access:is_public"


class VolumeTypes(Collection):
    table, path, envelope = "volume_types", "/types", "volume_type"
    create_status, delete_status = 200, 202
    admin_only, owner = True, None
    required = ["name"]
    updatable = ["name", "description", "is_public"]
    defaults = {"description": None, "extra_specs": {}, "qos_specs_id": None, "_projects": [], "_encryption": {}}

    def add_routes(self) -> None:
        super().add_routes()
        add_extra_specs(self, "extra_specs")
        add_actions(self, {"addProjectAccess": self._grant, "removeProjectAccess": self._grant})
        route = self.service.route
        route("GET", "/types/{id}/os-volume-type-access", self._access)
        route("GET", "/types/{id}/encryption", lambda call: self.target(call)["_encryption"])
        route("POST", "/types/{id}/encryption", self._encrypt)
        route("PUT", "/types/{id}/encryption/{any}", self._encrypt)
        route("DELETE", "/types/{id}/encryption/{any}", self._encrypt)

    def named(self, caller: Caller, name_or_id: str) -> JsonMap:
        return self.get(caller, next((found["id"] for found in self.all(name=name_or_id)), name_or_id))

    def visible(self, caller: Caller, found: JsonMap) -> bool:
        return found["is_public"] or caller.admin or caller.project_id in found["_projects"]

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        return super().view(found) | {IS_PUBLIC: found["is_public"]}

    def matches(self, shown: JsonMap, name: str, wanted: list[str]) -> bool:
        return name != "is_public" or wanted == ["None"] or super().matches(shown, name, wanted)

    def handle_list(self, call: Call) -> Json:
        if call.caller.admin:  # who sees every type, but is given the private ones only on request
            call = replace(call, query={"is_public": ["True"], **call.query})
        return {key.replace("s_links", "_links"): value for key, value in super().handle_list(call).items()}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        new["is_public"] = new.pop(IS_PUBLIC, True)
        self.on_update(caller, new, new)

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        if any(other is not found for other in self.all(name=changes.get("name"))):
            raise Refuse(409, f"Volume Type {changes['name']} already exists.")

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if found["name"] == DEFAULT_TYPE:
            raise Refuse(400, "The default volume type cannot be deleted.")
        self._require_unused(found)

    def _require_unused(self, found: JsonMap) -> None:
        if self.world.collections["volumes"].all(_type=found["id"]):
            raise Refuse(400, f"Target volume type {found['id']} is still in use.")

    def _access(self, call: Call) -> Json:
        found = self.target(call)
        if found["is_public"]:
            raise Refuse(404, "Access list not available for public volume types.")
        return {"volume_type_access": [{"volume_type_id": found["id"], "project_id": p} for p in found["_projects"]]}

    def _grant(self, call: Call, found: JsonMap, arguments: Json) -> None:
        if found["is_public"]:
            raise Refuse(400, "Type access modification is not applicable to public volume type.")
        grant(found, arguments["project"], "addProjectAccess" in call.body)

    def _encrypt(self, call: Call) -> Json:
        require_admin(call.caller, "changing a type's encryption")
        found = self.target(call)
        self._require_unused(found)
        if call.method == "POST" and found["_encryption"]:
            raise Refuse(400, f"Volume type encryption for type {found['id']} already exists.")
        if call.method != "POST" and not found["_encryption"]:
            raise Refuse(404, f"Volume type encryption for type {found['id']} does not exist.")
        if call.method == "DELETE":
            found["_encryption"] = {}
            return Answer(202)
        fresh = {"volume_type_id": found["id"], "encryption_id": self.new_id(), "cipher": None, "key_size": None}
        found["_encryption"] = (found["_encryption"] or fresh) | call.body["encryption"]
        return {"encryption": found["_encryption"]}
