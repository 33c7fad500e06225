"""Objects in Swift that a guest reads or writes through a temporary URL.

The URL is signed with a key of the container, so the account's own keys are neither read nor set.
"""

import hmac
import json
from contextlib import suppress
from urllib.parse import quote, unquote, urlencode, urlsplit

from stoker.resources.cloud import Cloud
from stoker.resources.contract import Draft
from stoker.resources.outcomes import Gone
from stoker.schemas.values import Json, JsonMap

SERVICE = "object-store"
KEY_HEADER = "X-Container-Meta-Temp-URL-Key"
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
    await cloud.put(SERVICE, folder, headers={"X-Versions-Location": folder[1:]} if versions else {})
    key = (await cloud.request("HEAD", SERVICE, folder)).headers.get(KEY_HEADER)
    if not key:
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
    container, _ = _place_of(url)
    bodies = [await cloud.get(SERVICE, _path(container, name)) for name in await _names(cloud, container)]
    return [_parsed(body) if isinstance(body, str) else body for body in bodies]


async def clear(cloud: Cloud, url: str) -> None:
    await _remove(cloud, *_place_of(url))


async def close(resource: Draft) -> None:
    cloud = resource.cloud
    for place in resource.data.get("swift", ()):
        container = place["container"]
        with suppress(Gone):
            for name in await _names(cloud, container) if place["own"] else [place["object"]]:
                await _remove(cloud, container, name)
            if place["own"]:
                await cloud.delete(SERVICE, _path(container))


async def _names(cloud: Cloud, container: str) -> list[str]:
    return [entry["name"] for entry in await cloud.get(SERVICE, _path(container), query={"format": "json"}) or ()]


async def _remove(cloud: Cloud, container: str, name: str) -> None:
    with suppress(Gone):
        await cloud.delete(SERVICE, _path(container, name))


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
