"""Odd states that failures leave, and the way on from each."""

import pytest

from tests.support.groups import members, scaled
from tests.support.stories import ids, net, ref, resource, statuses, story, template, thing
from tests.support.waiting import eventually


def volume(**properties):
    return resource("OS::Cinder::Volume", size=1, **properties)


def scaling(member, **resources):
    step = {"scaling_adjustment": 1, "adjustment_type": "change_in_capacity"}
    return template(
        group=resource("OS::Heat::AutoScalingGroup", min_size=0, max_size=3, resource=member),
        up=resource("OS::Heat::ScalingPolicy", auto_scaling_group_id=ref("group"), **step),
        **resources,
    )


async def test_an_object_that_cannot_be_looked_at_is_not_taken_for_broken(stoker, sandbox):
    stack = await stoker.create(template(net=net()))
    before = await ids(stack)
    sandbox.fail("PUT", "/networks/", 400)
    await stack.update(template(net=net(name="new")), expect="UPDATE_FAILED")
    sandbox.fail("GET", "/networks/", 403)

    await stack.update(template(net=net(name="new")), expect="UPDATE_FAILED")
    await stack.update(template(net=net(name="new")))

    assert await ids(stack) == before


async def test_an_account_in_another_project_does_not_take_the_objects_for_gone(start_stoker, sandbox):
    stoker = await start_stoker(retry_seconds=0)
    stack = await stoker.create(template(net=net()))
    await stoker.engine.database.pool.execute("UPDATE home SET project = 'elsewhere'")
    await stoker.engine.clouds.close()  # so that it logs in again

    await stack.delete(expect="DELETE_FAILED")

    assert "holds stacks of the project elsewhere" in await stack.reason()
    assert await stack.physical_id("net") in sandbox.objects("networks")
    await stoker.engine.database.pool.execute("DELETE FROM home")
    await stack.delete()


async def test_an_object_whose_delete_was_accepted_is_never_taken_back(stoker, sandbox):
    stack = await stoker.create(template(net=net()))
    doomed = await stack.physical_id("net")
    sandbox.pace("networks", gone=1)
    sandbox.fail("GET", "/networks/", 403)
    await stack.delete(expect="DELETE_FAILED")

    await stack.update(template(net=net()))

    assert await stack.physical_id("net") != doomed
    sandbox.pace("networks")


async def test_a_second_delete_goes_on_from_where_the_first_has_got(stoker, sandbox):
    stack = await stoker.create(template(net=net()))
    sandbox.pace("networks", gone=0.5)
    await stack.delete(expect=None)
    await eventually(lambda: sandbox.calls_to("GET", "/networks/")[1:])

    await stack.delete()

    assert len(sandbox.calls_to("DELETE", "/networks/")) == 1


async def test_marking_a_failed_create_healthy_does_not_make_it_complete(stoker):
    stack = await stoker.create(template(a=thing(fail=True)), expect="CREATE_FAILED")
    await stack.mark_unhealthy("a")
    await stack.mark_unhealthy("a", False)

    await stack.update(template(a=thing(fail=True)), expect="UPDATE_FAILED")


async def test_a_mark_on_what_was_never_started_replaces_nothing_later(stoker):
    stack = await stoker.create(template(a=thing(fail=True), b=thing(after=["a"])), expect="CREATE_FAILED")
    await stack.mark_unhealthy("b")
    mended = template(a=thing(), b=thing(after=["a"]))
    before = await ids(await stack.update(mended))

    assert await ids(await stack.update(mended)) == before


async def test_a_mark_can_be_lifted_after_a_suspend_and_a_resume(stoker):
    stack = await stoker.create(template(a=thing()))
    before = await ids(stack)
    await stack.mark_unhealthy("a")
    await stack.act("suspend")
    await stack.act("resume")

    await stack.mark_unhealthy("a", False)

    assert await ids(await stack.update(template(a=thing()))) == before


async def test_a_suspend_reaches_into_a_nested_stack_whose_create_failed(stoker):
    files = {"child.yaml": template(good=thing(), bad=thing(fail=True, after=["good"]))}
    stack = await stoker.create(template(child=resource("child.yaml")), files=files, expect="CREATE_FAILED")

    await stack.act("suspend")

    assert "good SUSPEND_COMPLETE" in await statuses(stack, 1)


async def test_a_group_that_an_update_has_woken_scales_again(stoker):
    stack = await stoker.create(scaling(thing()))
    await stack.act("suspend")
    await stack.act("check")
    await stack.update(scaling(thing()))

    await stack.signal("up")

    await eventually(lambda: members(stack), seconds=10)


async def test_a_clean_up_lets_scaling_go_on(stoker, sandbox):
    stack = await stoker.create(scaling(net(), dropped=thing()))
    update, member = sandbox.hold("POST", "/volumes$"), sandbox.hold("POST", "/networks$")
    await stack.update(scaling(net(), slow=volume(after=["up"])), expect=None)
    await update.reached.wait()
    await stack.signal("up")
    await member.reached.wait()

    update.release()
    await stack.wait("UPDATE_COMPLETE")
    member.release()

    assert len(await scaled(stack)) == 1
    assert await (await stack.child("group")).status() == "UPDATE_COMPLETE"


async def test_a_group_that_would_pass_the_size_limit_blocks_no_later_update(start_stoker):
    def sized(count):
        member = {"type": "OS::Heat::None"}
        group = resource("OS::Heat::ResourceGroup", count={"get_attr": ["count", "value"]}, resource_def=member)
        return template(count=resource("OS::Heat::Value", value=count), group=group)

    stoker = await start_stoker(max_resources=6)
    stack = await stoker.create(sized(6), expect="CREATE_FAILED")
    assert "Maximum resources" in await stack.reason()

    await stack.update(sized(2))


@pytest.mark.parametrize("ending", ["refusal", "cancel"])
async def test_a_nested_clean_up_that_is_cut_short_is_finished_by_the_next_update(stoker, sandbox, ending):
    outer, emptied = template(child=resource("child.yaml")), {"child.yaml": template()}
    stack = await stoker.create(outer, files={"child.yaml": template(first=net(after=["last"]), last=net())})
    made = await ids(await stack.child("child"))
    call = sandbox.fail("DELETE", "/networks/", 403) if ending == "refusal" else sandbox.hold("DELETE", "/networks/")
    await stack.update(outer, files=emptied, disable_rollback=False, expect=None)
    await call.reached.wait()
    if ending == "cancel":
        await stack.act("cancel_update")
    await stack.wait("UPDATE_FAILED")  # there is no going back, since a part of the old goal may be gone
    call.release()
    assert made["last"] in sandbox.objects("networks")

    await stack.update(outer, files=emptied)

    assert await statuses(stack, 1) == ["child UPDATE_COMPLETE"]
    assert not set(made.values()) & set(sandbox.objects("networks"))


@pytest.mark.parametrize("action", ["check", "suspend"])
async def test_an_action_on_the_stack_waits_for_scaling(stoker, sandbox, action):
    stack = await stoker.create(scaling(net()))
    member = sandbox.hold("POST", "/networks$")
    await stack.signal("up")
    await member.reached.wait()

    await stack.act(action, expect=None)
    member.release()

    await stack.wait(f"{action.upper()}_COMPLETE")
    assert [each for each in await story(stack, nested_depth=1) if each.endswith("FAILED")] == []
    assert [each.split()[1] for each in await statuses(await stack.child("group"))] == [f"{action.upper()}_COMPLETE"]
