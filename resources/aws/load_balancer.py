"""AWS::ElasticLoadBalancing::LoadBalancer: a nested stack of Octavia's types."""

from collections.abc import Hashable, Iterable
from urllib.parse import quote

from stoker.resources.aws.refusals import no_counterpart, unsupported
from stoker.resources.composite import Child, Composite, Nested, Outline
from stoker.resources.contract import Draft, Existing
from stoker.resources.heat.balancing import ANY_BALANCER, pool_member
from stoker.resources.heat.group import child_of, member_definition
from stoker.resources.lookups import resolve
from stoker.resources.neutron.base import entries
from stoker.resources.octavia.base import PORTS, SERVICE
from stoker.resources.octavia.pools import HealthMonitor
from stoker.resources.outcomes import Failed, NotYet
from stoker.schemas.properties import Attribute, Property
from stoker.schemas.values import Json, JsonMap, Path, is_known

MONITOR = HealthMonitor()
MOST_CHECKS = 10  # that Octavia counts
THRESHOLD = f"It is brought within Octavia's limits, 1 to {MOST_CHECKS}."
LISTENER = {
    "LoadBalancerPort": Property("integer", "The port that clients use.", required=True, range=PORTS),
    "InstancePort": Property("integer", "The port of the instances.", required=True, range=PORTS),
    "Protocol": Property("string", "What both speak.", required=True, allowed=("TCP", "HTTP")),
    "SSLCertificateId": no_counterpart("string"),
    "PolicyNames": no_counterpart("list"),
}
HEALTH_CHECK = {
    "Target": Property(
        "string",
        "Such as HTTP:80/health. SSL is checked as TCP.",
        required=True,
        pattern=r"(?:TCP|SSL):\d+|HTTPS?:\d+(?:/.*)?",
    ),
    "Interval": Property("integer", "The seconds between checks.", required=True),
    "Timeout": Property("integer", "The seconds that one may take.", required=True),
    "HealthyThreshold": Property("integer", f"The passes that bring an instance back. {THRESHOLD}", required=True),
    "UnhealthyThreshold": Property("integer", f"The failures that take it out. {THRESHOLD}", required=True),
}
BLANK = (
    *("CanonicalHostedZoneName", "CanonicalHostedZoneNameID"),
    *("SourceSecurityGroup.GroupName", "SourceSecurityGroup.OwnerAlias"),
)


