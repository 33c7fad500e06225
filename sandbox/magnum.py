"""Magnum: cluster templates, and clusters that have a status and no nodes."""

from datetime import UTC, datetime

from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Answer, Call, Caller, Refuse, Service
from stoker.schemas.values import Json, JsonMap


class Patched(Collection):
    methods = ("GET", "POST", "PATCH", "DELETE")

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        return {"uuid" if key == "id" else key: value for key, value in found.items()}

    def fields(self, call: Call) -> JsonMap:
        return (
            {step["path"][1:]: step["value"] for step in call.body} if call.method == "PATCH" else super().fields(call)
        )

    def handle_list(self, call: Call) -> Json:
        if call.query:
            raise Refuse(400, "The list takes no filter.")
        return super().handle_list(call)


class Templates(Patched):
    table, path, required = "clustertemplates", "/clustertemplates", ("image_id", "coe")
    defaults = {"public": False}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if "" in new.values():
            raise Refuse(400, "A text has at least one character.")
        if new.get("docker_storage_driver") == "devicemapper" and new.get("docker_volume_size", 0) < 3:
            raise Refuse(400, "devicemapper needs a docker_volume_size of at least 3.")

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if self.world.of(Clusters).all(cluster_template_id=found["id"]):
            raise Refuse(400, "A cluster is made from this template.")


class Clusters(Patched):
    """The conductor hears of a request after it has been answered, and carries it out in stages."""

    table, path, plural, required = "container_clusters", "/clusters", "clusters", ("cluster_template_id",)
    detail = True
    defaults = {"node_count": 1, "master_count": 1, "discovery_url": None, "status": None, "_other_workers": 0}
    updatable = ("node_count",)

    def add_routes(self) -> None:
        super().add_routes()
        self.service.route("GET", "/clusters/{id}/nodegroups/default-worker", self._show_workers)

    def visible(self, caller: Caller, found: JsonMap) -> bool:
        return bool(found["status"]) and super().visible(caller, found)

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        return super().view(found) | {"node_count": found["node_count"] + found["_other_workers"]}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        self.world.of(Templates).get(caller, new["cluster_template_id"])
        self.later(new, "pass_through", statuses=["CREATE_IN_PROGRESS", "CREATE_COMPLETE"])

    def handle_create(self, call: Call) -> Json:
        return Answer(202, {"uuid": super().handle_create(call).body["uuid"]})

    def handle_update(self, call: Call) -> Json:
        found, changes = self.target(call), self.fields(call)
        self.update(call.caller, dict(found), changes)  # only to check them
        self.later(found, "resize", count=changes["node_count"])
        return Answer(202, {"uuid": found["id"]})

    def handle_delete(self, call: Call) -> Json:
        self.later(self.target(call), "pass_through", statuses=["DELETE_IN_PROGRESS", None])

    def resize(self, found: JsonMap, count: int) -> None:
        if found["status"].endswith("_COMPLETE") and count != found["node_count"]:
            found["node_count"] = count
            self.later(found, "pass_through", statuses=["UPDATE_IN_PROGRESS", "UPDATE_COMPLETE"])

    def pass_through(self, found: JsonMap, statuses: list[str | None]) -> None:
        found.update(status=statuses[0], updated_at=datetime.now(UTC).isoformat())
        if not found["status"]:
            self.vanish(found)
        elif statuses[1:]:
            self.later(found, "pass_through", statuses=statuses[1:])

    def _show_workers(self, call: Call) -> Json:
        if call.version < (1, 9):
            raise Refuse(406, "Node groups came with version 1.9.")
        return {"name": "default-worker", "node_count": self.target(call)["node_count"]}


class Magnum(Service):
    type, name, root = "container-infra", "magnum", "/v1"
    collections = (Templates, Clusters)
