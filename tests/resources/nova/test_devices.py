"""A server's interfaces and disks, and how they pass to its successor."""

import json

import pytest

from tests.support.compute import (
    UNBOOTABLE,
    failure,
    holders,
    is_gone,
    network,
    ports,
    resource,
    server,
    show_server,
    show_volume,
)
from tests.support.stories import hot, ref
from tests.support.waiting import eventually

ON_NET, ON_SUBNET = {"network": ref("net")}, {"subnet": ref("subnet")}


async def addresses(cloud, server_id):
    """The id of the port that has each address."""
    return {
        ip["ip_address"]: port["id"] for port in await ports(cloud, device_id=server_id) for ip in port["fixed_ips"]
    }


def routed():
    return network() | {
        "router": resource("Neutron::Router", external_gateway_info={"network": "public"}),
        "link": resource("Neutron::RouterInterface", router=ref("router"), subnet=ref("subnet")),
    }


async def test_each_kind_of_entry_gives_an_interface_and_no_port_is_left(stoker, cloud, names):
    extras = {"mac_address": "fa:16:3e:07:07:07", "allowed_address_pairs": [{"ip_address": "10.7.0.250"}]}
    nics = [
        {"uuid": ref("net"), "fixed_ip": "10.7.0.101"},
        ON_SUBNET | {"fixed_ip": "10.7.0.102"},
        ON_NET | {"fixed_ip": "10.7.0.103", "port_extra_properties": extras},
    ]
    web = server(names, networks=nics, security_groups=[ref("group")])
    stack = await stoker.create(
        hot(
            {"web": ["web"], "first": ["web", "first_address"]},
            **network(),
            group=resource("Neutron::SecurityGroup"),
            web=web,
        )
    )
    net, outputs = await stack.physical_id("net"), await stack.outputs()
    made = {port["fixed_ips"][0]["ip_address"]: port for port in await ports(cloud, network_id=net)}

    assert outputs["web"]["networks"][net] == ["10.7.0.101", "10.7.0.102", "10.7.0.103"]
    assert outputs["first"] == "10.7.0.101"
    first = outputs["web"]["addresses"][net][0]
    assert (first["port"], first["subnets"][0]["cidr"]) == (made["10.7.0.101"]["id"], "10.7.0.0/24")
    assert outputs["web"]["networks"][first["network"]["name"]] == outputs["web"]["networks"][net]
    assert made["10.7.0.103"]["mac_address"] == extras["mac_address"]
    assert {tuple(port["security_groups"]) for port in made.values()} == {(await stack.physical_id("group"),)}
    await stack.delete()
    assert not await ports(cloud, network_id=net)


async def test_an_update_keeps_the_ports_that_still_suit_and_leaves_a_strangers_alone(stoker, cloud, names):
    def stack_with(*nics):
        return hot(**network(), web=server(names, networks=list(nics)))

    one, two, three = ({"fixed_ip": f"10.7.0.{host}"} for host in (101, 102, 103))
    stack = await stoker.create(stack_with(ON_NET | one, ON_SUBNET | two))
    server_id, net = await stack.physical_id("web"), await stack.physical_id("net")
    by_hand = {"net_id": net, "fixed_ips": [{"ip_address": "10.7.0.200"}]}
    await cloud.post("compute", f"/servers/{server_id}/os-interface", {"interfaceAttachment": by_hand})
    before = await addresses(cloud, server_id)

    pairs = {"port_extra_properties": {"allowed_address_pairs": [{"ip_address": "10.7.0.250"}]}}
    await stack.update(stack_with(ON_NET | three, ON_SUBNET | one | pairs))
    after = await addresses(cloud, server_id)
    assert sorted(after) == ["10.7.0.101", "10.7.0.103", "10.7.0.200"]
    assert after["10.7.0.101"] == before["10.7.0.101"]
    assert (await ports(cloud, id=after["10.7.0.101"]))[0]["allowed_address_pairs"][0]["ip_address"] == "10.7.0.250"

    await stack.update(stack_with({"allocate_network": "none"}))
    assert [port["id"] for port in await ports(cloud, network_id=net)] == [before["10.7.0.200"]]
    await stack.delete()


