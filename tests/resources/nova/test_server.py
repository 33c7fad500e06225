"""A server's life, apart from its interfaces and disks."""

import pytest

from stoker.resources.lookups import resolve
from tests.support.compute import (
    UNBOOTABLE,
    failure,
    is_gone,
    network,
    remove_image,
    require_admin,
    resource,
    server,
    show_server,
    unique,
    upload_image,
)
from tests.support.stories import hot, ref
from tests.support.waiting import eventually

OTHER_IMAGE = "cirros-0.3.4-x86_64-uec"


async def actions(cloud, server_id):
    log = await cloud.get("compute", f"/servers/{server_id}/os-instance-actions")
    return [entry["action"] for entry in log["instanceActions"]]


async def test_a_server_gets_what_the_template_says_and_changes_in_place(stoker, cloud, names):
    key = unique("key")

    def stack_with(**properties):
        fixed = {"key_name": ref("key"), "scheduler_hints": {"group": ref("group")}, "config_drive": True}
        return hot(
            {"all": ["web"], "shown": ["web", "show"]},
            key=resource("Nova::KeyPair", name=key),
            group=resource("Nova::ServerGroup", policies=["affinity"]),
            web=server(names, **fixed, **properties),
        )

    stack = await stoker.create(stack_with(metadata={"role": "web", "ports": [80]}, tags=["blue"]))
    server_id, outputs = await stack.physical_id("web"), await stack.outputs()
    shown = await show_server(cloud, server_id)
    assert (shown["status"], shown["key_name"]) == ("ACTIVE", key)
    assert shown["metadata"] == {"role": "web", "ports": "[80]"}
    assert outputs["all"]["tags"] == outputs["shown"]["tags"] == ["blue"]
    assert outputs["all"]["name"].startswith(f"{stack.name}-web-")
    assert outputs["all"]["console_urls"]["novnc"].startswith("http")
    group = await cloud.get("compute", f"/os-server-groups/{await stack.physical_id('group')}")
    assert group["server_group"]["members"] == [server_id]

    await stack.update(stack_with(name="renamed", metadata={"role": "db"}, tags=["green"], admin_pass="new-secret"))
    shown = await show_server(cloud, server_id)
    assert (shown["name"], shown["metadata"]) == ("renamed", {"role": "db"})
    assert (await stack.outputs())["all"]["tags"] == ["green"]

    await stack.act("suspend")
    assert (await show_server(cloud, server_id))["status"] == "SUSPENDED"
    await stack.act("resume")
    assert (await show_server(cloud, server_id))["status"] == "ACTIVE"
    await stack.delete()
    assert await is_gone(cloud, "compute", f"/servers/{server_id}")


async def test_a_server_in_error_fails_with_novas_reason_and_is_still_deleted(stoker, cloud, names):
    after = resource("Heat::Value", value=ref("web"))
    stack = await stoker.create(hot(web=server(names, flavor=UNBOOTABLE), after=after), expect="CREATE_FAILED")
    server_id = await stack.physical_id("web")
    assert "No valid host was found" in await stack.reason()
    assert (await show_server(cloud, server_id))["status"] == "ERROR"
    assert (await stack.resource("after"))["resource_status"] == "INIT_COMPLETE"
    await stack.delete()
    assert await is_gone(cloud, "compute", f"/servers/{server_id}")


async def test_a_server_that_could_join_several_networks_fails_without_retrying(stoker, names):
    web = server(names, networks=None) | {"depends_on": ["one", "two"]}
    nets = dict.fromkeys(("one", "two"), resource("Neutron::Net"))
    stack = await stoker.create(hot(**nets, web=web), expect="CREATE_FAILED")
    assert "Multiple possible networks" in await stack.reason()
    await stack.delete()


async def test_a_corrected_update_replaces_a_server_in_error_with_its_port_and_volume(stoker, cloud, names):
    def stack_with(flavor):
        nics = [{"port": ref("port")}, {"subnet": ref("subnet"), "fixed_ip": "10.7.0.200"}]
        disks = [{"volume_id": ref("root"), "boot_index": 0}]
        return hot(
            **network(),
            port=resource("Neutron::Port", network=ref("net"), fixed_ips=[{"ip_address": "10.7.0.100"}]),
            root=resource("Cinder::Volume", size=1, image=names.image),
            web=server(names, flavor=flavor, image=None, networks=nics, block_device_mapping_v2=disks),
        )

    stack = await stoker.create(stack_with(UNBOOTABLE), expect="CREATE_FAILED")
    broken = await stack.physical_id("web")
    await stack.update(stack_with(names.flavor))
    assert (await show_server(cloud, await stack.physical_id("web")))["status"] == "ACTIVE"
    assert await is_gone(cloud, "compute", f"/servers/{broken}")
    await stack.delete()


