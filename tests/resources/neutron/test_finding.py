"""After a lost reply, each type finds its object with filters that Neutron accepts."""

import secrets
import uuid
from types import SimpleNamespace

import pytest

from stoker.resources.contract import Draft
from stoker.resources.registry import find_type
from stoker.schemas.status import Action
from tests.support.networking import make, need_admin


async def nothing():
    pass


@pytest.fixture(scope="module")
async def ids(clouds, names):
    cloud = clouds.open(None)
    net, group = await make(cloud, "network"), await make(cloud, "security_group")
    port = await make(cloud, "port", network_id=net["id"])
    [public] = await cloud.list("network", "/networks", "networks", query={"name": names.external_network})
    yield {"NET": net["id"], "GROUP": group["id"], "PORT": port["id"], "PUBLIC": public["id"]}
    for path in (f"/ports/{port['id']}", f"/security-groups/{group['id']}", f"/networks/{net['id']}"):
        await cloud.delete("network", path)


@pytest.mark.parametrize(
    ("kind", "properties"),
    [
        ("Net", {}),
        ("Subnet", {"network": "NET", "cidr": "10.7.0.0/24", "ip_version": 4}),
        ("Port", {"network": "NET"}),
        ("Router", {}),
        ("FloatingIP", {"floating_network": "PUBLIC"}),
        ("SecurityGroup", {"description": "a & b = c, d"}),
        ("SecurityGroupRule", {"security_group": "GROUP", "direction": "ingress"}),
        ("Trunk", {"port": "PORT"}),
        ("SubnetPool", {"prefixes": ["10.52.0.0/24"]}),
        ("AddressScope", {"ip_version": 4}),
        ("QoSPolicy", {}),
        ("Segment", {"network": "NET", "network_type": "vxlan"}),
    ],
)
async def test_the_token_finds_the_object_and_no_other(cloud, ids, kind, properties):
    if kind in ("QoSPolicy", "Segment"):
        await need_admin(cloud)
    handler, stack = find_type(f"OS::Neutron::{kind}"), SimpleNamespace(name=f"stack-{uuid.uuid4().hex[:8]}")
    properties = {name: ids.get(str(value), value) for name, value in properties.items()}
    ours, other = (
        Draft(stack, "it", Action.CREATE, secrets.token_hex(16), properties, {}, {}, {}, 0, cloud, None, nothing)
        for _ in range(2)
    )

    made = await handler.create(ours)
    try:
        assert (await handler.find(ours), await handler.find(other)) == ([made], [])
        polled = await handler.search(ours, {"id": [made, str(uuid.uuid4())]})
        assert [found["id"] for found in polled] == [made]
    finally:
        await cloud.delete("network", f"{handler.path}/{made}")
