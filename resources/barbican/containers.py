"""Containers, which group secrets under names."""

from collections.abc import Iterable
from typing import ClassVar

from stoker.resources.barbican import base
from stoker.resources.contract import Draft, Existing
from stoker.resources.neutron.base import entries
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import UNKNOWN, Json, JsonMap

PRIVATE_KEY = {
    "name": base.NAME,
    "private_key_ref": Property("string", "The secret that is the private key."),
    "private_key_passphrase_ref": Property("string", "The secret that unlocks it."),
}
ENTRY = {
    "name": Property("string", "Its name in the container.", required=True),
    "ref": Property("string", "The secret.", required=True),
}


def refs_in(container: JsonMap) -> JsonMap:
    return {each.get("name"): each["secret_ref"] for each in container["secret_refs"]}


class Container(base.Referenced):
    path, plural, id_field = "/containers", "containers", "container_ref"
    title = "container"
    kind: ClassVar[str]  # Barbican's name for it
    attributes = {
        "status": base.STATUS,
        "container_ref": Attribute("string", "Its URL, which is also the reference."),
        "secret_refs": Attribute("map", "The URLs of its secrets, by name."),
        "consumers": Attribute("list", "The services that have said that they use it.", live=True),
    }

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        refs = {name.removesuffix("_ref"): ref for name, ref in properties.items() if name.endswith("_ref")}
        refs |= {each["name"]: each["ref"] for each in properties.get("secrets", ())}
        listed = [{"name": name, "secret_ref": ref} for name, ref in refs.items() if ref]
        return {"name": properties["name"], "type": self.kind, "secret_refs": listed}

    def attribute_of(self, resource: Existing, found: JsonMap, name: str) -> Json:
        return refs_in(found) if name == "secret_refs" else found.get(name)


class GenericContainer(Container):
    description = "Any secrets, under names of your choosing."
    kind = "generic"
    properties = {"name": base.NAME, "secrets": Property("list", "Its secrets.", items=Property("map", fields=ENTRY))}

    def validate(self, properties: JsonMap) -> Iterable[str]:
        for field in ENTRY:
            values = [each[field] for each in entries(properties.get("secrets")) if each[field] is not UNKNOWN]
            if len(set(values)) < len(values):
                yield f"Two of the secrets have the same {field}."


class CertificateContainer(Container):
    description = "A certificate with its key and chain, as a load balancer takes it."
    kind = "certificate"
    properties = PRIVATE_KEY | {
        "certificate_ref": Property("string", "The secret that is the certificate. Barbican requires it."),
        "intermediates_ref": Property("string", "The secret that is the chain."),
    }


class RSAContainer(Container):
    description = "A pair of RSA keys. Barbican requires both."
    kind = "rsa"
    properties = PRIVATE_KEY | {"public_key_ref": Property("string", "The secret that is the public key.")}