async def test_a_resize_is_confirmed_and_one_that_no_host_takes_keeps_the_server(stoker, cloud, names):
    stack = await stoker.create(hot(web=server(names)))
    server_id = await stack.physical_id("web")
    await stack.update(hot(web=server(names, flavor=UNBOOTABLE)), expect="UPDATE_FAILED")
    assert "no host could resize it" in await stack.reason()

    await stack.update(hot(web=server(names, flavor=names.larger_flavor)))
    shown = await show_server(cloud, server_id)
    assert await stack.physical_id("web") == server_id
    assert (shown["status"], shown["flavor"]["original_name"]) == ("ACTIVE", names.larger_flavor)


async def test_a_new_image_rebuilds_once_and_a_retired_one_bothers_nobody(stoker, cloud, names):
    image = await upload_image(cloud)
    stack = await stoker.create(hot(web=server(names)))
    server_id = await stack.physical_id("web")
    await stack.update(hot(web=server(names, image=image)))
    assert (await show_server(cloud, server_id))["image"]["id"] == await resolve(cloud, "glance.image", image)

    await remove_image(cloud, image)
    await stack.update(hot(web=server(names, image=image, metadata={"unrelated": "change"})))
    assert await stack.physical_id("web") == server_id
    assert (await actions(cloud, server_id)).count("rebuild") == 1
    await stack.delete()


async def test_an_update_that_failed_after_its_rebuild_is_repeated_without_another(stoker, cloud, names):
    def stack_with(address, **properties):
        nics = [{"subnet": ref("subnet"), "fixed_ip": address}]
        return hot(**network(), web=server(names, networks=nics, user_data_update_policy="REBUILD", **properties))

    stack = await stoker.create(stack_with("10.7.0.100", user_data="one"))
    server_id = await stack.physical_id("web")
    await stack.update(stack_with("10.99.0.1", image=OTHER_IMAGE, user_data="two"), expect="UPDATE_FAILED")
    await stack.update(stack_with("10.7.0.101", image=OTHER_IMAGE, user_data="two"))
    assert await stack.physical_id("web") == server_id
    assert (await actions(cloud, server_id)).count("rebuild") == 1


@pytest.mark.parametrize(
    ("change", "replaced", "boots_with"),
    [
        ({"user_data": "two"}, True, "two"),
        ({"user_data": "two", "user_data_update_policy": "REBUILD"}, False, "two"),
        ({"user_data": "two", "user_data_update_policy": "IGNORE"}, False, "one"),
        ({"image": OTHER_IMAGE, "image_update_policy": "REPLACE"}, True, "one"),
        ({"flavor": "m1.small", "flavor_update_policy": "REPLACE"}, True, "one"),
        ({"flavor": "1", "image_update_policy": "REBUILD"}, False, "one"),
    ],
)
async def test_the_policies_choose_what_a_change_does(stoker, sandbox, names, change, replaced, boots_with):
    first = {"user_data_format": "RAW", "user_data": "one"}
    stack = await stoker.create(hot(web=server(names, **first)))
    before = await stack.physical_id("web")
    await stack.update(hot(web=server(names, **first | change)))
    after = await stack.physical_id("web")
    assert (after != before, before not in sandbox.objects("servers")) == (replaced, replaced)
    assert sandbox.objects("servers")[after]["_user_data"] == boots_with


async def test_a_stopped_server_is_updated_and_stays_stopped(stoker, cloud, names):
    stack = await stoker.create(hot(web=server(names)))
    server_id = await stack.physical_id("web")
    await cloud.post("compute", f"/servers/{server_id}/action", {"os-stop": None})
    await stack.update(hot(web=server(names, name="resting")))
    shown = await show_server(cloud, server_id)
    assert (shown["name"], shown["status"]) == ("resting", "SHUTOFF")
    await stack.act("check")


async def test_a_server_deleted_by_hand_does_not_stop_the_stacks_delete(stoker, cloud, names):
    stack = await stoker.create(hot(**network(), web=server(names, networks=[{"subnet": ref("subnet")}])))
    path = f"/servers/{await stack.physical_id('web')}"
    await cloud.delete("compute", path)
    await eventually(lambda: is_gone(cloud, "compute", path))
    await stack.delete()


