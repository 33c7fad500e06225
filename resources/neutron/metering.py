"""Counters of the traffic through routers, from Neutron's metering extension."""

from collections.abc import Iterable
from dataclasses import replace

from stoker.resources.markers import Unmarked
from stoker.resources.neutron import base
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap


class Label(base.NeutronType):
    description = "A name under which traffic is counted."
    path, envelope = "/metering/metering-labels", "metering_label"
    properties = {
        "name": replace(base.NAME, update=False),
        "description": replace(base.DESCRIPTION, update=False),
        "shared": Property("boolean", "Whether it counts for every project.", default=False),
    }
    attributes = base.echoed(properties)


class Rule(base.NeutronType):
    description = "Says which traffic a label counts."
    path, envelope = "/metering/metering-label-rules", "metering_label_rule"
    marker = Unmarked(("metering_label_id", "direction", "excluded", "remote_ip_prefix"))
    properties = {
        "metering_label_id": Property("string", "The label.", required=True),
        "remote_ip_prefix": Property("string", "The block of addresses.", required=True, custom="net_cidr"),
        "direction": Property("string", "Which way it goes.", default="ingress", allowed=("ingress", "egress")),
        "excluded": Property("boolean", "Whether this traffic is left out of the count.", default=False),
    }
    attributes = base.echoed(properties)

    def claims(self, properties: JsonMap) -> Iterable[str]:
        """Of a label's rules, no two that count the same way may overlap."""
        way = "{direction} of label {metering_label_id}, excluded {excluded}".format_map(properties)
        return base.block_claims(properties["remote_ip_prefix"], way)
