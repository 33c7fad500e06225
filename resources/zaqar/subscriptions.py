"""Subscriptions, through which Zaqar passes each message on."""

import json
from collections.abc import Iterable

from stoker.resources.cloud.services import url_of
from stoker.resources.contract import Draft, Existing
from stoker.resources.guests.zaqar import CLIENT, SERVICE
from stoker.resources.markers import InMetadata
from stoker.resources.outcomes import Failed
from stoker.resources.rest import RestType
from stoker.resources.zaqar.queues import listed
from stoker.schemas.properties import Property
from stoker.schemas.values import Json, JsonMap

SCHEMES = ("http:", "https:", "trust+http:", "trust+https:", "mailto:")
SHARED = {
    "queue_name": Property("string", "The queue.", required=True),
    "ttl": Property("integer", "Seconds for which it lasts.", default=220367260800, update=True, range=(60, None)),
}


class Subscription(RestType):
    description = "Sends a queue's messages to a URL or a mailbox."
    service, path = SERVICE, "/queues/{queue_name}/subscriptions"
    update_method, id_field = "PATCH", "subscription_id"
    marker = InMetadata("options")
    properties = SHARED | {
        "subscriber": Property("string", "An http, https, trust+http(s) or mailto URL.", required=True, update=True),
        "options": Property("map", "Settings for the delivery.", update=True),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if isinstance(subscriber := properties.get("subscriber"), str) and not subscriber.startswith(SCHEMES):
            yield f"The subscriber must start with one of: {' '.join(SCHEMES)}"

    def replaced_by(self, changed: frozenset[str], old: JsonMap, new: JsonMap) -> Iterable[str]:
        """Zaqar makes a trust only with the subscription, and only for as long as its first ttl."""
        yield from super().replaced_by(changed, old, new)
        if _needs_trust(new):
            yield from changed & ({"ttl"} if _needs_trust(old) else {"subscriber"})

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"subscription of {properties.get('subscriber', 'Mistral')} to {properties['queue_name']}"]

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        return {"subscriber": found["subscriber"]}

    async def call(self, resource: Draft, method: str, url: str, body: Json = None) -> Json:
        return (await resource.cloud.request(method, SERVICE, url, body, headers=CLIENT)).body

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        found = listed(resource.cloud, self.collection_url(resource), "subscriptions")
        return [each | {self.id_field: each["id"]} async for each in found]

    async def create(self, resource: Draft) -> str:
        """Asked for a subscriber that the queue has already, Zaqar answers as if it had made that subscription."""
        answered = await super().create(resource)
        if answered not in await self.marked(resource):
            raise Failed(f"The queue has this subscriber already, in the subscription {answered}.")
        return answered

    async def change(self, resource: Existing, body: JsonMap) -> None:
        """Options are replaced as a whole, and Zaqar keeps its trust among them."""
        if "options" in body and (trust := (await self.fetch(resource))["options"].get("trust_id")):
            body = body | {"options": {"trust_id": trust} | body["options"]}
        await super().change(resource, body)


def _needs_trust(properties: JsonMap) -> bool:
    return "workflow_id" in properties or str(properties.get("subscriber")).startswith("trust+")


class MistralTrigger(Subscription):
    description = "Runs a Mistral workflow for each message of a queue, which it gets as env().notification."
    properties = SHARED | {
        "workflow_id": Property("string", "The workflow.", required=True, update=True, refers_to="mistral.workflow"),
        "params": Property("map", "Settings for each run.", default={}, update=True),
        "input": Property("map", "The workflow's input.", default={}, update=True),
    }

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        return {}

    async def create_body(self, resource: Draft) -> JsonMap:
        given = resource.properties
        environment = {**given["params"].get("env", {}), "notification": "$zaqar_message$"}  # which Zaqar fills in
        run = {"workflow_id": given["workflow_id"], "input": given["input"]}
        run["params"] = given["params"] | {"env": environment}
        mistral = url_of("workflowv2", await resource.cloud.endpoint("workflowv2"), "/executions")
        return {"subscriber": f"trust+{mistral}", "ttl": given["ttl"], "options": {"post_data": json.dumps(run)}}

    async def update_body(self, resource: Existing) -> JsonMap:
        return await self.create_body(resource)
