"""The life cycle of a link: a setting on other objects, with no id of its own."""

import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar

from stoker.resources.contract import Draft, Existing, ResourceType
from stoker.resources.neutron.base import NETWORK
from stoker.resources.outcomes import Failed, Gone, NotYet, Transient
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap

SENT, RELEASED = "sent", "released"  # in `data`


class Link(ResourceType, ABC):
    service: ClassVar[str | None] = NETWORK
    title: ClassVar[str]
    exclusive: ClassVar[bool] = True  # one that is there already is another's, and is not taken over

    @abstractmethod
    async def is_linked(self, resource: Draft) -> bool:
        """Whether the setting points at our target. It may raise Gone for the object that would hold it."""

    @abstractmethod
    async def link(self, resource: Draft) -> None: ...

    @abstractmethod
    async def unlink(self, resource: Draft) -> None: ...

    async def is_taken(self, resource: Draft) -> bool:
        """Whether it is there before we have asked for it."""
        return await self._exists(resource)

    def identify(self, resource: Draft) -> str:
        return str(uuid.UUID(resource.token))

    async def create(self, resource: Draft) -> str:
        first_try = SENT not in resource.data
        if first_try:
            if self.exclusive and await self.is_taken(resource):
                raise Failed(f"The {self.title} exists already, and this resource did not make it.")
            resource.data[SENT] = True
            await resource.checkpoint()
        try:
            await self.link(resource)
        except Failed as error:
            if first_try and not isinstance(error, Transient):
                del resource.data[SENT]
                await resource.checkpoint()
            raise Failed(str(error)) if isinstance(error, Gone) else error from None
        return self.identify(resource)

    async def find(self, resource: Draft) -> Sequence[str]:
        return [self.identify(resource)] if SENT in resource.data and await self._exists(resource) else []

    async def observe(self, resource: Existing) -> JsonMap:
        resource.data.pop(SENT, None)
        if any(declared.required and name not in resource.properties for name, declared in self.properties.items()):
            raise Failed(f"The {self.title} has no id of its own, so it cannot be an external resource.")
        if not await self._is_ours(resource):
            raise Gone(f"The {self.title} does not exist.")
        if resource.action is Action.DELETE:
            raise NotYet(f"The {self.title} still exists")
        return {}

    async def delete(self, resource: Existing) -> None:
        if not await self._is_ours(resource):
            raise Gone
        await self.unlink(resource)

    async def release(self, resource: Existing) -> bool:
        if await self._is_ours(resource):
            await self.unlink(resource)
        resource.data[RELEASED] = True  # its successor may make the very same link
        await resource.checkpoint()
        return True

    async def restore(self, resource: Existing) -> None:
        if not await self._exists(resource):
            await self.link(resource)
        resource.data.pop(RELEASED, None)

    async def _is_ours(self, resource: Existing) -> bool:
        return RELEASED not in resource.data and await self._exists(resource)

    async def _exists(self, resource: Draft) -> bool:
        with suppress(Gone):
            return await self.is_linked(resource)
        return False
