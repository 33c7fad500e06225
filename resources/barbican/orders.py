"""OS::Barbican::Order."""

from collections.abc import Iterable

from stoker.resources.barbican import base
from stoker.resources.barbican.containers import refs_in
from stoker.resources.contract import Draft, Existing
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap

FOR_CERTIFICATES = ("request_type", "subject_dn", "source_container_ref", "ca_id", "profile", "request_data")
NO_CERTIFICATES = "Barbican no longer takes orders for certificates."
PASSPHRASES = ("passphrase", "pass_phrase")  # Barbican heeds only the first, and its client sends the second
PARTS = ("public_key", "private_key", "certificate", "intermediates")


class Order(base.Referenced):
    description = "Has Barbican generate a key, or a pair of keys. Deleting the order leaves them in Barbican."
    path, plural, id_field = "/orders", "orders", "order_ref"
    wire = {"pass_phrase": "passphrase"}
    properties = base.KEY_DETAILS | {
        "type": Property("string", "One key, or a pair.", required=True, allowed=("key", "asymmetric", "certificate")),
        "payload_content_type": Property("string", "The type that the key is given out as."),
        "pass_phrase": Property("string", "Encrypts the private key of a pair.", secret=True),
        **dict.fromkeys(FOR_CERTIFICATES, Property("string", NO_CERTIFICATES, support="unsupported")),
    }
    attributes = {
        "status": base.STATUS,
        "order_ref": Attribute("string", "Its URL, which is also the reference."),
        "secret_ref": Attribute("string", "The URL of a single key."),
        "container_ref": Attribute("string", "The URL of the container of a pair."),
        **dict.fromkeys(PARTS, Attribute("string", "That secret of the container.", live=True, secret=True)),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if properties["type"] == "certificate":
            yield NO_CERTIFICATES
        elif not {"algorithm", "bit_length"} <= properties.keys():
            yield "An order needs an algorithm and a bit_length."
        yield from (f"{name} is refused: {NO_CERTIFICATES}" for name in FOR_CERTIFICATES if name in properties)
        if properties["type"] == "key" and "pass_phrase" in properties:
            yield "Only an asymmetric order takes a pass_phrase."

    def wrap(self, body: JsonMap) -> Json:
        return {"type": body["type"], "meta": {name: value for name, value in body.items() if name != "type"}}

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        """An order's name is inside its `meta`."""
        return [each | {"name": each["meta"].get("name")} for each in await super().search(resource, {"limit": 100})]

    async def fetch(self, resource: Existing) -> JsonMap:
        order = await super().fetch(resource)
        return order | {"meta": {name: value for name, value in order["meta"].items() if name not in PASSPHRASES}}

    async def attribute(self, resource: Existing, name: str) -> Json:
        if name not in PARTS:
            return await super().attribute(resource, name)
        if not (container := resource.attributes.get("container_ref")):
            return None
        refs = refs_in(await resource.cloud.get(self.service, base.path_of("/containers", container)))
        return await base.payload_of(resource.cloud, refs[name]) if name in refs else None
