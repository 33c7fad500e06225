"""Magnum: cluster templates, and clusters that have a status and no nodes."""

from datetime import UTC, datetime

from stoker.sandbox.by_uuid import ByUuid
from stoker.sandbox.service import Answer, Call, Caller, Refuse, Service
from stoker.schemas.values import Json, JsonMap


class Templates(ByUuid):
    table, path, required = "clustertemplates", "/clustertemplates", ("image_id", "coe")
    defaults = {"public": False, "labels": {}}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if "" in new.values():
            raise Refuse(400, "A text has at least one character.")
        if new.get("docker_storage_driver") == "devicemapper" and new.get("docker_volume_size", 0) < 3:
            raise Refuse(400, "devicemapper needs a docker_volume_size of at least 3.")

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if self.world.of(Clusters).all(cluster_template_id=found["id"]):
            raise Refuse(400, "A cluster is made from this template.")


class Clusters(ByUuid):
    """The conductor hears of a request after it has been answered, and carries it out in stages."""

    table, path, plural, required = "container_clusters", "/clusters", "clusters", ("cluster_template_id",)
    detail = True
    defaults = {"node_count": 1, "master_count": 1, "discovery_url": None, "status": None, "_other_workers": 0}
    updatable = ()  # a PATCH of node_count is not simulated

    def add_routes(self) -> None:
        super().add_routes()
        self.service.route("GET", "/clusters/{id}/nodegroups/default-worker", self._show_workers)
        self.service.route("POST", "/clusters/{id}/actions/resize", self._resize)

    def visible(self, caller: Caller, found: JsonMap) -> bool:
        return bool(found["status"]) and super().visible(caller, found)

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        return super().view(found) | {"node_count": found["node_count"] + found["_other_workers"]}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        inherited, own = (
            self.world.of(Templates).get(caller, new["cluster_template_id"])["labels"],
            new.get("labels", {}),
        )
        new["labels"] = inherited | own if new.pop("merge_labels", False) or not own else own
        self.later(new, "pass_through", statuses=["CREATE_IN_PROGRESS", "CREATE_COMPLETE"])

    def handle_create(self, call: Call) -> Json:
        return Answer(202, {"uuid": super().handle_create(call).body["uuid"]})

    def handle_delete(self, call: Call) -> Json:
        self.later(self.target(call), "pass_through", statuses=["DELETE_IN_PROGRESS", None])

    def resize(self, found: JsonMap, count: int) -> None:
        """The group changes first. A report on the cluster's health comes before the cluster's status follows."""
        if found["status"].endswith("_COMPLETE"):
            found.update(node_count=count, _group_status="UPDATE_IN_PROGRESS", updated_at=datetime.now(UTC).isoformat())
            self.later(found, "pass_through", statuses=["UPDATE_IN_PROGRESS", "UPDATE_COMPLETE"])

    def pass_through(self, found: JsonMap, statuses: list[str | None]) -> None:
        found.update(status=statuses[0], _group_status=statuses[0], updated_at=datetime.now(UTC).isoformat())
        if not found["status"]:
            self.vanish(found)
        elif statuses[1:]:
            self.later(found, "pass_through", statuses=statuses[1:])

    def _resize(self, call: Call) -> Json:
        if call.version < (1, 7):
            raise Refuse(406, "Resizing came with version 1.7.")
        self.later(found := self.target(call), "resize", count=call.body["node_count"])
        return Answer(202, {"uuid": found["id"]})

    def _show_workers(self, call: Call) -> Json:
        if call.version < (1, 9):
            raise Refuse(406, "Node groups came with version 1.9.")
        found = self.target(call)
        return {"name": "default-worker", "node_count": found["node_count"], "status": found["_group_status"]}


class Magnum(Service):
    type, name, root = "container-infra", "magnum", "/v1"
    collections = (Templates, Clusters)
