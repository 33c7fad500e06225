"""Routers, and what joins them to networks."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from dataclasses import replace

from stoker.resources import lookups
from stoker.resources.contract import Draft, Existing
from stoker.resources.neutron import base, order
from stoker.resources.neutron.agents import Hosted
from stoker.resources.neutron.base import NETWORK
from stoker.resources.neutron.links import Link
from stoker.resources.neutron.ports import FIXED_IP
from stoker.resources.outcomes import Gone
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap, select

GATEWAY = "external_gateway_info"
ROUTER = Property("string", "The router.", required=True, refers_to="neutron.router")
GATEWAY_FIELDS = {
    "network": Property("string", "The external network, by name or id.", required=True, update=True),
    "enable_snat": Property("boolean", "Whether outgoing traffic takes the gateway's address.", update=True),
    "external_fixed_ips": Property("list", "The gateway's addresses.", update=True, items=FIXED_IP),
}


class Router(Hosted):
    description = "A router between subnets, and from them to an external network."
    path, envelope = "/routers", "router"
    states = base.STATES
    agent = "l3"
    wire = {"l3_agent_ids": None, "l3_agent_id": None}
    set_once = ("availability_zone_hints",)
    properties = {
        "name": base.NAME,
        GATEWAY: Property("map", "Its way out.", update=True, fields=GATEWAY_FIELDS),
        "value_specs": base.VALUE_SPECS,
        "admin_state_up": base.ADMIN_STATE,
        "l3_agent_id": Property("string", "One entry of l3_agent_ids.", update=True, support="hidden"),
        "l3_agent_ids": Property("list", "The agents that host it.", update=True, items=Property("string")),
        "distributed": Property("boolean", "Whether it runs on every compute host."),
        "ha": Property("boolean", "Whether it has standby copies."),
        "availability_zone_hints": Property(
            "list", "The zones in which it should run. Neutron refuses to change them.", update=True
        ),
        "tags": base.TAGS,
        "tenant_id": base.OWNER,
    }
    attributes = {
        "status": Attribute("string", "Its status.", live=True),
        GATEWAY: Attribute("map", "Its external network and addresses.", live=True),
        "name": Attribute("string", "Its name."),
        "admin_state_up": Attribute("string", "Whether it is switched on."),
        "tenant_id": Attribute("string", "The project that owns it."),
    }

    def translate(self, properties: JsonMap) -> JsonMap:
        if not properties.get("l3_agent_id") or properties.get("l3_agent_ids"):
            return properties
        rest = {name: value for name, value in properties.items() if name != "l3_agent_id"}
        return rest | {"l3_agent_ids": [properties["l3_agent_id"]]}

    def validate(self, properties: JsonMap) -> Iterable[str]:
        yield from base.conflicts(properties, "l3_agent_id", "l3_agent_ids")
        agents = properties.get("l3_agent_ids")
        if properties.get("distributed") is True:
            yield from base.conflicts(properties, "distributed", "l3_agent_ids")
        if isinstance(agents, list) and len(agents) > 1 and not properties.get("ha"):
            yield "More than one of l3_agent_ids needs ha."

    def provides(self, properties: JsonMap) -> Iterable[Hashable]:
        return [order.ANY_GATEWAY] if properties.get(GATEWAY) else []

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        return [order.subnets_of(select(properties, (GATEWAY, "network")))] if properties.get(GATEWAY) else []

    def claims(self, properties: JsonMap) -> Iterable[str]:
        for entry in base.entries(select(properties, (GATEWAY, "external_fixed_ips"))):
            if base.given(entry, "ip_address"):
                yield f"gateway address {entry['ip_address']}"

    async def create_body(self, resource: Draft) -> JsonMap:
        return await _with_gateway(resource, await super().create_body(resource))

    async def update_body(self, resource: Existing) -> JsonMap:
        return await _with_gateway(resource, await super().update_body(resource))

    async def release(self, resource: Existing) -> bool:
        await self.change(resource, {GATEWAY: {}})
        return True

    async def restore(self, resource: Existing) -> None:
        await self.change(resource, await _with_gateway(resource, {GATEWAY: resource.properties[GATEWAY]}))

    def users(self, resource: Existing) -> JsonMap:
        return {"device_id": resource.id}

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        gateway = found.get(GATEWAY) and {
            "network": found[GATEWAY]["network_id"],
            "enable_snat": found[GATEWAY].get("enable_snat"),
            "external_fixed_ips": base.addresses_from_wire(found[GATEWAY]["external_fixed_ips"]),
        }
        return super().from_wire(resource, found) | {GATEWAY: gateway or {}}

    async def live_properties(self, resource: Existing) -> JsonMap:
        wanted = resource.properties.get(GATEWAY)
        if not wanted:
            return await super().live_properties(resource)
        with_id = wanted | {"network": await lookups.resolve(resource.cloud, "neutron.network", wanted["network"])}
        live = await super().live_properties(replace(resource, properties=resource.properties | {GATEWAY: with_id}))
        return live | {GATEWAY: wanted} if live[GATEWAY] == with_id else live


async def _with_gateway(resource: Draft, body: JsonMap) -> JsonMap:
    wanted = body.get(GATEWAY)
    if not wanted or "network" not in wanted:  # one from value_specs is in Neutron's form already
        return body
    gateway: JsonMap = {"network_id": await lookups.resolve(resource.cloud, "neutron.network", wanted["network"])}
    if wanted.get("enable_snat") is not None:
        gateway["enable_snat"] = wanted["enable_snat"]
    if addresses := base.addresses_to_wire(wanted.get("external_fixed_ips", ())):
        gateway["external_fixed_ips"] = addresses
    return body | {GATEWAY: gateway}


class RouterInterface(Link):
    description = "Joins a router to a subnet, at the subnet's gateway address or through a port."
    title = "router interface"
    properties = {
        "router": replace(ROUTER, old_names=["router_id"]),
        "subnet": Property("string", "The subnet.", refers_to="neutron.subnet", old_names=["subnet_id"]),
        "port": Property(
            "string", "The port. Neutron deletes it with the link.", refers_to="neutron.port", old_names=["port_id"]
        ),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        yield from base.conflicts(properties, "subnet", "port")
        yield from base.needs_one(properties, "subnet", "port")

    def provides(self, properties: JsonMap) -> Iterable[Hashable]:
        return [order.ANY_INTERFACE, order.interfaces_of(properties.get("router"))]

    def claims(self, properties: JsonMap) -> Iterable[str]:
        """A port is not claimed, since letting go of it would destroy it."""
        if base.given(properties, "subnet"):
            yield f"gateway address of subnet {properties['subnet']}"

    def identify(self, resource: Draft) -> str:
        [(key, value)] = self._target(resource).items()
        return f"{resource.properties['router']}:{key}={value}"

    async def is_linked(self, resource: Draft) -> bool:
        return bool(await self._ports(resource))

    async def link(self, resource: Draft) -> None:
        await self._send(resource, "add")

    async def unlink(self, resource: Draft) -> None:
        await self._send(resource, "remove")

    async def attribute(self, resource: Existing, name: str) -> Json:
        with suppress(Gone):
            return next(map(base.MARKER.hide, await self._ports(resource)), None)
        return None

    async def _ports(self, resource: Draft) -> list[JsonMap]:
        router, port = resource.properties["router"], resource.properties.get("port")
        if port:
            ports = [(await resource.cloud.get(NETWORK, f"/ports/{port}"))["port"]]
        else:
            query = {"device_id": router, "fixed_ips": f"subnet_id={resource.properties['subnet']}"}
            ports = await resource.cloud.list(NETWORK, "/ports", "ports", query=query)
        return [each for each in ports if each["device_id"] == router and "interface" in each["device_owner"]]

    async def _send(self, resource: Draft, verb: str) -> None:
        url = f"/routers/{resource.properties['router']}/{verb}_router_interface"
        await resource.cloud.put(NETWORK, url, self._target(resource))

    def _target(self, resource: Draft) -> JsonMap:
        kind = "port" if resource.properties.get("port") else "subnet"
        return {f"{kind}_id": resource.properties[kind]}


class RouterGateway(Link):
    description = "Gives a router a way out. A router's own external_gateway_info does the same."
    support = "hidden"
    title = "router gateway"
    exclusive = False
    properties = {
        "router_id": ROUTER,
        "network": Property("string", "The external network.", refers_to="neutron.network", old_names=["network_id"]),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        return base.needs_one(properties, "network")

    def provides(self, properties: JsonMap) -> Iterable[Hashable]:
        return [order.ANY_GATEWAY, order.gateway_of(properties.get("router_id"))]

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        return [order.interfaces_of(properties.get("router_id")), order.subnets_of(properties.get("network"))]

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"gateway of router {properties.get('router_id')}"]

    def identify(self, resource: Draft) -> str:
        return f"{resource.properties['router_id']}:{resource.properties['network']}"

    async def is_linked(self, resource: Draft) -> bool:
        router = await resource.cloud.get(NETWORK, f"/routers/{resource.properties['router_id']}")
        return bool(select(router, ("router", GATEWAY, "network_id")) == resource.properties["network"])

    async def link(self, resource: Draft) -> None:
        await self._set(resource, {"network_id": resource.properties["network"]})

    async def unlink(self, resource: Draft) -> None:
        await self._set(resource, {})

    async def _set(self, resource: Draft, gateway: JsonMap) -> None:
        await resource.cloud.put(
            NETWORK, f"/routers/{resource.properties['router_id']}", {"router": {GATEWAY: gateway}}
        )
