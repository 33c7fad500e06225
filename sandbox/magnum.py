"""Magnum: cluster templates, and clusters that have a status and no nodes."""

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

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if self.world.of(Clusters).all(cluster_template_id=found["id"]):
            raise Refuse(400, "A cluster is made from this template.")


class Clusters(Patched):
    table, path, plural, required = "container_clusters", "/clusters", "clusters", ("cluster_template_id",)
    defaults = {"node_count": 1, "master_count": 1, "discovery_url": None, "status": "CREATE_IN_PROGRESS"}
    updatable = ("node_count",)

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        self.world.of(Templates).get(caller, new["cluster_template_id"])
        self.later(new, status="CREATE_COMPLETE")

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        """The conductor hears of a change after it has been answered, so for a while nothing shows."""
        self.later(found, status="UPDATE_COMPLETE", **changes)
        changes.clear()

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        found["status"] = "DELETE_IN_PROGRESS"

    def handle_create(self, call: Call) -> Json:
        return Answer(202, {"uuid": super().handle_create(call).body["uuid"]})


class Magnum(Service):
    type, name, root = "container-infra", "magnum", "/v1"
    collections = (Templates, Clusters)
