from tests.support.networking import (
    assert_gone,
    failing_after,
    need_admin,
    neutron,
    routed_network,
    show,
    shown,
    small_network,
)
from tests.support.stories import attr, hot, ref

PORTS = {name: neutron("Port", network=ref("net")) for name in ("one", "two")}


def route(number):
    return {"destination": f"10.20.{number}.0/24", "nexthop": f"10.7.0.{number}"}


async def destinations(cloud, stack):
    routes = (await shown(cloud, "routers", stack, "router"))["routes"]
    return sorted(int(each["destination"].split(".")[2]) for each in routes)


async def test_a_floating_ip_follows_the_router_unasked_and_moves_between_ports(stoker, cloud, names):
    def template(**target):
        floating = neutron("FloatingIP", floating_network_id=names.external_network, **target)
        outputs = {name: attr("floating", name) for name in ("port_id", "floating_ip_address")}
        return hot(outputs, floating=floating, **PORTS, **routed_network(names))

    stack = await stoker.create(template(port_id=ref("one")))
    first = await stack.outputs()
    assert first["port_id"] == await stack.physical_id("one")
    await stack.update(template(port_id=ref("two")))
    assert await stack.outputs() == first | {"port_id": await stack.physical_id("two")}
    await stack.update(template())
    assert await stack.outputs() == first | {"port_id": None}

    router = await stack.physical_id("router")
    await stack.delete()
    await assert_gone(cloud, "routers", router)


async def test_an_association_survives_renaming_and_is_undone_only_while_it_is_ours(stoker, cloud, names):
    floating = {name: neutron("FloatingIP", floating_network=names.external_network) for name in ("a", "b")}
    around = PORTS | routed_network(names) | floating

    def link(address):
        return neutron("FloatingIPAssociation", floatingip_id=ref(address), port_id=ref("one"))

    async def targets():
        return [(await shown(cloud, "floatingips", stack, name))["port_id"] for name in floating]

    stack = await stoker.create(hot(**around, link=link("a")))
    one, two = await stack.physical_id("one"), await stack.physical_id("two")
    await stack.update(hot(**around, link=link("b")))
    assert await targets() == [None, one]
    await stack.update(hot(**around, renamed=link("b")))
    assert await targets() == [None, one]

    await cloud.put("network", f"/floatingips/{await stack.physical_id('b')}", {"floatingip": {"port_id": two}})
    await stack.update(hot(**around))
    assert await targets() == [None, two]
    await stack.delete()


async def test_a_subnet_moves_to_another_router_and_back_on_rollback(stoker, cloud):
    def template(router, **more):
        interface = neutron("RouterInterface", router_id=ref(router), subnet_id=ref("subnet"))
        return hot(**small_network(), a=neutron("Router"), b=neutron("Router"), interface=interface, **more)

    async def joined():
        query = {"network_id": await stack.physical_id("net")}
        return [port["device_id"] for port in await cloud.list("network", "/ports", "ports", query=query)]

    stack = await stoker.create(template("a"))
    a, b, subnet = [await stack.physical_id(name) for name in ("a", "b", "subnet")]
    assert await stack.physical_id("interface") == f"{a}:subnet_id={subnet}"
    await stack.update(
        template("b", last=failing_after("interface")), disable_rollback=False, expect="ROLLBACK_COMPLETE"
    )
    assert await joined() == [a]
    await stack.update(template("b"))
    assert await joined() == [b]
    await stack.delete()


async def test_a_renamed_interface_stays_joined(stoker, cloud):
    around = small_network() | {"router": neutron("Router")}
    interface = neutron("RouterInterface", router=ref("router"), subnet=ref("subnet"))
    stack = await stoker.create(hot(**around, old=interface))
    await stack.update(hot(**around, new=interface))
    await stack.act("check")
    await stack.delete()


async def test_an_interface_that_was_there_already_is_not_taken_over(stoker, cloud):
    interface = neutron("RouterInterface", router=ref("router"), subnet=ref("subnet"))
    owner = await stoker.create(hot(**small_network(), router=neutron("Router"), interface=interface))
    ids = {name: await owner.physical_id(name) for name in ("router", "subnet")}

    intruder = await stoker.create(hot(interface=neutron("RouterInterface", **ids)), expect="CREATE_FAILED")
    assert "exists already" in await intruder.reason()
    await intruder.delete()
    await owner.act("check")


async def test_the_old_gateway_type_and_an_interface_through_a_port(stoker, cloud, names):
    stack = await stoker.create(
        hot(
            {"network": attr("router", "external_gateway_info", "network_id")},
            **small_network(),
            **PORTS,
            router=neutron("Router"),
            gateway=neutron("RouterGateway", router_id=ref("router"), network_id=names.external_network),
            interface=neutron("RouterInterface", router=ref("router"), port=ref("one")),
            floating=neutron("FloatingIP", floating_network=names.external_network, port_id=ref("two")),
        )
    )
    floating = await shown(cloud, "floatingips", stack, "floating")
    assert await stack.outputs() == {"network": floating["floating_network_id"]}
    assert (await shown(cloud, "ports", stack, "one"))["device_id"] == floating["router_id"]
    await stack.delete()


