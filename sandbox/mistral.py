"""Mistral: workflows, cron triggers and executions are kept. No task runs, and no trigger fires.

An execution fails if a task's action is std.fail. Else it gives the workflow's output, with inputs for "<% $.name %>".
"""

import json
import re

import yaml

from stoker.sandbox.collection import Collection
from stoker.sandbox.service import Answer, Call, Caller, Refuse, Service
from stoker.schemas.values import Json, JsonMap


class Workflows(Collection):
    table, path = "workflows", "/workflows"

    def fields(self, call: Call) -> JsonMap:
        if not isinstance(call.body, bytes):
            raise Refuse(400, "A definition is sent as plain text.")
        if call.headers.get("Accept") == "application/json":
            raise Refuse(406, "The answer is declared as plain text, though it is JSON.")
        document = yaml.safe_load(call.body)
        version, [(name, definition)] = document.pop("version"), document.items()
        if version != "2.0" or any("_" in key for task in definition["tasks"].values() for key in task):
            raise Refuse(400, "The definition is not in version 2.0 of the language.")
        if any(value in ([], {}, "") for task in definition["tasks"].values() for value in task.values()):
            raise Refuse(400, "A field of a task is empty.")
        return {"name": name, "definition": call.body.decode()}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        if self.all(name=new["name"], project_id=caller.project_id):
            raise Refuse(409, "A workflow has this name already.")

    def on_delete(self, caller: Caller, found: JsonMap) -> None:
        if self.world.of(CronTriggers).all(workflow_id=found["id"]):
            raise Refuse(400, "The workflow has cron triggers.")

    def reply(self, found: JsonMap, call: Call) -> JsonMap:
        return {"workflows": [self.view(found)]} if call.method == "POST" else self.view(found)


class CronTriggers(Collection):
    table, path, required = "cron_triggers", "/cron_triggers", ("name", "workflow_name")
    methods = ("GET", "POST", "DELETE")
    defaults = {"remaining_executions": None, "next_execution_time": None}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        workflows = self.world.of(Workflows)
        named = workflows.all(name=new["workflow_name"], project_id=caller.project_id)
        new["workflow_id"] = (named[0] if named else workflows.get(caller, new["workflow_name"]))["id"]
        if self.all(name=new["name"], project_id=caller.project_id):
            raise Refuse(409, "A trigger has this name already.")


class Executions(Collection):
    table, path, required = "executions", "/executions", ("workflow_id",)
    methods = ("GET", "POST", "DELETE")
    defaults = {"state": "RUNNING", "input": "{}", "params": "{}", "output": "{}"}

    def on_create(self, caller: Caller, new: JsonMap) -> None:
        workflow = self.world.of(Workflows).get(caller, new["workflow_id"])
        new["workflow_name"] = workflow["name"]
        if not isinstance(given := json.loads(new["input"]), dict):
            raise Refuse(400, "The input is a map, as JSON text.")
        definition = yaml.safe_load(workflow["definition"])[workflow["name"]]
        if any(task.get("action") == "std.fail" for task in definition["tasks"].values()):
            self.later(new, state="ERROR", state_info="A task has failed.")
        else:
            output = {name: _evaluate(value, given) for name, value in definition.get("output", {}).items()}
            self.later(new, state="SUCCESS", output=json.dumps(output))

    def handle_create(self, call: Call) -> Json:
        """An id that is taken gives that execution, and starts nothing."""
        if self.fields(call).get("id") in self.objects:
            return Answer(201, self.view(self.get(call.caller, call.body["id"])))
        return super().handle_create(call)


def _evaluate(value: Json, given: JsonMap) -> Json:
    named = re.fullmatch(r"<% \$\.(\w+) %>", str(value))
    return given.get(named[1]) if named else value


class Mistral(Service):
    type, name, root = "workflowv2", "mistral", "/v2"
    collections = (Workflows, CronTriggers, Executions)
