"""Pools, their members and their health monitors."""

from collections.abc import Iterable
from contextlib import suppress

from stoker.resources.contract import Existing
from stoker.resources.octavia.base import ADMIN_STATE, DESCRIPTION, NAME, PORTS, PROJECT, PROTOCOLS, Provisioned
from stoker.resources.octavia.broken import Part
from stoker.resources.outcomes import Gone
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap, is_known

_POOL = Property("string", "The pool that it belongs to.", required=True, refers_to="octavia.pool")
_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "TRACE", "OPTIONS", "CONNECT", "PATCH")


class Pool(Provisioned):
    description = "The members that share a load balancer's traffic, and how one is chosen."
    path, envelope = "/lbaas/pools", "pool"
    wire = {"listener": "listener_id", "loadbalancer": "loadbalancer_id"}
    cleared = {"session_persistence": None}
    properties = {
        "admin_state_up": ADMIN_STATE,
        "description": DESCRIPTION,
        "session_persistence": Property(
            "map",
            "Keeps a client with one member.",
            update=True,
            fields={
                "type": Property(
                    "string",
                    "How a client is known.",
                    required=True,
                    allowed=("SOURCE_IP", "HTTP_COOKIE", "APP_COOKIE"),
                ),
                "cookie_name": Property("string", "The cookie, for APP_COOKIE."),
            },
        ),
        "name": NAME,
        "lb_algorithm": Property(
            "string",
            "How a member is chosen.",
            required=True,
            update=True,
            allowed=("ROUND_ROBIN", "LEAST_CONNECTIONS", "SOURCE_IP", "SOURCE_IP_PORT"),
        ),
        "listener": Property("string", "The listener whose default pool it becomes.", refers_to="octavia.listener"),
        "loadbalancer": Property("string", "Needed if there is no listener.", refers_to="octavia.loadbalancer"),
        "protocol": Property("string", "What the members speak.", required=True, allowed=PROTOCOLS),
        "tls_enabled": Property("boolean", "Encrypt the traffic to the members.", default=False, update=True),
    }
    attributes = {
        "healthmonitor_id": Attribute("string", "Its health monitor.", live=True),
        "listeners": Attribute("list", "The listeners that use it, each as a map with an id.", live=True),
        "members": Attribute("list", "Its members, each as a map with an id.", live=True),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if "listener" not in properties and "loadbalancer" not in properties:
            yield "A pool needs a listener or a loadbalancer."
        kept = properties.get("session_persistence")
        if kept and is_known(kept) and (kept["type"] == "APP_COOKIE") != bool(kept.get("cookie_name")):
            yield "session_persistence takes a cookie_name if, and only if, its type is APP_COOKIE."

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"the default pool of {properties['listener']}"] if "listener" in properties else []

    async def release(self, resource: Existing) -> bool:
        with suppress(Gone):
            if await self._default_pool(resource) == resource.id:
                await self._set_default_pool(resource, None)
        return True

    async def restore(self, resource: Existing) -> None:
        if await self._default_pool(resource) != resource.id:
            await self._set_default_pool(resource, resource.id)

    async def _default_pool(self, resource: Existing) -> Json:
        return (await Part("listener", resource.properties["listener"]).show(resource.cloud))["default_pool_id"]

    async def _set_default_pool(self, resource: Existing, pool: str | None) -> None:
        url = Part("listener", resource.properties["listener"]).url
        await self.call(resource, "PUT", url, {"listener": {"default_pool_id": pool}})

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        kept = found.get("session_persistence")
        kept = kept and {field: kept[field] for field in ("type", "cookie_name") if kept.get(field)}
        return super().from_wire(resource, found | {"session_persistence": kept})


class PoolMember(Provisioned):
    description = "An address and port that a pool sends traffic to."
    path, envelope = "/lbaas/pools/{pool}/members", "member"
    wire = {"subnet": "subnet_id"}
    properties = {
        "pool": _POOL,
        "address": Property("string", "The member's address.", required=True, custom="ip_addr"),
        "protocol_port": Property("integer", "Its port.", required=True, range=PORTS),
        "monitor_address": Property("string", "Another address to check its health at.", custom="ip_addr"),
        "monitor_port": Property("integer", "Another port to check its health at.", range=PORTS),
        "weight": Property("integer", "Its share of new connections.", default=1, update=True, range=(0, 256)),
        "admin_state_up": ADMIN_STATE,
        "subnet": Property("string", "The subnet that it is reached on.", refers_to="neutron.subnet"),
        "tags": Property("list", "Labels to search by.", update=True),
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        yield f"the member {properties['address']} port {properties['protocol_port']} of {properties['pool']}"


class HealthMonitor(Provisioned):
    description = "Checks the members of a pool, and keeps traffic from those that fail."
    path, envelope = "/lbaas/healthmonitors", "healthmonitor"
    wire = {"pool": "pool_id", "tenant_id": "project_id"}
    cleared = {"expected_codes": None, "http_method": None, "url_path": None}
    properties = {
        "admin_state_up": ADMIN_STATE,
        "delay": Property("integer", "The seconds between checks.", required=True, update=True, range=(0, None)),
        "expected_codes": Property("string", 'Healthy statuses, such as "200,202" or "200-204".', update=True),
        "http_method": Property("string", "The method of an HTTP check.", update=True, allowed=_METHODS),
        "max_retries": Property(
            "integer", "The passed checks that bring a member back.", required=True, update=True, range=(1, 10)
        ),
        "pool": _POOL,
        "timeout": Property(
            "integer", "The seconds that a check may take.", required=True, update=True, range=(0, None)
        ),
        "type": Property(
            "string", "The kind of check.", required=True, allowed=("PING", "TCP", "HTTP", "HTTPS", "UDP-CONNECT")
        ),
        "url_path": Property("string", "The path of an HTTP check.", update=True),
        "tenant_id": PROJECT,
    }
    attributes = {"pools": Attribute("list", "Its pool, as a map with an id.")}

    def claims(self, properties: JsonMap) -> Iterable[str]:
        yield f"the health monitor of {properties['pool']}"
