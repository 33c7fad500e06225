"""What Keystone's collections have in common."""

from typing import ClassVar

from stoker.resources.contract import Draft
from stoker.resources.markers import InDescription, Marker
from stoker.resources.rest import RestType
from stoker.resources.unique import UniquelyNamed
from stoker.schemas.properties import Property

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

    def default_name(self, resource: Draft) -> str:
        return resource.physical_name[-NAME_LIMIT:]


class InDomain(KeystoneType, UniquelyNamed):
    marker = InDescription(identity=("name", "domain_id"))
    named_within = "domain"
