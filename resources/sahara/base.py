"""What Sahara's collections have in common, in version 1.1 of its API."""

import re
from collections.abc import Hashable, Iterable
from typing import ClassVar

from stoker.resources.cloud import Refused
from stoker.resources.contract import Draft, Existing
from stoker.resources.markers import InDescription
from stoker.resources.outcomes import Conflict, Transient
from stoker.resources.rest import RestType
from stoker.resources.unique import UniquelyNamed
from stoker.schemas.properties import Property
from stoker.schemas.values import Json, JsonMap

HOST_NAME = r"^([a-zA-Z]([a-zA-Z0-9-]*[a-zA-Z0-9])?\.)*[a-zA-Z]([a-zA-Z0-9-]*[a-zA-Z0-9])?$"
_IN_USE = re.compile("in use by|is referenced|foreign key")
GENERATED = "Left out, it is made from the stack's name."

DESCRIPTION = Property("string", "Free text.", default="", update=True)
SHARES = Property(
    "list",
    "Manila shares to mount on the nodes.",
    update=True,
    items=Property(
        "map",
        fields={
            "id": Property("string", "The share.", required=True),
            "path": Property("string", "Where to mount it."),
            "access_level": Property("string", "Writable or read-only.", default="rw", allowed=("rw", "ro")),
        },
    ),
)


def registered(image: Json) -> Hashable:
    """What the registration of an image provides."""
    return "registered with Sahara", image


class SaharaType(RestType):
    service = "data-processing"
    marker = InDescription(limit=60_000)
    bare_requests = True

    def unwrap(self, answer: Json) -> JsonMap:
        if not isinstance(answer, dict):  # a 200 with a line of text, when the object goes while it is being shown
            raise Transient(f"Sahara's answer holds no {self.title}.")
        return super().unwrap(answer)

    async def delete(self, resource: Existing) -> None:
        """Sahara's own server follows a 204 with stray bytes, so that a success looks like a lost reply."""
        try:
            await super().delete(resource)
        except Transient:
            if (await self.fetch(resource)).get("status") != "Deleting":
                raise
        except Refused as error:
            if _IN_USE.search(str(error)):  # a 400, though whatever uses it may be on its way out
                raise Conflict(str(error)) from error
            raise


class Named(SaharaType, UniquelyNamed):
    name_limit: ClassVar[int] = 50

    def default_name(self, resource: Draft) -> str:
        """One that is valid as a host name."""
        stem = re.sub(r"[^a-zA-Z0-9]+", "-", f"{resource.stack.name}-{resource.name}")
        return f"{stem[: self.name_limit - 13].rstrip('-')}-{resource.token[:12]}"

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        return [registered(properties[name]) for name in ("image_id", "default_image_id") if name in properties]


class CheckedWhole(Named):
    """Sahara checks the fields of an update against each other, such as a plug-in and its version. So all are sent."""

    async def update_body(self, resource: Existing) -> JsonMap:
        changes = await super().update_body(resource)
        return changes and await self.create_body(resource) | changes
