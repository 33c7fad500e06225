"""A container's networks. It can be on each only once."""

from collections.abc import Iterable, Sequence
from functools import partial
from ipaddress import ip_address

from stoker.resources.asking import ask_once
from stoker.resources.contract import Existing
from stoker.resources.neutron import base
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap

SERVICE = "container"
FIELDS = {
    "network": Property("string", "A network to get a port on.", refers_to="neutron.network"),
    "fixed_ip": Property("string", "The address of that port.", custom="ip_addr"),
    "port": Property("string", "Or else a port that exists.", refers_to="neutron.port"),
}


def problems(entry: JsonMap) -> Iterable[str]:
    yield from base.needs_one(entry, "network", "port")
    yield from base.conflicts(entry, "fixed_ip", "port")


def to_wire(entry: JsonMap, address_field: str = "") -> JsonMap:
    if entry.get("port"):
        return {"port": entry["port"]}
    if address := entry.get("fixed_ip"):
        return {"network": entry["network"], address_field or f"v{ip_address(address).version}-fixed-ip": address}
    return {"network": entry["network"]}


async def bring_in_line(resource: Existing, url: str, attached: JsonMap) -> None:
    """`attached` holds the container's addresses by network. Detaching comes first, to free the network."""
    wanted = resource.properties["networks"]
    post = partial(resource.cloud.post, SERVICE)
    for network, addresses in attached.items():
        if not any(_is_met(entry, network, addresses) for entry in wanted):
            send = partial(post, f"{url}/network_detach", query={"network": network})
            await ask_once(resource, f"detach the network {network}", send)
    for entry in wanted:
        if not any(_is_met(entry, network, addresses) for network, addresses in attached.items()):
            query = to_wire(entry, "fixed_ip")
            send = partial(post, f"{url}/network_attach", query=query)
            await ask_once(resource, f"attach {' at '.join(query.values())}", send)


async def addresses_by_id_and_name(resource: Existing, attached: JsonMap) -> JsonMap:
    query = {"id": [*attached]}
    addresses = dict(attached)
    for network in await resource.cloud.list(base.NETWORK, "/networks", "networks", query=query) if attached else ():
        if network["name"]:
            addresses[network["name"]] = addresses.get(network["name"], []) + attached[network["id"]]
    return addresses


def _is_met(entry: JsonMap, network: str, addresses: Sequence[JsonMap]) -> bool:
    if entry.get("port"):
        return any(each["port"] == entry["port"] for each in addresses)
    own = [ip_address(each["addr"]) for each in addresses if not each["preserve_on_delete"]]
    wanted = entry.get("fixed_ip")
    return network == entry["network"] and (ip_address(wanted) in own if wanted else bool(own))