class LoadBalancer(Composite):
    description = "An Octavia load balancer, with a pool for each listener. Its reference is the resource's name."
    service = SERVICE
    needs_members = False
    properties = {
        "AvailabilityZones": Property("list", "Required and, as in Heat, ignored.", required=True),
        "Listeners": Property("list", "The ports to serve.", required=True, items=Property("map", fields=LISTENER)),
        "HealthCheck": Property("map", "How the instances are checked.", fields=HEALTH_CHECK),
        "Instances": Property(
            "list",
            "Servers to send traffic to, beside those of the groups that name it.",
            update=True,
            items=Property("string", refers_to="nova.server"),
        ),
        "Subnets": Property(
            "list",
            "Its address is in the first, and the others are ignored. Needed unless the project can use just one.",
            items=Property("string", refers_to="neutron.subnet"),
        ),
        "SecurityGroups": Property(
            "list",
            "They decide who reaches it, and need Octavia 2.29. Without any, the listeners' ports are open to all.",
            update=True,
            items=Property("string", refers_to="neutron.security_group"),
        ),
        "AppCookieStickinessPolicy": no_counterpart("string"),
        "LBCookieStickinessPolicy": no_counterpart("string"),
    }
    attributes = {
        "DNSName": Attribute("string", "Its address.", live=True),
        **dict.fromkeys(BLANK, Attribute("string", "Always empty.", live=True)),
    }

    def validate(self, properties: JsonMap) -> Iterable[str]:
        yield from unsupported(self.properties, properties)
        listeners = entries(properties["Listeners"])
        for listener in listeners:
            yield from unsupported(LISTENER, listener)
        ports = [each["LoadBalancerPort"] for each in listeners if is_known(each["LoadBalancerPort"])]
        if len(set(ports)) < len(ports):
            yield "Two listeners have the same LoadBalancerPort."
        if (check := properties.get("HealthCheck")) and is_known(check) and check["Interval"] < check["Timeout"]:
            yield "The health check's Timeout is longer than its Interval."

    def provides(self, properties: JsonMap) -> Iterable[Hashable]:
        return [ANY_BALANCER]

    async def prepare(self, resource: Draft) -> None:
        data, wanted = resource.data, resource.properties
        if "subnet" not in data:
            data["subnet"] = wanted["Subnets"][0] if wanted.get("Subnets") else await _only_subnet(resource)
        data.setdefault("name", resource.physical_name[-240:])
        data["addresses"] = {server: await _address(resource, server) for server in wanted.get("Instances", ())}

    def goal(self, outline: Outline) -> Child:
        data, check = outline.data, outline.properties.get("HealthCheck")
        groups = outline.properties.get("SecurityGroups") or None  # an older Octavia refuses even an empty list
        parts = {"balancer": _part("LoadBalancer", vip_subnet=data["subnet"], vip_sg_ids=groups)}
        for listener in outline.properties["Listeners"]:
            port, protocol = listener["LoadBalancerPort"], listener["Protocol"]
            pool = {"get_resource": f"pool-{port}"}
            parts[f"listener-{port}"] = _part(
                "Listener", loadbalancer={"get_resource": "balancer"}, protocol=protocol, protocol_port=port
            )
            parts[f"pool-{port}"] = _part(
                "Pool",
                name=f"{data['name']}-{port}",
                listener={"get_resource": f"listener-{port}"},
                protocol=protocol,
                lb_algorithm="ROUND_ROBIN",
            )
            if check:
                parts[f"monitor-{port}"] = _monitor(pool, check)
            for server, address in data["addresses"].items():
                parts[f"member-{port}-{server}"] = pool_member(_membership(pool, listener, check), address)
        return child_of(parts)

    def foreseeable(self, outline: Outline) -> bool:
        prepared = "addresses" in outline.data and is_known(outline.properties)
        return prepared and outline.data["addresses"].keys() == set(outline.properties.get("Instances", ()))

    def sample(self, outline: Outline) -> tuple[Child, int] | None:
        return None

    async def settle(self, resource: Draft, reached: bool) -> None:
        """Leave in `data` what a scaling group needs to put its instances into the pools."""
        if reached:
            memberships, check = {}, resource.properties.get("HealthCheck")
            for listener in resource.properties["Listeners"]:
                port = listener["LoadBalancerPort"]
                pool = await resolve(resource.cloud, "octavia.pool", f"{resource.data['name']}-{port}")
                memberships[str(port)] = _membership(pool, listener, check)
            resource.data["pools"] = memberships

    async def configure(self, resource: Existing) -> None:
        """UnhealthyThreshold is a field that OS::Octavia::HealthMonitor has no property for."""
        check = resource.properties.get("HealthCheck")
        failures = check and _countable(check["UnhealthyThreshold"])
        for membership in resource.data["pools"].values() if failures else ():
            pool = (await MONITOR.call(resource, "GET", f"/lbaas/pools/{membership['pool']}"))["pool"]
            url = f"{MONITOR.path}/{pool['healthmonitor_id']}"
            monitor = MONITOR.unwrap(await MONITOR.call(resource, "GET", url))
            MONITOR.judge(resource, monitor)
            if monitor.get("max_retries_down") != failures:
                await MONITOR.call(resource, "PUT", url, MONITOR.wrap({"max_retries_down": failures}))
                raise NotYet("the health monitor to change")

    async def read(self, resource: Existing, nested: Nested, path: Path) -> Json:
        return await nested.attribute("balancer", ("vip_address",)) if path[0] == "DNSName" else ""

    async def read_reference(self, resource: Existing, nested: Nested) -> Json:
        return resource.name


def _part(kind: str, **properties: Json) -> JsonMap:
    return member_definition(f"OS::Octavia::{kind}", properties)


def _target(check: JsonMap) -> tuple[str, int, str]:
    protocol, _, place = check["Target"].partition(":")
    port, _, path = place.partition("/")
    return "TCP" if protocol == "SSL" else protocol, int(port), f"/{path}"


def _countable(threshold: int) -> int:
    return max(1, min(threshold, MOST_CHECKS))


def _monitor(pool: Json, check: JsonMap) -> JsonMap:
    protocol, _, path = _target(check)
    passes = _countable(check["HealthyThreshold"])
    timing = {"delay": check["Interval"], "timeout": check["Timeout"], "max_retries": passes}
    return _part("HealthMonitor", pool=pool, type=protocol, url_path=None if protocol == "TCP" else path, **timing)


def _membership(pool: Json, listener: JsonMap, check: JsonMap | None) -> JsonMap:
    return {
        "pool": pool,
        "protocol_port": listener["InstancePort"],
        "monitor_port": _target(check)[1] if check else None,
    }


async def _only_subnet(resource: Draft) -> str:
    """As for a server that names no network: the project's own networks count, or else the shared ones."""
    project = (await resource.cloud.account()).project_id
    for query in {"project_id": project}, {"shared": "true"}:
        networks = await resource.cloud.list("network", "/networks", "networks", query=query)
        if subnets := [
            each for network in networks if not network.get("router:external") for each in network["subnets"]
        ]:
            break
    if len(subnets) != 1:
        raise Failed(f"Give the load balancer's Subnets: the project has {len(subnets)} to choose from.")
    return str(subnets[0])


async def _address(resource: Draft, server: str) -> str:
    shown = await resource.cloud.get("compute", f"/servers/{quote(server, safe='')}")
    for addresses in shown["server"]["addresses"].values():
        for each in addresses:
            return str(each["addr"])
    raise Failed(f"The instance {server} has no address.")
