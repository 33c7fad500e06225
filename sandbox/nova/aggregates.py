"""Sets of compute hosts. The sandbox has one host."""

from stoker.sandbox.actions import add_actions
from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Call, Caller, Refuse
from stoker.schemas.values import Json, JsonMap

HOST = "lab"


class Aggregates(Collection):
    table, path, envelope = "aggregates", "/os-aggregates", "aggregate"
    create_status, delete_status = 200, 200
    admin_only, owner = True, None
    required = ["name"]
    updatable = ["name", "availability_zone"]
    defaults = {"availability_zone": None, "hosts": [], "metadata": {}}

    def add_routes(self) -> None:
        super().add_routes()
        add_actions(self, {"add_host": self._add, "remove_host": self._remove, "set_metadata": self._set_metadata})
        self.service.route("GET", "/os-services", lambda call: {"services": [{"binary": "nova-compute", "host": HOST}]})

    def new_id(self) -> str:
        return str(max(map(int, self.objects), default=0) + 1)

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        self.on_update(caller, new, new)

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        if any(other is not found for other in self.all(name=changes.get("name"))):
            raise Refuse(409, f"Aggregate {changes['name']} already exists.")

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if found["hosts"]:
            raise Refuse(400, f"Cannot remove aggregate {found['id']}: Host aggregate is not empty.")

    def _add(self, call: Call, found: JsonMap, arguments: Json) -> Json:
        if arguments["host"] != HOST:
            raise Refuse(404, f"Compute host {arguments['host']} could not be found.")
        if found["hosts"]:
            raise Refuse(409, f"Aggregate {found['id']} already has host {HOST}.")
        found["hosts"] = [HOST]
        return self.reply(found, call)

    def _remove(self, call: Call, found: JsonMap, arguments: Json) -> Json:
        if arguments["host"] not in found["hosts"]:
            raise Refuse(404, f"Cannot remove host {arguments['host']} in aggregate {found['id']}")
        found["hosts"] = []
        return self.reply(found, call)

    def _set_metadata(self, call: Call, found: JsonMap, arguments: Json) -> Json:
        merged = found["metadata"] | arguments["metadata"]
        found["metadata"] = {key: value for key, value in merged.items() if value is not None}
        return self.reply(found, call)
