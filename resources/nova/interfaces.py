"""Gives a server the interfaces that its `networks` asks for.

Nova makes the port of a plain entry at boot, and removes it. Any other port that the template does not name is made
here, with the server's token in its description, so it is found again whatever reply was lost.
`data` holds a link for each interface: its entry, and its port once that is known. A port with no link was attached by
someone else, and is left alone.
"""

import json
import re
from contextlib import suppress
from dataclasses import replace

from stoker.resources.contract import Draft, Existing
from stoker.resources.markers import PREFIX
from stoker.resources.neutron.base import MARKER
from stoker.resources.neutron.ports import EXTRA_PROPERTIES, Port
from stoker.resources.nova import addresses, networks
from stoker.resources.outcomes import Failed, Gone, NotYet
from stoker.schemas.values import Json, JsonMap

LINKS, MADE_PORTS = "interfaces", "made_ports"  # in `data`
DETACH_AGAIN_SECONDS = 30  # a guest may miss the request, and Nova does not say so


async def for_boot(resource: Draft) -> Json:
    """Nova's `networks`."""
    entries = networks.entries_of(resource.properties)
    if entries in ([], [networks.AUTO]):
        return "auto" if entries else "none"
    links, nics = [], []
    for entry, spare in zip(entries, networks.pair(entries, await _made_ports(resource)), strict=True):
        port = entry.get("port")
        if not port and networks.needs_own_port(entry):
            port = spare["id"] if spare else await _make_port(resource, entry)
        links.append({"entry": entry, "port": port})
        nic = {"port": port} if port else {"uuid": entry["network"], "fixed_ip": entry.get("fixed_ip")}
        nics.append({field: value for field, value in (nic | {"tag": entry.get("tag")}).items() if value})
    resource.data[LINKS] = links
    await resource.checkpoint()
    return nics


async def rewire(resource: Existing, server: JsonMap, entries: list[JsonMap]) -> None:
    """Keep each port that suits an entry, so that its address and id last. Detach first, to free addresses."""
    attached = {port["id"]: port for port in await addresses.attached_ports(resource.cloud, server)}
    links = resource.data[LINKS] = networks.identify(_links(resource), attached)
    kept = networks.keep(entries, links, attached)
    leaving = [link for link in links if not any(link is other for _, other in kept)]
    if any(not link.get("leaving") for link in leaving):
        for link in leaving:
            link["leaving"] = True
        await resource.checkpoint()
    for link in leaving:
        if await _detach(resource, server, link, attached.get(link["port"])):
            links.remove(link)
    if any(link.get("leaving") for link in links):
        raise NotYet("The server's interfaces are being detached")
    for entry, serving in kept:
        if serving is None:
            await _attach(resource, entry, attached)
        elif serving["entry"] != entry:
            await _alter(resource, serving, entry)
    await point_floating_ips(resource)


async def point_floating_ips(resource: Existing) -> None:
    wanted = networks.entries_of(resource.properties)  # an update may follow a create that failed here
    for link in _links(resource):
        if (floating_ip := link["entry"].get("floating_ip")) and link["entry"] in wanted:
            try:
                await _point(resource, floating_ip, link["port"])
            except Gone as error:  # which says nothing of the server
                raise Failed(str(error)) from error


async def free_floating_ips(resource: Existing) -> None:
    """Not from a port that has passed to another server."""
    for link in _links(resource):
        if link["entry"].get("floating_ip"):
            with suppress(Gone):
                if (await resource.cloud.get("network", f"/ports/{link['port']}"))["port"]["device_id"] in (
                    "",
                    resource.id,
                ):
                    await _free_floating_ip(resource, link)


async def discard_ports(resource: Draft, *, only_free: bool = False) -> None:
    """One that the template came to name may have passed to a successor, and then stays."""
    named = {entry.get("port") for entry in networks.entries_of(resource.properties)}
    for port in await _made_ports(resource):
        if not (port["device_id"] and (only_free or port["id"] in named)):
            await _delete_port(resource, port["id"])


async def inherit_ports(resource: Existing) -> None:
    """A server that is imported comes without its data. The ports that were made for it bear the token in its tags."""
    if LINKS in resource.data:
        return
    tags = (await resource.cloud.get("compute", f"/servers/{resource.id}", version="2.26"))["server"]["tags"]
    named = {entry.get("port") for entry in networks.entries_of(resource.properties)}
    for token in (tag.removeprefix(PREFIX) for tag in tags if re.fullmatch(f"{PREFIX}[0-9a-f]{{32}}", tag)):
        attached = await resource.cloud.list("network", "/ports", "ports", query={"device_id": resource.id})
        own = [port["id"] for port in attached if MARKER.marks(port, token) and port["id"] not in named]
        resource.data.setdefault(MADE_PORTS, []).extend(own)


def _links(resource: Existing) -> list[JsonMap]:
    if LINKS in resource.data:
        return list(resource.data[LINKS])
    entries = networks.entries_of(resource.previous or resource.properties)
    return [{"entry": entry, "port": entry.get("port")} for entry in entries]


def _port_name(resource: Draft) -> str:
    return f"{resource.physical_name[-240:]}-port"


