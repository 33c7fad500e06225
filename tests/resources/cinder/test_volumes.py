"""Volumes, their types and their attachments."""

from tests.support.compute import failure, holders, is_gone, require_admin, resource, server, show_volume, unique
from tests.support.optional import drifted, physical_ids
from tests.support.stories import hot, ref


def volume(**properties):
    return resource("Cinder::Volume", **{"size": 1} | properties)


def attachment(server_name="web", volume_name="data"):
    return resource("Cinder::VolumeAttachment", instance_uuid=ref(server_name), volume_id=ref(volume_name))


async def test_a_volume_changes_in_place_and_survives_an_update_that_fails(stoker, cloud, names):
    def stack_with(**properties):
        return hot({"data": ["data"]}, data=volume(imageRef=names.image, **properties))

    stack = await stoker.create(stack_with(metadata={"a": "b"}, description="first", read_only=True))
    volume_id, shown = await stack.physical_id("data"), (await stack.outputs())["data"]
    assert (shown["size"], shown["status"], shown["bootable"], shown["snapshot_id"]) == (
        "1",
        "available",
        "true",
        "None",
    )
    assert shown["metadata_values"] == {"a": "b", "readonly": "True"}

    await stack.update(stack_with(size=3, name="renamed", metadata={"c": 4}))
    await stack.update(stack_with(size=2), expect="UPDATE_FAILED")
    assert "Shrinking volume is not supported" in await stack.reason()
    await stack.update(stack_with(size=3, name="renamed", metadata={"c": 4}))
    shown = (await stack.outputs())["data"]
    assert await stack.physical_id("data") == volume_id
    assert (shown["size"], shown["display_name"], shown["display_description"] or None) == ("3", "renamed", None)
    assert shown["metadata_values"] == {"c": "4", "readonly": "False"}
    await stack.delete()
    assert await is_gone(cloud, "block-storage", f"/volumes/{volume_id}")


async def test_a_volume_that_finds_no_room_fails_with_cinders_reason(stoker, cloud):
    stack = await stoker.create(hot(data=volume(size=2_000_000_000)), expect="CREATE_FAILED")
    volume_id = await stack.physical_id("data")
    assert "Could not find any available weighted backend" in await stack.reason()
    await stack.delete()
    assert await is_gone(cloud, "block-storage", f"/volumes/{volume_id}")


async def test_an_attached_volume_grows_turns_read_only_and_follows_a_new_server(stoker, cloud, names):
    def stack_with(text, more=None, **properties):
        parts = {"web": server(names, user_data=text), "data": volume(**properties), "link": attachment()}
        return hot(**parts, **more or {})

    stack = await stoker.create(stack_with("one"))
    first, volume_id = await stack.physical_id("web"), await stack.physical_id("data")
    await stack.update(stack_with("one", size=2, read_only=True))
    shown = await show_volume(cloud, volume_id)
    assert (shown["size"], shown["metadata"]["readonly"], await holders(cloud, volume_id)) == (2, "True", [first])

    doomed = stack_with("two", {"bad": failure("link")}, size=2, read_only=True)
    await stack.update(doomed, disable_rollback=False, expect="ROLLBACK_COMPLETE")
    assert await holders(cloud, volume_id) == [first]

    await stack.update(stack_with("two", size=2, read_only=True))
    assert await holders(cloud, volume_id) == [await stack.physical_id("web")] != [first]
    await stack.delete()


async def test_an_attachment_is_renamed_moved_to_another_volume_and_removed(stoker, cloud, names):
    def stack_with(**links):
        return hot(web=server(names), data=volume(), other=volume(), **links)

    async def attached():
        return [name for name in ("data", "other") if await holders(cloud, await stack.physical_id(name))]

    stack = await stoker.create(stack_with(link=attachment()))
    await stack.update(stack_with(renamed=attachment()))
    assert await attached() == ["data"]
    await stack.update(stack_with(renamed=attachment(volume_name="other")))
    assert await attached() == ["other"]
    await stack.update(stack_with())
    assert await attached() == []


async def test_a_suspended_stack_with_an_attached_volume_is_deleted(stoker, cloud, names):
    stack = await stoker.create(hot(web=server(names), data=volume(), link=attachment()))
    volume_id = await stack.physical_id("data")
    await stack.act("suspend")
    await stack.delete()
    assert await is_gone(cloud, "block-storage", f"/volumes/{volume_id}")


