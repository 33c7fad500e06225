"""Neutron's routes and fixtures."""

from functools import partial

from stoker.sandbox.neutron import (
    extensions,
    floating,
    l2_gateways,
    networks,
    policies,
    pools,
    ports,
    routers,
    security,
)
from stoker.sandbox.service import ADMIN, ALT, DEMO, Answer, Call, Refuse, Service, require_admin
from stoker.sandbox.world import fixed_id
from stoker.schemas.values import Json, JsonMap

NO_LIMITS = dict.fromkeys(
    (
        *("network", "subnet", "subnetpool", "port", "router", "floatingip"),
        *("security_group", "security_group_rule", "rbac_policy", "trunk"),
    ),
    -1,
)
AGENTS = {kind: [fixed_id(f"agent:{kind}:{number}") for number in (1, 2)] for kind in ("dhcp", "l3")}


class Neutron(Service):
    type, name, root, root_in_catalog = "network", "neutron", "/v2.0", False
    collections = (
        *(networks.Networks, networks.Segments, networks.Subnets, pools.AddressScopes, pools.SubnetPools),
        *(ports.Ports, ports.Trunks, security.SecurityGroups, security.Rules, routers.Routers),
        *(floating.FloatingIPs, floating.PortForwardings, policies.QosPolicies, *policies.RULES, policies.RbacPolicies),
        *(*extensions.KINDS, l2_gateways.Gateways, l2_gateways.Connections),
    )

    def add_routes(self) -> None:
        self.route("GET", "/quotas/{project}/default", lambda call: {"quota": NO_LIMITS})
        for method in ("GET", "PUT", "DELETE"):
            self.route(method, "/quotas/{project}", self._quota)
        self.route("GET", "/agents", self._agents)
        for kind, hosted in {"dhcp": "network", "l3": "router"}.items():
            schedule = partial(self._schedule, kind, hosted)
            self.route("GET", f"/{hosted}s/{{id}}/{kind}-agents", schedule)
            self.route("POST", f"/agents/{{agent}}/{kind}-{hosted}s", schedule)
            self.route("DELETE", f"/agents/{{agent}}/{kind}-{hosted}s/{{id}}", schedule)

    def seed(self) -> None:
        for caller in (ADMIN, DEMO, ALT):
            self.world.of(security.SecurityGroups).default_of(caller.project_id)
        for owner, name, cidr in ((ADMIN, "public", "172.24.4.0/22"), (DEMO, "private", "10.0.0.0/24")):
            network = {"id": fixed_id(name), "name": name, "router:external": name == "public"}
            self.world.of(networks.Networks).create(owner, network)
            subnet = {"id": fixed_id(f"{name}-subnet"), "name": f"{name}-subnet", "network_id": network["id"]}
            self.world.of(networks.Subnets).create(owner, subnet | {"cidr": cidr, "ip_version": 4})
        table = self.world.of(routers.Routers)
        router = {"id": fixed_id("router1"), "name": "router1", routers.GATEWAY: {"network_id": fixed_id("public")}}
        table.add_interface(DEMO, table.create(DEMO, router), {"subnet_id": fixed_id("private-subnet")})

    def error_body(self, error: Refuse) -> Json:
        return {"NeutronError": {"type": error.code or "NeutronException", "message": str(error), "detail": ""}}

    def _quota(self, call: Call) -> Json:
        quotas, project = self.world.tables["network_quotas"], call.params["project"]
        if call.method != "GET" or project != call.caller.project_id:
            require_admin(call.caller, "managing quotas")
        if call.method == "DELETE":
            quotas.pop(project, None)
            return None
        if call.method == "PUT":
            quotas.setdefault(project, {}).update(call.body["quota"])
        return {"quota": NO_LIMITS | quotas.get(project, {})}

    def _agents(self, call: Call) -> JsonMap:
        require_admin(call.caller, "listing agents")
        return {"agents": [{"id": agent, "topic": f"{kind}_agent"} for kind in AGENTS for agent in AGENTS[kind]]}

    def _schedule(self, kind: str, hosted: str, call: Call) -> Json:
        require_admin(call.caller, "scheduling on agents")
        object_id = call.params.get("id") or call.body[f"{hosted}_id"]
        hosts = self.world.collections[f"{hosted}s"].get(call.caller, object_id).setdefault("_agents", [])
        if call.method == "GET":
            return {"agents": [{"id": agent} for agent in hosts]}
        agent = call.params["agent"]
        if agent not in AGENTS[kind]:
            raise Refuse(404, f"Agent {agent} could not be found.", "AgentNotFound")
        if (agent in hosts) == (call.method == "POST"):
            raise Refuse(409, f"The {hosted} is {'already' if agent in hosts else 'not'} hosted by that agent.")
        (hosts.append if call.method == "POST" else hosts.remove)(agent)
        return Answer(201 if call.method == "POST" else 204)
