"""Stacks, resources and events in Heat's shapes. Lists are long, so these do the least work that they can."""

import re
from datetime import datetime
from functools import lru_cache
from urllib.parse import quote

from stoker.engine.store.housekeeping import BEAT_SECONDS, Presence
from stoker.engine.store.listings import Row
from stoker.schemas.records import Stack
from stoker.schemas.values import JsonMap

_EVENT_ID = re.compile(r"[0-9a-f-]{19}8000-([0-9a-f]{12})")


def timestamp(moment: datetime | None) -> str | None:
    return moment.isoformat()[:19] + "Z" if moment else None


@lru_cache(maxsize=4096)
def segment(name: str) -> str:
    return quote(name, safe="")


def stack_url(root_url: str, project: str, name: str, stack_id: str) -> str:
    return f"{root_url}/v1/{segment(project)}/stacks/{segment(name)}/{stack_id}"


def url_of(root_url: str, stack: Stack) -> str:
    return stack_url(root_url, stack.project, stack.name, stack.id)


def stack_summary(root_url: str, stack: Stack) -> JsonMap:
    return {
        "id": stack.id,
        "links": [{"href": url_of(root_url, stack), "rel": "self"}],
        "stack_name": stack.name,
        "description": stack.description,
        "stack_status": f"{stack.action}_{stack.status}",
        "stack_status_reason": stack.reason,
        "creation_time": timestamp(stack.created_at),
        "updated_time": timestamp(stack.updated_at),
        "deletion_time": timestamp(stack.deleted_at),
        "stack_owner": stack.username,
        "parent": stack.parent_id,
        "stack_user_project_id": stack.project,  # guests log in to Stoker, so they need no project of their own
        "tags": stack.tags,
    }


def stack_detail(root_url: str, stack: Stack, parameters: dict[str, str]) -> JsonMap:
    description = stack.description or "No description"
    return stack_summary(root_url, stack) | {
        "description": description,
        "template_description": description,
        "parameters": parameters,
        "disable_rollback": stack.disable_rollback,
        "timeout_mins": stack.timeout_mins,
        "capabilities": [],
        "notification_topics": [],
    }


def resource(row: Row, stack: Stack, url: str, required_by: list[str], nested_url: str | None) -> JsonMap:
    """`url` is the stack's."""
    name, created = row["name"], timestamp(row["created_at"])
    links = [{"href": f"{url}/resources/{segment(name)}", "rel": "self"}, {"href": url, "rel": "stack"}]
    if nested_url:
        links.append({"href": nested_url, "rel": "nested"})
    view = {
        "resource_name": name,
        "logical_resource_id": name,
        "physical_resource_id": row["physical_id"] or "",
        "resource_type": row["type"],
        "resource_status": f"{row['action']}_{row['status']}",
        "resource_status_reason": row["reason"],
        "creation_time": created,
        "updated_time": timestamp(row["updated_at"]) or created,
        "required_by": required_by,
        "links": links,
    }
    if stack.owner is not None:
        view["parent_resource"] = stack.owner
    if not row["current"]:
        view["outgoing"] = True
    return view


def event_id(root_id: str, number: int) -> str:
    """Shaped like a UUID for clients that check, yet it names its row, so a marker needs no look-up."""
    return f"{root_id[:19]}8000-{number:012x}"


def event_number(text: str) -> int | None:
    match = _EVENT_ID.fullmatch(text)
    return int(match[1], 16) if match else None


def event(row: Row, root_id: str, url: str, top_url: str | None = None) -> JsonMap:
    """`url` is that of the event's stack, and `top_url` that of the stack whose nested events were asked for."""
    name, identifier = row["name"], event_id(root_id, row["id"])
    resource_url = f"{url}/resources/{segment(name)}"
    links = [
        {"href": f"{resource_url}/events/{identifier}", "rel": "self"},
        {"href": resource_url, "rel": "resource"},
        {"href": url, "rel": "stack"},
    ]
    if top_url:
        links.append({"href": top_url, "rel": "root_stack"})
    return {
        "id": identifier,
        "links": links,
        "event_time": timestamp(row["created_at"]),
        "resource_name": name,
        "logical_resource_id": name,
        "physical_resource_id": row["physical_id"],
        "resource_status": f"{row['action']}_{row['status']}",
        "resource_status_reason": row["reason"],
    }


def worker(presence: Presence) -> JsonMap:
    return {
        "id": presence.id,
        "engine_id": presence.id,
        "binary": "stoker-worker",
        "topic": "engine",
        "host": presence.host,
        "hostname": presence.host,
        "report_interval": BEAT_SECONDS,
        "created_at": f"{presence.started_at:%Y-%m-%dT%H:%M:%S.%f}",
        "updated_at": f"{presence.seen_at:%Y-%m-%dT%H:%M:%S.%f}",
        "deleted_at": None,
        "status": "up" if presence.up else "down",
    }
