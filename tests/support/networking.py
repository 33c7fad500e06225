"""Short ways to write networking templates, and to look at what Neutron holds."""

import pytest

from stoker.resources.outcomes import Gone
from tests.support.stories import ref


def neutron(kind, **properties):
    return {"type": f"OS::Neutron::{kind}", "properties": properties}


def small_network(cidr="10.7.0.0/24", **subnet):
    return {"net": neutron("Net"), "subnet": neutron("Subnet", network=ref("net"), cidr=cidr, **subnet)}


def routed_network(names):
    return small_network() | {
        "router": neutron("Router", external_gateway_info={"network": names.external_network}),
        "interface": neutron("RouterInterface", router=ref("router"), subnet=ref("subnet")),
    }


def failing_after(*names):
    return {"type": "OS::Heat::TestResource", "depends_on": list(names), "properties": {"fail": True}}


async def show(cloud, collection, object_id):
    [found] = (await cloud.get("network", f"/{collection}/{object_id}")).values()
    return found


async def shown(cloud, collection, stack, name):
    return await show(cloud, collection, await stack.physical_id(name))


async def make(cloud, kind, **fields):
    return (await cloud.post("network", f"/{kind.replace('_', '-')}s", {kind: fields}))[kind]


async def assert_gone(cloud, collection, object_id):
    with pytest.raises(Gone):
        await show(cloud, collection, object_id)


async def need_admin(cloud):
    if "admin" not in (await cloud.account()).roles:
        pytest.skip("needs an administrator's account")
