"""Aodh: alarms are checked and kept. Nothing is measured, so none goes off and no action is called."""

from urllib.parse import urlsplit

from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Call, Caller, Refuse, Service
from stoker.schemas.values import Json, JsonMap

GNOCCHI = ("threshold", "aggregation_method")
RULES = {
    "gnocchi_resources_threshold": (*GNOCCHI, "metric", "resource_id", "resource_type"),
    "gnocchi_aggregation_by_resources_threshold": (*GNOCCHI, "metric", "query", "resource_type"),
    "gnocchi_aggregation_by_metrics_threshold": (*GNOCCHI, "metrics"),
    "prometheus": ("threshold", "query"),
    "loadbalancer_member_health": ("pool_id", "stack_id", "autoscaling_group_id"),
    "event": (),
    "composite": (),
}
ACTIONS = ("alarm_actions", "ok_actions", "insufficient_data_actions")
SCHEMES = ("http", "https", "zaqar", "trust+http", "trust+https", "trust+zaqar", "trust+heat", "log", "test")


class Alarms(Collection):
    table, path, required = "alarms", "/alarms", ("name", "type")
    defaults = {"enabled": True, "repeat_actions": False, "severity": "low", "state": "insufficient data"} | {
        name: [] for name in (*ACTIONS, "time_constraints")
    }

    def add_routes(self) -> None:
        super().add_routes()
        self.service.route("PUT", "/alarms/{id}/state", self._set_state)

    def _set_state(self, call: Call) -> Json:
        """In Aodh too this calls no action: only an evaluation does."""
        self.target(call)["state"] = call.body
        return call.body

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        kind = new["type"]
        if kind not in RULES or f"{kind}_rule" not in new:
            raise Refuse(400, f"An alarm needs a known type and the rule for it, which {kind} lacks.")
        if missing := [field for field in RULES[kind] if field not in new[f"{kind}_rule"]]:
            raise Refuse(400, f"The rule has no {missing[0]}.")
        for action in (url for name in ACTIONS for url in new[name]):
            if urlsplit(action).scheme not in SCHEMES:
                raise Refuse(400, f"No notifier takes the action {action}.")
        new["description"] = new.get("description") or f"{kind} alarm rule"

    def on_update(self, caller: Caller, found: JsonMap, changes: JsonMap) -> None:
        """A PUT is of the whole alarm: what it leaves out goes back to its default."""
        changes |= self.defaults | changes
        self.on_create(caller, changes)

    def view(self, found: JsonMap, call: Call | None = None) -> JsonMap:
        return {"alarm_id" if key == "id" else key: value for key, value in found.items()}

    def handle_list(self, call: Call) -> Json:
        filters = dict(zip(call.query.get("q.field", ()), call.query.get("q.value", ()), strict=True))
        return [self.view(found) for found in self.all(project_id=call.caller.project_id, **filters)]


class Aodh(Service):
    type, name, root = "alarming", "aodh", "/v2"
    root_in_catalog = False
    collections = (Alarms,)

    def error_body(self, error: Refuse) -> Json:
        return {"error_message": {"faultcode": "Client", "faultstring": str(error), "debuginfo": None}}