async def test_a_successor_takes_the_port_address_and_volume_and_a_rollback_gives_them_back(stoker, cloud, names):
    def stack_with(flavor, **more):
        nics = [{"port": ref("port")}, ON_NET | {"fixed_ip": "10.7.0.102"}]
        disks = [{"device_name": "vdb", "volume_id": ref("data")}]
        return hot(
            **network(),
            port=resource("Neutron::Port", network=ref("net"), fixed_ips=[{"ip_address": "10.7.0.101"}]),
            data=resource("Cinder::Volume", size=1),
            web=server(names, flavor=flavor, flavor_update_policy="REPLACE", networks=nics, block_device_mapping=disks),
            **more,
        )

    async def holds_everything(server_id):
        held = await addresses(cloud, server_id)
        assert (sorted(held), held["10.7.0.101"]) == (["10.7.0.101", "10.7.0.102"], await stack.physical_id("port"))
        assert await holders(cloud, await stack.physical_id("data")) == [server_id]
        assert await stack.physical_id("web") == server_id

    stack = await stoker.create(stack_with(names.flavor))
    original = await stack.physical_id("web")

    await stack.update(stack_with(UNBOOTABLE), expect="UPDATE_FAILED")
    broken = await stack.physical_id("web")
    await stack.update(stack_with(names.flavor))
    await holds_everything(original)
    assert await is_gone(cloud, "compute", f"/servers/{broken}")

    doomed = stack_with(names.larger_flavor, bad=failure("web"))
    await stack.update(doomed, disable_rollback=False, expect="ROLLBACK_COMPLETE")
    await holds_everything(original)

    await stack.update(stack_with(names.larger_flavor))
    assert await is_gone(cloud, "compute", f"/servers/{original}")
    await holds_everything(await stack.physical_id("web"))
    await stack.delete()


async def test_a_root_volume_cannot_pass_on_and_its_server_is_left_as_it_was(stoker, cloud, names):
    def stack_with(text):
        devices = {"networks": [{"port": ref("port")}], "block_device_mapping_v2": [{"volume_id": ref("root")}]}
        return hot(
            **network(),
            port=resource("Neutron::Port", network=ref("net")),
            root=resource("Cinder::Volume", size=1, image=names.image),
            web=server(names, image=None, user_data=text, **devices),
        )

    stack = await stoker.create(stack_with("one"))
    original = await stack.physical_id("web")
    await stack.update(stack_with("two"), expect="UPDATE_FAILED")
    assert "which Nova cannot detach" in await stack.reason()
    assert list((await addresses(cloud, original)).values()) == [await stack.physical_id("port")]
    await stack.update(stack_with("one"))
    assert await stack.physical_id("web") == original


@pytest.mark.parametrize("from_heat", [False, True])
async def test_an_adopted_server_still_takes_its_own_port_with_it(start_stoker, sandbox, cloud, names, from_heat):
    stoker = await start_stoker(abandon_and_adopt=True)
    wanted = hot(**network(), web=server(names, networks=[ON_SUBNET]))
    stack = await stoker.create(wanted)
    (port,) = await ports(cloud, device_id=await stack.physical_id("web"))
    exported = await stoker.ok("DELETE", f"{stack.path}/abandon")
    if from_heat:
        exported["resources"]["web"]["resource_data"] = {"internal_ports": json.dumps([{"id": port["id"]}])}
    adopted = await stoker.create(wanted, adopt_stack_data=json.dumps(exported), expect="ADOPT_COMPLETE")
    await adopted.delete()
    assert port["id"] not in sandbox.objects("ports")


async def test_a_request_that_nova_refuses_leaves_no_port_holding_the_address(stoker, cloud, names):
    def stack_with(zone):
        nics = [ON_SUBNET | {"fixed_ip": "10.7.0.101"}]
        return hot(**network(), web=server(names, networks=nics, availability_zone=zone))

    stack = await stoker.create(stack_with("nowhere"), expect="CREATE_FAILED")
    assert "availability zone is not available" in await stack.reason()
    assert not await ports(cloud, network_id=await stack.physical_id("net"))
    await stack.update(stack_with("nova"))


