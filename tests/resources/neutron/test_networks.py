import pytest

from tests.support.networking import assert_gone, failing_after, make, need_admin, neutron, show, shown, small_network
from tests.support.stories import attr, hot, ref


def with_port(cidr, pool, address):
    """In the oldest spellings."""
    subnet = {"network_id": {"Ref": "Net"}, "cidr": cidr, "allocation_pools": [{"start": pool[0], "end": pool[1]}]}
    port = {"network_id": {"Ref": "Net"}, "fixed_ips": [{"subnet_id": {"Ref": "Subnet"}, "ip_address": address}]}
    return {
        "AWSTemplateFormatVersion": "2010-09-09",
        "Resources": {
            "Net": {"Type": "OS::Neutron::Net"},
            "Subnet": {"Type": "OS::Neutron::Subnet", "Properties": subnet},
            "Port": {"Type": "OS::Neutron::Port", "Properties": port},
        },
    }


FIRST = with_port("10.0.1.0/24", ("10.0.1.20", "10.0.1.150"), "10.0.1.30")
BACKWARD = with_port("10.0.2.0/24", ("10.0.2.150", "10.0.2.20"), "10.0.2.30")
CORRECTED = with_port("10.0.2.0/24", ("10.0.2.20", "10.0.2.150"), "10.0.2.30")


@pytest.mark.parametrize("way_out", ["delete", "go back", "correct"])
async def test_a_subnet_replacement_that_neutron_refuses_leaves_a_way_out(stoker, cloud, way_out):
    stack = await stoker.create(FIRST)
    net, subnet, port = [await stack.physical_id(name) for name in ("Net", "Subnet", "Port")]

    await stack.update(BACKWARD, expect="UPDATE_FAILED")
    assert "InvalidAllocationPool" in await stack.reason() and "req-" in await stack.reason()
    assert subnet in [resource["physical_resource_id"] for resource in await stack.resources()]

    if way_out == "go back":
        await stack.update(FIRST)
        assert await stack.physical_id("Subnet") == subnet
    if way_out == "correct":
        await stack.update(CORRECTED)
        assert (await show(cloud, "ports", port))["fixed_ips"][0]["ip_address"] == "10.0.2.30"
        await assert_gone(cloud, "subnets", subnet)
    await stack.delete()
    await assert_gone(cloud, "networks", net)


async def test_a_network_changes_in_place_and_removed_properties_are_reset(stoker, cloud):
    outputs = {"subnets": attr("net", "subnets"), "mtu": attr("net", "mtu"), "show": attr("net", "show")}
    specs = {"mtu": 1300, "description": "ours"}
    net = neutron("Net", name="blue", tags=["b", "a"], port_security_enabled=False, value_specs=specs)
    stack = await stoker.create(hot(outputs, **small_network() | {"net": net}))
    before, values = await shown(cloud, "networks", stack, "net"), await stack.outputs()
    assert (before["name"], sorted(before["tags"]), before["port_security_enabled"]) == ("blue", ["a", "b"], False)
    assert (values["subnets"], values["mtu"]) == ([await stack.physical_id("subnet")], 1300)
    assert values["show"]["description"] == "ours" != before["description"], "the marker is hidden"

    net = neutron("Net", value_specs={"mtu": 1300, "description": "still ours"})
    await stack.update(hot(outputs, **small_network() | {"net": net}))
    after = await shown(cloud, "networks", stack, "net")
    assert (after["id"], after["tags"], after["port_security_enabled"]) == (before["id"], [], True)
    assert after["name"].startswith(f"{stack.name}-net-")
    assert after["description"] == before["description"].replace("ours", "still ours"), "the marker survives"
    for action in ("check", "suspend", "resume"):
        await stack.act(action)


async def test_a_subnet_loses_its_gateway_and_pools_when_they_are_removed(stoker, cloud):
    outputs = {"gateway": attr("subnet", "gateway_ip"), "pools": attr("subnet", "allocation_pools")}
    pools = [{"start": "10.7.0.10", "end": "10.7.0.20"}]
    routes = [{"destination": "10.9.0.0/24", "nexthop": "10.7.0.7"}]
    full = small_network(
        gateway_ip="10.7.0.5", allocation_pools=pools, host_routes=routes, dns_nameservers=["10.7.0.6"]
    )
    stack = await stoker.create(hot(outputs, **full))
    assert await stack.outputs() == {"gateway": "10.7.0.5", "pools": pools}

    await stack.update(hot(outputs, **small_network()))
    assert await stack.outputs() == {"gateway": None, "pools": []}
    subnet = await shown(cloud, "subnets", stack, "subnet")
    assert subnet["host_routes"] == subnet["dns_nameservers"] == []


