"""Site-to-site IPsec, from Neutron's VPN extension."""

from collections.abc import Hashable, Iterable
from dataclasses import replace

from stoker.resources.contract import Draft, Existing
from stoker.resources.neutron import base, order
from stoker.resources.neutron.base import NAMED, echoed
from stoker.resources.outcomes import Conflict, MustReplace, NotYet
from stoker.resources.rest import States
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap

# A service stays PENDING_CREATE until it has a connection, so waiting for more would never end.
STATES = States(ready={"ACTIVE", "DOWN", "PENDING_CREATE"}, busy={"BUILD", "PENDING_UPDATE"}, error={"ERROR"})
AES_MODES = ("", "-ctr", *(f"-{mode}-{tag}" for mode in ("ccm", "gcm") for tag in (8, 12, 16)))
ALGORITHMS = {
    "auth_algorithm": Property(
        "string",
        "How packets are authenticated.",
        default="sha1",
        allowed=("sha1", "sha256", "sha384", "sha512", "aes-xcbc", "aes-cmac"),
    ),
    "encryption_algorithm": Property(
        "string",
        "How they are encrypted.",
        default="aes-128",
        allowed=("3des", *(f"aes-{bits}{mode}" for mode in AES_MODES for bits in (128, 192, 256))),
    ),
    "pfs": Property(
        "string",
        "The Diffie-Hellman group for forward secrecy.",
        default="group5",
        allowed=[f"group{number}" for number in (2, 5, *range(14, 32))],
    ),
    "lifetime": Property(
        "map",
        "How long keys last.",
        fields={
            "units": Property("string", "What is counted.", default="seconds", allowed=("seconds", "kilobytes")),
            "value": Property("integer", "How many.", default=3600),
        },
    ),
}
STATUS = Attribute("string", "Neutron's status.", live=True)
DEAD_PEERS = {
    "actions": Property(
        "string", "What is done.", default="hold", allowed=("clear", "disabled", "hold", "restart", "restart-by-peer")
    ),
    "interval": Property("integer", "Seconds between probes.", default=30),
    "timeout": Property("integer", "Seconds of silence after which it is dead.", default=120),
}


class Policy(base.NeutronType):
    """Neutron changes nothing about a policy while a connection uses it, not even its name."""

    async def update(self, resource: Existing) -> None:
        try:
            await super().update(resource)
        except Conflict:
            raise MustReplace from None


class Pending(base.NeutronType):
    """Neutron changes nothing about these while their status is pending, so the marker stays in the description."""

    async def configure(self, resource: Existing) -> None:
        pass

    async def change(self, resource: Existing, body: JsonMap) -> None:
        status = (await self.fetch(resource))["status"]
        if status.startswith("PENDING"):
            raise await self.while_pending(resource, status)
        await super().change(resource, body)

    async def while_pending(self, resource: Existing, status: str) -> Exception:
        return NotYet(f"The {self.title} is {status}")


class IKEPolicy(Policy):
    description = "How two sites agree on keys."
    path, envelope, plural = "/vpn/ikepolicies", "ikepolicy", "ikepolicies"
    cleared = {"lifetime": {"units": "seconds", "value": 3600}}
    properties = NAMED | {
        **{name: replace(declared, update=True) for name, declared in ALGORITHMS.items()},
        "phase1_negotiation_mode": Property("string", "The mode of the first phase.", default="main", allowed=["main"]),
        "ike_version": Property("string", "The version of IKE.", default="v1", update=True, allowed=("v1", "v2")),
    }
    attributes = echoed(properties)


class IPsecPolicy(Policy):
    description = "How the traffic between two sites is protected."
    path, envelope, plural = "/vpn/ipsecpolicies", "ipsecpolicy", "ipsecpolicies"
    properties = NAMED | {
        **ALGORITHMS,
        "transform_protocol": Property("string", "The protocol.", default="esp", allowed=("esp", "ah", "ah-esp")),
        "encapsulation_mode": Property("string", "What is wrapped.", default="tunnel", allowed=("tunnel", "transport")),
    }
    attributes = echoed(properties)


class VPNService(Pending):
    description = "The local end of VPNs: one subnet, behind a router that has a gateway."
    path, envelope = "/vpn/vpnservices", "vpnservice"
    states = STATES
    wire = {"subnet": "subnet_id", "router": "router_id"}
    properties = NAMED | {
        "admin_state_up": base.ADMIN_STATE,
        "subnet": Property("string", "The subnet.", required=True, refers_to="neutron.subnet", old_names=["subnet_id"]),
        "router": Property("string", "The router.", required=True, refers_to="neutron.router", old_names=["router_id"]),
    }
    attributes = echoed(NAMED | {"admin_state_up": base.ADMIN_STATE}) | {
        "router_id": Attribute("string", "The id of its router."),
        "subnet_id": Attribute("string", "The id of its subnet."),
        "status": STATUS,
    }

    def follows(self, properties: JsonMap) -> Iterable[Hashable]:
        return [order.interfaces_of(properties.get("router")), order.gateway_of(properties.get("router"))]

    async def while_pending(self, resource: Existing, status: str) -> Exception:
        """Only a connection ends that status. Without one, nothing is lost with the service."""
        query = {"vpnservice_id": resource.id}
        if await resource.cloud.list(base.NETWORK, SiteConnection.path, "ipsec_site_connections", query=query):
            return await super().while_pending(resource, status)
        return MustReplace()


class SiteConnection(Pending):
    description = "A tunnel to one other site. It is complete when it is set up, whether or not the peer answers."
    path, envelope = "/vpn/ipsec-site-connections", "ipsec_site_connection"
    states = replace(STATES, ready={"ACTIVE", "DOWN"}, busy={"PENDING_CREATE", *STATES.busy})
    properties = NAMED | {
        "admin_state_up": base.ADMIN_STATE,
        "peer_address": Property("string", "The other site's public address or name.", required=True),
        "peer_id": Property("string", "What it identifies itself as.", required=True),
        "peer_cidrs": Property("list", "Its blocks.", required=True, items=Property("string", custom="net_cidr")),
        "psk": Property("string", "The key that both sites know.", required=True, secret=True),
        "mtu": Property("integer", "The largest packet.", default=1500),
        "dpd": Property("map", "How a dead peer is noticed.", fields=DEAD_PEERS),
        "initiator": Property(
            "string", "Who may begin.", default="bi-directional", allowed=("bi-directional", "response-only")
        ),
        "ikepolicy_id": Property("string", "The IKE policy.", required=True),
        "ipsecpolicy_id": Property("string", "The IPsec policy.", required=True),
        "vpnservice_id": Property("string", "The local end.", required=True),
    }
    attributes = echoed(properties) | {
        "auth_mode": Attribute("string", "How the sites authenticate."),
        "route_mode": Attribute("string", "How routes are learnt."),
        "status": STATUS,
    }

    def to_wire(self, resource: Draft, properties: JsonMap) -> JsonMap:
        body = super().to_wire(resource, properties)
        if "dpd" in body:
            body["dpd"] = {name.removesuffix("s"): value for name, value in body["dpd"].items()}  # "action" there
        return body

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        return {name: found[name] for name in (*NAMED, "admin_state_up")}

    async def attribute(self, resource: Existing, name: str) -> Json:
        """Neutron shows the key in the clear. Only the attribute that is marked as a secret may give it."""
        value = await super().attribute(resource, name)
        return {field: value[field] for field in value if field != "psk"} if value and name == "show" else value
