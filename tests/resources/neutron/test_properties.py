"""The properties that no story needs: each reaches Neutron, and none is taken for drift."""

import pytest

from tests.support.networking import need_admin, neutron, routed_network, shown, small_network
from tests.support.optional import drifted
from tests.support.stories import hot, ref


async def assert_holds(cloud, stack, collection, name, **fields):
    found = await shown(cloud, collection, stack, name)
    assert {field: found[field] for field in fields} == fields


async def test_those_that_any_project_may_set(stoker, cloud, names):
    port = {"dns_name": "web", "admin_state_up": False, "binding:vnic_type": "direct"}
    six = {"ip_version": 6, "ipv6_address_mode": "dhcpv6-stateful"}
    addresses = [{"ip_address": f"10.7.0.{last}"} for last in (8, 9)]
    target = {"port_id": ref("port"), "fixed_ip_address": "10.7.0.9"}
    stack = await stoker.create(
        hot(
            **routed_network(names) | small_network(enable_dhcp=False),
            other=neutron("Net", admin_state_up=False, dns_domain="example.test."),
            six=neutron("Subnet", network=ref("other"), cidr="fd00:7::/64", **six),
            port=neutron("Port", network=ref("net"), fixed_ips=addresses, **port),
            floating=neutron("FloatingIP", floating_network=names.external_network, **target),
            group=neutron("SecurityGroup", stateful=False),
            parent=neutron("Port", network=ref("net")) | {"depends_on": "port"},
            trunk=neutron("Trunk", port=ref("parent"), admin_state_up=False, description="off"),
            pool=neutron("SubnetPool", prefixes=["10.52.0.0/16"], min_prefixlen=20, default_prefixlen=24),
            idle=neutron("Router", admin_state_up=False),
        )
    )
    await assert_holds(cloud, stack, "networks", "other", admin_state_up=False, dns_domain="example.test.")
    await assert_holds(cloud, stack, "subnets", "subnet", enable_dhcp=False)
    await assert_holds(cloud, stack, "subnets", "six", **six)
    await assert_holds(cloud, stack, "ports", "port", **port)
    await assert_holds(cloud, stack, "floatingips", "floating", fixed_ip_address="10.7.0.9")
    await assert_holds(cloud, stack, "security-groups", "group", stateful=False)
    await assert_holds(cloud, stack, "trunks", "trunk", admin_state_up=False, description="off")
    await assert_holds(cloud, stack, "routers", "idle", admin_state_up=False)
    assert int((await shown(cloud, "subnetpools", stack, "pool"))["min_prefixlen"]) == 20
    assert await drifted(stack) == set()
    await stack.delete()


async def test_those_that_take_an_admin(stoker, cloud):
    await need_admin(cloud)
    owner = (await cloud.account()).project_id
    carrier = {"network_type": "flat", "physical_network": f"wire-{stoker.project}"}
    addresses = [{"subnet": ref("subnet"), "ip_address": "10.7.0.77"}]
    gateway = {"network": ref("net"), "enable_snat": False, "external_fixed_ips": addresses}
    provider = neutron("ProviderNet", **carrier, shared=False, router_external=True, dns_domain="example.test.")
    stack = await stoker.create(
        hot(
            **small_network() | {"net": provider},
            router=neutron("Router", external_gateway_info=gateway, distributed=False, ha=False),
            floating=neutron("FloatingIP", floating_network=ref("net"), floating_subnet=ref("subnet")),
            policy=neutron("QoSPolicy", tenant_id=owner),
            limit=neutron("QoSBandwidthLimitRule", policy=ref("policy"), max_kbps=9, max_burst_kbps=5, tenant_id=owner),
        )
    )
    await assert_holds(cloud, stack, "networks", "net", **{f"provider:{name}": carrier[name] for name in carrier})
    way_out = (await shown(cloud, "routers", stack, "router"))["external_gateway_info"]
    assert (way_out["enable_snat"], way_out["external_fixed_ips"][0]["ip_address"]) == (False, "10.7.0.77")
    assert (await shown(cloud, "floatingips", stack, "floating"))["floating_ip_address"].startswith("10.7.0.")
    assert (await shown(cloud, "qos/policies", stack, "policy"))["rules"][0]["max_burst_kbps"] == 5
    assert await drifted(stack) == set()
    await stack.delete()


@pytest.mark.parametrize(
    ("kind", "first", "change"),
    [
        ("FloatingIP", {"dns_name": "a", "dns_domain": "example.test."}, {"dns_name": "b"}),
        ("Router", {}, {"availability_zone_hints": ["far"]}),
        ("ProviderNet", {"network_type": "vxlan", "shared": False}, {"network_type": "vlan"}),
    ],
)
async def test_a_change_that_neutron_refuses_is_rolled_back(stoker, cloud, names, kind, first, change):
    await need_admin(cloud)
    first = first | ({"floating_network": names.external_network} if kind == "FloatingIP" else {})
    stack = await stoker.create(hot(thing=neutron(kind, **first)))
    before = await stack.physical_id("thing")
    await stack.update(hot(thing=neutron(kind, **first | change)), disable_rollback=False, expect="ROLLBACK_COMPLETE")
    assert await stack.physical_id("thing") == before
    await stack.delete()