async def test_a_create_that_failed_on_its_floating_ip_is_corrected(stoker, cloud, names):
    wrong = [ON_SUBNET | {"floating_ip": "0b5c9a52-0000-4000-8000-000000000000"}]
    stack = await stoker.create(hot(**network(), web=server(names, networks=wrong)), expect="CREATE_FAILED")
    await stack.update(hot(**network(), web=server(names, networks=[ON_SUBNET], key_name="")))
    (port,) = await ports(cloud, network_id=await stack.physical_id("net"))
    assert port["device_id"] == await stack.physical_id("web")


async def test_floating_ips_follow_the_server(stoker, cloud, names):
    def stack_with(text):
        return hot(
            {"ip": ["old_style", "ip"]},
            **routed(),
            direct=resource("Neutron::FloatingIP", floating_network=names.external_network),
            old_style=resource("Nova::FloatingIP", pool=names.external_network),
            web=server(names, user_data=text, networks=[ON_NET, ON_SUBNET | {"floating_ip": ref("direct")}]),
            pointer=resource("Nova::FloatingIPAssociation", server_id=ref("web"), floating_ip=ref("old_style")),
        )

    stack = await stoker.create(stack_with("one"))
    for text in ("one", "two"):
        await stack.update(stack_with(text))
        found = [
            await cloud.get("network", f"/floatingips/{await stack.physical_id(n)}") for n in ("direct", "old_style")
        ]
        own = await addresses(cloud, await stack.physical_id("web"))
        assert {each["floatingip"]["port_id"] for each in found} == set(own.values())
        assert (await stack.outputs())["ip"] == found[1]["floatingip"]["floating_ip_address"]
    await stack.delete()


async def test_a_server_boots_from_a_volume_that_nova_makes_and_removes(stoker, cloud, names):
    disks = [
        {"image_id": names.image, "volume_size": 2, "delete_on_termination": True, "volume_type": "__DEFAULT__"},
        {"volume_id": ref("data"), "boot_index": -1},
    ]
    web = server(names, image=None, block_device_mapping_v2=disks)
    stack = await stoker.create(hot(data=resource("Cinder::Volume", size=1), web=web))
    shown = await show_server(cloud, await stack.physical_id("web"))
    (root,) = {volume["id"] for volume in shown["os-extended-volumes:volumes_attached"]} - {
        await stack.physical_id("data")
    }
    assert (shown["image"], (await show_volume(cloud, root))["size"]) == ("", 2)
    await stack.delete()
    await eventually(lambda: is_gone(cloud, "block-storage", f"/volumes/{root}"))


async def test_lost_replies_while_interfaces_change_leave_one_port(stoker, sandbox, cloud, names):
    def stack_with(address):
        return hot(**network(), web=server(names, networks=[ON_SUBNET | {"fixed_ip": address}]))

    stack = await stoker.create(stack_with("10.7.0.101"))
    calls = [("DELETE", "/os-interface"), ("POST", "/network/ports$"), ("POST", "/os-interface")]
    faults = [sandbox.drop_reply(*call) for call in calls]
    await stack.update(stack_with("10.7.0.102"))
    (port,) = await ports(cloud, network_id=await stack.physical_id("net"))
    assert [fault.hits for fault in faults] == [1, 1, 1]
    assert await addresses(cloud, await stack.physical_id("web")) == {"10.7.0.102": port["id"]}


async def test_a_server_that_boots_from_a_volume_is_rebuilt_for_new_user_data(stoker, cloud, names):
    def booting(text):
        root = {"image": names.image, "volume_size": 1, "delete_on_termination": True}
        data = {"user_data": text, "user_data_update_policy": "REBUILD"}
        return hot(web=server(names, image=None, block_device_mapping_v2=[root], **data))

    stack = await stoker.create(booting("one"))
    server_id = await stack.physical_id("web")
    await stack.update(booting("two"))
    log = (await cloud.get("compute", f"/servers/{server_id}/os-instance-actions"))["instanceActions"]
    assert await stack.physical_id("web") == server_id and [entry["action"] for entry in log].count("rebuild") == 1
    await stack.delete()
