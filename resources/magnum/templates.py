"""The templates that clusters are made from."""

from stoker.resources.contract import Existing
from stoker.resources.magnum.base import KEYPAIR, NAME, MagnumType
from stoker.schemas.properties import Property
from stoker.schemas.values import JsonMap


class ClusterTemplate(MagnumType):
    description = "What clusters are made from."
    path, plural, title = "/clustertemplates", "clustertemplates", "cluster template"
    wire = {name: f"{name}_id" for name in ("image", "flavor", "master_flavor", "keypair", "external_network")}
    properties = {
        "name": NAME,
        "coe": Property("string", "The container engine.", required=True, allowed=("kubernetes", "swarm", "mesos")),
        "image": Property("string", "The nodes' image.", required=True, custom="glance.image"),
        "flavor": Property("string", "The size of a worker.", custom="nova.flavor"),
        "master_flavor": Property("string", "The size of a master.", custom="nova.flavor"),
        "server_type": Property("string", "Virtual or bare metal.", default="vm", allowed=("vm", "bm")),
        "keypair": KEYPAIR,
        "external_network": Property("string", "The way out.", required=True, refers_to="neutron.network"),
        "fixed_network": Property("string", "The nodes' network, if it exists already.", refers_to="neutron.network"),
        "fixed_subnet": Property("string", "Their subnet.", refers_to="neutron.subnet"),
        "dns_nameserver": Property("string", "Their DNS server.", custom="ip_addr"),
        "network_driver": Property("string", "What joins the containers."),
        "volume_driver": Property("string", "What gives them volumes.", allowed=("cinder", "rexray")),
        "docker_volume_size": Property("integer", "GiB on each node. devicemapper needs 3.", range=(1, None)),
        "docker_storage_driver": Property(
            "string", "How images are stored.", default="devicemapper", allowed=("devicemapper", "overlay")
        ),
        "http_proxy": Property("string", "The nodes' proxy for HTTP."),
        "https_proxy": Property("string", "Their proxy for HTTPS."),
        "no_proxy": Property("string", "Hosts that are reached without one, with commas."),
        "labels": Property("map", "Settings for the driver."),
        "tls_disabled": Property("boolean", "Whether the cluster's API goes without TLS.", default=False),
        "public": Property("boolean", "Whether every project may use it.", default=False, update=True),
        "registry_enabled": Property("boolean", "Whether clusters run a registry of images.", default=False),
        "master_lb_enabled": Property("boolean", "Whether a load balancer fronts the masters.", default=True),
        "floating_ip_enabled": Property("boolean", "Whether nodes get floating IPs.", default=True),
    }

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        return {"public": found["public"]}


class BayModel(ClusterTemplate):
    description = "The former name of OS::Magnum::ClusterTemplate."
    support = "hidden"
