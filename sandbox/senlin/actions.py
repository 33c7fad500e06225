"""Actions: each change to a cluster or node is accepted at once, and made later."""

from stoker.sandbox.senlin.specs import SenlinCollection
from stoker.sandbox.service import Answer, Call, Caller, Refuse
from stoker.schemas.values import Json, JsonMap


class ActionFailed(Exception):
    """The message is the action's reason."""


class Actions(SenlinCollection):
    table, path, envelope, plural = "senlin_actions", "/actions", "action", "actions"
    methods = ("GET",)

    def carry_out(self, action: JsonMap, table: str, work: str) -> None:
        try:
            target = self.world.collections[table].objects.get(action["target"])
            if target is None:
                raise ActionFailed("Its target is gone.")
            getattr(self.world.collections[table], work)(target, **action["inputs"])
        except ActionFailed as error:
            action.update(status="FAILED", status_reason=str(error))
        else:
            action.update(status="SUCCEEDED", status_reason="Completed.")


class Acted(SenlinCollection):
    """The work of an action is the method `do_NAME`, which may raise `ActionFailed`."""

    required = ("name", "profile_id")
    create_status = 202

    def begin(self, caller: Caller, target: JsonMap, name: str, body: Json = None, **inputs: Json) -> Answer:
        actions, title = self.world.of(Actions), f"{self.envelope}_{name}".upper()
        if name != "delete" and actions.all(target=target["id"], status="RUNNING"):
            raise Refuse(
                409, f"{title} for {self.envelope} '{target['id']}' cannot be completed now.", "ActionConflict"
            )
        action = actions.create(
            caller,
            {"action": title, "target": target["id"], "status": "RUNNING", "status_reason": "", "inputs": inputs},
        )
        pace = self.world.gone_seconds if name == "delete" else self.world.ready_seconds
        work = {"table": self.table, "work": f"do_{name}"}
        self.world.schedule(pace.get(self.table, 0), actions.table, action["id"], "carry_out", work)
        return Answer(202, body, {"Location": f"{self.world.url}/clustering/v1/actions/{action['id']}"})

    def handle_create(self, call: Call) -> Json:
        new = self.create(call.caller, self.fields(call) | {"status": "CREATING", "status_reason": "In progress"})
        return self.begin(call.caller, new, "create", self.reply(new, call))

    def handle_update(self, call: Call) -> Json:
        found, changes = self.target(call), self.fields(call)
        if unknown := changes.keys() - set(self.updatable or ()):
            raise Refuse(400, f"Additional properties are not allowed: {sorted(unknown)}", "HTTPBadRequest")
        self.on_update(call.caller, found, changes)
        return self.begin(call.caller, found, "update", self.reply(found, call), changes=changes)

    def handle_delete(self, call: Call) -> Json:
        found = self.target(call)
        if found["status"] in ("CREATING", "DELETING"):
            message = f"The {self.envelope} '{found['id']}' is in status {found['status']}."
            raise Refuse(409, message, "ActionInProgress")
        found["status"] = "DELETING"
        return self.begin(call.caller, found, "delete")
