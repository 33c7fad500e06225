"""OS::Barbican::Secret."""

import base64
from collections.abc import Iterable

from stoker.resources.barbican import base
from stoker.resources.contract import Draft, Existing
from stoker.resources.outcomes import Conflict
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import UNKNOWN, Json, JsonMap

TEXT, BYTES = "text/plain", "application/octet-stream"


class Secret(base.Referenced):
    description = "A secret that Barbican keeps. Its reference is its URL."
    path, plural, id_field = "/secrets", "secrets", "secret_ref"
    holds_data = True
    properties = base.KEY_DETAILS | {
        "payload": Property("string", "The secret itself. Barbican trims the white space around text.", secret=True),
        "payload_content_type": Property("string", "Left out, the payload is text.", allowed=(TEXT, BYTES)),
        "payload_content_encoding": Property("string", "How bytes are written in the payload.", allowed=("base64",)),
        "secret_type": Property(
            "string",
            "What kind of secret it is.",
            default="opaque",
            allowed=("symmetric", "public", "private", "certificate", "passphrase", "opaque"),
        ),
    }
    attributes = {
        "status": base.STATUS,
        "decrypted_payload": Attribute("string", "The secret itself, read as UTF-8 text.", live=True, secret=True),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        kind = properties.get("payload_content_type")
        if kind not in (None, UNKNOWN) and "payload" not in properties:
            yield "payload_content_type cannot be specified without payload."
        if properties.get("payload_content_encoding") == "base64" and kind not in (BYTES, UNKNOWN):
            yield f"payload_content_encoding needs the payload_content_type {BYTES}."

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        body = dict(properties)
        is_bytes = "payload" in body and body.setdefault("payload_content_type", TEXT) == BYTES
        if is_bytes and "payload_content_encoding" not in body:  # JSON carries bytes only as base64
            body |= {
                "payload": base64.b64encode(body["payload"].encode()).decode(),
                "payload_content_encoding": "base64",
            }
        return body

    async def delete(self, resource: Existing) -> None:
        """Before microversion 1.2 Barbican deletes a secret that is in use, such as the key of an encrypted volume."""
        shown = await resource.cloud.get(self.service, self.url(resource), version="1.1")
        if users := [f"{each['resource_type']} {each['resource_id']}" for each in shown.get("consumers", ())]:
            raise Conflict(f"The secret is in use by: {', '.join(users)}.")
        await super().delete(resource)

    async def attribute(self, resource: Existing, name: str) -> Json:
        if name == "decrypted_payload":
            return await base.payload_of(resource.cloud, resource.id)
        return await super().attribute(resource, name)