async def _made_ports(resource: Draft) -> list[JsonMap]:
    """The ids matter after an adopt, which brings a new token. Heat notes those of its own as `internal_ports`."""
    data, cloud = resource.data, resource.cloud
    named = (
        await cloud.list("network", "/ports", "ports", query={"name": _port_name(resource)})
        if MADE_PORTS in data
        else []
    )
    marked = [port for port in named if MARKER.marks(port, resource.token)]
    noted = {*data.get(MADE_PORTS, ()), *(port["id"] for port in json.loads(data.get("internal_ports", "[]")))}
    others = sorted(noted - {port["id"] for port in marked})
    return marked + (await cloud.list("network", "/ports", "ports", query={"id": others}) if others else [])


async def _make_port(resource: Draft, entry: JsonMap) -> str:
    cloud = resource.cloud
    properties = networks.port_properties(entry) | {"name": _port_name(resource)}
    if "network" not in entry:
        try:
            properties["network"] = (await cloud.get("network", f"/subnets/{entry['subnet']}"))["subnet"]["network_id"]
        except Gone as error:
            raise Failed(str(error)) from error
    if properties.get("port_security_enabled", True) and any(resource.properties["security_groups"]):
        properties["security_groups"] = resource.properties["security_groups"]
    if MADE_PORTS not in resource.data:
        resource.data[MADE_PORTS] = []
        await resource.checkpoint()
    port_id = await Port().create(replace(resource, properties=properties))
    resource.data[MADE_PORTS].append(port_id)
    return port_id


async def _update_port(resource: Existing, port_id: str, properties: JsonMap, changed: set[str]) -> None:
    try:
        await Port().update(replace(resource, id=port_id, properties=properties, changed=frozenset(changed)))
    except Gone as error:  # which says nothing of the server
        raise Failed(str(error)) from error


async def _delete_port(resource: Draft, port_id: str) -> None:
    with suppress(Gone):
        await resource.cloud.delete("network", f"/ports/{port_id}")
    if port_id in resource.data.get(MADE_PORTS, ()):
        resource.data[MADE_PORTS].remove(port_id)


async def _attach(resource: Existing, entry: JsonMap, attached: dict[str, JsonMap]) -> None:
    cloud, links, url = resource.cloud, resource.data[LINKS], f"/servers/{resource.id}/os-interface"
    if entry == networks.AUTO:
        # Nova chooses the network. A port that is there already may come from an earlier try.
        port = next(iter(attached), None) or (await cloud.post("compute", url, {}))["interfaceAttachment"]["port_id"]
        if groups := resource.properties["security_groups"]:
            await _update_port(resource, port, {"security_groups": groups}, {"security_groups"})
        links.append({"entry": entry, "port": port})
        return
    if not (port := entry.get("port")):
        free = [port for port in await _made_ports(resource) if not port["device_id"]]
        (spare,) = networks.pair([entry], free)
        port = spare["id"] if spare else await _make_port(resource, entry)
    links.append({"entry": entry, "port": port})
    await resource.checkpoint()
    if port not in attached:
        body = {"port_id": port} | ({"tag": entry["tag"]} if entry.get("tag") else {})
        await cloud.post("compute", url, {"interfaceAttachment": body}, version="2.49")


async def _detach(resource: Existing, server: JsonMap, link: JsonMap, port: JsonMap | None) -> bool:
    """Whether the port has left, both in Neutron and in Nova's copy."""
    if port:
        asked = resource.progress.setdefault("detached", {})
        if port["id"] not in asked or resource.elapsed - asked[port["id"]] > DETACH_AGAIN_SECONDS:
            link["mac"] = port["mac_address"]
            await _free_floating_ip(resource, link)
            with suppress(Gone):
                await resource.cloud.delete("compute", f"/servers/{resource.id}/os-interface/{port['id']}")
            asked[port["id"]] = resource.elapsed
        return False
    if link.get("mac") and link["mac"] in addresses.macs(server):
        return False
    if "port" not in link["entry"] and any(made["id"] == link["port"] for made in await _made_ports(resource)):
        await _delete_port(resource, link["port"])
    return True


async def _alter(resource: Existing, link: JsonMap, entry: JsonMap) -> None:
    usual = {name: declared.default for name, declared in EXTRA_PROPERTIES.items() if declared.default is not None}
    old, new = (usual | each.get("port_extra_properties", {}) for each in (link["entry"], entry))
    if "port" not in entry and (changed := {name for name in old | new if old.get(name) != new.get(name)}):
        groups = resource.properties["security_groups"] if new.get("port_security_enabled", True) else []
        if "port_security_enabled" in changed:
            changed.add("security_groups")
        await _update_port(resource, link["port"], new | ({"security_groups": groups} if groups else {}), changed)
    if link["entry"].get("floating_ip") != entry.get("floating_ip"):
        await _free_floating_ip(resource, link)
    link["entry"] = entry
    await resource.checkpoint()


async def _point(resource: Existing, floating_ip: str, port_id: str | None) -> None:
    await resource.cloud.put("network", f"/floatingips/{floating_ip}", {"floatingip": {"port_id": port_id}})


async def _free_floating_ip(resource: Existing, link: JsonMap) -> None:
    """Only if it still points at our port."""
    if floating_ip := link["entry"].get("floating_ip"):
        with suppress(Gone):
            found = (await resource.cloud.get("network", f"/floatingips/{floating_ip}"))["floatingip"]
            if found["port_id"] == link["port"]:
                await _point(resource, floating_ip, None)
