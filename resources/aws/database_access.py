"""DBSecurityGroups. Trove makes an instance's security group itself, and takes only the addresses that it lets in."""

from functools import partial

from stoker.resources.asking import ask_once
from stoker.resources.contract import Draft, Existing
from stoker.resources.neutron.base import NETWORK
from stoker.resources.outcomes import Failed, Gone
from stoker.resources.trove.instance import Instance
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap

PORT = 3306
ANYWHERE = "0.0.0.0/0"


class Guarded(Instance):
    properties = {**Instance.properties, "security_groups": Property("list", default=[], update=True)}

    async def create_body(self, resource: Draft) -> JsonMap:
        allowed = await _sources(resource)
        return await super().create_body(resource) | ({"access": {"allowed_cidrs": allowed}} if allowed else {})

    async def update(self, resource: Existing) -> None:
        if resource.properties["security_groups"] or "security_groups" in resource.changed:
            wanted, access = await _sources(resource) or [ANYWHERE], (await self.fetch(resource)).get("access", {})
            if sorted(access.get("allowed_cidrs") or [ANYWHERE]) != wanted:
                # Trove takes an absent is_public for false.
                change = partial(self.change, resource, {"access": access | {"allowed_cidrs": wanted}})
                await ask_once(resource, "change who may connect", change)
        await super().update(resource)


async def _sources(resource: Draft) -> list[str]:
    """The blocks of addresses that the groups let in on the database's port."""
    groups, blocks = resource.properties["security_groups"], set()
    for group in groups:
        try:
            shown = (await resource.cloud.get(NETWORK, f"/security-groups/{group}"))["security_group"]
        except Gone as error:  # which would be taken for the database's own end
            raise Failed(f"The security group {group} does not exist.") from error
        for rule in filter(_reaches_the_database, shown["security_group_rules"]):
            if rule.get("remote_group_id") or rule.get("remote_address_group_id"):
                raise Failed(f"The security group {shown['name']} lets in another group. Trove takes only addresses.")
            blocks.add(rule.get("remote_ip_prefix") or ANYWHERE)
    if groups and not blocks:  # Trove would take an empty list for its default, which lets everyone in
        raise Failed(f"DBSecurityGroups let no IPv4 address in on port {PORT}.")
    return sorted(blocks)


def _reaches_the_database(rule: JsonMap) -> bool:
    inbound = (rule["direction"], rule["ethertype"]) == ("ingress", "IPv4")
    lowest, highest = rule.get("port_range_min") or 1, rule.get("port_range_max") or 65535
    return inbound and rule.get("protocol") in (None, "tcp", "6") and lowest <= PORT <= highest
