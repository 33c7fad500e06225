"""OS::Nova::KeyPair. Its id is its name."""

from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlencode

from stoker.resources.contract import Draft, Existing
from stoker.resources.outcomes import Gone
from stoker.resources.rest import RestType
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap

PRIVATE_KEY = "private_key"  # in `data`


class KeyPair(RestType):
    description = "A key with which servers can be logged in to."
    service, path, envelope = "compute", "/os-keypairs", "keypair"
    version = "2.10"  # late enough for `type` and `user`, and early enough for Nova to make keys
    id_field = "name"
    wire = {"user": "user_id", "save_private_key": None}
    properties = {
        "name": Property("string", "The key's name.", required=True, length=(1, 255)),
        "public_key": Property("string", "The public half. Without it, a new pair is made."),
        "save_private_key": Property("boolean", "Whether to keep the private half of a new pair.", default=False),
        "type": Property("string", "The kind of key.", allowed=["ssh", "x509"]),
        "user": Property("string", "Whose key it is, if not the caller's.", refers_to="keystone.user"),
    }
    attributes = {
        "public_key": Attribute("string", "The public half."),
        "private_key": Attribute("string", "The private half, if it was kept.", live=True, secret=True),
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"key pair {properties['name']} of {properties.get('user') or 'the caller'}"]

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        return {field: value for field, value in super().to_wire(resource, properties).items() if value}

    def url(self, resource: Existing) -> str:
        owner = _owner(resource)
        return super().url(resource) + (f"?{urlencode(owner)}" if owner else "")

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        return [item["keypair"] for item in await super().search(resource, _owner(resource))]

    async def call(self, resource: Draft, method: str, url: str, body: Json = None) -> Json:
        answer = await super().call(resource, method, url, body)
        if method == "POST" and _keeps_private_key(resource):
            resource.data[PRIVATE_KEY] = answer["keypair"]["private_key"]
        return answer

    async def configure(self, resource: Existing) -> None:
        """Only the reply to the create has the private half. If that was lost, the pair is useless and is made anew."""
        if _keeps_private_key(resource) and PRIVATE_KEY not in resource.data:
            with suppress(Gone):
                await self.delete(resource)
            await self.call(resource, "POST", self.path, self.wrap(await self.create_body(resource)))
            await resource.checkpoint()

    async def attribute(self, resource: Existing, name: str) -> Json:
        return resource.data.get(PRIVATE_KEY, "") if name == "private_key" else await super().attribute(resource, name)


def _owner(resource: Draft) -> JsonMap:
    return {"user_id": user} if (user := resource.properties.get("user")) else {}


def _keeps_private_key(resource: Draft) -> bool:
    return resource.properties["save_private_key"] and not resource.properties.get("public_key")
