"""OS::Mistral::Workflow: the properties become a document in Mistral's language, and a signal runs it."""

import json
from collections.abc import Iterable
from contextlib import suppress

import yaml

from stoker.resources.contract import Draft, Existing
from stoker.resources.heat.scaling_policy import WEBHOOK
from stoker.resources.outcomes import Gone
from stoker.resources.rest import RestType
from stoker.schemas.errors import Refusal
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap, is_known

RUNS = "executions"  # in the resource's metadata
AS_TEXT = {"Content-Type": "text/plain; charset=utf-8", "Accept": "*/*"}  # Mistral refuses one who asks for JSON
POLICIES = {
    "on_success": Property("list", "The tasks that follow a success."),
    "on_error": Property("list", "Those that follow a failure."),
    "on_complete": Property("list", "Those that follow either."),
    "requires": Property("list", "In a reverse workflow, the tasks that come first."),
    "retry": Property("map", "How often it is tried again, and how soon."),
    "wait_before": Property("integer", "Seconds to wait before it."),
    "wait_after": Property("integer", "Seconds to wait after it."),
    "pause_before": Property("boolean", "Whether the workflow pauses before it."),
    "timeout": Property("integer", "Seconds after which it has failed."),
    "concurrency": Property("integer", "How many items are worked on at once."),
}
TASK = {
    "name": Property("string", "The task's name.", required=True),
    "description": Property("string", "A note about it."),
    "action": Property("string", "The action that it runs."),
    "workflow": Property("string", "Or else the workflow."),
    "input": Property("map", "What that is given."),
    "publish": Property("map", "Values that it makes known to later tasks."),
    "with_items": Property("string", "Runs it for each item of a list."),
    "keep_result": Property("boolean", "Whether its result is stored."),
    "target": Property("string", "The group of executors that runs it."),
    "join": Property("string", "How many of the tasks before it are awaited: all, one or a number."),
    "policies": Property("map", "An older place for the fields below.", support="hidden"),
    **POLICIES,
}


def _in_mistrals_words(fields: JsonMap) -> JsonMap:
    """Mistral refuses an empty list, map or text."""
    given = {name: value for name, value in (fields.get("policies", {}) | fields).items() if value not in ([], {}, "")}
    spelt = {name.replace("_", "-"): value for name, value in given.items() if name not in ("name", "policies")}
    return spelt | {"join": int(spelt["join"])} if str(spelt.get("join")).isdecimal() else spelt


