"""What alarms of every kind share. A kind adds its rule's properties to `SHARED`."""

from typing import ClassVar
from urllib.parse import urlencode

from stoker.resources.contract import Draft, Existing
from stoker.resources.rest import RestType
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap

STATES = {"alarm": "goes off", "ok": "is back to normal", "insufficient_data": "has too little data"}
PLAIN = ("description", "enabled", "repeat_actions", "severity", "time_constraints")
WINDOW = {
    "name": Property("string", "The window's name.", required=True),
    "start": Property("string", "When it opens.", required=True, custom="cron_expression"),
    "duration": Property("integer", "For how many seconds.", required=True, range=(0, None)),
    "description": Property("string", "A note about it."),
    "timezone": Property("string", "The zone of the start.", custom="timezone"),
}
SHARED = {
    "description": Property("string", "A note about the alarm.", update=True),
    "enabled": Property("boolean", "Whether it is evaluated.", default=True, update=True),
    **{
        f"{state}_actions": Property("list", f"URLs to call when it {meaning}.", update=True)
        for state, meaning in STATES.items()
    },
    **{
        f"{state}_queues": Property(
            "list", f"Zaqar queues to tell when it {meaning}.", default=[], update=True, items=Property("string")
        )
        for state, meaning in STATES.items()
    },
    "repeat_actions": Property("boolean", "Whether it acts at every evaluation.", default=True, update=True),
    "severity": Property(
        "string", "How much it matters.", default="low", update=True, allowed=("low", "moderate", "critical")
    ),
    "time_constraints": Property(
        "list", "Windows outside which it is not evaluated.", default=[], items=Property("map", fields=WINDOW)
    ),
}


class Alarm(RestType):
    """Its generated name marks it."""

    service, path, id_field = "alarming", "/alarms", "alarm_id"
    title = "alarm"
    kind: ClassVar[str]  # Aodh's name for it

    def rule(self, properties: JsonMap) -> JsonMap:
        return {self.wire.get(name) or name: value for name, value in properties.items() if name not in SHARED}

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        body = {name: properties[name] for name in PLAIN if name in properties}
        for state in STATES:
            queues = (f"trust+zaqar://?{urlencode({'queue_name': name})}" for name in properties[f"{state}_queues"])
            body[f"{state}_actions"] = [*properties.get(f"{state}_actions", ()), *queues]
        return body | {
            "name": self.default_name(resource),
            "type": self.kind,
            f"{self.kind}_rule": self.rule(properties),
        }

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        """Aodh rewrites queries, windows, actions and an empty description, so those are not compared."""
        shown = super().from_wire(resource, found | found[f"{self.kind}_rule"])
        simple = {name for name, declared in self.properties.items() if declared.type not in ("list", "map")}
        rewritten = {"query"} if resource.properties.get("description") else {"query", "description"}
        return {name: value for name, value in shown.items() if name in simple - rewritten}

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        by_name = {"q.field": "name", "q.op": "eq", "q.value": query["name"]}
        return list(await resource.cloud.get(self.service, self.path, query=by_name))

    async def update(self, resource: Existing) -> None:
        await self._put(resource)

    async def suspend(self, resource: Existing) -> None:
        await self._put(resource, enabled=False)

    async def resume(self, resource: Existing) -> None:
        await self._put(resource)

    async def _put(self, resource: Existing, **overrides: bool) -> None:
        """A PUT replaces the whole alarm, and one without a state resets that."""
        found = await self.fetch(resource)
        kept = {"name": found["name"], "state": found["state"]}
        await self.change(resource, self.to_wire(resource, resource.properties) | kept | overrides)
