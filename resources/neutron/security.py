"""Security groups and their rules."""

import ipaddress
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from stoker.resources.contract import Draft, Existing
from stoker.resources.neutron import base
from stoker.resources.neutron.base import NETWORK
from stoker.resources.outcomes import Conflict, Gone
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap

RULES_URL = "/security-group-rules"
PROTOCOLS = (
    *map(str, range(256)),
    *("ah", "dccp", "egp", "esp", "gre", "icmp", "icmpv6", "igmp", "ipv6-encap", "ipv6-frag", "ipv6-icmp"),
    *("ipv6-nonxt", "ipv6-opts", "ipv6-route", "ospf", "pgm", "rsvp", "sctp", "tcp", "udp", "udplite", "vrrp"),
)
IPV6_SPELLINGS = {"icmp": "ipv6-icmp", "icmpv6": "ipv6-icmp", "1": "58"}  # as Neutron rewrites an IPv6 rule
RULE_FIELDS = {
    "direction": Property("string", "Which way the traffic goes.", default="ingress", allowed=("ingress", "egress")),
    "ethertype": Property("string", "The IP version.", default="IPv4", allowed=("IPv4", "IPv6")),
    "port_range_min": Property("integer", "The lowest port, or the ICMP type.", range=(0, 65535)),
    "port_range_max": Property("integer", "The highest port, or the ICMP code.", range=(0, 65535)),
    "protocol": Property("string", "The protocol, by name or number.", allowed=PROTOCOLS),
    "remote_ip_prefix": Property("string", "The addresses at the other end.", custom="net_cidr"),
    "description": Property("string", "A note about the rule."),
}
REMOTE_GROUP = Property("string", "The group at the other end.", refers_to="neutron.security_group")
REMOTE_MODE = Property(
    "string",
    "Which field names the other end. With remote_group_id and no group, it is this group.",
    default="remote_ip_prefix",
    allowed=("remote_ip_prefix", "remote_group_id"),
)
# Neutron gives every new group these two.
ALL_EGRESS = [{"direction": "egress", "ethertype": version} for version in ("IPv4", "IPv6")]


def _essence(rule: JsonMap) -> JsonMap:
    """A rule's fields as Neutron keeps them, without those that are unset."""
    kept = {name: rule[name] for name in (*RULE_FIELDS, "remote_group_id") if rule.get(name) not in (None, "")}
    if (kept.get("port_range_min"), kept.get("port_range_max")) == (1, 65535):
        del kept["port_range_min"], kept["port_range_max"]
    if kept["ethertype"] == "IPv6" and kept.get("protocol") in IPV6_SPELLINGS:
        kept["protocol"] = IPV6_SPELLINGS[kept["protocol"]]
    if "remote_ip_prefix" in kept:
        kept["remote_ip_prefix"] = str(ipaddress.ip_interface(kept["remote_ip_prefix"]))
    return kept


def _from_template(rule: JsonMap, group_id: str) -> JsonMap:
    if rule.get("remote_mode") == "remote_group_id":
        return _essence(rule | {"remote_ip_prefix": None, "remote_group_id": rule.get("remote_group_id") or group_id})
    return _essence(rule | {"remote_group_id": None})


def _wanted_rules(properties: JsonMap, group_id: str) -> list[JsonMap]:
    """A group lets everything out until it has an egress rule of its own."""
    rules = [_from_template(rule, group_id) for rule in properties.get("rules", ())]
    return rules if any(rule["direction"] == "egress" for rule in rules) else rules + ALL_EGRESS


