"""Subscriptions, through which Zaqar passes each message on."""

import json
from collections.abc import Iterable

from stoker.resources.cloud.services import url_of
from stoker.resources.contract import Draft, Existing
from stoker.resources.guests.zaqar import CLIENT, SERVICE
from stoker.resources.markers import InMetadata
from stoker.resources.rest import RestType
from stoker.resources.zaqar.queues import listed
from stoker.schemas.properties import Property
from stoker.schemas.values import Json, JsonMap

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

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"subscription of {properties.get('subscriber', 'Mistral')} to {properties['queue_name']}"]

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        return {"subscriber": found["subscriber"]}

    async def call(self, resource: Draft, method: str, url: str, body: Json = None) -> Json:
        return (await resource.cloud.request(method, SERVICE, url, body, headers=CLIENT)).body

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        found = await listed(resource.cloud, self.collection_url(resource), "subscriptions", "id")
        return [each | {self.id_field: each["id"]} for each in found]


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
