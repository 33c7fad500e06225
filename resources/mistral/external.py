"""OS::Mistral::ExternalResource: something outside OpenStack, which workflows make, change and remove.

Each execution gets an id of our choosing, which is committed first. Mistral starts nothing for an id that it has, so a
lost reply never runs a workflow twice. In `data`, "run" is the execution whose end has not been seen yet.
"""

import json
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress

from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.outcomes import Gone
from stoker.resources.rest import States
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap, is_known

SERVICE = "workflowv2"
ACTIONS = ("CREATE", "UPDATE", "SUSPEND", "RESUME", "DELETE")
STATES = States(
    field="state",
    ready={"SUCCESS"},
    busy={"IDLE", "RUNNING", "PAUSED"},
    error={"ERROR", "CANCELLED"},
    reason=("state_info",),
)
HANDLER = {
    "workflow": Property("string", "The workflow.", required=True, refers_to="mistral.workflow"),
    "params": Property("map", "Settings for the run, such as task_name or env.", default={}),
}


class ExternalResource(ResourceType):
    description = (
        "Runs a workflow for each action. All but the first find the outputs so far in their environment, as "
        "heat_extresource_data. The output resource_id, if there is one, is what get_resource gives."
    )
    service = SERVICE
    always_updates = True  # always_update is a property, so `update` decides
    properties = {
        "actions": Property(
            "map",
            "What to run. An action that is left out does nothing.",
            required=True,
            fields={name: Property("map", f"For {name.lower()}.", fields=HANDLER) for name in ACTIONS},
        ),
        "input": Property("map", "What every workflow is given.", default={}, update=True),
        "description": Property("string", "The description of each execution.", default="Heat managed"),
        "replace_on_change_inputs": Property("list", "The inputs whose change replaces it.", default=[]),
        "always_update": Property("boolean", "Whether UPDATE runs even when no input has changed.", default=False),
    }
    attributes = {"output": Attribute("map", "The outputs of all its runs, the later over the earlier.")}

    def replaced_by(self, changed: frozenset[str], old: JsonMap, new: JsonMap) -> Iterable[str]:
        yield from super().replaced_by(changed, old, new)
        watched, inputs = new["replace_on_change_inputs"], new["input"]
        for key in map(str, watched) if is_known(watched) else ():
            if not isinstance(inputs, dict) or old["input"].get(key) != inputs.get(key):
                yield "input"

    def reference(self, resource: Existing) -> Json:
        return str(resource.data.get("output", {}).get("resource_id") or resource.id)

    async def create(self, resource: Draft) -> str:
        run = str(uuid.UUID(resource.token))
        if "CREATE" in resource.properties["actions"]:
            await _start(resource, "CREATE", run)
        return run

    async def find(self, resource: Draft) -> Sequence[str]:
        run = str(uuid.UUID(resource.token))
        return [run] if await _execution(resource, run) else ()

    async def configure(self, resource: Existing) -> None:
        await _run(resource, "CREATE")

    async def take_over(self, resource: Existing, software: JsonMap) -> None:
        resource.data["output"] = json.loads(resource.data.pop("outputs", "{}"))

    async def observe(self, resource: Existing) -> JsonMap:
        """Only the workflows know the thing itself, and Mistral expires their executions."""
        if resource.data.get("deleted"):
            raise Gone("Its DELETE workflow has run.")
        return {"output": resource.data.get("output", {})}

    async def update(self, resource: Existing) -> None:
        made_just_now = "CREATE" in resource.progress.get("started", ())  # and so with these inputs
        if (resource.changed or resource.properties["always_update"]) and not made_just_now:
            await _run(resource, "UPDATE")

    async def suspend(self, resource: Existing) -> None:
        await _run(resource, "SUSPEND")

    async def resume(self, resource: Existing) -> None:
        await _run(resource, "RESUME")

    async def delete(self, resource: Existing) -> None:
        if not resource.data.get("deleted"):
            await _run(resource, "DELETE")
            resource.data["deleted"] = True
        raise Gone

    async def attribute(self, resource: Existing, name: str) -> Json:
        return await _execution(resource, resource.id) if name == "show" else None


async def _run(resource: Existing, action: str) -> None:
    """Return once the action's workflow has succeeded. An earlier run is first seen to its end, for its outputs."""
    if action in resource.progress.get("finished", ()):
        return
    if earlier := resource.data.get("run"):
        # A CREATE that has timed out must not be run again. Any other may have had older inputs.
        ours = earlier["action"] == action and (action == "CREATE" or action in resource.progress.get("started", ()))
        if found := await _execution(resource, earlier["id"]):
            await _see_out(resource, found, action if ours else None)
            if ours:
                return
    if action in resource.properties["actions"]:
        unsent = resource.data.get("run", {})
        run = unsent["id"] if unsent.get("action") == action else str(uuid.uuid4())
        await _see_out(resource, await _start(resource, action, run), action)


async def _start(resource: Draft, action: str, run: str) -> JsonMap:
    resource.data["run"] = {"id": run, "action": action}
    resource.progress.setdefault("started", []).append(action)
    await resource.checkpoint()
    given, handler = resource.properties, resource.properties["actions"][action]
    params = handler["params"]
    if action != "CREATE" and isinstance(env := params.get("env", {}), dict):  # else it names a stored environment
        params = params | {"env": env | {"heat_extresource_data": resource.data.get("output", {})}}
    body = {"id": run, "workflow_id": handler["workflow"], "description": given["description"]}
    texts = {"input": json.dumps(given["input"]), "params": json.dumps(params)}
    started = await resource.cloud.post(SERVICE, "/executions", body | texts)
    return await _execution(resource, run) or dict(started)  # only a read gives the output


async def _see_out(resource: Existing, execution: JsonMap, action: str | None) -> None:
    """Raise while it is running and, if it is the run of this `action`, when it has failed."""
    running = execution["state"] in STATES.busy
    if not running:
        del resource.data["run"]
    if execution["state"] in STATES.ready:
        resource.data["output"] = resource.data.get("output", {}) | json.loads(execution.get("output") or "{}")
    if running or action:
        STATES.require(Action.CHECK, execution, f"execution {execution['id']}")
        resource.progress.setdefault("finished", []).append(action)
    await resource.checkpoint()


async def _execution(resource: Draft, run: str) -> JsonMap | None:
    with suppress(Gone):
        return dict(await resource.cloud.get(SERVICE, f"/executions/{run}"))
    return None
