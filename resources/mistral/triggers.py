"""OS::Mistral::CronTrigger."""

from collections.abc import Iterable

from stoker.resources.contract import Draft, Existing
from stoker.resources.outcomes import Gone
from stoker.resources.rest import RestType
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap

WORKFLOW = {
    "name": Property("string", "The workflow, by name or id.", required=True),
    "input": Property("map", "Its input."),
}


class CronTrigger(RestType):
    description = "Runs a workflow at set times. Mistral removes it after its last run."
    service, path, plural = "workflowv2", "/cron_triggers", "cron_triggers"
    title = "cron trigger"
    wire = {"first_time": "first_execution_time", "count": "remaining_executions", "workflow": None}
    properties = {
        "name": Property("string", "Left out, it is made from the stack's name."),
        "workflow": Property("map", "What it runs.", required=True, fields=WORKFLOW),
        "pattern": Property("string", "When.", custom="cron_expression"),
        "first_time": Property("string", "The first run, as YYYY-MM-DD HH:MM."),
        "count": Property("integer", "How many runs there are in all."),
    }
    attributes = {
        "next_execution_time": Attribute("string", "When it next runs.", live=True),
        "remaining_executions": Attribute("integer", "How many runs are left.", live=True),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if not (properties.get("pattern") or properties.get("first_time")):
            yield "Give at least one of these: pattern, first_time."

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"cron trigger {properties['name']}"] if properties.get("name") else []

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        workflow = properties["workflow"]
        target = {"workflow_name": workflow["name"], "workflow_input": workflow.get("input", {})}
        return super().to_wire(resource, properties) | target

    async def observe(self, resource: Existing) -> JsonMap:
        try:
            return await super().observe(resource)
        except Gone:
            runs_out = resource.properties.get("count") or not resource.properties.get("pattern")
            if runs_out and resource.action is not Action.DELETE:
                return {}  # a new one would do the finished work again
            raise

    async def live_properties(self, resource: Existing) -> JsonMap:
        """Nothing of it can be changed, and a count that has gone down is no drift."""
        return {}
