"""Naming, listing and removing what a container in Swift holds."""

from contextlib import suppress
from urllib.parse import quote

from stoker.resources.cloud import Cloud
from stoker.resources.outcomes import Gone
from stoker.schemas.values import JsonMap

SERVICE = "object-store"
NEWEST = {"X-Newest": "true"}  # else any replica answers, though it may have missed the last write

Version = tuple[str, str | None]  # an object's name, and the id of one of its versions


def path_of(container: str, name: str | None = None) -> str:
    """In a URL, "../other/x" would lead to another container. Some proxies refuse escaped slashes, so few get them."""
    if name is None:
        return f"/{quote(container, safe='')}"
    return (
        path_of(f"{container}/{name}") if {".", ".."} & set(name.split("/")) else f"{path_of(container)}/{quote(name)}"
    )


async def versions_in(cloud: Cloud, container: str, paging: JsonMap) -> list[Version]:
    """One page. An object without versions has the id "null", or none if Swift lacks object versioning."""
    query = {"format": "json", "versions": ""} | paging
    listed = await cloud.get(SERVICE, path_of(container), query=query, headers=NEWEST) or ()
    return [(each["name"], each.get("version_id")) for each in listed]


async def remove(cloud: Cloud, container: str, name: str, version: str | None = None) -> None:
    with suppress(Gone):
        await cloud.delete(SERVICE, path_of(container, name), query={"version-id": version})