class Workflow(RestType):
    description = "A workflow, which each signal runs. Its reference is its name in Mistral."
    service, path, plural = "workflowv2", "/workflows", "workflows"
    deaf_during = (Action.SUSPEND, Action.DELETE)
    generated_name = None
    properties = {
        "name": Property("string", "Left out, it is made from the stack's name."),
        "type": Property("string", "How tasks are ordered.", required=True, update=True, allowed=("direct", "reverse")),
        "description": Property("string", "A note about it.", update=True),
        "tags": Property("list", "Its tags.", update=True),
        "input": Property("map", "Its inputs, each with the value that a signal may override.", update=True),
        "output": Property("map", "What a run gives.", update=True),
        "params": Property("map", "Settings for each run, such as task_name.", update=True),
        "use_request_body_as_input": Property("boolean", "Whether a signal's whole body is the input.", update=True),
        "task_defaults": Property("map", "What holds for every task.", update=True, fields=POLICIES),
        "tasks": Property(
            "list", "The tasks.", required=True, update=True, length=(1, None), items=Property("map", fields=TASK)
        ),
    }
    attributes = {
        "data": Attribute("map", "Its name and input.", echoes=True),
        "alarm_url": WEBHOOK,
        "executions": Attribute("list", "The runs that signals have started.", live=True),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        params, tasks = properties.get("params", {}), properties["tasks"]
        if properties["type"] == "reverse" and is_known(params) and not params.get("task_name"):
            yield "A reverse workflow needs task_name in its params."
        for task in filter(is_known, tasks) if isinstance(tasks, list) else ():
            if bool(task.get("action")) == bool(task.get("workflow")):
                yield f"The task {task['name']} needs either an action or a workflow."
            if "requires" in task and properties["type"] == "direct":
                yield f"The task {task['name']} has requires, which is only for a reverse workflow."
            if "concurrency" in task and "with_items" not in task:
                yield f"The task {task['name']} has concurrency without with_items."
            if twice := task.get("policies", {}).keys() & task.keys():
                yield f"The task {task['name']} has {', '.join(sorted(twice))} both in policies and beside it."

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"workflow {properties['name']}"] if properties.get("name") else []

    def reference(self, resource: Draft) -> str:
        return str(resource.data.get("name") or resource.properties.get("name") or self.default_name(resource))

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        definition = {name: properties.get(name) for name in ("type", "description", "tags", "output")} | {
            "input": [{name: value} for name, value in properties.get("input", {}).items()],
            "task-defaults": _in_mistrals_words(properties.get("task_defaults", {})),
            "tasks": {task["name"]: _in_mistrals_words(task) for task in properties["tasks"]},
        }
        return {"name": self.reference(resource), "definition": {key: part for key, part in definition.items() if part}}

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        return {}

    def attribute_of(self, resource: Existing, found: JsonMap, name: str) -> Json:
        resource.data["name"] = found["name"]  # that of an adopted workflow follows no rule of ours
        return {"name": found["name"], "input": resource.properties.get("input")}

    async def call(self, resource: Draft, method: str, url: str, body: Json = None) -> Json:
        """A definition is sent as plain text, and a create is answered with a list."""
        if body is None:
            return await super().call(resource, method, url)
        # Mistral reads no aliases, so the copy leaves no part in two places.
        document = json.loads(json.dumps({"version": "2.0", body["name"]: body["definition"]}))
        text = yaml.safe_dump(document, sort_keys=False, encoding="utf-8")
        answer = (await resource.cloud.request(method, self.service, url, text, headers=AS_TEXT)).body
        return answer["workflows"][0] if method == "POST" else answer

    async def update_body(self, resource: Existing) -> JsonMap:
        return self.to_wire(resource, resource.properties)

    async def delete(self, resource: Existing) -> None:
        for run in await _runs(resource):
            with suppress(Gone):
                await resource.cloud.delete(self.service, f"/executions/{run}", query={"force": "true"})
        await super().delete(resource)

    async def discard(self, resource: Draft) -> None:
        await resource.host.forget()

    async def attribute(self, resource: Existing, name: str) -> Json:
        if name == "alarm_url":
            return (await resource.host.guest()).signed_url()
        if name != "executions":
            return await super().attribute(resource, name)
        shown = []
        for run in await _runs(resource):
            with suppress(Gone):  # Mistral expires old ones
                found = await resource.cloud.get(self.service, f"/executions/{run}")
                shown.append(found | {key: json.loads(found.get(key) or "null") for key in ("input", "output")})
        return shown

    async def signal(self, resource: Existing, body: Json) -> str | None:
        own = resource.properties
        asked = {"input": body or {}} if own.get("use_request_body_as_input") else body or {}
        if not isinstance(asked, dict) or not all(isinstance(asked.get(key, {}), dict) for key in ("input", "params")):
            raise Refusal("A workflow's signal is a map, and so are its input and its params.")
        if unknown := asked.get("input", {}).keys() - own.get("input", {}).keys():
            raise Refusal(f"The workflow has no input named {', '.join(sorted(unknown))}.")
        given = {key: json.dumps(own.get(key, {}) | asked.get(key, {})) for key in ("input", "params")}
        run = await resource.cloud.post(self.service, "/executions", {"workflow_id": resource.id, **given})
        await resource.host.edit_metadata(lambda document: document.setdefault(RUNS, []).append(run["id"]))
        return f"Started the execution {run['id']}"


async def _runs(resource: Existing) -> list[str]:
    from_heat = resource.data[RUNS].split(",") if RUNS in resource.data else []
    return [*from_heat, *(await resource.host.metadata()).get(RUNS, ())]
