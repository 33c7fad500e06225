"""Handles: where guests send the signals that a wait condition counts. A handle's metadata holds them, by id."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.guests import channel
from stoker.resources.host import Signal, SignalDraft
from stoker.schemas.errors import Refusal
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap

STATUSES = ("SUCCESS", "FAILURE")


@dataclass(frozen=True, slots=True)
class Dialect:
    """The keys of a signal."""

    id: str
    status: str
    reason: str
    data: str
    optional: bool  # whether they may be left out

    def draft(self, body: Json) -> SignalDraft:
        """Refuses a body that is no signal. What it leaves out is filled in from the number that it is given."""
        if self.optional and isinstance(body, dict | None):
            body = {self.status: "SUCCESS", self.data: None, **(body or {})}
        keys = {self.id, self.status, self.reason, self.data}
        needed = {self.status, self.data} if self.optional else keys
        if not (isinstance(body, dict) and needed <= body.keys() <= keys and body[self.status] in STATUSES):
            raise Refusal(
                f"Metadata format invalid: a signal has the keys {', '.join(sorted(keys))}, "
                "and its status is SUCCESS or FAILURE."
            )

        def numbered(number: int) -> Signal:
            whole = {self.id: number, self.reason: f"Signal {number} received", **body}
            content = {key: whole[key] for key in (self.data, self.reason, self.status)}
            return Signal(str(whole[self.id]), content, failed=whole[self.status] != "SUCCESS")

        return numbered


DIALECTS = {
    "heat": Dialect("id", "status", "reason", "data", optional=True),
    "aws": Dialect("UniqueId", "Status", "Reason", "Data", optional=False),
}


class Handle(ResourceType):
    signal_wakes = "its waiters"

    async def signal(self, resource: Existing, body: Json) -> str | None:
        dialect = DIALECTS[resource.data["dialect"]]
        signal = await resource.host.add_signal(dialect.draft(body))
        return f"status:{signal.content[dialect.status]} reason:{signal.content[dialect.reason]}"

    async def discard(self, resource: Draft) -> None:
        await channel.close(resource)


class WaitConditionHandle(Handle):
    description = "An address for a guest's signals, which a WaitCondition counts."
    properties = {
        "signal_transport": Property(
            "string", "How the guest signals.", default="TOKEN_SIGNAL", allowed=(*channel.TRANSPORTS, "TOKEN_SIGNAL")
        )
    }
    attributes = {
        "token": Attribute("string", "The X-Auth-Token of a signal, with TOKEN_SIGNAL.", secret=True),
        "endpoint": Attribute("string", "Where it is posted, with TOKEN_SIGNAL."),
        "curl_cli": Attribute("string", "A command that signals; add --data-binary for a body.", secret=True),
        "signal": Attribute("string", "What the other transports need, as JSON.", secret=True),
    }

    def waits_for_guest(self, properties: JsonMap) -> bool:
        return properties["signal_transport"] in ("CFN_SIGNAL", "HEAT_SIGNAL", "TOKEN_SIGNAL")

    async def create(self, resource: Draft) -> str:
        resource.data["dialect"] = "heat"
        return resource.physical_name

    async def take_over(self, resource: Existing, software: JsonMap) -> None:
        resource.data["dialect"] = "heat"

    async def configure(self, resource: Existing) -> None:
        await channel.open_mailbox(resource, resource.properties["signal_transport"], many=True)

    async def observe(self, resource: Existing) -> JsonMap:
        transport, mailbox = resource.properties["signal_transport"], resource.data.get("mailbox", {})
        shown: JsonMap = {"token": "", "endpoint": "", "curl_cli": None}
        details = {"alarm_url": mailbox["url"]} if "url" in mailbox else mailbox
        if transport == "TOKEN_SIGNAL":
            guest = await resource.host.guest()
            headers = [f"X-Auth-Token: {guest.token}", "Content-Type: application/json", "Accept: application/json"]
            command = " ".join(["curl -i -X POST", *(f"-H '{header}'" for header in headers), guest.signal_url])
            shown = {"token": guest.token, "endpoint": guest.signal_url, "curl_cli": command}
        elif transport == "CFN_SIGNAL":
            details = {"alarm_url": (await resource.host.guest()).signed_url("waitcondition")}
        elif transport == "HEAT_SIGNAL":
            details = (await resource.host.guest()).login() | {"username": resource.physical_name}
        return shown | {"signal": json.dumps(details)}


class CfnHandle(Handle):
    description = "A signed URL to which guests PUT the signals that a WaitCondition counts."

    def waits_for_guest(self, properties: JsonMap) -> bool:
        return True

    def reference(self, resource: Existing) -> Json:
        return resource.data.get("url", resource.id)

    async def create(self, resource: Draft) -> str:
        guest = await resource.host.guest()
        resource.data.update(dialect="aws", url=guest.signed_url("waitcondition"))
        return guest.id

    async def take_over(self, resource: Existing, software: JsonMap) -> None:
        resource.data.update(dialect="aws", url=resource.data.get("ec2_signed_url", resource.id))


class UpdateHandle(CfnHandle):
    description = "A signed URL that is new after each update, so that its WaitCondition waits again."

    def replaced_by(self, changed: frozenset[str], old: JsonMap, new: JsonMap) -> Iterable[str]:
        return ("(every update)",)
