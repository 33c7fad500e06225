"""Senlin accepts a change, then carries it out as an action. A cluster or node takes one action at a time.

A step that needs several changes calls `settle`, compares what exists with what is wanted, and `start`s the first
change that is missing. It is then run again, so it needs no record of how far it got.
"""

from contextlib import suppress
from typing import NoReturn

from stoker.resources.cloud import Refused
from stoker.resources.contract import Draft
from stoker.resources.outcomes import Failed, Gone, NotYet
from stoker.schemas.values import Json, JsonMap

SERVICE = "clustering"
AWAITED, FAILED_AT = "action", "failed_at"  # in `progress`
RUNNING = ("READY", "WAITING", "RUNNING", "WAITING_LIFECYCLE_COMPLETION")
OCCUPIED = ("ActionConflict", "ActionInProgress", "ResourceIsLocked")
# An action fails with this reason as soon as one node does. Its own comes later, with the cluster's status.
PROVISIONAL, VERDICT_SECONDS = "Action execution failed", 30
NODES_SHOWN = 3


async def send(resource: Draft, method: str, url: str, body: Json = None) -> None:
    """Ask for a change, and note its action for `settle`."""
    try:
        reply = await resource.cloud.request(method, SERVICE, url, body)
    except Refused as error:
        if error.code in OCCUPIED:
            raise NotYet(str(error)) from error
        raise
    resource.progress[AWAITED] = reply.headers["Location"].rpartition("/")[2]


async def start(resource: Draft, method: str, url: str, body: Json) -> NoReturn:
    try:
        await send(resource, method, url, body)
    except Gone as error:  # perhaps of a cluster that this resource only refers to
        raise Failed(str(error)) from error
    raise NotYet("Senlin has accepted a change")


async def start_on_cluster(resource: Draft, cluster: str, action: str, **arguments: Json) -> NoReturn:
    await start(resource, "POST", f"/clusters/{cluster}/actions", {action: arguments})


async def settle(resource: Draft, *targets: str) -> None:
    """Return once the awaited action has succeeded, and nothing else is running on these clusters or nodes."""
    if awaited := resource.progress.get(AWAITED):
        with suppress(Gone):  # purged, so the object's state has to tell
            await require_success(resource, (await resource.cloud.get(SERVICE, f"/actions/{awaited}"))["action"])
        del resource.progress[AWAITED]
    if targets and (running := await list_actions(resource, target=targets, status=RUNNING)):
        raise NotYet(f"Senlin is running {running[0]['action']}")


async def list_actions(resource: Draft, **filters: Json) -> list[JsonMap]:
    return await resource.cloud.list(SERVICE, "/actions", "actions", query=filters)


async def require_success(resource: Draft, action: JsonMap) -> None:
    if action["status"] in ("INIT", "SUSPENDED", *RUNNING):
        raise NotYet(f"Senlin is running {action['action']}")
    if action["status"] != "SUCCEEDED":
        waited = resource.elapsed - resource.progress.setdefault(FAILED_AT, resource.elapsed)
        if action["status_reason"] == PROVISIONAL and waited < VERDICT_SECONDS:
            raise NotYet("Senlin is working out the cluster's status")
        reasons = [action["status_reason"], *await _target_reasons(resource, action)]
        told = " ".join(dict.fromkeys(f"{reason.rstrip('.')}." for reason in reasons if reason))
        raise Failed(f"Senlin's {action['action']} ended as {action['status']}: {told}")


async def _target_reasons(resource: Draft, action: JsonMap) -> list[str]:
    """An action says only that something below it failed. The cause is on the nodes."""
    kind = "cluster" if action["action"].startswith("CLUSTER") else "node"
    try:
        target = (await resource.cloud.get(SERVICE, f"/{kind}s/{action['target']}"))[kind]
    except Gone:
        return []
    if target["status"] == "ACTIVE":
        return []
    reasons = [f"The {kind} is in status {target['status']}: {target['status_reason']}"]
    if kind == "cluster":
        query = {"cluster_id": target["id"], "status": "ERROR", "limit": NODES_SHOWN}
        broken = (await resource.cloud.get(SERVICE, "/nodes", query=query))["nodes"]
        reasons += [f"Node {node['name']}: {node['status_reason']}" for node in broken]
    return reasons
