"""Objects in Swift that a guest reads or writes through a temporary URL.

The URL is signed with a key of the container, so the account's own keys are neither read nor set.
"""

import hmac
import json
from contextlib import suppress
from urllib.parse import quote, unquote, urlencode, urlsplit

from stoker.resources.cloud import Cloud
from stoker.resources.contract import Draft
from stoker.resources.outcomes import Gone, Transient
from stoker.schemas.values import Json, JsonMap

SERVICE = "object-store"
VERSIONING = "X-Versions-Enabled"
KEY_HEADER = "X-Container-Meta-Temp-URL-Key"
NEWEST = {"X-Newest": "true"}  # else any replica answers, though it may have missed the last write
EXPIRES = 2**31 - 1  # the URL must outlast its resource, and is void once the container is gone


async def open_object(
    resource: Draft, method: str, container: str | None = None, name: str | None = None, *, versions: bool = False
) -> str:
    """A URL that allows `method` on one object. With `versions`, a write keeps the one before it."""
    cloud = resource.cloud
    place = {"container": container or f"stoker-{resource.token}", "own": not container}
    place["object"] = name or (resource.token if container else "message")
    if place not in resource.data.setdefault("swift", []):
        resource.data["swift"].append(place)
        await resource.checkpoint()
    folder, path = _path(place["container"]), _path(place["container"], place["object"])
    await cloud.put(SERVICE, folder, headers={VERSIONING: "true"} if versions else {})
    headers = (await cloud.request("HEAD", SERVICE, folder, headers=NEWEST)).headers
    if versions and VERSIONING not in headers:
        # The older way copies the object aside before each write, and so loses one of two that overlap.
        await cloud.post(SERVICE, folder, headers={"X-Versions-Location": folder[1:]})
    if not (key := headers.get(KEY_HEADER)):
        # Servers that share a container may get here together, and must choose the same key.
        key = resource.host.key(f"swift/{place['container']}")
        await cloud.post(SERVICE, folder, headers={KEY_HEADER: key})
    url = await cloud.endpoint(SERVICE) + path
    signed = unquote(urlsplit(url).path)
    text = f"{method}\n{EXPIRES}\n{signed[max(signed.find('/v1/'), 0) :]}"
    signature = hmac.digest(key.encode(), text.encode(), "sha256").hex()
    return f"{url}?{urlencode({'temp_url_sig': signature, 'temp_url_expires': EXPIRES})}"


async def write(cloud: Cloud, url: str, document: JsonMap) -> None:
    await cloud.put(SERVICE, _path(*_place_of(url)), document)


async def read(cloud: Cloud, url: str) -> list[Json]:
    """Everything written to the URL's container, oldest first. A body that is not JSON counts as an empty one."""
    container, current = _place_of(url)
    bodies: dict[str, Json] = {}
    for name, version in await _versions(cloud, container):
        with suppress(Gone):  # a list may lag behind a delete
            written, body = await _fetch(cloud, container, name, version)
            # A copy is named after its original's time, and both are listed until the next write has ended.
            bodies[version or (written if name == current else name.rpartition("/")[2])] = body
    return list(bodies.values())


async def clear(cloud: Cloud, url: str) -> None:
    await _remove(cloud, *_place_of(url))


async def close(resource: Draft) -> None:
    cloud = resource.cloud
    for place in resource.data.get("swift", ()):
        container = place["container"]
        if not place["own"]:
            await _remove(cloud, container, place["object"])
            continue
        with suppress(Gone):
            for name, version in await _versions(cloud, container):
                await _remove(cloud, container, name, version)
            await cloud.delete(SERVICE, _path(container))


async def _versions(cloud: Cloud, container: str) -> list[tuple[str, str | None]]:
    """Names and version ids, oldest first. An object without versions has the id "null", or none."""
    listed = await cloud.get(SERVICE, _path(container), query={"format": "json", "versions": ""}, headers=NEWEST)
    entries = sorted((entry["name"], entry.get("version_id", "null")) for entry in listed or ())
    return [(name, None if version == "null" else version) for name, version in entries]


async def _fetch(cloud: Cloud, container: str, name: str, version: str | None) -> tuple[str, Json]:
    """When it was written, and what."""
    try:
        path, query = _path(container, name), {"version-id": version}
        reply = await cloud.request("GET", SERVICE, path, query=query, headers=NEWEST)
    except Transient as error:
        if isinstance(error.__cause__, json.JSONDecodeError):  # Swift gives back whatever type the guest claimed
            return "", None
        raise
    return reply.headers.get("X-Timestamp", ""), _parsed(reply.body) if isinstance(reply.body, str) else reply.body


async def _remove(cloud: Cloud, container: str, name: str, version: str | None = None) -> None:
    with suppress(Gone):
        await cloud.delete(SERVICE, _path(container, name), query={"version-id": version})


def _parsed(text: str) -> Json:
    try:
        return json.loads(text)
    except ValueError:
        return None


def _place_of(url: str) -> tuple[str, str]:
    container, name = urlsplit(url).path.split("/")[-2:]
    return unquote(container), unquote(name)


def _path(*names: object) -> str:
    return "".join(f"/{quote(str(name), safe='')}" for name in names)
