"""The way back: how a guest's signal reaches the resource that waits for it.

Most transports call Stoker, which wakes the waiter. Swift and Zaqar cannot, so the waiter looks there itself.
"""

from stoker.resources.cloud import Cloud
from stoker.resources.contract import Draft
from stoker.resources.guests import swift, zaqar
from stoker.resources.host import REREAD_SECONDS, Host, no_signal_yet
from stoker.resources.outcomes import NotYet
from stoker.schemas.values import Json, JsonMap

TRANSPORTS = ("CFN_SIGNAL", "TEMP_URL_SIGNAL", "HEAT_SIGNAL", "NO_SIGNAL", "ZAQAR_SIGNAL")
POLL_SECONDS = (0.1, 5)


async def open_mailbox(resource: Draft, transport: str, *, many: bool = False) -> JsonMap:
    """Where signals are left, for a transport that needs such a place. It is kept in `data`."""
    if "mailbox" not in resource.data:
        if transport == "TEMP_URL_SIGNAL":
            resource.data["mailbox"] = {"url": await swift.open_object(resource, "PUT", versions=many)}
        elif transport == "ZAQAR_SIGNAL":
            resource.data["mailbox"] = await zaqar.open_queue(resource)
    return dict(resource.data.get("mailbox", {}))


async def read_mailbox(host: Host, cloud: Cloud, mailbox: JsonMap) -> dict[str, Json]:
    """What has been left there, oldest first. A signal has the same key each time that it is read."""
    if "url" in mailbox:
        return await swift.read(cloud, mailbox["url"])
    return await zaqar.read(host.cloud_as, mailbox) if mailbox else {}


async def acknowledge(host: Host, mailbox: JsonMap, keys: list[str]) -> None:
    """Make room for more, once these are safely stored."""
    if "queue_id" in mailbox:
        await zaqar.remove(host.cloud_as, mailbox, keys)


async def empty_mailbox(host: Host, cloud: Cloud, mailbox: JsonMap) -> None:
    if "url" in mailbox:
        await swift.clear(cloud, mailbox["url"])
    elif mailbox:
        while stale := await zaqar.read(host.cloud_as, mailbox):
            await acknowledge(host, mailbox, list(stale))


async def close(resource: Draft) -> None:
    """Revoke whatever a guest was given for this resource."""
    await swift.close(resource)
    await zaqar.close(resource)
    await resource.host.forget()


def waiting(
    what: str, resource: Draft, mailbox: JsonMap, at_most: float = REREAD_SECONDS, peer: str | None = None
) -> NotYet:
    soonest, latest = POLL_SECONDS
    return no_signal_yet(what, min(at_most, latest, max(soonest, resource.elapsed / 4)) if mailbox else at_most, peer)
