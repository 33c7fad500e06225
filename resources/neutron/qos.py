"""Quality of service: policies and their rules."""

from collections.abc import Iterable

from stoker.resources.contract import Draft
from stoker.resources.markers import Unmarked
from stoker.resources.neutron import base
from stoker.resources.outcomes import Failed
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import JsonMap

DSCP_MARKS = (0, *range(8, 41, 2), 46, 48, 56)
IN_POLICY = {
    "policy": Property("string", "The policy that holds it.", required=True, refers_to="neutron.qos_policy"),
    "tenant_id": Property("string", "The project that owns it, which can only be the policy's."),
}


def _direction(*allowed: str) -> Property:
    return Property("string", "Which way, as the guest sees it.", default="egress", update=True, allowed=allowed)


def _rate(description: str) -> Property:
    return Property("integer", description, required=True, update=True, range=(0, None))


class Policy(base.NeutronType):
    description = "A set of limits and guarantees for the traffic of ports."
    path, envelope, plural = "/qos/policies", "policy", "policies"
    title = "QoS policy"
    properties = {
        "name": base.NAME,
        "description": base.DESCRIPTION,
        "shared": Property("boolean", "Whether every project may use it.", default=False, update=True),
        "tenant_id": base.OWNER,
    }
    attributes = {"rules": Attribute("list", "Its rules.", live=True)}


class Rule(base.NeutronType):
    """A policy holds one rule of each kind for each direction."""

    marker = Unmarked(("direction",))
    shared_polls = False
    wire = {"tenant_id": None}

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return [f"{properties.get('direction', 'only')} {self.title} of policy {properties.get('policy')}"]

    async def create_body(self, resource: Draft) -> JsonMap:
        if owner := resource.properties.get("tenant_id"):
            policy = (await self.call(resource, "GET", f"{Policy.path}/{resource.properties['policy']}"))["policy"]
            if policy["tenant_id"] != owner:
                raise Failed(f"A rule belongs to the project of its policy, which is {policy['tenant_id']}.")
        return await super().create_body(resource)

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        """Neutron refuses to filter some kinds of rule by direction."""
        return await super().search(resource, {})


class BandwidthLimitRule(Rule):
    description = "Limits bandwidth."
    path, envelope = "/qos/policies/{policy}/bandwidth_limit_rules", "bandwidth_limit_rule"
    properties = {
        "max_kbps": _rate("The limit, in kilobits a second."),
        "max_burst_kbps": Property("integer", "The burst, in kilobits.", default=0, update=True, range=(0, None)),
        "direction": _direction("egress", "ingress"),
        **IN_POLICY,
    }


class DscpMarkingRule(Rule):
    description = "Marks outgoing packets."
    path, envelope = "/qos/policies/{policy}/dscp_marking_rules", "dscp_marking_rule"
    properties = {
        "dscp_mark": Property("integer", "The DSCP value.", required=True, update=True, allowed=DSCP_MARKS),
        **IN_POLICY,
    }


class MinimumBandwidthRule(Rule):
    description = "Guarantees bandwidth."
    path, envelope = "/qos/policies/{policy}/minimum_bandwidth_rules", "minimum_bandwidth_rule"
    properties = {
        "min_kbps": _rate("The guarantee, in kilobits a second."),
        "direction": _direction("egress", "ingress"),
        **IN_POLICY,
    }


class MinimumPacketRateRule(Rule):
    description = "Guarantees a packet rate."
    path, envelope = "/qos/policies/{policy}/minimum_packet_rate_rules", "minimum_packet_rate_rule"
    properties = {
        "min_kpps": _rate("The guarantee, in thousands of packets a second."),
        "direction": _direction("any", "egress", "ingress"),
        **IN_POLICY,
    }