async def test_a_volume_that_broke_while_growing_is_never_replaced(stoker, sandbox):
    stack = await stoker.create(hot(data=volume()))
    found = sandbox.objects("volumes")[await stack.physical_id("data")]
    found["status"] = "error_extending"
    for _ in range(2):
        await stack.update(hot(data=volume(size=2)), expect="UPDATE_FAILED")
        assert "error_extending" in await stack.reason()
    found["status"] = "available"
    await stack.update(hot(data=volume(size=2)))
    assert (await stack.physical_id("data"), found["size"]) == (found["id"], 2)


async def test_lost_replies_attach_once_and_still_detach(stoker, sandbox, names):
    sandbox.pace("servers", ready=0.1)
    for method in ("POST", "DELETE"):
        sandbox.drop_reply(method, "/os-volume_attachments")
    stack = await stoker.create(hot(web=server(names), data=volume(), link=attachment()))
    await stack.update(hot(web=server(names), data=volume()))
    assert len(sandbox.calls_to("POST", "/os-volume_attachments")) == 1
    assert sandbox.objects("volumes")[await stack.physical_id("data")]["status"] == "available"


async def test_an_attachment_is_watched_in_cinder_and_nova_is_asked_only_whether_it_has_gone(stoker, sandbox, names):
    stack = await stoker.create(hot(web=server(names), data=volume(), link=attachment()))
    await stack.delete()
    calls = [(call.method, call.status) for call in sandbox.calls_to("*", "/os-volume_attachments")]
    assert calls == [("POST", 200), ("DELETE", 202), ("GET", 404)]


async def test_the_snapshot_policy_leaves_a_backup_from_which_a_volume_is_made(stoker, sandbox):
    stack = await stoker.create(hot(data=volume(size=5) | {"deletion_policy": "Snapshot"}))
    volume_id = await stack.physical_id("data")
    sandbox.drop_reply("POST", "/backups$")
    await stack.delete()
    (backup,) = [found for found in sandbox.objects("volume_backups").values() if found["volume_id"] == volume_id]
    assert volume_id not in sandbox.objects("volumes")

    again = await stoker.create(
        hot({"size": ["data", "size"]}, data=resource("Cinder::Volume", backup_id=backup["id"]))
    )
    assert await again.outputs() == {"size": "5"}

    other = await stoker.create(hot(data=volume(size=5, name="mine")))
    await other.update(hot(data=volume(size=5, name="mine", backup_id=backup["id"])))
    assert len(sandbox.calls_to("POST", "/restore")) == 1


async def test_a_volume_is_kept_if_its_backup_fails(stoker, sandbox):
    stack = await stoker.create(hot(data=volume() | {"deletion_policy": "Snapshot"}))
    sandbox.fail("POST", "/backups$", 413, "The backup quota is used up.")
    await stack.delete(expect="DELETE_FAILED")
    assert await stack.physical_id("data") in sandbox.objects("volumes")


async def test_a_volume_is_retyped_and_its_type_is_changed_and_limited(stoker, cloud):
    await require_admin(cloud)
    slow, fast = unique("slow"), unique("fast")

    def stack_with(chosen, specs, **properties):
        return hot(
            {"type": ["data", "volume_type"]},
            slow=resource("Cinder::VolumeType", name=slow, **properties),
            fast=resource("Cinder::VolumeType", name=fast),
            limits=resource("Cinder::QoSSpecs", specs=specs),
            limited=resource("Cinder::QoSAssociation", qos_specs=ref("limits"), volume_types=[ref("slow")]),
            data=volume(volume_type=ref(chosen)) | {"depends_on": ["slow", "limited"]},
        )

    stack = await stoker.create(stack_with("fast", {"read_iops_sec": 5}, metadata={"mine:a": "1"}))
    volume_id, limits = await stack.physical_id("data"), await stack.physical_id("limits")
    private = {"is_public": False, "projects": [(await cloud.account()).project_id], "metadata": {"mine:b": 2}}
    await stack.update(stack_with("slow", {"write_iops_sec": 6}, **private))
    kind = (await cloud.get("block-storage", f"/types/{await stack.physical_id('slow')}"))["volume_type"]
    assert (await stack.outputs(), await stack.physical_id("data")) == ({"type": slow}, volume_id)
    assert (kind["is_public"], kind["extra_specs"], kind["qos_specs_id"]) == (False, {"mine:b": "2"}, limits)
    assert (await cloud.get("block-storage", f"/qos-specs/{limits}"))["qos_specs"]["specs"] == {"write_iops_sec": "6"}
    await stack.delete()
    assert await is_gone(cloud, "block-storage", f"/types/{kind['id']}")


