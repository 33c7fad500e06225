"""OS::Heat::TestResource: stands in for an object of the cloud that is slow, or fails."""

from collections.abc import Iterable
from contextlib import suppress

from stoker.resources.contract import Existing, ResourceType
from stoker.resources.heat.delay import wait_until
from stoker.resources.outcomes import Cause, Failed, Gone, NotYet
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap

SERVICES = {"nova": "compute", "neutron": "network", "cinder": "block-storage", "glance": "image"}


def _duration(resource: Existing) -> float:
    """How long the current action takes. A negative time never ends."""
    given, action = resource.properties, resource.action
    if action not in (Action.CREATE, Action.DELETE) and not resource.progress.get("new_value"):
        return 0
    step = action.lower() if action in (Action.CREATE, Action.DELETE) else "update"
    seconds: float = given.get("action_wait_secs", {}).get(step, given["wait_secs"])
    if seconds >= 0 and action != Action.DELETE:
        seconds += max(given["attr_wait_secs"], 0) + max(given["constraint_prop_secs"], 0)
    return seconds


async def _load_the_cloud(resource: Existing) -> None:
    service, collection = SERVICES.get(resource.properties["client_name"]), resource.properties["entity_name"]
    if service and collection.isidentifier():
        with suppress(Failed):  # only the load matters, not the answer
            await resource.cloud.get(service, f"/{collection}")


class StandIn(ResourceType):
    description = "For trying out templates and the engine: it takes as long as it is told to, and fails on request."
    effects = False
    properties = {
        "value": Property("string", "What `output` gives.", default="test_string", update=True),
        "update_replace_value": Property("string", "A change to it replaces the resource."),
        "update_replace": Property("boolean", "Turning it on replaces the resource.", default=False, update=True),
        "fail": Property("boolean", "Whether a create or update ends in failure.", default=False, update=True),
        "wait_secs": Property(
            "number", "Seconds that a create, a new value or a delete takes; -1 is for ever.", default=0, update=True
        ),
        "action_wait_secs": Property(
            "map",
            "Overrides `wait_secs` for single actions.",
            update=True,
            fields={
                action: Property("number", f"Seconds that it takes to {action}.", update=True)
                for action in ("create", "update", "delete")
            },
        ),
        "attr_wait_secs": Property(
            "number", "Seconds added to a create or update for reading attributes.", default=0, update=True
        ),
        "constraint_prop_secs": Property(
            "number", "Seconds added to a create or update for checking constraints.", default=0, update=True
        ),
        "client_name": Property(
            "string", "The service to call at each poll: nova, neutron, cinder or glance.", default="", update=True
        ),
        "entity_name": Property("string", "The collection to list there, such as servers.", default="", update=True),
    }
    attributes = {"output": Attribute("any", "The last `value` that was applied.", echoes=True)}

    def replaced_by(self, changed: frozenset[str], old: JsonMap, new: JsonMap) -> Iterable[str]:
        yield from super().replaced_by(changed, old, new)
        if "update_replace" in changed and new["update_replace"]:
            yield "update_replace"

    def foresee(self, properties: JsonMap, attribute: str) -> Json:
        return properties["value"] if attribute == "output" else None

    async def update(self, resource: Existing) -> None:
        resource.progress["new_value"] = "value" in resource.changed

    async def delete(self, resource: Existing) -> None:
        """There is nothing to ask for: `observe` says when it is gone."""

    async def observe(self, resource: Existing) -> JsonMap:
        await _load_the_cloud(resource)
        if (seconds := _duration(resource)) < 0:
            raise NotYet("a test resource that never finishes")
        wait_until(resource, seconds, Cause.CLOUD)
        if resource.action == Action.DELETE:
            raise Gone
        if resource.properties["fail"]:
            raise Failed(f"Test Resource failed {resource.name}", label="ValueError")
        return {"output": resource.properties["value"]}

    async def attribute(self, resource: Existing, name: str) -> Json:
        return resource.data.get("value") if name == "output" else None  # where Heat's export keeps it
