"""Queues in Zaqar that a guest reads or writes.

Zaqar knows only Keystone's users, and shows a user every queue of its project. So each guest gets a user and an
empty project of its own, which Stoker's account makes, and Stoker reaches the queue as that user.
"""

import uuid
from collections.abc import Callable
from typing import TypeAlias

from stoker.resources.cloud import Cloud
from stoker.resources.contract import Draft
from stoker.resources.guests import users
from stoker.schemas.values import Json, JsonMap

CloudAs: TypeAlias = Callable[[JsonMap | None], Cloud]

SERVICE = "messaging"
QUEUE = "zaqar"  # in `data`: the queue, and the login of its user
MESSAGE_SECONDS = 3600
PAGE = 20  # the most that Zaqar gives at once by default
CLIENT = {"Client-ID": str(uuid.uuid5(uuid.NAMESPACE_OID, "stoker"))}


async def open_queue(resource: Draft) -> JsonMap:
    """The settings with which an agent logs in and finds the queue."""
    await resource.cloud.endpoint(SERVICE)
    account = await resource.host.cloud_as(None).account()
    if QUEUE not in resource.data:
        resource.data[QUEUE] = {"password": uuid.uuid4().hex}
        await resource.checkpoint()
    password = resource.data[QUEUE]["password"]
    user = await users.make(resource, password)
    queue = user | {"password": password, "queue_id": resource.token}
    queue = resource.data[QUEUE] = queue | {"auth_url": account.auth_url, "region_name": account.region}
    await resource.checkpoint()
    await _as_guest(resource.host.cloud_as, queue).put(SERVICE, _path(queue), {}, headers=CLIENT)
    return dict(queue)


async def post(cloud: Cloud, queue_id: str, body: Json, seconds: int = MESSAGE_SECONDS) -> None:
    messages = {"messages": [{"body": body, "ttl": seconds}]}
    await cloud.post(SERVICE, f"/queues/{queue_id}/messages", messages, headers=CLIENT)


async def write(cloud_as: CloudAs, queue: JsonMap, document: JsonMap) -> None:
    await post(_as_guest(cloud_as, queue), queue["queue_id"], document)


async def read(cloud_as: CloudAs, queue: JsonMap) -> dict[str, Json]:
    """The queue's messages by id, oldest first. They stay in it until `remove`, so a crash loses none."""
    query = {"echo": "true", "limit": PAGE}
    page = await _as_guest(cloud_as, queue).get(SERVICE, f"{_path(queue)}/messages", query=query, headers=CLIENT)
    return {message["id"]: message["body"] for message in page["messages"]}


async def remove(cloud_as: CloudAs, queue: JsonMap, ids: list[str]) -> None:
    if ids:
        await _as_guest(cloud_as, queue).delete(SERVICE, f"{_path(queue)}/messages", query={"ids": ids}, headers=CLIENT)


async def close(resource: Draft) -> None:
    if not (queue := resource.data.get(QUEUE)):
        return
    if "queue_id" in queue and await users.exists(resource):
        await _as_guest(resource.host.cloud_as, queue).delete(SERVICE, _path(queue), headers=CLIENT)
    await users.remove(resource)


def _as_guest(cloud_as: CloudAs, queue: JsonMap) -> Cloud:
    return cloud_as({"user_id": queue["user_id"], "password": queue["password"], "project": queue["project_id"]})


def _path(queue: JsonMap) -> str:
    return f"/queues/{queue['queue_id']}"
