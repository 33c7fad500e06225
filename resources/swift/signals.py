"""A wait condition whose signals are left in Swift, for guests that cannot reach Stoker."""

from stoker.resources.cloud.objects import SERVICE
from stoker.resources.contract import Draft, Existing
from stoker.resources.guests import channel, swift
from stoker.resources.heat.wait_condition import WaitCondition
from stoker.resources.heat.wait_handle import Handle
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap

OWN_NAME = "$(od -An -N16 -tx1 /dev/urandom | tr -dc 0-9a-f)"  # the guest's shell fills it in, with POSIX tools alone


class SwiftSignalHandle(Handle):
    description = "A temporary URL in Swift, to which guests PUT the signals that a SwiftSignal counts."
    service = SERVICE
    attributes = {
        "token": Attribute("string", "Empty, since the URL needs none."),
        "endpoint": Attribute("string", "The URL, which is also the reference.", secret=True),
        "curl_cli": Attribute("string", "A command that signals; add --data-binary for a body.", secret=True),
    }

    def reference(self, resource: Existing) -> Json:
        return resource.data.get("mailbox", {}).get("url", resource.id)

    async def create(self, resource: Draft) -> str:
        resource.data["dialect"] = "heat"
        return resource.physical_name

    async def configure(self, resource: Existing) -> None:
        await channel.open_mailbox(resource, "TEMP_URL_SIGNAL", many=True)

    async def observe(self, resource: Existing) -> JsonMap:
        url = self.reference(resource)
        target = url.replace("?", f"-'{OWN_NAME}'?") if swift.may_overwrite(url) else url
        return {"token": "", "endpoint": url, "curl_cli": f"curl -i -X PUT '{target}'"}


class SwiftSignal(WaitCondition):
    description = "Holds up whatever depends on it until guests have signalled its SwiftSignalHandle."
    service = SERVICE
    properties = {
        **WaitCondition.properties,
        "count": Property("integer", "How many signals of success it takes.", default=1, range=(1, 1000)),
    }
