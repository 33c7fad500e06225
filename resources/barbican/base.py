"""Barbican names an object by a URL, its ref. That is the id here too, since it is what other services take."""

from urllib.parse import quote

from stoker.resources.cloud import Cloud
from stoker.resources.contract import Existing
from stoker.resources.rest import RestType, States
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json

SERVICE = "key-manager"
NAME = Property("string", "Left out, it is made from the stack's name.")
STATUS = Attribute("string", "Barbican's status.")
KEY_DETAILS = {
    "name": NAME,
    "expiration": Property("string", "When Barbican stops giving it out, in ISO 8601.", custom="expiration"),
    "algorithm": Property("string", "The algorithm that it is for, such as aes."),
    "bit_length": Property("integer", "Its length in bits.", range=(0, None)),
    "mode": Property("string", "The algorithm's mode, such as cbc."),
}


def id_in(ref: str) -> str:
    """Only the ref's last part is used, so a token never goes to a host that a template names."""
    return ref.rstrip("/").rpartition("/")[2]


def path_of(collection: str, ref: str) -> str:
    return f"{collection}/{quote(id_in(ref), safe='')}"


async def payload_of(cloud: Cloud, ref: str) -> Json:
    path = path_of("/secrets", ref)
    kind = (await cloud.get(SERVICE, path)).get("content_types", {}).get("default")
    return await cloud.get(SERVICE, f"{path}/payload", headers={"Accept": kind}) if kind else None


class Referenced(RestType):
    service = SERVICE
    states = States(ready={"ACTIVE"}, busy={"PENDING"}, error={"ERROR"}, reason=("error_reason",))

    def url(self, resource: Existing) -> str:
        return path_of(self.path, resource.id)

    async def live_properties(self, resource: Existing) -> dict[str, Json]:
        """Nothing of it can be changed."""
        return {}
