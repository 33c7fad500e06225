"""Templates that tests of whole processes share."""

from pathlib import Path

NETWORK_FILE = Path(__file__).parents[2] / "examples/network.yaml"


def network(name, ports=2, cidr="192.0.2.0/24", **more_resources):
    """A network, a subnet and ports, whose names in the cloud all start with `name`."""
    on_network = {"network": {"get_resource": "net"}}
    on_subnet = {**on_network, "fixed_ips": [{"subnet": {"get_resource": "subnet"}}]}
    resources = {
        "net": {"type": "OS::Neutron::Net", "properties": {"name": f"{name}/net"}},
        "subnet": {"type": "OS::Neutron::Subnet", "properties": {"name": f"{name}/subnet", "cidr": cidr, **on_network}},
    }
    for port in (f"port{number}" for number in range(ports)):
        resources[port] = {"type": "OS::Neutron::Port", "properties": {"name": f"{name}/{port}", **on_subnet}}
    return {"heat_template_version": "2021-04-16", "resources": resources | more_resources}


def objects_named(sandbox, name):
    """The id of each object that `network(name)` made, twins included, with the name of its resource."""
    return sorted(
        (found["name"].removeprefix(f"{name}/"), found["id"])
        for table in ("networks", "subnets", "ports")
        for found in sandbox.objects(table).values()
        if found["name"].startswith(f"{name}/")
    )


async def objects_recorded(stack):
    """The same, as the stack tells it."""
    return sorted(
        (resource["resource_name"], resource["physical_resource_id"])
        for resource in await stack.resources()
        if resource["resource_type"].startswith("OS::Neutron::")
    )
