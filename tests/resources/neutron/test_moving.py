"""What leads to an address, when the address changes."""

from tests.support.compute import resource, server
from tests.support.networking import failing_after, neutron, routed_network, shown, small_network
from tests.support.stories import attr, hot, ref


def port_at(subnet, address):
    return neutron("Port", network=ref("net"), fixed_ips=[{"subnet": ref(subnet), "ip_address": address}])


def floating(names, **target):
    return neutron("FloatingIP", floating_network=names.external_network, **target)


async def leads_to(cloud, stack):
    return (await shown(cloud, "floatingips", stack, "floating"))["fixed_ip_address"]


async def test_a_floating_ip_follows_its_port_to_another_address_and_back_on_rollback(stoker, cloud, names):
    def template(address, **more):
        around = routed_network(names) | {"port": port_at("subnet", address)}
        return hot(**around, floating=floating(names, port_id=ref("port")), **more)

    stack = await stoker.create(template("10.7.0.8"))
    await stack.update(template("10.7.0.9"))
    assert await leads_to(cloud, stack) == "10.7.0.9"
    failing = template("10.7.0.10", last=failing_after("port"))
    await stack.update(failing, disable_rollback=False, expect="ROLLBACK_COMPLETE")
    assert await leads_to(cloud, stack) == "10.7.0.9"
    await stack.delete()


async def test_a_floating_ip_follows_its_port_to_a_subnet_that_the_same_update_makes(stoker, cloud, names):
    def template(number):
        return hot(
            **routed_network(names) | small_network(f"10.{number}.0.0/24"),
            port=port_at("subnet", f"10.{number}.0.9"),
            floating=floating(names),
            link=neutron("FloatingIPAssociation", floatingip_id=ref("floating"), port_id=ref("port")),
        )

    stack = await stoker.create(template(7))
    await stack.update(template(8))
    assert await leads_to(cloud, stack) == "10.8.0.9"
    await stack.delete()


async def test_a_port_that_moves_out_of_its_floating_ips_reach_fails(start_stoker, cloud, names):
    def template(*place):
        return hot(
            **routed_network(names),
            island=neutron("Subnet", network=ref("net"), cidr="10.8.0.0/24"),
            port=port_at(*place),
            floating=floating(names, port_id=ref("port")),
        )

    stack = await (await start_stoker(conflict_seconds=0.2)).create(template("subnet", "10.7.0.9"))
    await stack.update(template("island", "10.8.0.9"), expect="UPDATE_FAILED")
    assert "cannot follow the port" in await stack.reason()
    await stack.delete()


async def test_a_floating_ip_stays_when_the_change_of_its_port_is_refused(stoker, cloud, names):
    def template(address):
        return hot(
            **routed_network(names), port=port_at("subnet", address), floating=floating(names, port_id=ref("port"))
        )

    stack = await stoker.create(template("10.7.0.8"))
    await stack.update(template("10.99.0.8"), expect="UPDATE_FAILED")
    assert await leads_to(cloud, stack) == "10.7.0.8"
    await stack.delete()


async def test_a_port_with_a_floating_ip_hands_its_address_to_a_successor_and_gets_it_back(stoker, cloud, names):
    def template(name, **more):
        around = routed_network(names) | {name: port_at("subnet", "10.7.0.8")}
        return hot(**around, floating=floating(names, port_id=ref(name)), **more)

    async def port():
        return (await shown(cloud, "floatingips", stack, "floating"))["port_id"]

    stack = await stoker.create(template("old"))
    await stack.update(template("new", last=failing_after("new")), disable_rollback=False, expect="ROLLBACK_COMPLETE")
    assert await port() == await stack.physical_id("old")
    await stack.update(template("new"))
    assert await port() == await stack.physical_id("new")
    await stack.delete()


async def test_a_forwarding_that_went_with_the_old_address_is_made_again(stoker, cloud, names):
    def template(address):
        inside = {"internal_port": ref("port"), "internal_ip_address": attr("port", "fixed_ips", 0, "ip_address")}
        forward = {"floating_ip": ref("floating"), "external_port": 80, "internal_port_number": 8080, **inside}
        return hot(
            **routed_network(names),
            port=port_at("subnet", address),
            floating=floating(names),
            web=neutron("FloatingIPPortForward", protocol="tcp", **forward),
            ping=neutron("FloatingIPPortForward", protocol="icmp6", **forward),
        )

    stack = await stoker.create(template("10.7.0.8"))
    await stack.update(template("10.7.0.9"))
    path = f"/floatingips/{await stack.physical_id('floating')}/port_forwardings"
    found = await cloud.list("network", path, "port_forwardings")
    assert sorted((each["protocol"], each["internal_ip_address"], each["internal_port"]) for each in found) == [
        ("ipv6-icmp", "10.7.0.9", 8080),
        ("tcp", "10.7.0.9", 8080),
    ]
    await stack.delete()


async def test_a_floating_ip_follows_its_server_to_a_new_port(stoker, cloud, names):
    def template(address):
        return hot(
            **routed_network(names),
            web=server(names, networks=[{"subnet": ref("subnet"), "fixed_ip": address}]),
            floating=floating(names),
            link=resource("Nova::FloatingIPAssociation", floating_ip=ref("floating"), server_id=ref("web")),
        )

    async def foreseen():
        answer = await stack.client.ok("PUT", f"{stack.path}/preview", json={"template": template("10.7.0.9")})
        return {each["resource_name"] for each in answer["resource_changes"]["updated"]}

    stack = await stoker.create(template("10.7.0.8"))
    assert await foreseen() == {"web", "link"}
    await stack.update(template("10.7.0.9"))
    assert await leads_to(cloud, stack) == "10.7.0.9"
    assert await foreseen() == set()
    earlier = {event["id"] for event in await stack.events()}
    await stack.update(template("10.7.0.9"))
    assert {event["resource_name"] for event in await stack.events() if event["id"] not in earlier} == {stack.name}
    await stack.delete()


async def test_a_subnet_grows(stoker, cloud):
    stack = await stoker.create(hot(**small_network("10.7.1.0/24")))
    await stack.update(hot(**small_network("10.7.0.0/23")))
    assert (await shown(cloud, "networks", stack, "net"))["subnets"] == [await stack.physical_id("subnet")]
    assert (await shown(cloud, "subnets", stack, "subnet"))["cidr"] == "10.7.0.0/23"
    await stack.delete()
