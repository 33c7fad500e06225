"""From a failed update there is always a way on: back, forward or out."""

import pytest

from tests.support.stories import (
    attr,
    ids,
    in_order,
    net,
    port,
    ref,
    resource,
    statuses,
    story,
    subnet,
    surviving,
    template,
    thing,
)

BEFORE = template(net=net(), subnet=subnet(), port=port("192.0.2.30"))


def moved(start, end):
    pools = [{"start": f"198.51.100.{start}", "end": f"198.51.100.{end}"}]
    return template(net=net(), subnet=subnet("198.51.100.0/24", allocation_pools=pools), port=port("198.51.100.30"))


@pytest.fixture
async def broken(stoker, cloud):
    """A stack whose subnet's replacement only the cloud could refuse, and the ids from before."""
    stack = await stoker.create(BEFORE)
    before = await ids(stack)
    await stack.update(moved(150, 20), expect="UPDATE_FAILED")
    return stack, before


async def test_a_failed_replacement_leaves_the_old_object_in_view(broken):
    stack, before = broken

    subnets = {each["resource_status"]: each["physical_resource_id"] for each in await stack.resources(name="subnet")}

    assert subnets == {"CREATE_COMPLETE": before["subnet"], "CREATE_FAILED": ""}
    assert "198.51.100.150" in await stack.reason()


async def test_after_a_failed_replacement_a_delete_removes_everything_in_order(broken, cloud):
    stack, before = broken

    await stack.delete()

    assert await surviving(cloud, *before.values()) == set()
    events = [event for event in await stack.events(sort_dir="asc") if event["resource_status"] == "DELETE_COMPLETE"]
    assert in_order(
        [event["physical_resource_id"] for event in events], before["port"], before["subnet"], before["net"]
    )


async def test_after_a_failed_replacement_the_old_template_takes_the_old_object_back(broken):
    stack, before = broken

    await stack.update(BEFORE)

    assert await ids(stack) == before
    assert await statuses(stack) == ["net CREATE_COMPLETE", "port CREATE_COMPLETE", "subnet CREATE_COMPLETE"]


async def test_after_a_failed_replacement_a_corrected_update_goes_through(broken, cloud):
    stack, before = broken

    await stack.update(moved(20, 150))

    assert len(await stack.resources()) == 3
    assert await surviving(cloud, *before.values()) == {before["net"], before["port"]}


async def test_a_rollback_reuses_the_old_objects_and_removes_the_new(stoker, cloud):
    stack = await stoker.create(BEFORE)
    before = await ids(stack)
    doomed = moved(20, 150)
    doomed["resources"]["bad"] = thing(fail=True, after=["port"])

    await stack.update(doomed, disable_rollback=False, expect="ROLLBACK_COMPLETE")

    assert await ids(stack) == before
    assert (await cloud.get("network", f"/networks/{before['net']}"))["network"]["subnets"] == [before["subnet"]]
    assert (await stack.resource("port"))["attributes"]["fixed_ips"][0]["ip_address"] == "192.0.2.30"
    assert in_order(await story(stack), "stack UPDATE_FAILED", "stack ROLLBACK_IN_PROGRESS")


async def test_a_rollback_gives_a_port_its_address_back(stoker, cloud):
    stack = await stoker.create(BEFORE)
    before = await ids(stack)
    successor = port("192.0.2.30", mac_address="fa:16:3e:00:00:01")

    doomed = template(net=net(), subnet=subnet(), port=successor, bad=thing(fail=True, after=["port"]))
    await stack.update(doomed, disable_rollback=False, expect="ROLLBACK_COMPLETE")

    (found,) = await cloud.list("network", "/ports", "ports", query={"network_id": before["net"], "device_owner": ""})
    assert (found["id"], found["fixed_ips"][0]["ip_address"]) == (before["port"], "192.0.2.30")


async def test_a_failed_create_rolls_back_to_nothing(stoker, cloud):
    doomed = template(net=net(), bad=thing(fail=True, after=["net"]))

    stack = await stoker.create(doomed, disable_rollback=False, expect="ROLLBACK_COMPLETE")

    assert await stack.resources() == []
    assert await surviving(cloud, *(event["physical_resource_id"] for event in await stack.events())) == set()


async def test_a_healthy_object_survives_the_failure_of_its_update(stoker, sandbox):
    stack = await stoker.create(template(net=net(name="old")))
    before = await stack.physical_id("net")
    sandbox.fail("PUT", "/networks/", 400)

    await stack.update(template(net=net(name="new")), expect="UPDATE_FAILED")
    await stack.update(template(net=net(name="new")))

    assert await stack.physical_id("net") == before
    assert sandbox.objects("networks")[before]["name"] == "new"


async def test_going_back_undoes_an_update_that_failed_but_took_effect(stoker, sandbox):
    stack = await stoker.create(template(net=net(name="old")))
    sandbox.fail("PUT", "/networks/", 400, acts=True)

    await stack.update(template(net=net(name="new")), disable_rollback=False, expect="ROLLBACK_COMPLETE")

    assert sandbox.objects("networks")[await stack.physical_id("net")]["name"] == "old"


async def test_a_nested_stack_removes_nothing_until_its_root_has_converged(stoker):
    def files(version):
        return {"inner.yaml": template({"id": ref("data")}, data=thing(update_replace_value=version))}

    outer = template({"id": attr("inner", "id")}, inner=resource("inner.yaml"), last=thing(after=["inner"]))
    stack = await stoker.create(outer, files=files("1"))
    before = await stack.outputs()

    doomed = {**outer, "resources": outer["resources"] | {"last": thing(after=["inner"], fail=True)}}
    await stack.update(doomed, files=files("2"), disable_rollback=False, expect="ROLLBACK_COMPLETE")

    assert await stack.outputs() == before
    assert await statuses(await stack.child("inner")) == ["data CREATE_COMPLETE"]


async def test_leftovers_in_a_nested_stack_go_before_what_they_were_built_on(stoker):
    inner = template(
        parameters={"base": {"type": "string"}},
        user=thing(update_replace_value={"get_param": "base"}, action_wait_secs={"delete": 0.2}),
    )

    def outer(version):
        return template(base=thing(update_replace_value=version), inner=resource("inner.yaml", base=ref("base")))

    stack = await stoker.create(outer("1"), files={"inner.yaml": inner})
    await stack.update(outer("2"), files={"inner.yaml": inner})

    assert in_order(await story(stack, 1), "user DELETE_COMPLETE", "base DELETE_IN_PROGRESS", "stack UPDATE_COMPLETE")


async def test_a_failure_in_a_nested_stack_is_named_by_its_path(stoker):
    files = {"outer.yaml": template(inner=resource("inner.yaml")), "inner.yaml": template(bad=thing(fail=True))}

    stack = await stoker.create(template(outer=resource("outer.yaml")), files=files, expect="CREATE_FAILED")

    path = "resources.outer.resources.inner.resources.bad"
    assert await stack.reason() == f"Resource CREATE failed: ValueError: {path}: Test Resource failed bad"
    await stack.delete()
