"""An environment's `event_sinks`: Zaqar queues that get a root stack's events, in order and at least once."""

import re
import uuid

import structlog

from stoker.engine.context import Engine
from stoker.engine.language.registry import SITE
from stoker.engine.store import sinks as store
from stoker.resources.cloud import Cloud
from stoker.resources.guests import zaqar
from stoker.resources.outcomes import Failed, Transient
from stoker.schemas.errors import Refusal
from stoker.schemas.goal import Goal
from stoker.schemas.values import JsonMap

log = structlog.get_logger()

EVENTS_AT_ONCE = 50
QUEUE_NAME = re.compile(r"[\w-][\w.-]{0,63}", re.ASCII)


def sinks_of(goal: Goal) -> list[JsonMap]:
    environment = goal.environment.data
    return [*environment.get(SITE, {}).get("event_sinks", ()), *environment.get("event_sinks", ())]


async def check(goal: Goal, cloud: Cloud) -> None:
    for sink in sinks_of(goal):
        if not (
            isinstance(sink, dict)
            and sink.keys() <= {"type", "target", "ttl"}
            and sink.get("type") == "zaqar-queue"
            and QUEUE_NAME.fullmatch(str(sink.get("target") or ""))
            and isinstance(sink.get("ttl", 0), int)
        ):
            form = "the type zaqar-queue, a queue's name as its target, and if you like a ttl in seconds"
            raise Refusal(f"Each of event_sinks has {form}.", "StackValidationFailed")
        if not await cloud.has(zaqar.SERVICE):
            raise Refusal(f'event_sinks need Zaqar, and the cloud has no "{zaqar.SERVICE}" service.', "NotSupported")


async def forward(engine: Engine) -> None:
    """A queue that refuses for good loses those events, since it must not hold up the others."""
    while backlog := await store.take(engine.database, EVENTS_AT_ONCE):
        stack = await engine.reads.stacks.one(backlog.stack_id)
        cloud = engine.clouds.open(await engine.reads.credential(stack.credential_id if stack else None))
        try:
            for sink in backlog.sinks if stack else ():
                await _send(cloud, sink, _messages(engine, backlog))
        except Transient as error:
            log.warning("an event sink will be tried again", stack=backlog.stack_id, error=str(error))
        else:
            await store.advance(engine.database, backlog)


async def _send(cloud: Cloud, sink: JsonMap, messages: list[JsonMap]) -> None:
    try:
        for message in messages:
            await zaqar.post(cloud, str(sink["target"]), message, sink.get("ttl", zaqar.MESSAGE_SECONDS))
    except Transient:
        raise
    except Failed as error:
        log.warning("an event sink refused its events", queue=sink["target"], error=str(error))


def _messages(engine: Engine, backlog: store.Backlog) -> list[JsonMap]:
    return [
        {
            "id": str(uuid.uuid5(uuid.UUID(backlog.stack_id), str(event["id"]))),  # the same if it is sent twice
            "type": "os.heat.event",
            "version": "0.1",
            "timestamp": event["created_at"].isoformat(),
            "payload": {
                "version": "0.1",
                "stack_id": backlog.stack_id,
                "resource_name": event["name"],
                "resource_type": event["type"],
                "physical_resource_id": event["physical_id"],
                "resource_action": event["action"],
                "resource_status": event["status"],
                "resource_status_reason": event["reason"],
                "resource_properties": engine.database.vault.open(event["properties"]) if event["properties"] else {},
            },
        }
        for event in backlog.events
    ]