async def test_a_removed_gateway_is_cleared(stoker, cloud, names):
    stack = await stoker.create(hot(router=routed_network(names)["router"]))
    router = await shown(cloud, "routers", stack, "router")
    assert router["external_gateway_info"]
    await stack.update(hot(router=neutron("Router")))
    assert (await show(cloud, "routers", router["id"]))["external_gateway_info"] is None


async def test_route_resources_share_a_router_without_touching_each_others_routes(stoker, cloud, names):
    def template(*numbers, **more):
        routes = neutron("ExtraRouteSet", router=ref("router"), routes=[route(number) for number in numbers])
        return hot(routes=routes, **more, **routed_network(names))

    single = neutron("ExtraRoute", router_id=ref("router"), **route(9))
    stack = await stoker.create(template(5, 6, single=single))
    assert await destinations(cloud, stack) == [5, 6, 9]
    await stack.update(template(6, 7, single=single))
    assert await destinations(cloud, stack) == [6, 7, 9]
    await stack.update(template(6, 9, single=single), expect="UPDATE_FAILED")
    assert "already has the route to 10.20.9.0/24" in await stack.reason()
    await stack.update(template(single=single))
    assert await destinations(cloud, stack) == [9]
    await stack.update(template(5))
    assert await destinations(cloud, stack) == [5]
    await stack.delete()


async def test_a_port_of_a_floating_ip_is_forwarded(stoker, cloud, names):
    def template(outside):
        inside = {"internal_port": ref("one"), "internal_ip_address": attr("one", "fixed_ips", 0, "ip_address")}
        forward = neutron(
            "FloatingIPPortForward", floating_ip=ref("ip"), protocol="tcp", external_port=outside, **inside
        )
        floating = neutron("FloatingIP", floating_network=names.external_network)
        return hot({"show": attr("forward", "show")}, forward=forward, ip=floating, **PORTS, **routed_network(names))

    stack = await stoker.create(template(2222))
    before = (await stack.outputs())["show"]
    await stack.update(template(2223))
    after = (await stack.outputs())["show"]
    assert (after["id"], after["external_port"], after["internal_port"]) == (before["id"], 2223, 2223)
    await stack.delete()


async def test_networks_and_routers_move_between_agents(stoker, sandbox, cloud):
    await need_admin(cloud)
    agents = await cloud.list("network", "/agents", "agents")
    dhcp, l3 = ([each["id"] for each in agents if each["topic"] == topic] for topic in ("dhcp_agent", "l3_agent"))
    stack = await stoker.create(
        hot(net=neutron("Net", dhcp_agent_ids=dhcp), router=neutron("Router", l3_agent_id=l3[0]))
    )
    await stack.update(hot(net=neutron("Net", dhcp_agent_ids=dhcp[1:]), router=neutron("Router", l3_agent_ids=l3[1:])))
    assert sandbox.objects("networks")[await stack.physical_id("net")]["_agents"] == dhcp[1:]
    assert sandbox.objects("routers")[await stack.physical_id("router")]["_agents"] == l3[1:]


async def test_value_specs_go_to_neutron_as_they_are(stoker, cloud, names):
    [public] = await cloud.list("network", "/networks", "networks", query={"name": names.external_network})
    router = neutron("Router", value_specs={"external_gateway_info": {"network_id": public["id"]}})
    stack = await stoker.create(hot({"network": attr("router", "external_gateway_info", "network_id")}, router=router))
    assert await stack.outputs() == {"network": public["id"]}


async def test_an_association_whose_port_comes_out_empty_says_so(stoker, names):
    resources = {
        "nothing": {"type": "OS::Heat::None"},
        "ip": neutron("FloatingIP", floating_network=names.external_network),
        "link": neutron("FloatingIPAssociation", floatingip_id=ref("ip"), port_id=attr("nothing", "port")),
    }
    stack = await stoker.create(hot(**resources), expect="CREATE_FAILED")
    assert "port_id is empty" in (await stack.show())["stack_status_reason"]


async def test_a_subnet_from_a_pool_has_a_gateway_even_if_that_is_null(stoker, cloud):
    resources = {
        "pool": neutron("SubnetPool", prefixes=["2001:db8:7::/48"], default_prefixlen=64),
        "net": neutron("Net"),
        "subnet": neutron("Subnet", network=ref("net"), subnetpool=ref("pool"), ip_version=6, gateway_ip=None),
        "router": neutron("Router"),
        "interface": neutron("RouterInterface", router=ref("router"), subnet=ref("subnet")),
    }
    stack = await stoker.create(hot(**resources))
    assert (await shown(cloud, "subnets", stack, "subnet"))["gateway_ip"].startswith("2001:db8:7:")
    await stack.delete()
