"""Objects whose name only one may have, and which can be renamed."""

from collections.abc import Iterable
from typing import ClassVar

from stoker.resources.contract import Existing
from stoker.resources.rest import RestType
from stoker.schemas.values import JsonMap


class UniquelyNamed(RestType):
    """When a successor wants the name, the object steps aside under a generated one, and so survives for a rollback."""

    named_within: ClassVar[str | None] = None  # the property that says where the name is unique

    def claims(self, properties: JsonMap) -> Iterable[str]:
        if name := properties.get("name"):
            yield f"{self.service} {self.title} named {name} in {properties.get(self.named_within or '')}"

    async def release(self, resource: Existing) -> bool:
        await self.change(resource, {"name": self.default_name(resource)})
        return True

    async def restore(self, resource: Existing) -> None:
        await self.change(resource, {"name": self.name_of(resource)})

    def name_of(self, resource: Existing) -> str:
        return str(resource.properties.get("name") or self.default_name(resource))
