"""These run only on the sandbox, whose Glance downloads nothing."""

from tests.support.compute import resource, server
from tests.support.optional import drifted
from tests.support.stories import hot, ref
from tests.support.waiting import eventually

FIXED = {"location": "https://images.invalid/disk.qcow2", "disk_format": "qcow2", "container_format": "bare"}


async def test_an_image_is_imported_once_boots_a_server_and_changes_in_place(stoker, sandbox, names):
    def stack_with(**properties):
        return hot(image=resource("Glance::WebImage", **FIXED, **properties), web=server(names, image=ref("image")))

    sandbox.pace("images", ready=0.1)
    faults = [sandbox.drop_reply("POST", path) for path in ("/images$", "/import$")]
    stack = await stoker.create(stack_with(os_distro="debian", extra_properties={"a/b": "1"}))
    image = sandbox.objects("images")[await stack.physical_id("image")]
    assert [len(sandbox.calls_to("POST", fault.path)) for fault in faults] == [1, 1]
    assert (image["status"], image["os_distro"], image["a/b"]) == ("active", "debian", "1")

    await stack.update(stack_with(tags=["old"], active=False, visibility="shared", members=["someone"]))
    assert (image["status"], image["tags"], image["_members"]) == ("deactivated", ["old"], {"someone": "accepted"})
    assert not image.keys() & {"os_distro", "a/b"}
    await stack.delete()
    assert image["id"] not in sandbox.objects("images")


async def test_a_download_that_fails_fails_the_resource(stoker, sandbox):
    sandbox.pace("images", ready=600)
    stack = await stoker.create(hot(image=resource("Glance::WebImage", **FIXED)), expect=None)
    image = await eventually(
        lambda: next((i for i in sandbox.objects("images").values() if i["status"] == "importing"), None)
    )
    sandbox.world.collections["images"].end_import(image, "queued")  # with one store, Glance notes no failure
    await stack.wait("CREATE_FAILED")
    assert "could not download" in await stack.reason()
    await stack.delete()


async def test_a_community_image_of_another_owner_is_found_after_a_lost_reply(stoker, sandbox):
    sandbox.drop_reply("POST", "/images$")
    given = resource("Glance::WebImage", **FIXED, visibility="community", owner="a-neighbour")
    stack = await stoker.create(hot(image=given))
    assert sandbox.objects("images")[await stack.physical_id("image")]["owner"] == "a-neighbour"
    await stack.delete()


async def test_what_was_changed_by_hand_is_drift_and_is_put_back(stoker, sandbox):
    wanted = {"tags": ["b", "a"], "os_distro": "debian", "extra_properties": {"cores": 2}}
    stack = await stoker.create(hot(image=resource("Glance::WebImage", **FIXED, **wanted)))
    image = sandbox.objects("images")[await stack.physical_id("image")]
    image["tags"] = ["a", "b"]
    assert await drifted(stack) == set()
    for field, value in {"tags": ["a"], "os_distro": "arch", "cores": "4", "status": "deactivated"}.items():
        image[field] = value
        assert await drifted(stack) == {"image"}, field
    del image["os_distro"]
    assert await drifted(stack) == {"image"}
    assert (image["tags"], image["os_distro"], image["cores"], image["status"]) == (["b", "a"], "debian", "2", "active")
    await stack.delete()
