"""A router's static routes. Neutron adds and removes them atomically, so several resources can share a router."""

import ipaddress
from collections.abc import Hashable, Iterable, Sequence
from typing import ClassVar

from stoker.resources.contract import Draft, Existing
from stoker.resources.neutron import base, order
from stoker.resources.neutron.base import NETWORK
from stoker.resources.neutron.links import SENT, Link
from stoker.resources.neutron.routers import ROUTER
from stoker.resources.outcomes import Failed
from stoker.schemas.properties import Property
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap, is_known

ASKED = "routes"


class Routes(Link):
    title = "route"
    exclusive = False  # `link` checks route by route
    router_property: ClassVar[str]

    def declared(self, properties: JsonMap) -> list[JsonMap]:
        return base.entries(properties.get("routes"))

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        """A next hop must be on a subnet that the router is joined to."""
        router = properties.get(self.router_property)
        return [order.interfaces_of(router), order.gateway_of(router)]

    def claims(self, properties: JsonMap) -> Iterable[str]:
        router = properties.get(self.router_property)
        return (f"{_spelt(route)} on router {router}" for route in self.declared(properties) if is_known(route))

    async def is_linked(self, resource: Draft) -> bool:
        present, wanted = await self._present(resource), self.declared(resource.properties)
        if resource.action is Action.DELETE or SENT in resource.data:
            return any(_spelt(route) in present for route in self._ours(resource))
        return all(_spelt(route) in present for route in wanted)

    async def link(self, resource: Draft) -> None:
        wanted = self.declared(resource.properties)
        present, ours = await self._present(resource), set(map(_spelt, self._ours(resource)))
        if taken := sorted(set(map(_spelt, wanted)) & (present - ours)):
            raise Failed(f"The router already has the {taken[0]}, and this resource did not make it.")
        asked = await base.ever_asked(resource, ASKED, wanted, self._ours(resource))
        await self._send(resource, "add", wanted)
        kept = set(map(_spelt, wanted))
        await self._send(resource, "remove", [route for route in asked if _spelt(route) not in kept])
        resource.data[ASKED] = wanted

    async def unlink(self, resource: Draft) -> None:
        await self._send(resource, "remove", self._ours(resource))

    async def update(self, resource: Existing) -> None:
        await self.link(resource)

    def _ours(self, resource: Draft) -> list[JsonMap]:
        adopted = self.declared(resource.previous) if isinstance(resource, Existing) else []
        return list(resource.data.get(ASKED, adopted))

    async def _present(self, resource: Draft) -> set[str]:
        router = await resource.cloud.get(NETWORK, f"/routers/{resource.properties[self.router_property]}")
        return set(map(_spelt, router["router"]["routes"]))

    async def _send(self, resource: Draft, verb: str, routes: Sequence[JsonMap]) -> None:
        if distinct := list({_spelt(route): route for route in routes}.values()):
            url = f"/routers/{resource.properties[self.router_property]}/{verb}_extraroutes"
            await resource.cloud.put(NETWORK, url, {"router": {"routes": distinct}})


def _spelt(route: JsonMap) -> str:
    """One spelling for a route, however its addresses were written."""
    try:
        block, hop = ipaddress.ip_network(route["destination"], strict=False), ipaddress.ip_address(route["nexthop"])
    except ValueError:
        return f"route to {route['destination']} through {route['nexthop']}"  # Neutron will say what is wrong
    return f"route to {block} through {hop}"


class ExtraRouteSet(Routes):
    description = "Some of a router's static routes."
    router_property = "router"
    properties = {
        "router": ROUTER,
        "routes": Property("list", "The routes.", default=[], update=True, items=base.ROUTE),
    }


class ExtraRoute(Routes):
    description = "One static route of a router."
    support = "unsupported"
    router_property = "router_id"
    properties = {
        "router_id": ROUTER,
        "destination": Property("string", "The block of addresses to reach.", required=True),
        "nexthop": Property("string", "The address to send through.", required=True),
    }

    def declared(self, properties: JsonMap) -> list[JsonMap]:
        return [{name: properties[name] for name in ("destination", "nexthop")}] if properties else []

    def identify(self, resource: Draft) -> str:
        return "{router_id}:{destination}:{nexthop}".format_map(resource.properties)
