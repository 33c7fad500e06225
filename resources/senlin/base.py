"""What Senlin's collections have in common."""

import re
from collections.abc import Iterable

from stoker.resources.contract import Draft, Existing
from stoker.resources.markers import InMetadata
from stoker.resources.rest import RestType, States
from stoker.resources.senlin import actions
from stoker.schemas.properties import Property
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap

NAME = Property("string", "Left out, it is made from the stack's name.", update=True)


class SenlinType(RestType):
    service = actions.SERVICE
    update_method = "PATCH"

    def default_name(self, resource: Draft) -> str:
        return re.sub(r"[^\w.~-]", "-", super().default_name(resource), flags=re.ASCII)

    async def update_body(self, resource: Existing) -> JsonMap:
        """Senlin refuses an update that changes nothing, as a repeated one would."""
        wanted, found = await super().update_body(resource), await self.fetch(resource)
        return {field: value for field, value in wanted.items() if value is not None and found.get(field) != value}


class Acted(SenlinType):
    """A cluster or a node. Its status counts only once its actions have ended: on the way it may read anything."""

    marker = InMetadata()
    holds_data = True
    states = States(
        ready={"ACTIVE"},
        busy={"INIT", "CREATING", "UPDATING", "RESIZING", "CHECKING", "RECOVERING", "OPERATING", "DELETING"},
        error={"ERROR", "WARNING", "CRITICAL"},
    )

    def related(self, resource: Existing) -> Iterable[str]:
        """The clusters whose actions change this object too."""
        return ()

    async def settle(self, resource: Existing) -> None:
        await actions.settle(resource, resource.id, *self.related(resource))

    async def configure(self, resource: Existing) -> None:
        """The create's action is found by its target, since the reply that named it may have been lost."""
        for action in await actions.list_actions(resource, target=resource.id, action=f"{self.title.upper()}_CREATE"):
            await actions.require_success(resource, action)
        await self.settle(resource)

    async def observe(self, resource: Existing) -> JsonMap:
        if resource.action is Action.DELETE:
            await actions.settle(resource)
        else:
            await actions.settle(resource, resource.id)
        return await super().observe(resource)

    async def change(self, resource: Existing, body: JsonMap) -> None:
        if "metadata" in body:
            body = self.marker.stamp(body, resource.token)
        await actions.start(resource, self.update_method, self.url(resource), self.wrap(body))

    async def delete(self, resource: Existing) -> None:
        await actions.send(resource, "DELETE", self.url(resource))
