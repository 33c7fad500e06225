"""What Keystone's collections have in common."""

from collections.abc import Collection
from typing import ClassVar

from stoker.resources.contract import Draft
from stoker.resources.markers import InDescription, Marker
from stoker.resources.rest import RestType
from stoker.resources.unique import UniquelyNamed
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap

NAME_LIMIT = 64

NAME = Property("string", "Left out, it is made from the stack's name.", update=True)
DESCRIPTION = Property("string", "Free text.", default="", update=True)
ENABLED = Property("boolean", "Whether it can be used.", default=True, update=True)
DOMAIN = Property(
    "string",
    "The domain that it belongs to. Keystone refuses to move it later.",
    default="default",
    update=True,
    refers_to="keystone.domain",
)


class KeystoneType(RestType):
    service = "identity"
    update_method = "PATCH"
    marker: ClassVar[Marker] = InDescription()
    filters: ClassVar[Collection[str]] = ("name", "domain_id")  # some releases refuse a query with any other

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        return await super().search(resource, {name: query[name] for name in query if name in self.filters})

    def default_name(self, resource: Draft) -> str:
        return resource.physical_name[-NAME_LIMIT:]


class InDomain(KeystoneType, UniquelyNamed):
    marker = InDescription(identity=("name", "domain_id"))
    named_within = "domain"
