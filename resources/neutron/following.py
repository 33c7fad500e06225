"""Carries floating IPs over a change of their port's addresses.

Neutron refuses such a change while one is attached, and older releases leave it pointing at the old address.
"""

from collections.abc import Sequence
from contextlib import suppress

from stoker.resources.contract import Existing
from stoker.resources.neutron.base import NETWORK
from stoker.resources.outcomes import Conflict, Gone
from stoker.schemas.values import JsonMap


async def set_aside(port: Existing, fixed_ips: Sequence[JsonMap]) -> None:
    """Detach those whose address `fixed_ips` does not name, once it is stored where each led."""
    named = {each.get("ip_address") for each in fixed_ips}
    going = {
        found["id"]: found["fixed_ip_address"]
        for found in await _floating_ips(port, {"port_id": port.id})
        if found["fixed_ip_address"] not in named
    }
    if going:
        port.data.setdefault(_key(port), {}).update(going)
        await port.checkpoint()
    for floating_ip in going:
        await _point(port, floating_ip, {"port_id": None})


async def bring_back(port: Existing) -> None:
    """Each goes to its old address or else to a free one, unless it has since been deleted or pointed elsewhere."""
    if not (aside := port.data.get(_key(port))):
        return
    fixed_ips = (await port.cloud.get(NETWORK, f"/ports/{port.id}"))["port"]["fixed_ips"]
    addresses = [each["ip_address"] for each in fixed_ips if ":" not in each["ip_address"]]
    waiting = [found for found in await _floating_ips(port, {"id": list(aside)}) if not found["port_id"]]
    for found in sorted(waiting, key=lambda each: aside[each["id"]] not in addresses):
        rivals = await _floating_ips(port, {"port_id": port.id, "floating_network_id": found["floating_network_id"]})
        free = [address for address in addresses if all(address != rival["fixed_ip_address"] for rival in rivals)]
        for address in [aside[found["id"]]] if aside[found["id"]] in free else free:
            if await _point(port, found["id"], {"port_id": port.id, "fixed_ip_address": address}):
                break
        else:  # the same update may be about to join the subnet to a router, so this is tried again
            raise Conflict(
                f"The floating IP {found['floating_ip_address']} cannot follow the port. Give the port an IPv4 address "
                "that a router joins to that network, or remove the floating IP in an update before this one."
            )
    del port.data[_key(port)]


def _key(port: Existing) -> str:
    """In `data`, which the ports of a server share."""
    return f"floating IPs of {port.id}"


async def _floating_ips(port: Existing, query: JsonMap) -> list[JsonMap]:
    with suppress(Gone):  # a cloud without routers has no such collection
        return await port.cloud.list(NETWORK, "/floatingips", "floatingips", query=query)
    return []


async def _point(port: Existing, floating_ip: str, target: JsonMap) -> bool:
    with suppress(Gone):  # also Neutron's answer when no router joins the two networks
        await port.cloud.put(NETWORK, f"/floatingips/{floating_ip}", {"floatingip": target})
        return True
    return False
