"""OS::Swift::Container. A PUT succeeds whether or not the name is taken, so Swift is asked first."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from stoker.resources.cloud.objects import NEWEST, SERVICE, path_of, remove, versions_in
from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.outcomes import Failed, Gone, NotYet
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap

MARK = "X-Container-Meta-Stoker-Token"
ACLS = ("X-Container-Read", "X-Container-Write")
COUNTS = {"ObjectCount": "x-container-object-count", "BytesUsed": "x-container-bytes-used"}
PURGED_AT_ONCE = 200
PLACES = {
    "DomainName": Attribute("string", "Swift's host name."),
    "WebsiteURL": Attribute("string", "The container's URL."),
    "RootURL": Attribute("string", "The account's URL."),
}


class Container(ResourceType):
    description = "A Swift container. Its name is its id."
    service = SERVICE
    holds_data = True
    properties = {
        "name": Property("string", "Left out, it is made from the stack's name.", pattern="[^/]*"),
        "X-Container-Read": Property("string", "The ACL for reading."),
        "X-Container-Write": Property("string", "The ACL for writing."),
        "X-Container-Meta": Property("map", "The container's metadata.", default={}),
        "X-Account-Meta": Property("map", "Metadata to add to the account. It stays after a delete.", default={}),
        "PurgeOnDelete": Property("boolean", "Whether a delete first removes the objects.", default=False),
    }
    attributes = PLACES | {
        "ObjectCount": Attribute("integer", "How many objects it holds.", live=True),
        "BytesUsed": Attribute("integer", "Their size.", live=True),
        "HeadContainer": Attribute("map", "Its headers, which may hold keys.", live=True, secret=True),
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"container {properties['name']}"] if properties.get("name") else []

    async def create(self, resource: Draft) -> str:
        name, given = _name(resource), resource.properties
        with suppress(Gone):
            if (await _headers(resource, name)).get(MARK) != resource.token:
                raise Failed(f"The container {name} exists already, and this resource did not make it.")
        headers = {acl: given[acl] for acl in ACLS if given.get(acl)} | _metadata(given, "X-Container-Meta")
        await resource.cloud.put(SERVICE, path_of(name), headers=headers | {MARK: resource.token})
        return name

    async def marked(self, resource: Draft) -> Sequence[str]:
        with suppress(Gone):
            if (await _headers(resource, _name(resource))).get(MARK) == resource.token:
                return [_name(resource)]
        return ()

    async def configure(self, resource: Existing) -> None:
        if headers := _metadata(resource.properties, "X-Account-Meta"):
            await resource.cloud.post(SERVICE, "", headers=headers)

    async def observe(self, resource: Existing) -> JsonMap:
        await _headers(resource, resource.id)
        if resource.action is Action.DELETE:
            raise NotYet("The container still exists")
        root = await resource.cloud.endpoint(SERVICE)
        return {"DomainName": urlsplit(root).hostname, "WebsiteURL": root + path_of(resource.id), "RootURL": root}

    async def delete(self, resource: Existing) -> None:
        cloud = resource.cloud
        objects = await versions_in(cloud, resource.id, {"limit": PURGED_AT_ONCE})
        if objects and not resource.properties.get("PurgeOnDelete"):
            raise Failed(f"The container {resource.id} is not empty. Remove its objects, and delete again.")
        for name, version in objects:
            await remove(cloud, resource.id, name, version)
        if objects:
            raise NotYet("The container is being emptied")
        await cloud.delete(SERVICE, path_of(resource.id))

    async def attribute(self, resource: Existing, name: str) -> Json:
        headers = {key.lower(): unquote(value) for key, value in (await _headers(resource, resource.id)).items()}
        if name in COUNTS:
            return int(headers[COUNTS[name]])
        hidden = ("x-container-meta-temp-url-key", MARK.lower()) if name == "show" else MARK.lower()
        return {key: value for key, value in headers.items() if not key.startswith(hidden)}


def _name(resource: Draft) -> str:
    return str(resource.properties.get("name") or resource.physical_name[-255:].replace("/", "-"))


def _metadata(properties: JsonMap, prefix: str) -> dict[str, str]:
    return {f"{prefix}-{key}": str(value) for key, value in properties.get(prefix, {}).items()}


async def _headers(resource: Draft, name: str) -> Mapping[str, str]:
    return (await resource.cloud.request("HEAD", SERVICE, path_of(name), headers=NEWEST)).headers
