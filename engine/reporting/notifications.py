"""What Heat's listeners, such as Ceilometer, are told of stacks and of scaling, in the format of oslo.messaging."""

import json
import socket
import uuid
from datetime import UTC, datetime
from typing import NamedTuple

from stoker.schemas.records import Stack
from stoker.schemas.status import Status
from stoker.schemas.values import JsonMap

PHASES = {Status.IN_PROGRESS: "start", Status.COMPLETE: "end", Status.FAILED: "error"}


class Notification(NamedTuple):
    topic: str
    body: bytes


def of_status(stack: Stack) -> Notification:
    return about(stack, f"stack.{stack.action.lower()}.{PHASES[stack.status]}", {})


def about(stack: Stack, event: str, details: JsonMap) -> Notification:
    priority = "error" if event.endswith(".error") else "info"
    payload = {
        "tenant_id": stack.project,
        "user_id": stack.username,  # listeners expect the name here, and the id in `user_identity`
        "user_identity": None,
        "username": stack.username,
        "stack_identity": stack.id,
        "stack_name": stack.name,
        "state": f"{stack.action}_{stack.status}",
        "state_reason": stack.reason,
        "description": stack.description,
        "tags": stack.tags,
        "create_at": f"{stack.created_at:%Y-%m-%dT%H:%M:%SZ}",
        "updated_at": stack.updated_at and f"{stack.updated_at:%Y-%m-%dT%H:%M:%SZ}",
    }
    message = {
        "message_id": str(uuid.uuid4()),
        "publisher_id": f"orchestration.{socket.gethostname()}",
        "event_type": f"orchestration.{event}",
        "priority": priority.upper(),
        "timestamp": f"{datetime.now(UTC):%Y-%m-%d %H:%M:%S.%f}",
        "payload": payload | details,
        "_context_project_id": stack.project,
    }
    envelope = {"oslo.version": "2.0", "oslo.message": json.dumps(message)}
    return Notification(f"notifications.{priority}", json.dumps(envelope).encode())