async def test_encryption_is_set_changed_and_removed_from_a_type_that_stays(stoker, cloud):
    await require_admin(cloud)
    kind = resource("Cinder::VolumeType", name=unique("secret"))

    def encrypted(**properties):
        lock = resource("Cinder::EncryptedVolumeType", volume_type=ref("kind"), provider="luks", **properties)
        return hot(kind=kind, lock=lock)

    stack = await stoker.create(encrypted(key_size=512, cipher="aes-xts-plain64"))
    path = f"/types/{await stack.physical_id('lock')}/encryption"
    await stack.update(encrypted(key_size=256))
    shown = await cloud.get("block-storage", path)
    assert (shown["key_size"], shown["cipher"], shown["control_location"]) == (256, None, "front-end")
    await stack.update(hot(kind=kind))
    assert await cloud.get("block-storage", path) == {}


async def test_a_volume_needs_a_size_or_a_source(stoker):
    assert "needs a size" in await stoker.refusal(hot(data=resource("Cinder::Volume")))


async def test_every_page_of_volume_types_is_read(cloud):
    await require_admin(cloud)
    made = (await cloud.post("block-storage", "/types", {"volume_type": {"name": unique("paged")}}))["volume_type"]
    try:
        paged = await cloud.list("block-storage", "/types", "volume_types", query={"limit": 1})
        assert len(paged) > 1 and made["id"] in [found["id"] for found in paged]
    finally:
        await cloud.delete("block-storage", f"/types/{made['id']}")


async def test_a_delete_waits_for_a_volume_that_is_being_moved(stoker, sandbox):
    stack = await stoker.create(hot(disk=resource("Cinder::Volume", size=1)))
    volume = sandbox.objects("volumes")[await stack.physical_id("disk")]
    volume["status"] = "maintenance"
    sandbox.world.schedule(0.4, "volumes", volume["id"], "become", {"status": "available"})
    await stack.delete()
    assert [call.status for call in sandbox.calls_to("DELETE", "/volumes/")] == [202]


async def test_multiattach_is_met_by_a_type_that_has_it_and_fails_without(stoker, cloud):
    await require_admin(cloud)
    kind = resource("Cinder::VolumeType", name=unique("many"), metadata={"multiattach": "<is> True"})
    stack = await stoker.create(hot(kind=kind, data=volume(volume_type=ref("kind"), multiattach=True)))
    assert (await show_volume(cloud, await stack.physical_id("data")))["multiattach"] is True
    await stack.delete()
    stack = await stoker.create(hot(data=volume(multiattach=True)), expect="CREATE_FAILED")
    assert "needs a volume_type" in await stack.reason()
    await stack.delete()


async def test_a_copy_takes_its_size_from_its_source(stoker, cloud):
    stack = await stoker.create(hot(data=volume(size=2), copy=resource("Cinder::Volume", source_volid=ref("data"))))
    copy = await show_volume(cloud, await stack.physical_id("copy"))
    assert (copy["size"], copy["source_volid"]) == (2, await stack.physical_id("data"))
    await stack.delete()


async def test_a_private_type_is_found_by_name_and_changed_specs_are_mended(stoker, cloud):
    await require_admin(cloud)
    name = unique("private")
    parts = {
        "kind": resource("Cinder::VolumeType", name=name, is_public=False, metadata={"mine:a": 1}),
        "limits": resource("Cinder::QoSSpecs", specs={"read_iops_sec": 5}),
    }
    limited = resource("Cinder::QoSAssociation", qos_specs=ref("limits"), volume_types=[name]) | {"depends_on": "kind"}
    stack = await stoker.create(hot(**parts))
    await stack.update(hot(**parts, limited=limited))
    assert await drifted(stack) == set()
    ids = await physical_ids(stack)
    kind, limits = f"/types/{ids['kind']}", f"/qos-specs/{ids['limits']}"
    await cloud.post("block-storage", f"{kind}/extra_specs", {"extra_specs": {"mine:a": "2"}})
    await cloud.put("block-storage", limits, {"qos_specs": {"read_iops_sec": "6"}})
    await cloud.get("block-storage", f"{limits}/disassociate", query={"vol_type_id": ids["kind"]})

    await stack.patch(converge=True)
    found = (await cloud.get("block-storage", kind))["volume_type"]
    assert (found["extra_specs"], found["qos_specs_id"]) == ({"mine:a": "1"}, ids["limits"])
    assert (await cloud.get("block-storage", limits))["qos_specs"]["specs"] == {"read_iops_sec": "5"}
    await stack.delete()


async def test_a_volume_on_offer_to_another_project_is_healthy(stoker, sandbox):
    stack = await stoker.create(hot(data=volume()))
    found = sandbox.objects("volumes")[await stack.physical_id("data")]
    found["status"] = "awaiting-transfer"
    await stack.act("check")
    await stack.update(hot(data=volume(name="parcel")))
    assert found["name"] == "parcel"
    found["status"] = "available"
    await stack.delete()
