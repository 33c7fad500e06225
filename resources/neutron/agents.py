"""Networks and routers, whose template may say which agents host them."""

from contextlib import suppress
from typing import ClassVar

from stoker.resources.contract import Existing
from stoker.resources.neutron.base import NETWORK, NeutronType
from stoker.resources.outcomes import Gone


class Hosted(NeutronType):
    agent: ClassVar[str]  # "dhcp" or "l3". The property is named after it, as in dhcp_agent_ids

    async def configure(self, resource: Existing) -> None:
        await super().configure(resource)
        if resource.properties.get(f"{self.agent}_agent_ids"):
            await self._schedule(resource)

    async def update(self, resource: Existing) -> None:
        await super().update(resource)
        if f"{self.agent}_agent_ids" in resource.changed:
            await self._schedule(resource)

    async def _schedule(self, resource: Existing) -> None:
        cloud, hosted = resource.cloud, f"{self.agent}-{self.envelope}s"
        wanted = set(resource.properties.get(f"{self.agent}_agent_ids", ()))
        listed = await cloud.list(NETWORK, f"{self.url(resource)}/{self.agent}-agents", "agents")
        current = {agent["id"] for agent in listed}
        for agent in current - wanted:  # first, since a plain router can be on one agent only
            with suppress(Gone):
                await cloud.delete(NETWORK, f"/agents/{agent}/{hosted}/{resource.id}")
        for agent in wanted - current:
            await cloud.post(NETWORK, f"/agents/{agent}/{hosted}", {f"{self.envelope}_id": resource.id})
