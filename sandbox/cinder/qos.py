"""QoS specs, and the volume types that have them."""

from stoker.sandbox.actions import require_text
from stoker.sandbox.cinder.types import VolumeTypes
from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Answer, Call, Caller, Refuse
from stoker.schemas.values import Json, JsonMap


class QosSpecs(Collection):
    table, path, envelope = "qos_specs", "/qos-specs", "qos_specs"
    create_status, delete_status = 200, 202
    admin_only, owner = True, None
    required = ["name"]
    defaults = {"consumer": "back-end"}

    def add_routes(self) -> None:
        super().add_routes()
        self.service.route("PUT", "/qos-specs/{id}/delete_keys", self._delete_keys)
        self.service.route("GET", "/qos-specs/{id}/associations", self._associations)
        self.service.route("GET", "/qos-specs/{id}/associate", self._associate)
        self.service.route("GET", "/qos-specs/{id}/disassociate", self._associate)

    def visible(self, caller: Caller, found: JsonMap) -> bool:
        return caller.admin

    def fields(self, call: Call) -> JsonMap:
        specs = dict(require_text(super().fields(call)))
        return {name: specs.pop(name) for name in ("name", "consumer") if name in specs} | {"specs": specs}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if self.all(name=new["name"]):
            raise Refuse(409, f"QoS Specs {new['name']} already exists.")

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        changes["specs"] = found["specs"] | changes["specs"]

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if self.world.of(VolumeTypes).all(qos_specs_id=found["id"]):
            raise Refuse(400, "Qos specs still in use.")

    def _delete_keys(self, call: Call) -> Json:
        for key in call.body["keys"]:
            del self.target(call)["specs"][key]
        return Answer(202)

    def _associations(self, call: Call) -> Json:
        kinds = self.world.of(VolumeTypes).all(qos_specs_id=self.target(call)["id"])
        return {
            "qos_associations": [{"association_type": "volume_type", "id": k["id"], "name": k["name"]} for k in kinds]
        }

    def _associate(self, call: Call) -> Json:
        specs, kind = self.target(call), self.world.of(VolumeTypes).get(call.caller, call.option("vol_type_id") or "")
        if kind["qos_specs_id"] not in (None, specs["id"]):
            raise Refuse(400, f"Type {kind['id']} is already associated with another qos specs: {kind['qos_specs_id']}")
        kind["qos_specs_id"] = None if call.path.endswith("/disassociate") else specs["id"]
        return Answer(202)
