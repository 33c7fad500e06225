from tests.support.networking import assert_gone, failing_after, neutron, show, shown, small_network
from tests.support.stories import attr, hot, ref

ADDRESS = [{"ip_address": "10.7.0.11"}]


def port(**properties):
    return neutron("Port", network=ref("net"), **properties)


def addresses(found):
    return [entry["ip_address"] for entry in found["fixed_ips"]]


async def test_ports_are_ready_when_neutron_answers_and_are_seen_gone_together(stoker, sandbox):
    ports = {f"port{index}": port() for index in range(12)}
    stack = await stoker.create(hot({"mac": attr("port0", "mac_address")}, **ports, **small_network()))
    assert not sandbox.calls_to("GET", "/ports")
    assert await stack.outputs() == {"mac": sandbox.objects("ports")[await stack.physical_id("port0")]["mac_address"]}

    sandbox.pace("ports", gone=0.3)
    sandbox.delay("GET", "/ports", 0.1, times=None)
    await stack.delete()
    assert [call.status for call in sandbox.calls_to("DELETE", "/subnets/")] == [204]
    assert len(sandbox.calls_to("GET", "/ports")) < len(ports)


async def test_a_port_waits_for_the_subnets_of_its_network(stoker, cloud):
    outputs = {"cidr": attr("port", "subnets", 0, "cidr"), "network": attr("port", "network", "id")}
    stack = await stoker.create(hot(outputs, port=port(), **small_network()))
    assert await stack.outputs() == {"cidr": "10.7.0.0/24", "network": await stack.physical_id("net")}
    await stack.delete()


async def test_a_port_changes_in_place_and_goes_back_to_the_default_group(stoker, cloud):
    around = small_network() | {"group": neutron("SecurityGroup")}
    pairs = [{"ip_address": "10.7.0.64/28"}]
    full = port(fixed_ips=ADDRESS, security_groups=[ref("group")], allowed_address_pairs=pairs, device_owner="ours")
    stack = await stoker.create(hot(**around, port=full))
    before = await shown(cloud, "ports", stack, "port")
    assert before["security_groups"] == [await stack.physical_id("group")] and before["allowed_address_pairs"]

    await stack.update(hot(**around, port=port()))
    after = await show(cloud, "ports", before["id"])
    assert (addresses(after), after["allowed_address_pairs"], after["device_owner"]) == (["10.7.0.11"], [], "")
    assert [(await show(cloud, "security-groups", group))["name"] for group in after["security_groups"]] == ["default"]

    await stack.update(hot(**around, port=port(no_fixed_ips=True, port_security_enabled=False)))
    bare = await show(cloud, "ports", before["id"])
    assert bare["fixed_ips"] == bare["security_groups"] == []

    await stack.update(hot(**around, port=port()))
    again = await show(cloud, "ports", before["id"])
    assert len(again["fixed_ips"]) == 1 and again["security_groups"] == after["security_groups"]


async def test_a_replacement_takes_the_address_and_a_rollback_gives_it_back(stoker, cloud):
    def template(mac, **more):
        return hot(**small_network(), port=port(fixed_ips=ADDRESS, **mac), **more)

    stack = await stoker.create(template({"mac_address": "00-00-00-00-BB-BB"}))
    original, changed = await shown(cloud, "ports", stack, "port"), {"mac_address": "00-00-00-00-AA-AA"}

    await stack.update(
        template(changed, last=failing_after("port")), disable_rollback=False, expect="ROLLBACK_COMPLETE"
    )
    ports = await cloud.list("network", "/ports", "ports", query={"network_id": original["network_id"]})
    assert [(each["id"], addresses(each)) for each in ports] == [(original["id"], ["10.7.0.11"])]

    await stack.update(template(changed))
    successor = await shown(cloud, "ports", stack, "port")
    assert (successor["mac_address"], addresses(successor)) == ("00-00-00-00-AA-AA", ["10.7.0.11"])
    await assert_gone(cloud, "ports", original["id"])


async def test_a_renamed_port_takes_over_its_mac_address(stoker, cloud):
    fixed = port(mac_address="fa:16:3e:00:00:07", fixed_ips=ADDRESS)
    stack = await stoker.create(hot(**small_network(), old=fixed))
    await stack.update(hot(**small_network(), new=fixed))
    assert (await shown(cloud, "ports", stack, "new"))["mac_address"] == "fa:16:3e:00:00:07"


async def test_replace_always_makes_a_new_port_at_each_update(stoker, cloud):
    template = hot(**small_network(), port=port(replacement_policy="REPLACE_ALWAYS", fixed_ips=ADDRESS))
    stack = await stoker.create(template)
    first = await stack.physical_id("port")
    await stack.update(template)
    assert addresses(await shown(cloud, "ports", stack, "port")) == ["10.7.0.11"]
    await assert_gone(cloud, "ports", first)


async def test_a_trunk_changes_its_own_sub_ports_and_leaves_those_of_others(stoker, cloud):
    def template(name, **vlans):
        carried = [{"port": ref(key), "segmentation_type": "vlan", "segmentation_id": vlans[key]} for key in vlans]
        ports = {key: port() for key in ("parent", "one", "two", "foreign")}
        trunk = neutron("Trunk", port=ref("parent"), name=name, description=name, sub_ports=carried)
        trunk["depends_on"] = "foreign"
        return hot({"parent": attr("trunk", "port_id")}, **small_network(), **ports, trunk=trunk)

    stack = await stoker.create(template("first", one=10))
    trunk, foreign, two = [await stack.physical_id(name) for name in ("trunk", "foreign", "two")]
    added = {"port_id": foreign, "segmentation_type": "vlan", "segmentation_id": 99}
    await cloud.put("network", f"/trunks/{trunk}/add_subports", {"sub_ports": [added]})

    await stack.update(template("second", two=10))
    found = await show(cloud, "trunks", trunk)
    assert {sub["port_id"]: sub["segmentation_id"] for sub in found["sub_ports"]} == {foreign: 99, two: 10}
    assert found["name"] == found["description"] == "second"
    assert found["port_id"] == (await stack.outputs())["parent"]
    await stack.delete()


async def test_the_sandbox_leaves_low_addresses_to_the_ports_that_ask_for_them(stoker, sandbox):
    fixed = neutron("Port", network=ref("net"), fixed_ips=[{"ip_address": "10.7.0.2"}]) | {"depends_on": "any"}
    stack = await stoker.create(hot(any=neutron("Port", network=ref("net")), fixed=fixed, **small_network()))
    assert sandbox.objects("ports")[await stack.physical_id("any")]["fixed_ips"][0]["ip_address"] == "10.7.0.254"
