"""These run only on the sandbox, whose Glance downloads nothing."""

from tests.support.compute import ref, resource, server, template
from tests.support.waiting import eventually

FIXED = {"location": "https://images.invalid/disk.qcow2", "disk_format": "qcow2", "container_format": "bare"}


async def test_an_image_is_imported_once_boots_a_server_and_changes_in_place(stoker, sandbox, names):
    def stack_with(**properties):
        return template(
            image=resource("Glance::WebImage", **FIXED, **properties), web=server(names, image=ref("image"))
        )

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
    stack = await stoker.create(template(image=resource("Glance::WebImage", **FIXED)), expect=None)
    image = await eventually(
        lambda: next((i for i in sandbox.objects("images").values() if i["status"] == "importing"), None)
    )
    sandbox.world.collections["images"].end_import(image, "queued")  # with one store, Glance notes no failure
    await stack.wait("CREATE_FAILED")
    assert "could not download" in await stack.reason()
    await stack.delete()