@pytest.mark.parametrize("lost", ["/compute/servers$", "/network/ports$"])
async def test_a_lost_reply_makes_no_second_server_or_port(stoker, sandbox, names, lost):
    before = {table: set(sandbox.objects(table)) for table in ("servers", "ports")}
    fault = sandbox.drop_reply("POST", lost)
    stack = await stoker.create(hot(**network(), web=server(names, networks=[{"subnet": ref("subnet")}])))
    assert fault.hits == 1
    assert [len(sandbox.objects(table).keys() - ids) for table, ids in before.items()] == [1, 1]
    await stack.delete()
    assert not any(sandbox.objects(table).keys() - ids for table, ids in before.items())


@pytest.mark.parametrize(
    ("change", "sent"),
    [
        ({"image": OTHER_IMAGE}, ["rebuild"]),
        ({"user_data": "two", "user_data_update_policy": "REBUILD"}, ["rebuild"]),
        ({"flavor": "m1.small"}, ["resize", "confirmResize"]),
    ],
)
async def test_an_action_whose_reply_was_lost_is_not_sent_again(stoker, sandbox, names, change, sent):
    stack = await stoker.create(hot(web=server(names)))
    sandbox.pace("servers", ready=0.15)
    sandbox.drop_reply("POST", "/servers/.*/action", times=len(sent))
    await stack.update(hot(web=server(names, **change)))
    assert [next(iter(call.body)) for call in sandbox.calls_to("POST", "/servers/.*/action")] == sent


async def test_a_rollback_resizes_back(stoker, sandbox, names):
    stack = await stoker.create(hot(web=server(names)))
    broken = hot(web=server(names, flavor="m1.medium"), bad=failure("web"))
    await stack.update(broken, disable_rollback=False, expect="ROLLBACK_COMPLETE")
    found = sandbox.objects("servers")[await stack.physical_id("web")]
    assert (found["status"], found["_flavor"]["name"]) == ("ACTIVE", names.flavor)


async def test_a_delete_that_nova_gives_up_fails_and_can_be_repeated(stoker, sandbox, names):
    stack = await stoker.create(hot(web=server(names)))
    found = sandbox.objects("servers")[await stack.physical_id("web")]
    sandbox.pace("servers", gone=600)
    await stack.delete(expect=None)
    await eventually(lambda: found["OS-EXT-STS:task_state"] == "deleting")
    sandbox.world.collections["servers"].break_down(found, "The hypervisor is stuck.")
    await stack.wait("DELETE_FAILED")
    assert "The hypervisor is stuck." in await stack.reason()
    sandbox.reset()
    await stack.delete()


async def test_a_server_is_really_removed_where_the_cloud_would_keep_it(stoker, sandbox, names, monkeypatch):
    monkeypatch.setattr(sandbox.world.collections["servers"], "keeps_deleted", True)
    stack = await stoker.create(hot(**network(), web=server(names, networks=[{"network": ref("net")}])))
    server_id = await stack.physical_id("web")
    await stack.delete()
    assert server_id not in sandbox.objects("servers")


async def test_a_restore_rebuilds_the_server_from_its_snapshot(stoker, sandbox, names):
    stack = await stoker.create(hot(web=server(names)))
    found = sandbox.objects("servers")[await stack.physical_id("web")]
    path = f"{stack.path}/snapshots/{(await stoker.ok('POST', f'{stack.path}/snapshots', json={}))['id']}"
    await stack.wait("SNAPSHOT_COMPLETE")
    await stoker.ok("POST", f"{path}/restore")
    await stack.wait("RESTORE_COMPLETE")
    image_id = found["image"]["id"]
    assert sandbox.objects("images")[image_id]["instance_uuid"] == found["id"]
    await stack.patch()
    assert found["image"]["id"] == image_id
    await stack.delete()
    await eventually(lambda: image_id not in sandbox.objects("images"))


