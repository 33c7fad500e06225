"""Objects in Swift that a guest reads or writes through a temporary URL.

The URL is signed with a key of the container, so the account's own keys are neither read nor set.
"""

import hmac
import json
from contextlib import suppress
from functools import partial
from urllib.parse import parse_qs, unquote, urlencode, urlsplit

from stoker.resources.cloud import Cloud, Refused
from stoker.resources.cloud.objects import NEWEST, SERVICE, Version, path_of, remove, versions_in
from stoker.resources.contract import Draft
from stoker.resources.outcomes import Gone, Transient
from stoker.schemas.values import Json, JsonMap

VERSIONING = "X-Versions-Enabled"
KEY_HEADER = "X-Container-Meta-Temp-URL-Key"
EXPIRES = 2**31 - 1  # the URL must outlast its resource, and is void once the container is gone
PREFIX = "temp_url_prefix"


async def open_object(
    resource: Draft, method: str, container: str | None = None, name: str | None = None, *, versions: bool = False
) -> str:
    """A URL that allows `method` on one object. With `versions`, a write keeps the one before it.

    Swift promises that only with object versioning, which is off by default. Without it the URL also allows any name
    that starts with the object's, so that writers need not share one.
    """
    cloud = resource.cloud
    place: JsonMap = {"container": container or f"stoker-{resource.token}", "own": not container}
    place["object"] = name or (resource.token if container else "message")
    if place not in resource.data.setdefault("swift", []):
        resource.data["swift"].append(place)
        await resource.checkpoint()
    folder, path = path_of(place["container"]), path_of(place["container"], place["object"])
    await cloud.put(SERVICE, folder, headers={VERSIONING: "true"} if versions else {})
    headers = (await cloud.request("HEAD", SERVICE, folder, headers=NEWEST)).headers
    prefix = {PREFIX: place["object"]} if versions and VERSIONING not in headers else {}
    if prefix:
        await _archive_if_allowed(cloud, folder)
    if not (key := headers.get(KEY_HEADER)):
        # Servers that share a container may get here together, and must choose the same key.
        key = resource.host.key(f"swift/{place['container']}")
        await cloud.post(SERVICE, folder, headers={KEY_HEADER: key})
    url = await cloud.endpoint(SERVICE) + path
    signed = unquote(urlsplit(url).path)
    text = f"{method}\n{EXPIRES}\n{'prefix:' if prefix else ''}{signed[max(signed.find('/v1/'), 0) :]}"
    signature = hmac.digest(key.encode(), text.encode(), "sha256").hex()
    return f"{url}?{urlencode({'temp_url_sig': signature, 'temp_url_expires': EXPIRES} | prefix)}"


def may_overwrite(url: str) -> bool:
    """Whether a write to this very URL, which was asked to keep versions, may erase one that has not been read."""
    return PREFIX in parse_qs(urlsplit(url).query)


async def write(cloud: Cloud, url: str, document: JsonMap) -> None:
    await cloud.put(SERVICE, path_of(*await _place_of(cloud, url)), document)


async def read(cloud: Cloud, url: str) -> dict[str, Json]:
    """All writes to the URL's container by time and name, oldest first. A body that is not JSON counts as empty."""
    container, current = await _place_of(cloud, url)
    bodies: dict[tuple[str, str], Json] = {}  # by time and name, since an object and its copy are listed side by side
    for name, version in await _all_versions(cloud, container):
        with suppress(Gone):  # a list may lag behind a delete
            written, body = await _fetch(cloud, container, name, version)
            if not name.startswith(current):  # a copy, or else Swift's copy of one that was written twice
                name, _, written = name[3:].rpartition("/")
            elif may_overwrite(url) and (written, name) not in bodies:
                # It is kept under the name that Swift would give its own copy, which sorts before the original.
                await cloud.put(SERVICE, path_of(container, f"{len(name):03x}{name}/{written}"), body)
            if name.startswith(current):
                bodies[written, name] = body
    return {"/".join(key): bodies[key] for key in sorted(bodies)}


async def clear(cloud: Cloud, url: str) -> None:
    await remove(cloud, *await _place_of(cloud, url))


async def close(resource: Draft) -> None:
    cloud = resource.cloud
    for place in resource.data.get("swift", ()):
        container = place["container"]
        if not place["own"]:
            await remove(cloud, container, place["object"])
            continue
        with suppress(Gone):
            for name, version in await _all_versions(cloud, container):
                await remove(cloud, container, name, version)
            await cloud.delete(SERVICE, path_of(container))


async def _archive_if_allowed(cloud: Cloud, folder: str) -> None:
    """The older versioning copies the object aside before each write, and so loses one of two that overlap."""
    try:
        await cloud.post(SERVICE, folder, headers={"X-Versions-Location": folder[1:]})
    except Refused as error:
        if error.status != 412:
            raise


async def _all_versions(cloud: Cloud, container: str) -> list[Version]:
    """Swift does not say that there is more, and its operator chooses how long a page is."""
    listed: list[Version] = []
    after: JsonMap = {}
    while page := await versions_in(cloud, container, after):
        listed += page
        after = {"marker": page[-1][0], "version_marker": page[-1][1]}
    return listed


async def _fetch(cloud: Cloud, container: str, name: str, version: str | None) -> tuple[str, Json]:
    """When it was written, and what."""
    query = {"version-id": version}
    ask = partial(cloud.request, service=SERVICE, path=path_of(container, name), query=query, headers=NEWEST)
    written = None
    while True:
        try:
            reply = await ask("GET")
            return reply.headers["X-Timestamp"], _parsed(reply.body) if isinstance(reply.body, str) else reply.body
        except Transient as error:
            if not isinstance(error.__cause__, json.JSONDecodeError):  # Swift gives back whatever type was claimed
                raise
        if written:  # it is still broken, so this is not the time of a good one that came in between
            return written, None
        written = (await ask("HEAD")).headers["X-Timestamp"]


def _parsed(text: str) -> Json:
    try:
        return json.loads(text)
    except ValueError:
        return None


async def _place_of(cloud: Cloud, url: str) -> tuple[str, str]:
    """An object's name may hold slashes, so the container's is found from the front."""
    account = urlsplit(await cloud.endpoint(SERVICE)).path.rstrip("/")
    container, _, name = unquote(urlsplit(url).path.removeprefix(account)).lstrip("/").partition("/")
    return container, name
