"""Wait conditions: they complete when their handle has had enough signals of success."""

import json
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import parse_qs

from stoker.resources.contract import Existing, ResourceType
from stoker.resources.guests import channel, swift
from stoker.resources.heat.wait_handle import DIALECTS, Dialect
from stoker.resources.host import Host, SignalDraft
from stoker.resources.outcomes import Failed
from stoker.schemas.errors import Refusal
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap, select

COUNT = Property("integer", "How many signals of success it takes.", default=1, update=True, range=(1, None))
DATA = Attribute("string", "The data of each signal by its id, as JSON.", live=True)
LIMITS = (1, 43200)
MAY_BE_LOST = (
    "Swift lacks object versioning, so signals that were PUT to the handle's bare URL may have overwritten each other. "
    "Send them with a SwiftSignalHandle's curl_cli, or add something unique to the end of the URL's path."
)


class WaitCondition(ResourceType):
    description = "Holds up whatever depends on it until guests have signalled its handle."
    effects = False
    properties = {
        "handle": Property("string", "The handle, by get_resource.", required=True),
        "timeout": Property("number", "Seconds to wait before failing.", required=True, range=LIMITS),
        "count": COUNT,
    }
    attributes = {"data": DATA}

    async def observe(self, resource: Existing) -> JsonMap:
        if resource.action in (Action.SUSPEND, Action.RESUME, Action.SNAPSHOT):
            return {}
        given = _given(resource)
        handle, dialect = await _handle(resource)
        mailbox = handle.data.get("mailbox", {})
        if letters := await channel.read_mailbox(handle, resource.cloud, mailbox):
            await handle.collect_signals(_drafts(dialect, letters))
            await channel.acknowledge(handle, mailbox, list(letters))
        if (received := await handle.count_successes()) is None:
            received = len(await _reasons_of_success(handle, dialect))
        if received >= given["count"]:
            return {}
        progress = f"{received} of {given['count']} received"
        if (left := given["timeout"] - resource.elapsed) <= 0:
            reasons = ";".join(await _reasons_of_success(handle, dialect))
            doubt = f". {MAY_BE_LOST}" if swift.may_overwrite(mailbox.get("url", "")) else ""
            raise Failed(f"WaitConditionTimeout: {progress}{f' - {reasons}' if reasons else ''}{doubt}")
        raise channel.waiting(f"signals to {handle.name}: {progress}", resource, mailbox, left, handle.name)

    async def attribute(self, resource: Existing, name: str) -> Json:
        if name == "show":
            return None
        handle, dialect = await _handle(resource)
        return json.dumps({key: signal[dialect.data] for key, signal in (await handle.metadata()).items()})


class CfnWaitCondition(WaitCondition):
    properties = {
        "Handle": Property("string", "The handle's URL, by Ref.", required=True),
        "Timeout": Property("integer", "Seconds to wait before failing.", required=True, range=LIMITS),
        "Count": COUNT,
    }
    attributes = {"Data": DATA}


def _given(resource: Existing) -> JsonMap:
    return {name.lower(): value for name, value in resource.properties.items()}


async def _handle(resource: Existing) -> tuple[Host, Dialect]:
    reference: str = _given(resource)["handle"]
    # A signed URL holds its handle's physical id, by which it is found without a search. One from Heat does not.
    [key, *_] = parse_qs(reference.partition("?")[2]).get("AWSAccessKeyId", [reference])
    handle = await resource.host.peer(key) or await resource.host.peer(reference)
    if handle is None or "dialect" not in handle.data:
        raise Failed(f"The handle of {resource.name} is not a wait condition handle of this stack.")
    return handle, DIALECTS[handle.data["dialect"]]


async def _reasons_of_success(handle: Host, dialect: Dialect) -> list[str]:
    """Fails if any signal is a failure."""
    signals = (await handle.metadata()).values()
    if failures := [str(signal[dialect.reason]) for signal in signals if signal[dialect.status] != "SUCCESS"]:
        raise Failed(f"WaitConditionFailure: {';'.join(failures)}")
    return [str(signal[dialect.reason]) for signal in signals]


def _drafts(dialect: Dialect, letters: dict[str, Json]) -> Iterator[tuple[str | None, SignalDraft]]:
    """A letter may be read many times. One with an id only repeats itself, but one without must be taken once."""
    for key, body in letters.items():
        with suppress(Refusal):  # its sender is not here to be told
            yield key if select(body, (dialect.id,)) is None else None, dialect.draft(body)