async def test_a_null_gateway_differs_from_one_left_out(stoker, cloud):
    other = neutron("Subnet", network=ref("net"), cidr="10.8.0.0/24", gateway_ip=None)
    stack = await stoker.create(hot(**small_network(), other=other))
    assert (await shown(cloud, "subnets", stack, "subnet"))["gateway_ip"] == "10.7.0.1"
    assert (await shown(cloud, "subnets", stack, "other"))["gateway_ip"] is None


async def test_a_renamed_subnet_takes_over_its_block(stoker, cloud):
    stack = await stoker.create(hot(**small_network()))
    await stack.update(hot(net=neutron("Net"), renamed=small_network()["subnet"]))
    assert (await shown(cloud, "networks", stack, "net"))["subnets"] == [await stack.physical_id("renamed")]


async def test_a_foreign_port_or_subnet_blocks_the_delete_by_name_and_survives(start_stoker, cloud):
    stack = await (await start_stoker(conflict_seconds=0)).create(hot(**small_network()))
    net = await stack.physical_id("net")
    port = await make(cloud, "port", network_id=net, name="squatter")
    subnet = await make(cloud, "subnet", network_id=net, cidr="10.8.0.0/24", ip_version=4)

    await stack.delete(expect="DELETE_FAILED")
    assert f"port {port['id']} (squatter)" in await stack.reason()
    await cloud.delete("network", f"/ports/{port['id']}")

    await stack.delete(expect="DELETE_FAILED")
    assert f"subnet {subnet['id']}" in await stack.reason()
    await cloud.delete("network", f"/subnets/{subnet['id']}")

    await stack.delete()
    await assert_gone(cloud, "networks", net)


async def test_what_was_removed_by_hand_fails_a_check_and_counts_as_deleted(stoker, cloud):
    stack = await stoker.create(hot(**small_network()))
    await cloud.delete("network", f"/networks/{await stack.physical_id('net')}")
    await stack.act("check", expect="CHECK_FAILED")
    await stack.delete()


async def test_a_provider_network_gains_a_segment_with_its_own_subnet(stoker, cloud):
    await need_admin(cloud)
    stack = await stoker.create(
        hot(
            {"segments": attr("net", "segments")},
            net=neutron("ProviderNet", network_type="vxlan", segmentation_id=54321, shared=False),
            segment=neutron("Segment", network=ref("net"), network_type="vxlan", description="rack two"),
            subnet=neutron("Subnet", network=ref("net"), cidr="10.7.0.0/24", segment=ref("segment")),
        )
    )
    segments = {segment["id"]: segment for segment in (await stack.outputs())["segments"]}
    added = segments.pop((await shown(cloud, "subnets", stack, "subnet"))["segment_id"])
    assert added["description"] == "rack two"
    assert [segment["segmentation_id"] for segment in segments.values()] == [54321]
    await stack.delete()


@pytest.mark.parametrize(
    ("resource", "complaint"),
    [
        (neutron("Subnet", network=ref("net")), "Give at least one of these"),
        (neutron("Subnet", network=ref("net"), cidr="10.0.0.0/24", prefixlen=24), "only one of these: prefixlen, cidr"),
        (neutron("Subnet", network=ref("net"), cidr="10.0.0.0/24", ipv6_ra_mode="slaac"), "needs ip_version 6"),
        (neutron("Subnet", network=ref("net"), cidr="10.0.0.0/24", gateway_ip="10.0.0.999"), "not an IP address"),
        (neutron("Net", value_specs={"shared": True}), "shared not allowed in value_specs"),
        (neutron("ProviderNet", network_type="flat", segmentation_id="4"), "has no segmentation_id"),
        (neutron("Port", network="no-such-network"), "(no-such-network) could not be found"),
        (neutron("Port", network=ref("net"), no_fixed_ips=True, fixed_ips=[{"ip_address": "10.0.0.4"}]), "only one of"),
        (neutron("SecurityGroup", name="default"), '"default" is taken'),
        (neutron("Router", l3_agent_ids=["one", "two"]), "needs ha"),
    ],
)
async def test_a_mistake_is_refused_before_anything_is_made(stoker, resource, complaint):
    assert complaint in await stoker.refusal(hot(net=neutron("Net"), wrong=resource))


async def test_a_failed_create_with_rollback_leaves_nothing(stoker, cloud):
    template = hot(**small_network(), last=failing_after("subnet"))
    stack = await stoker.create(template, disable_rollback=False, expect="ROLLBACK_COMPLETE")
    networks = await cloud.list("network", "/networks", "networks")
    assert not [network for network in networks if network["name"].startswith(stack.name)]
