"""Where subnets get their blocks from."""

import ipaddress
from collections.abc import Iterable
from dataclasses import replace

from stoker.resources.contract import Existing
from stoker.resources.markers import Unmarked
from stoker.resources.neutron import base
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap


def _count(description: str) -> Property:
    return Property("integer", description, update=True, range=(0, None))


class AddressScope(base.NeutronType):
    description = "A space in which addresses do not overlap, so that they are routed without translation."
    path, envelope = "/address-scopes", "address_scope"
    marker = Unmarked()
    properties = {
        "name": base.NAME,
        "shared": Property("boolean", "Whether every project may use it.", default=False, update=True),
        "tenant_id": replace(base.OWNER, refers_to="keystone.project"),
        "ip_version": Property("integer", "4 or 6.", default=4, allowed=(4, 6)),
    }


class SubnetPool(base.NeutronType):
    description = "Blocks of addresses from which subnets are cut."
    path, envelope = "/subnetpools", "subnetpool"
    title = "subnet pool"
    wire = {"address_scope": "address_scope_id"}
    cleared = {"default_quota": 0}
    properties = {
        "name": base.NAME,
        "prefixes": Property(
            "list",
            "Its blocks. An update may add to them, and never take away.",
            required=True,
            update=True,
            length=(1, None),
            items=Property("string", custom="net_cidr"),
        ),
        "address_scope": Property("string", "The scope that it is in.", update=True, refers_to="neutron.address_scope"),
        "default_quota": _count("How much each project may take: addresses, or /64 blocks for IPv6."),
        "default_prefixlen": _count("The prefix length of a subnet that asks for none."),
        "min_prefixlen": _count("The shortest prefix that a subnet may have."),
        "max_prefixlen": _count("The longest prefix that a subnet may have."),
        "is_default": Property("boolean", "Whether it is the site's usual pool.", default=False, update=True),
        "tenant_id": base.OWNER,
        "shared": Property("boolean", "Whether every project may use it.", default=False),
        "tags": base.TAGS,
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        names = base.given(properties, "min_prefixlen", "default_prefixlen", "max_prefixlen")
        if (lengths := [properties[name] for name in names]) != sorted(lengths):
            yield f"These must be in rising order: {', '.join(names)}."

    async def update_body(self, resource: Existing) -> JsonMap:
        """A removed prefix length goes back to what Neutron gives a new pool."""
        body = await super().update_body(resource)
        is_v4 = ipaddress.ip_network(resource.properties["prefixes"][0], strict=False).version == 4
        shortest, longest = (8, 32) if is_v4 else (64, 128)
        usual = {"min_prefixlen": shortest, "max_prefixlen": longest}
        usual["default_prefixlen"] = resource.properties.get("min_prefixlen", shortest)
        return {name: usual.get(name) if value is None else value for name, value in body.items()}

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        """Neutron merges blocks that adjoin, and gives some numbers as text."""
        live, wanted = super().from_wire(resource, found), resource.properties["prefixes"]
        live |= {name: int(live[name]) for name in live if name.endswith("_prefixlen")}
        return live | {"prefixes": wanted} if _merged(wanted) == _merged(found["prefixes"]) else live


def _merged(prefixes: Iterable[str]) -> list[str]:
    blocks = [ipaddress.ip_network(prefix, strict=False) for prefix in prefixes]
    return list(map(str, ipaddress.collapse_addresses(blocks)))  # type: ignore[type-var]
