"""Operations that arrive while another runs, cancels and time-outs: the latest goal wins, at every depth."""

from tests.support.stories import attr, net, resource, statuses, story, template, thing
from tests.support.waiting import eventually

FOR_EVER = {"create": -1}


def nested_twice(**resources):
    files = {"child.yaml": template(grandchild=resource("grandchild.yaml")), "grandchild.yaml": template(**resources)}
    return template(child=resource("child.yaml")), files


async def at_rest(stack):
    return not any(each.endswith("IN_PROGRESS") for each in await statuses(stack, 5))


async def test_two_updates_and_a_delete_during_one_slow_call_leave_nothing(stoker, sandbox):
    call = sandbox.hold("POST", "/networks$", acted=True)
    stack = await stoker.create(template(net=net(name="overlap")), expect=None)
    await call.reached.wait()

    await stack.update(template(net=net(name="overlap", admin_state_up=False)), expect=None)
    await stack.update(template(other=net(name="overlap")), expect=None)
    await stack.delete(expect=None)
    call.release()

    await stack.wait("DELETE_COMPLETE")
    assert [each for each in sandbox.objects("networks").values() if each["name"] == "overlap"] == []


async def test_an_update_inherits_a_create_that_is_under_way(stoker):
    stack = await stoker.create(template(a=thing(value="1", action_wait_secs={"create": 0.4})), expect=None)
    first = (await stack.wait_resource("a", "CREATE_IN_PROGRESS"))["physical_resource_id"]

    await stack.update(template({"a": attr("a", "output")}, a=thing(value="2", action_wait_secs={"create": 0.4})))

    assert (await stack.physical_id("a"), await stack.outputs()) == (first, {"a": "2"})
    assert [each for each in await story(stack) if each.startswith("a ")] == [
        "a CREATE_IN_PROGRESS",
        "a CREATE_COMPLETE",
        "a UPDATE_IN_PROGRESS",
        "a UPDATE_COMPLETE",
    ]


async def test_an_update_decides_again_when_the_inherited_create_fails(stoker):
    stack = await stoker.create(template(a=thing(fail=True, action_wait_secs={"create": 0.3})), expect=None)
    first = (await stack.wait_resource("a", "CREATE_IN_PROGRESS"))["physical_resource_id"]

    await stack.update(template(a=thing()))

    assert await statuses(stack) == ["a CREATE_COMPLETE"]
    assert await stack.physical_id("a") != first


async def test_an_endless_wait_delays_neither_a_goal_that_drops_or_replaces_it_nor_a_delete(stoker):
    endless = thing(action_wait_secs=FOR_EVER)
    stack = await stoker.create(template(dropped=endless, replaced=endless), expect=None)
    await stack.wait_resource("replaced", "CREATE_IN_PROGRESS")

    await stack.update(template(replaced=thing(update_replace_value="new")))
    assert await statuses(stack) == ["replaced CREATE_COMPLETE"]

    await stack.update(template(endless=endless), expect=None)
    await stack.wait_resource("endless", "CREATE_IN_PROGRESS")
    await stack.delete()


async def test_an_update_replaces_the_goal_of_a_grandchild(stoker):
    outer, files = nested_twice(slow=thing(action_wait_secs=FOR_EVER), never=thing(after=["slow"]))
    stack = await stoker.create(outer, files=files, expect=None)
    grandchild = await (await stack.child("child")).child("grandchild")
    await grandchild.wait_resource("slow", "CREATE_IN_PROGRESS")

    await stack.update(outer, files=nested_twice(quick=thing())[1])

    assert await statuses(grandchild) == ["quick CREATE_COMPLETE"]
    assert not any(each.startswith("never") for each in await story(grandchild))


async def test_a_cancel_reaches_every_level_and_lets_the_cloud_finish(stoker, sandbox):
    outer, files = nested_twice()
    stack = await stoker.create(outer, files=files)
    grandchild = await (await stack.child("child")).child("grandchild")
    pause = resource("OS::Heat::Delay", min_wait=600)
    call = sandbox.hold("POST", "/networks$")
    await stack.update(outer, files=nested_twice(net=net(), pause=pause, never=thing(after=["net"]))[1], expect=None)
    await call.reached.wait()
    await grandchild.wait_resource("pause", "CREATE_IN_PROGRESS")

    await stack.act("cancel_without_rollback", expect="UPDATE_FAILED")
    call.release()

    await eventually(lambda: at_rest(stack))
    assert await grandchild.status() == "UPDATE_FAILED"
    assert await statuses(grandchild) == ["net CREATE_COMPLETE", "never INIT_COMPLETE", "pause CREATE_FAILED"]
    await stack.update(outer, files=files)
    assert await grandchild.resources() == []


async def test_a_cancel_with_rollback_goes_back(stoker):
    stack = await stoker.create(template(a=thing()))
    await stack.update(template(b=thing(action_wait_secs=FOR_EVER)), expect=None)
    await stack.wait_resource("b", "CREATE_IN_PROGRESS")

    await stack.act("cancel_update", expect="ROLLBACK_COMPLETE")

    assert await statuses(stack) == ["a CREATE_COMPLETE"]


async def test_children_inherit_the_deadline_and_all_end_with_it(start_stoker):
    stoker = await start_stoker(timeout_mins=0.02, sweep_seconds=0.1)
    outer, files = nested_twice(slow=thing(action_wait_secs=FOR_EVER))

    stack = await stoker.create(outer, files=files, expect="CREATE_FAILED")

    await eventually(lambda: at_rest(stack))
    grandchild = await (await stack.child("child")).child("grandchild")
    assert "Timed out" in await stack.reason()
    assert (await grandchild.show())["timeout_mins"] == 1
    assert (await grandchild.resource("slow"))["resource_status_reason"] == "resources.slow: Timed out"
    await stack.update(outer, files=nested_twice(slow=thing())[1])


async def test_a_parent_outlives_the_delete_of_its_child(stoker):
    outer, files = template(child=resource("child.yaml")), {"child.yaml": template(a=thing())}
    stack = await stoker.create(outer, files=files)

    await (await stack.child("child")).delete()
    await stack.update(outer, files=files)
    assert await statuses(stack, 1) == ["a CREATE_COMPLETE", "child CREATE_COMPLETE"]

    await (await stack.child("child")).delete()
    await stack.delete()
