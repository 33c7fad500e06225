"""Snapshots and restore."""

import pytest

from tests.support.stories import attr, resource, template, thing
from tests.support.waiting import eventually


async def take(stack, expect="SNAPSHOT_COMPLETE"):
    made = await stack.client.ok("POST", f"{stack.path}/snapshots", json={"name": "before"})
    await stack.wait(expect)
    return f"{stack.path}/snapshots/{made['id']}"


async def restore(stack, path):
    await stack.client.request("POST", f"{path}/restore")
    await stack.wait("RESTORE_COMPLETE")


@pytest.fixture
async def with_volume(stoker, sandbox):
    files = {"disk.yaml": template(volume=resource("OS::Cinder::Volume", size=1))}
    return await stoker.create(template(disk=resource("disk.yaml")), files=files)


async def test_a_restore_goes_back_to_the_goal_of_the_snapshot(stoker):
    stack = await stoker.create(template({"a": attr("a", "output")}, a=thing(value="old")))
    path = await take(stack)
    await stack.update(template(b=thing()))

    await restore(stack, path)

    assert await stack.outputs() == {"a": "old"}
    [listed] = (await stoker.ok("GET", f"{stack.path}/snapshots"))["snapshots"]
    assert (listed["name"], listed["status"], list(listed["data"]["resources"])) == ("before", "COMPLETE", ["a"])
    await stoker.ok("DELETE", path)
    assert (await stoker.request("GET", path)).status == 404


async def test_a_volume_is_restored_from_its_backup_and_the_next_update_leaves_it_alone(with_volume, sandbox):
    path = await take(with_volume)

    await restore(with_volume, path)
    assert len(sandbox.calls_to("POST", "/backups/.*/restore")) == 1

    sandbox.calls.clear()
    await with_volume.patch()
    assert [call for call in sandbox.calls if call.method != "GET"] == []


@pytest.mark.parametrize("with_the_stack", [False, True])
async def test_what_a_snapshot_saved_goes_with_it(with_volume, stoker, sandbox, with_the_stack):
    before = set(sandbox.objects("volume_backups"))
    path = await take(with_volume)
    assert len(set(sandbox.objects("volume_backups")) - before) == 1

    async def gone():
        return (await stoker.request("GET", path)).status == 404

    await (with_volume.delete() if with_the_stack else stoker.ok("DELETE", path))

    await eventually(gone)
    assert set(sandbox.objects("volume_backups")) == before


async def test_a_failed_snapshot_says_so_and_cannot_be_restored(with_volume, stoker, sandbox):
    sandbox.fail("POST", "/backups$", 400, "No room for backups.")

    path = await take(with_volume, "SNAPSHOT_FAILED")

    shown = (await stoker.ok("GET", path))["snapshot"]
    assert shown["status"] == "FAILED"
    assert "No room for backups." in shown["status_reason"]
    assert (await stoker.request("POST", f"{path}/restore")).status == 400
