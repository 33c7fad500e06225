"""What an instance and the members of a cluster have in common."""

from collections.abc import Iterable, Sequence
from ipaddress import ip_address, ip_network

from stoker.resources.cloud import Cloud
from stoker.resources.neutron.base import entries
from stoker.resources.outcomes import Failed
from stoker.resources.rest import States
from stoker.schemas.properties import Property
from stoker.schemas.values import Json, JsonMap

SERVICE = "database"
STATES = States(
    ready={"ACTIVE", "HEALTHY", "RESTART_REQUIRED"},
    busy={"BUILD", "RESIZE", "REBOOT", "BACKUP", "UPGRADE", "PROMOTE", "EJECT", "DETACH"},
    error={"ERROR", "FAILED"},
    locked={"BUILD"},
    reason=("fault", "message"),
)

FLAVOR = Property("string", "The size of its server.", required=True, refers_to="trove.flavor")
SIZE = Property("integer", "The size of its volume, in GiB.", required=True, range=(1, 150))
ZONE = Property("string", "Where its server runs.")
NETWORKS = Property(
    "list",
    "The network that it is on. Trove takes only one.",
    default=[],
    length=(None, 1),
    items=Property(
        "map",
        fields={
            "network": Property("string", "The network.", refers_to="neutron.network"),
            "fixed_ip": Property("string", "Its IPv4 address there.", custom="ip_addr"),
            "port": Property("string", "Trove has stopped taking ports, so it is refused.", support="unsupported"),
        },
    ),
)


def network_problems(networks: Json) -> Iterable[str]:
    for entry in entries(networks):
        if "port" in entry:
            yield "Trove no longer takes a port. Give a network, and a fixed_ip if you need one."
        elif "network" not in entry:
            yield "An entry of networks needs a network."


async def nics(cloud: Cloud, networks: Sequence[JsonMap]) -> list[JsonMap]:
    return [{"network_id": entry["network"], **await _placement(cloud, entry)} for entry in networks]


async def _placement(cloud: Cloud, entry: JsonMap) -> JsonMap:
    """Trove takes an address only together with its subnet."""
    if not (address := entry.get("fixed_ip")):
        return {}
    for subnet in await cloud.list("network", "/subnets", "subnets", query={"network_id": entry["network"]}):
        if ip_address(address) in ip_network(subnet["cidr"]):
            return {"subnet_id": subnet["id"], "ip_address": address}
    raise Failed(f"No subnet of the network {entry['network']} holds the address {address}.")