async def test_converging_undoes_changes_by_hand_and_nothing_else(stoker, sandbox, cloud, names):
    wanted = hot(
        web=server(names, name="web", metadata={"size": 1}, tags=["b", "a"], key_name=ref("key")),
        key=resource("Nova::KeyPair", name=unique("key"), type="ssh"),
        group=resource("Nova::ServerGroup", name="group"),
        size=resource("Nova::Flavor", ram=64, vcpus=1, flavorid="auto"),
        kind=resource("Cinder::VolumeType", name=unique("kind"), description="Slow"),
        data=resource("Cinder::Volume", size=1, name="", description="", metadata={"a": 1}, read_only=False),
    )
    stack = await stoker.create(wanted)
    sandbox.calls.clear()
    await stack.update(wanted, converge=True)
    assert [(call.method, call.path) for call in sandbox.calls if call.method != "GET"] == []

    found = sandbox.objects("servers")[await stack.physical_id("web")]
    found.update(name="other", metadata={})
    await stack.update(wanted, converge=True)
    assert (found["name"], found["metadata"]) == ("web", {"size": "1"})


async def test_the_snapshot_policy_leaves_an_image_behind(stoker, sandbox, names):
    stack = await stoker.create(hot(web=server(names) | {"deletion_policy": "Snapshot"}))
    server_id = await stack.physical_id("web")
    sandbox.drop_reply("POST", "/servers/.*/action")
    await stack.delete()
    images = [image for image in sandbox.objects("images").values() if image.get("instance_uuid") == server_id]
    assert [image["status"] for image in images] == ["active"]
    assert server_id not in sandbox.objects("servers")


@pytest.mark.parametrize(
    ("properties", "complaint"),
    [
        ({"image": None}, "neither an image nor a volume"),
        ({"image": "no-such-image"}, "could not be found"),
        ({"key_name": "no-such-key"}, "could not be found"),
        ({"networks": [{"fixed_ip": "10.0.0.9"}]}, "needs one of"),
        ({"networks": [{"allocate_network": "none"}, {"network": "public"}]}, "stands alone"),
        ({"networks": [{"network": "public", "floating_ip": "x"}]}, 'needs a "port" or a "subnet"'),
        ({"block_device_mapping": [{"device_name": "vdb"}]}, "A block device needs one of"),
        ({"block_device_mapping_v2": [{"swap_size": 1, "ephemeral_size": 1}]}, "has one source"),
        ({"block_device_mapping_v2": [{"image": "cirros", "volume_size": 1}]}, "several things to boot from"),
    ],
)
async def test_a_server_that_cannot_work_is_refused_beforehand(stoker, names, properties, complaint):
    assert complaint in await stoker.refusal(hot(web=server(names, **properties)))


async def test_a_server_takes_as_many_tags_as_nova_allows(stoker, cloud, names):
    def tagged(stem):
        return hot(web=server(names, tags=[f"{stem}{number}" for number in range(50)]))

    stack = await stoker.create(tagged("a"))
    for stem in "ab":
        await stack.update(tagged(stem))
        tags = (await show_server(cloud, await stack.physical_id("web")))["tags"]
        assert set(tags) == {f"{stem}{number}" for number in range(50)}
    await stack.delete()


async def test_what_nova_has_no_place_for_is_refused(stoker, names):
    assert "reservation_id" in await stoker.refusal(hot(web=server(names, reservation_id="r-12345678")))
    assert "needs a policy" in await stoker.refusal(hot(group=resource("Nova::ServerGroup", policies=[])))


async def test_of_several_policies_a_server_group_takes_the_first(stoker, cloud):
    stack = await stoker.create(hot(group=resource("Nova::ServerGroup", policies=["affinity", "soft-affinity"])))
    shown = await cloud.get("compute", f"/os-server-groups/{await stack.physical_id('group')}", version="2.64")
    assert shown["server_group"]["policy"] == "affinity"
    await stack.delete()


async def test_a_server_boots_with_files_local_disks_and_a_tagged_interface(stoker, cloud, names):
    await require_admin(cloud)
    disk = {"ephemeral_size": 1, "ephemeral_format": "ext4", "device_type": "disk", "disk_bus": "virtio"}
    web = server(
        names,
        flavor=ref("size"),
        networks=[{"network": ref("net"), "tag": "front"}],
        block_device_mapping_v2=[disk, {"swap_size": 16}],
        personality={"/etc/motd": "hello"},
        diskConfig="AUTO",
    )
    size = resource("Nova::Flavor", ram=128, vcpus=1, disk=1, swap=16, ephemeral=1, rxtx_factor=2)
    stack = await stoker.create(hot(**network(), size=size, web=web))
    shown = await show_server(cloud, await stack.physical_id("web"))
    assert (shown["OS-DCF:diskConfig"], shown["flavor"]["swap"], shown["flavor"]["ephemeral"]) == ("AUTO", 16, 1)
    await stack.delete()
