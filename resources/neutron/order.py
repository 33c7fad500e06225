"""The keys of implicit dependencies on networking: what types `provide` and `follow`."""

from collections.abc import Hashable

from stoker.schemas.values import Json

# Which router serves a port cannot be told from the port's id, so a floating IP follows them all.
ANY_INTERFACE = "neutron.interface"
ANY_GATEWAY = "neutron.gateway"


def subnets_of(network: Json) -> Hashable:
    """A port gets no address on a network that has no subnet yet."""
    return "neutron.subnets", network


def interfaces_of(router: Json) -> Hashable:
    return "neutron.interfaces", router


def gateway_of(router: Json) -> Hashable:
    return "neutron.gateway", router


def user_of(port: Json) -> Hashable:
    return "neutron.user", port