class SecurityGroup(base.NeutronType):
    description = "A set of rules for the traffic that ports let through."
    path, envelope = "/security-groups", "security_group"
    wire = {"rules": None}
    cleared = {"stateful": True}
    properties = {
        "name": base.NAME,
        "description": base.DESCRIPTION,
        "rules": Property(
            "list",
            "What is let through. With no egress rule, everything is let out.",
            default=[],
            update=True,
            items=Property("map", fields=RULE_FIELDS | {"remote_mode": REMOTE_MODE, "remote_group_id": REMOTE_GROUP}),
        ),
        "stateful": Property("boolean", "Whether replies are let through unasked.", update=True),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if properties.get("name") == "default":
            yield 'The name "default" is taken: Neutron makes that group itself.'

    def users(self, resource: Existing) -> JsonMap:
        return {"security_groups": resource.id}

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        """The template's rules that still stand."""
        present = [_essence(rule) for rule in found["security_group_rules"]]
        rules = [rule for rule in resource.properties.get("rules", ()) if _from_template(rule, resource.id) in present]
        return super().from_wire(resource, found) | {"rules": rules}

    async def live_properties(self, resource: Existing) -> JsonMap:
        live, strays = await super().live_properties(resource), await self._strays(resource)
        written = [rule | ({"remote_mode": "remote_group_id"} if "remote_group_id" in rule else {}) for rule in strays]
        return live | {"rules": [*live["rules"], *written]}

    async def configure(self, resource: Existing) -> None:
        await super().configure(resource)
        if resource.properties.get("rules"):
            await self._set_rules(resource, ALL_EGRESS)

    async def update(self, resource: Existing) -> None:
        await super().update(resource)
        if "rules" in resource.changed:
            strays = await self._strays(resource) if await resource.host.repairs("rules") else []
            await self._set_rules(resource, _wanted_rules(resource.previous, resource.id) + strays)

    async def _strays(self, resource: Existing) -> list[JsonMap]:
        """The rules that neither this group's definition nor a rule resource has asked for."""
        wanted = _wanted_rules(resource.properties, resource.id)
        others = [rule for rule in (await self.fetch(resource))["security_group_rules"] if _essence(rule) not in wanted]
        return [_essence(rule) for rule in others if not await resource.host.is_held(rule["id"])]

    async def _set_rules(self, resource: Existing, before: list[JsonMap]) -> None:
        """Rules that stay are never interrupted, and those that others added are left alone."""
        wanted = _wanted_rules(resource.properties, resource.id)
        ours = await base.ever_asked(resource, "rules", wanted, before)
        present = {rule["id"]: _essence(rule) for rule in (await self.fetch(resource))["security_group_rules"]}
        for rule_id, rule in present.items():
            if rule in ours and rule not in wanted:
                with suppress(Gone):
                    await resource.cloud.delete(NETWORK, f"{RULES_URL}/{rule_id}")
        for rule in wanted:
            if rule not in present.values():
                await _add_rule(resource, rule | {"security_group_id": resource.id})
        resource.data["rules"] = wanted


async def _add_rule(resource: Draft, rule: JsonMap) -> None:
    try:
        await resource.cloud.post(NETWORK, RULES_URL, {"security_group_rule": rule})
    except Conflict as error:
        if getattr(error, "code", "") != "SecurityGroupRuleExists":  # the same rule, spelt another way
            raise


class SecurityGroupRule(base.NeutronType):
    description = "One rule of a security group. Two groups can refer to each other through these."
    path, envelope = RULES_URL, "security_group_rule"
    marker = replace(base.MARKER, identity=("security_group_id", "description"))
    wire = {"security_group": "security_group_id", "remote_group": "remote_group_id"}
    properties = {
        "security_group": Property("string", "The group.", required=True, refers_to="neutron.security_group"),
        **RULE_FIELDS,
        "protocol": replace(RULE_FIELDS["protocol"], default="tcp"),
        "remote_group": REMOTE_GROUP,
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        yield from base.conflicts(properties, "remote_group", "remote_ip_prefix")
        low, high = properties.get("port_range_min"), properties.get("port_range_max")
        has_ports = properties.get("protocol") not in ("icmp", "icmpv6", "ipv6-icmp", "1", "58")
        if has_ports and isinstance(low, int) and isinstance(high, int) and low > high:
            yield "port_range_min is above port_range_max."

    def claims(self, properties: JsonMap) -> Iterable[str]:
        """Neutron refuses a second rule that differs only in its description."""
        fields = (f"{name}={properties[name]}" for name in sorted(properties) if name != "description")
        return [f"rule {' '.join(fields)}"]

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        """A rule cannot be changed, so it is as it was made."""
        return resource.properties
