"""Queues, and signed URLs for them."""

import json
from collections.abc import AsyncIterator, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, quote, urlencode, urlsplit

from stoker.resources.cloud import Cloud
from stoker.resources.cloud.services import url_of
from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.guests.zaqar import CLIENT, SERVICE
from stoker.resources.markers import METADATA_KEY
from stoker.resources.neutron.base import ever_asked
from stoker.resources.outcomes import Failed, Gone, NotYet
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap

PATCH = CLIENT | {"Content-Type": "application/openstack-messaging-v2.0-json-patch"}
# A signed URL's `data` is as in Heat, with the lists as JSON text, so that one can be adopted.
TEXTS, LISTS = ("signature", "expires", "project"), ("paths", "methods")


def path_of(name: str) -> str:
    return f"/queues/{quote(name, safe='')}"


async def listed(cloud: Cloud, path: str, key: str, **query: Json) -> AsyncIterator[JsonMap]:
    """Each cloud has its own largest page, and refuses a limit above it. Even the last page has a link."""
    while page := await cloud.get(SERVICE, path, query=query, headers=CLIENT):  # with nothing to list it may be a 204
        link = next((each["href"] for each in page["links"] if each["rel"] == "next"), "")
        marker = parse_qs(urlsplit(link).query).get("marker")
        if marker and marker == query.get("marker"):  # on Redis, the first queue as a marker starts the list again
            return
        for found in page[key]:
            yield found
        if not marker:
            return
        query["marker"] = marker


async def _metadata(resource: Draft, name: str) -> JsonMap | None:
    """None if there is no such queue. Only a list tells: Zaqar shows defaults for any name."""
    async for queue in listed(resource.cloud, "/queues", "queues", name=name, detailed="true"):
        if queue["name"] == name:
            return dict(queue.get("metadata", {}))
    return None


class Queue(ResourceType):
    description = "A queue of messages. Its name is its id."
    service = SERVICE
    holds_data = True
    properties = {
        "name": Property("string", "Left out, it is made from the stack's name.", length=(None, 64)),
        "metadata": Property("map", "Keys and values to keep with it.", update=True),
    }
    attributes = {
        "queue_id": Attribute("any", "Its name.", support="hidden"),
        "href": Attribute("any", "Its URL."),
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"queue {properties['name']}"] if properties.get("name") else []

    async def create(self, resource: Draft) -> str:
        name, metadata = _name(resource), resource.properties.get("metadata", {}) | {METADATA_KEY: resource.token}
        if await _metadata(resource, name) is not None:
            raise Failed(f"The queue {name} exists already, and this resource did not make it.")
        await resource.cloud.put(SERVICE, path_of(name), metadata, headers=CLIENT)
        return name

    async def marked(self, resource: Draft) -> Sequence[str]:
        metadata = await _metadata(resource, _name(resource)) or {}
        return [_name(resource)] if metadata.get(METADATA_KEY) == resource.token else ()

    async def observe(self, resource: Existing) -> JsonMap:
        if await _metadata(resource, resource.id) is None:
            raise Gone(f"The queue {resource.id} does not exist.")
        if resource.action is Action.DELETE:
            raise NotYet("The queue still exists")
        href = url_of(SERVICE, await resource.cloud.endpoint(SERVICE), path_of(resource.id))
        return {"queue_id": resource.id, "href": href}

    async def update(self, resource: Existing) -> None:
        wanted, present = resource.properties.get("metadata", {}), await _metadata(resource, resource.id) or {}
        ours = await ever_asked(resource, "keys", list(wanted), list(resource.previous.get("metadata", {})))
        patch: list[JsonMap] = [{"op": "add", "path": _pointer(key), "value": wanted[key]} for key in wanted]
        patch += [{"op": "remove", "path": _pointer(key)} for key in ours if key in present and key not in wanted]
        if patch:
            await resource.cloud.patch(SERVICE, path_of(resource.id), patch, headers=PATCH)
        resource.data["keys"] = list(wanted)

    async def delete(self, resource: Existing) -> None:
        await resource.cloud.delete(SERVICE, path_of(resource.id), headers=CLIENT)

    async def attribute(self, resource: Existing, name: str) -> Json:
        metadata = await _metadata(resource, resource.id) or {}
        return {"metadata": {key: value for key, value in metadata.items() if key != METADATA_KEY}}


def _name(resource: Draft) -> str:
    made = "".join(each if each.isascii() and each.isalnum() else "-" for each in resource.physical_name[-64:])
    return str(resource.properties.get("name") or made)


def _pointer(key: str) -> str:
    return "/metadata/" + key.replace("~", "~0").replace("/", "~1")


class SignedURL(ResourceType):
    description = "Lets its holder use a queue with no token. It cannot be revoked, and its reference is the query."
    service = SERVICE
    properties = {
        "queue": Property("string", "The queue's name.", required=True),
        "paths": Property("list", "What it reaches, of messages, subscriptions and claims."),
        "methods": Property(
            "list", "What it allows.", items=Property("string", allowed=("GET", "DELETE", "PATCH", "POST", "PUT"))
        ),
        "ttl": Property("integer", "Seconds for which it holds.", range=(None, 2**31)),
    }
    attributes = {
        "signature": Attribute("any", "The signature.", secret=True),
        "query_str": Attribute("any", "All of these and the queue's name, as a URL's query.", secret=True),
        **dict.fromkeys(("expires", "paths", "methods", "project"), Attribute("any", "As it was signed.")),
    }

    def reference(self, resource: Existing) -> Json:
        return _signed(resource).get("query_str", resource.id)

    async def configure(self, resource: Existing) -> None:
        given = resource.properties
        body = {name: given[name] for name in ("paths", "methods") if given.get(name)}
        if "ttl" in given:
            body["expires"] = f"{datetime.now(UTC) + timedelta(seconds=given['ttl']):%Y-%m-%dT%H:%M:%S}"
        signed = await resource.cloud.post(SERVICE, f"{path_of(given['queue'])}/share", body, headers=CLIENT)
        resource.data.update(
            {name: signed[name] for name in TEXTS} | {name: json.dumps(signed[name]) for name in LISTS}
        )

    async def observe(self, resource: Existing) -> JsonMap:
        return _signed(resource)


def _signed(resource: Existing) -> JsonMap:
    if "signature" not in resource.data:
        return {}
    signed = {name: resource.data[name] for name in TEXTS} | {name: json.loads(resource.data[name]) for name in LISTS}
    query = {name: signed[name] for name in ("signature", "expires")} | {name: ",".join(signed[name]) for name in LISTS}
    query |= {"project_id": signed["project"], "queue_name": resource.properties["queue"]}
    return signed | {"query_str": urlencode(query)}
