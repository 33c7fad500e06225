"""Where share servers are plugged in, and the directories that they trust."""

from collections.abc import Iterable

from stoker.resources.contract import Draft, Existing
from stoker.resources.manila.access import SERVICE
from stoker.resources.manila.shares import DESCRIPTION, NAME
from stoker.resources.nova.pairs import differences
from stoker.resources.rest import RestType
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import JsonMap


class SecurityService(RestType):
    description = "A directory against which a share's users are checked."
    service, path, envelope = SERVICE, "/security-services", "security_service"
    properties = {
        "name": NAME,
        "description": DESCRIPTION,
        "type": Property("string", "Its kind.", required=True, allowed=("ldap", "kerberos", "active_directory")),
        "dns_ip": Property("string", "The DNS server inside the project's network.", update=True),
        "server": Property("string", "Its host.", update=True),
        "domain": Property("string", "Its domain.", update=True),
        "user": Property("string", "Whom Manila logs in as.", update=True),
        "password": Property("string", "That user's password.", update=True, secret=True),
    }

    async def fetch(self, resource: Existing) -> JsonMap:
        return {field: value for field, value in (await super().fetch(resource)).items() if field != "password"}


class ShareNetwork(RestType):
    description = "The Neutron subnet on which shares are served."
    service, path, envelope = SERVICE, "/share-networks", "share_network"
    wire = {"neutron_network": "neutron_net_id", "neutron_subnet": "neutron_subnet_id", "security_services": None}
    properties = {
        "name": NAME,
        "description": DESCRIPTION,
        "neutron_network": Property("string", "Left out, the subnet's.", update=True, refers_to="neutron.network"),
        "neutron_subnet": Property("string", "The subnet.", update=True, refers_to="neutron.subnet"),
        "nova_network": Property("string", "Refused, since Nova's networks are gone.", support="unsupported"),
        "security_services": Property(
            "list",
            "Its security services.",
            default=[],
            update=True,
            items=Property("string", refers_to="manila.security_service"),
        ),
    }
    attributes = {
        "segmentation_id": Attribute("string", "The network's VLAN or tunnel.", live=True),
        "cidr": Attribute("string", "The subnet's block.", live=True),
        "ip_version": Attribute("string", "4 or 6.", live=True),
        "network_type": Attribute("string", "The network's kind.", live=True),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        if "nova_network" in properties:
            yield "nova_network is refused: Nova no longer has networks."
        if "neutron_network" in properties and "neutron_subnet" not in properties:
            yield "neutron_network cannot be specified without neutron_subnet."

    async def create_body(self, resource: Draft) -> JsonMap:
        return await super().create_body(resource) | await _placement(resource)

    async def update_body(self, resource: Existing) -> JsonMap:
        """Once it serves shares, Manila refuses any mention of its subnet, even of the one that it has."""
        body = await super().update_body(resource)
        if not resource.changed & {"neutron_network", "neutron_subnet"}:
            return body
        placement, found = await _placement(resource), await self.fetch(resource)
        labels = {field: value for field, value in body.items() if field not in placement}
        return labels if placement.items() <= found.items() else labels | placement

    async def configure(self, resource: Existing) -> None:
        query = {"share_network_id": resource.id}
        present = await resource.cloud.list(SERVICE, "/security-services", "security_services", query=query)
        for verb, each in differences([found["id"] for found in present], resource.properties["security_services"]):
            action = {f"{verb}_security_service": {"security_service_id": each}}
            await self.call(resource, "POST", f"{self.url(resource)}/action", action)

    async def update(self, resource: Existing) -> None:
        await super().update(resource)
        if "security_services" in resource.changed:
            await self.configure(resource)


async def _placement(resource: Draft) -> JsonMap:
    """Manila takes a subnet only together with its network."""
    network, subnet = (resource.properties.get(name) or None for name in ("neutron_network", "neutron_subnet"))
    if subnet and not network:
        network = (await resource.cloud.get("network", f"/subnets/{subnet}"))["subnet"]["network_id"]
    return {"neutron_net_id": network, "neutron_subnet_id": subnet}
