"""Service function chaining: traffic that is led through servers in turn."""

from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import ClassVar

from stoker.resources.contract import Draft, Existing
from stoker.resources.neutron import base, order
from stoker.resources.neutron.base import NAMED
from stoker.schemas.properties import Property
from stoker.schemas.values import Json, JsonMap

PORT_NUMBERS = {
    f"{end}_port_range_{bound}": Property("integer", f"The {word} {end} port number.", range=(1, 65535))
    for end in ("source", "destination")
    for bound, word in (("min", "lowest"), ("max", "highest"))
}


def _ids(meaning: str, kind: str) -> Property:
    return Property("list", meaning, required=True, update=True, items=Property("string", refers_to=f"neutron.{kind}"))


def _held(role: str, ids: Json) -> list[str]:
    return [f"{role} {each}" for each in ids] if isinstance(ids, list) else []


class Correlated(base.NeutronType):
    """Neutron counts on a "correlation" among the parameters. It takes a pair without, which then fits no group."""

    parameters: ClassVar[str]

    async def create_body(self, resource: Draft) -> JsonMap:
        body = await super().create_body(resource)
        return body | {self.parameters: self.properties[self.parameters].default | body[self.parameters]}


class PortPair(Correlated):
    description = "The way into and out of one server that handles passing traffic."
    path, envelope = "/sfc/port_pairs", "port_pair"
    parameters = "service_function_parameters"
    properties = NAMED | {
        "ingress": Property("string", "The way in.", required=True, refers_to="neutron.port"),
        "egress": Property(
            "string", "The way out, which may be the same port.", required=True, refers_to="neutron.port"
        ),
        "service_function_parameters": Property("map", "Settings for the driver.", default={"correlation": None}),
    }

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        """Neutron pairs only ports that are plugged into one server."""
        return [order.user_of(properties.get(end)) for end in ("ingress", "egress")]

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return ["pair of ports {ingress} and {egress}".format_map(properties)]


class PortPairGroup(base.NeutronType):
    description = "Port pairs that share the work of one step in a chain."
    path, envelope = "/sfc/port_pair_groups", "port_pair_group"
    properties = NAMED | {"port_pairs": _ids("The pairs.", "port_pair")}

    def claims(self, properties: JsonMap) -> Iterable[str]:
        return _held("group of pair", properties["port_pairs"])

    async def release(self, resource: Existing) -> bool:
        """A chain may still hold the group, which could then not be deleted."""
        await self.change(resource, {"port_pairs": []})
        return True

    async def restore(self, resource: Existing) -> None:
        await self.change(resource, {"port_pairs": resource.properties["port_pairs"]})


class FlowClassifier(base.NeutronType):
    description = "Says which traffic enters a chain."
    path, envelope = "/sfc/flow_classifiers", "flow_classifier"
    properties = NAMED | {
        "protocol": Property("string", "The protocol.", allowed=("tcp", "udp", "icmp")),
        "ethertype": Property("string", "The IP version.", default="IPv4", allowed=("IPv4", "IPv6")),
        "source_ip_prefix": Property("string", "The block that it comes from.", custom="net_cidr"),
        "destination_ip_prefix": Property("string", "The block that it goes to.", custom="net_cidr"),
        **PORT_NUMBERS,
        "logical_source_port": Property("string", "The port that it comes from.", refers_to="neutron.port"),
        "logical_destination_port": Property("string", "The port that it goes to.", refers_to="neutron.port"),
        "l7_parameters": Property("map", "Conditions on its content, for the driver."),
    }


class PortChain(Correlated):
    description = "Leads traffic through groups of port pairs, in order."
    path, envelope = "/sfc/port_chains", "port_chain"
    parameters = "chain_parameters"
    properties = NAMED | {
        "port_pair_groups": _ids("The steps.", "port_pair_group"),
        "flow_classifiers": replace(_ids("The traffic.", "flow_classifier"), required=False, default=[]),
        "chain_parameters": Property("map", "Settings for the driver.", default={"correlation": "mpls"}),
    }

    def claims(self, properties: JsonMap) -> Iterable[str]:
        """No two chains have the same steps, or share a classifier."""
        steps = f"chain through {properties['port_pair_groups']}"
        return [steps, *_held("chain of classifier", properties["flow_classifiers"])]

    async def live_properties(self, resource: Existing) -> JsonMap:
        """Here the order matters."""
        steps = (await self.fetch(resource))["port_pair_groups"]
        return await super().live_properties(resource) | {"port_pair_groups": steps}
