"""These also run on a real cloud, which is how the sandbox is held to Neutron's behaviour."""

import pytest

from stoker.resources.cloud import Refused
from tests.support.networking import assert_gone, make


def pools(*ranges):
    return [{"start": f"10.8.0.{start}", "end": f"10.8.0.{end}"} for start, end in ranges]


@pytest.fixture(scope="module")
async def scene(clouds):
    """A network with a subnet, and a port at 10.7.0.11."""
    cloud = clouds.open(None)
    net = await make(cloud, "network")
    subnet = await make(cloud, "subnet", network_id=net["id"], cidr="10.7.0.0/24", ip_version=4)
    address = [{"ip_address": "10.7.0.11"}]
    port = await make(cloud, "port", network_id=net["id"], fixed_ips=address, mac_address="fa:16:3e:00:00:11")
    yield {"networks": net["id"], "subnets": subnet["id"]}
    await cloud.delete("network", f"/ports/{port['id']}")
    await cloud.delete("network", f"/networks/{net['id']}")
    await assert_gone(cloud, "subnets", subnet["id"])


@pytest.mark.parametrize(
    ("kind", "fields", "status", "code"),
    [
        ("subnet", {"cidr": "10.7.0.0/25"}, 400, "InvalidInput"),
        ("subnet", {"cidr": "fd00::/64"}, 400, "InvalidInput"),
        ("subnet", {"allocation_pools": pools((150, 20))}, 400, "InvalidAllocationPool"),
        ("subnet", {"allocation_pools": pools((20, 999))}, 400, "HTTPBadRequest"),
        ("subnet", {"allocation_pools": pools((20, 255))}, 400, "OutOfBoundsAllocationPool"),
        ("subnet", {"allocation_pools": pools((1, 20))}, 409, "GatewayConflictWithAllocationPools"),
        ("subnet", {"allocation_pools": pools((10, 20), (20, 30))}, 409, "OverlappingAllocationPools"),
        ("port", {"fixed_ips": [{"ip_address": "10.9.0.4"}]}, 400, "InvalidIpForNetwork"),
        ("port", {"fixed_ips": [{"ip_address": "10.7.0.11"}]}, 409, "IpAddressAlreadyAllocated"),
        ("port", {"mac_address": "fa:16:3e:00:00:11"}, 409, "MacAddressInUse"),
        ("port", {"colour": "blue"}, 400, "HTTPBadRequest"),
        ("port", {"security_groups": ["00000000-0000-4000-8000-000000000000"]}, 404, "SecurityGroupNotFound"),
    ],
)
async def test_a_bad_create_is_refused(cloud, scene, kind, fields, status, code):
    usual = {"cidr": "10.8.0.0/24", "ip_version": 4} if kind == "subnet" else {}
    with pytest.raises(Refused) as raised:
        await make(cloud, kind, network_id=scene["networks"], **usual | fields)
    assert (raised.value.status, raised.value.code) == (status, code)


@pytest.mark.parametrize(("collection", "code"), [("subnets", "SubnetInUse"), ("networks", "NetworkInUse")])
async def test_what_has_a_port_cannot_be_deleted(cloud, scene, collection, code):
    with pytest.raises(Refused) as raised:
        await cloud.delete("network", f"/{collection}/{scene[collection]}")
    assert (raised.value.status, raised.value.code) == (409, code)
