"""Load balancers and their listeners."""

from collections.abc import Iterable
from contextlib import suppress

from stoker.resources.cloud import Refused
from stoker.resources.contract import Existing
from stoker.resources.octavia.base import ADMIN_STATE, DESCRIPTION, NAME, PORTS, PROJECT, PROTOCOLS, Provisioned
from stoker.resources.octavia.broken import Part
from stoker.resources.outcomes import Gone
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import JsonMap


class LoadBalancer(Provisioned):
    description = "An address that spreads traffic over pools of members."
    path, envelope = "/lbaas/loadbalancers", "loadbalancer"
    wire = {"vip_subnet": "vip_subnet_id", "tenant_id": "project_id", "flavor": "flavor_id"}
    properties = {
        "description": DESCRIPTION,
        "name": NAME,
        "provider": Property("string", "Octavia's driver."),
        "vip_address": Property("string", "Its address, if a particular one is wanted.", custom="ip_addr"),
        "vip_subnet": Property("string", "The subnet of its address.", required=True, refers_to="neutron.subnet"),
        "vip_sg_ids": Property(
            "list",
            "Security groups that take the place of the listeners' own rules. It needs Octavia 2.29. Heat lacks it.",
            update=True,
            items=Property("string", refers_to="neutron.security_group"),
        ),
        "admin_state_up": ADMIN_STATE,
        "tenant_id": PROJECT,
        "flavor": Property("string", "Its size and layout.", refers_to="octavia.flavor"),
        "availability_zone": Property("string", "Where it runs.", refers_to="octavia.availabilityzone"),
    }
    attributes = {
        "vip_address": Attribute("string", "Its address."),
        "vip_port_id": Attribute("string", "The port that holds the address."),
        "vip_subnet_id": Attribute("string", "The subnet of the address."),
        "pools": Attribute("list", "Its pools, each as a map with an id.", live=True),
        "flavor_id": Attribute("string", "Its flavor."),
    }

    async def delete(self, resource: Existing) -> None:
        try:
            await super().delete(resource)
        except Refused as error:
            with suppress(Gone):  # which may be about a part
                if error.status == 400:  # Octavia says that it has children, but not which
                    _, *parts = await Part("loadbalancer", resource.id).with_its_parts(resource.cloud)
                    # The same error goes on, since a refusal makes the engine look for late twins.
                    error.args = (f"{error} Its parts are: {', '.join(map(str, parts)) or 'none'}.",)
            raise


class Listener(Provisioned):
    description = "A port that a load balancer accepts traffic on."
    path, envelope = "/lbaas/listeners", "listener"
    wire = {"loadbalancer": "loadbalancer_id", "default_pool": "default_pool_id", "tenant_id": "project_id"}
    cleared = {"default_pool": None, "default_tls_container_ref": None}
    properties = {
        "protocol_port": Property("integer", "The port.", required=True, range=PORTS),
        "protocol": Property("string", "What clients speak.", required=True, allowed=PROTOCOLS),
        "loadbalancer": Property("string", "Whose port it is.", required=True, refers_to="octavia.loadbalancer"),
        "default_pool": Property("string", "Takes what no L7 policy matches.", update=True, refers_to="octavia.pool"),
        "name": NAME,
        "admin_state_up": ADMIN_STATE,
        "description": DESCRIPTION,
        "default_tls_container_ref": Property("string", "The certificate's address in Barbican.", update=True),
        "sni_container_refs": Property("list", "Further certificates, chosen by host name.", update=True),
        "connection_limit": Property(
            "integer", "The most connections at once, or -1 for no limit.", default=-1, update=True, range=(-1, None)
        ),
        "tenant_id": PROJECT,
        "allowed_cidrs": Property(
            "list", "The only networks that may connect.", update=True, items=Property("string", custom="net_cidr")
        ),
    }
    attributes = {
        "loadbalancers": Attribute("list", "Its load balancer, as a map with an id."),
        "default_pool_id": Attribute("string", "Its default pool.", live=True),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        certified = properties.get("default_tls_container_ref") or properties.get("sni_container_refs")
        if properties["protocol"] == "TERMINATED_HTTPS" and not certified:
            yield "The protocol TERMINATED_HTTPS needs default_tls_container_ref or sni_container_refs."

    def claims(self, properties: JsonMap) -> Iterable[str]:
        transport = "UDP" if properties["protocol"] == "UDP" else "TCP"
        yield f"{transport} port {properties['protocol_port']} of {properties['loadbalancer']}"
