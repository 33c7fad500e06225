"""Clusters and their templates."""

import re

from stoker.resources.contract import Draft, Existing
from stoker.resources.outcomes import NotYet
from stoker.resources.rest import RestType, States
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.status import Action
from stoker.schemas.values import JsonMap

NAME = Property("string", "Left out, it is made from the stack's name.")
KEYPAIR = Property("string", "The key pair that may log in to the nodes.", custom="nova.keypair")
STEPS = ("CREATE", "UPDATE", "RESUME", "RESTORE", "SNAPSHOT", "CHECK", "ADOPT")
STATES = States(
    ready={f"{step}_COMPLETE" for step in STEPS},
    busy={f"{step}_IN_PROGRESS" for step in ("CREATE", "UPDATE", "ROLLBACK")},
    error={"ROLLBACK_COMPLETE", *(f"{step}_FAILED" for step in (*STEPS, "ROLLBACK", "DELETE"))},
    undeletable={"DELETE_FAILED"},
    gone={"DELETE_COMPLETE"},
)


class MagnumType(RestType):
    service, id_field = "container-infra", "uuid"

    def default_name(self, resource: Draft) -> str:
        """Magnum takes only some characters, and makes host names from a cluster's name."""
        return f"{re.sub(r'[^A-Za-z0-9-]', '-', f'{resource.stack.name}-{resource.name}')[:17]}-{resource.token[:12]}"

    async def search(self, resource: Draft, query: JsonMap) -> list[JsonMap]:
        """Magnum refuses a filter."""
        return await super().search(resource, {})

    async def change(self, resource: Existing, body: JsonMap) -> None:
        patch = [{"op": "replace", "path": f"/{field}", "value": value} for field, value in body.items()]
        await self.call(resource, "PATCH", self.url(resource), patch)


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
        "docker_volume_size": Property("integer", "GiB for each node's containers.", range=(1, None)),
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


class Cluster(MagnumType):
    description = "A cluster of container hosts."
    path, plural = "/clusters", "clusters"
    holds_data = True
    states = STATES
    wire = {"cluster_template": "cluster_template_id"}
    properties = {
        "name": NAME,
        "cluster_template": Property("string", "Its template.", required=True, refers_to="magnum.cluster_template"),
        "keypair": KEYPAIR,
        "node_count": Property("integer", "How many workers it has.", default=1, update=True, range=(1, None)),
        "master_count": Property("integer", "Magnum refuses a change.", default=1, update=True, range=(1, None)),
        "discovery_url": Property("string", "Where etcd's members meet. Magnum refuses a change.", update=True),
        "create_timeout": Property("integer", "Minutes allowed; 0 is any.", default=60, update=True, range=(0, None)),
    }
    attributes = {
        **dict.fromkeys(("name", "keypair", "discovery_url"), Attribute("string", "As Magnum has it.")),
        **dict.fromkeys(("node_count", "master_count", "create_timeout"), Attribute("integer", "As Magnum has it.")),
        "cluster_template_id": Attribute("string", "The id of its template."),
        "api_address": Attribute("string", "The URL of its API."),
        "stack_id": Attribute("string", "The driver's name for what it built."),
        "coe_version": Attribute("string", "The version of the container engine."),
        "container_version": Attribute("string", "The version of the runtime."),
        "master_addresses": Attribute("list", "The masters' addresses.", live=True),
        "node_addresses": Attribute("list", "The workers' addresses.", live=True),
        "status": Attribute("string", "Magnum's status.", live=True),
        "status_reason": Attribute("string", "The reason for it.", live=True),
    }

    def from_wire(self, resource: Existing, found: JsonMap) -> JsonMap:
        return {"node_count": found["node_count"]}

    def judge(self, resource: Existing, found: JsonMap) -> None:
        super().judge(resource, found)
        if resource.action is Action.UPDATE and found["node_count"] != resource.properties["node_count"]:
            raise NotYet("Magnum has not begun the change")  # it answers before it sets the status

    async def update_body(self, resource: Existing) -> JsonMap:
        found = await self.fetch(resource)
        if found["status"] in STATES.busy:
            raise NotYet(f"The cluster is {found['status']}")
        body = await super().update_body(resource)
        return {name: value for name, value in body.items() if name != "create_timeout" and found[name] != value}
