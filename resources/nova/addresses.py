"""The attributes that say how a server is reached."""

import asyncio
from functools import partial

from stoker.resources.cloud import Cloud
from stoker.resources.contract import Existing
from stoker.resources.markers import InDescription
from stoker.resources.outcomes import Failed, Transient
from stoker.schemas.values import JsonMap

NAMES = ("addresses", "networks", "first_address")
MAC = "OS-EXT-IPS-MAC:mac_addr"
KIND = "OS-EXT-IPS:type"
CONSOLES = {
    "novnc": "vnc",
    "xvpvnc": "vnc",
    "spice-html5": "spice",
    "rdp-html5": "rdp",
    "serial": "serial",
    "webmks": "mks",
}


def macs(server: JsonMap) -> list[str]:
    """Within a network, Nova lists them in the order of the guest's interfaces."""
    return [address.get(MAC) for addresses in server["addresses"].values() for address in addresses]


async def attached_ports(cloud: Cloud, server: JsonMap) -> list[JsonMap]:
    ports = await cloud.list("network", "/ports", "ports", query={"device_id": server["id"]})
    order = macs(server)
    return sorted(ports, key=lambda port: [*order, port["mac_address"]].index(port["mac_address"]))


async def address_attributes(resource: Existing, server: JsonMap) -> JsonMap:
    """Each network is listed under its name and under its id. Neutron is asked, since Nova's copy lags."""
    ports = await attached_ports(resource.cloud, server)
    networks, subnets = await asyncio.gather(
        _by_id(resource.cloud, "networks", {port["network_id"] for port in ports}),
        _by_id(resource.cloud, "subnets", {ip["subnet_id"] for port in ports for ip in port["fixed_ips"]}),
    )
    floating = [entry for entries in server["addresses"].values() for entry in entries if entry.get(KIND) == "floating"]
    addresses: dict[str, list[JsonMap]] = {}
    for port in ports:
        network = networks.get(port["network_id"])
        shared = {
            MAC: port["mac_address"],
            KIND: "fixed",
            "port": port["id"],
            "subnets": [subnets[ip["subnet_id"]] for ip in port["fixed_ips"] if ip["subnet_id"] in subnets],
            "network": network,
        }
        entries = [
            {"addr": ip["ip_address"], "version": 6 if ":" in ip["ip_address"] else 4, **shared}
            for ip in port["fixed_ips"]
        ] + [entry | {"port": None} for entry in floating if entry[MAC] == port["mac_address"]]
        for key in filter(None, [(network or {}).get("name"), port["network_id"]]):
            addresses.setdefault(key, []).extend(entries)
    for entries in addresses.values():
        entries.sort(key=lambda entry: entry[KIND] == "floating")  # so that an index keeps its meaning
    plain = {key: [entry["addr"] for entry in entries] for key, entries in addresses.items()}
    first = next((address for listed in plain.values() for address in listed), "")
    return {"addresses": addresses, "networks": plain, "first_address": first}


async def _by_id(cloud: Cloud, collection: str, ids: set[str]) -> dict[str, JsonMap]:
    """Servers that are built together mostly have the same, so one call serves a whole operation."""
    ask = partial(cloud.list, "network", f"/{collection}", collection, query={"id": sorted(ids)})
    listed = await cloud.once((collection, frozenset(ids)), ask) if ids else []
    return {found["id"]: InDescription().hide(found) for found in listed}


async def console_urls(resource: Existing) -> JsonMap:
    """A cloud offers few of the kinds. For each other kind, the value says why not."""

    async def url(kind: str) -> str:
        body = {"remote_console": {"protocol": CONSOLES[kind], "type": kind}}
        try:
            opened = await resource.cloud.post(
                "compute", f"/servers/{resource.id}/remote-consoles", body, version="2.8"
            )
        except Transient:
            raise
        except Failed as error:
            return f"Cannot get console url: {error}"
        return str(opened["remote_console"]["url"])

    return dict(zip(CONSOLES, await asyncio.gather(*map(url, CONSOLES)), strict=True))
