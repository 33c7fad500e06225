"""Create, update and delete, in the right order and no further than needed."""

import pytest

from stoker.engine.threads import MANY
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
    value,
)
from tests.support.waiting import eventually


async def test_a_resource_starts_only_when_its_requirements_are_complete(stoker):
    stack = await stoker.create(
        template(
            {"last": attr("last", "output")},
            last=thing(value=attr("slow", "output")),
            slow=thing(value="x", wait_secs=0.2),
        )
    )

    assert await story(stack) == [
        "stack CREATE_IN_PROGRESS",
        "slow CREATE_IN_PROGRESS",
        "slow CREATE_COMPLETE",
        "last CREATE_IN_PROGRESS",
        "last CREATE_COMPLETE",
        "stack CREATE_COMPLETE",
    ]
    assert await stack.outputs() == {"last": "x"}


async def test_a_stack_too_large_for_one_slice_keeps_its_order(stoker):
    values = {f"v{number}": value(number) for number in range(MANY + 1)}
    stack = await stoker.create(
        template({"all": attr("all", "value")}, all=value([attr(name, "value") for name in values]), **values)
    )
    assert (await stack.outputs())["all"] == list(range(MANY + 1))
    await stack.delete()


async def test_a_failure_starts_none_of_its_dependents(stoker):
    stack = await stoker.create(template(bad=thing(fail=True), next=thing(after=["bad"])), expect="CREATE_FAILED")

    assert await stack.reason() == "Resource CREATE failed: ValueError: resources.bad: Test Resource failed bad"
    assert await statuses(stack) == ["bad CREATE_FAILED", "next INIT_COMPLETE"]
    await stack.update(template(bad=thing(), next=thing(after=["bad"])))
    assert await statuses(stack) == ["bad CREATE_COMPLETE", "next CREATE_COMPLETE"]


async def test_an_update_with_no_change_makes_no_call_and_no_event(stoker, sandbox):
    network = template(net=net(), subnet=subnet(), port=port())
    stack = await stoker.create(network)
    before = await story(stack)
    sandbox.calls.clear()

    await stack.update(network)

    assert await story(stack) == [*before, "stack UPDATE_IN_PROGRESS", "stack UPDATE_COMPLETE"]
    assert [call for call in sandbox.calls if call.service == "network"] == []


@pytest.mark.parametrize(("old", "new"), [(1, True), ([0], [False]), ("", None)])
async def test_values_that_python_holds_equal_are_still_a_change(stoker, old, new):
    stack = await stoker.create(template({"v": attr("v", "value")}, v=value(old)))
    await stack.update(template({"v": attr("v", "value")}, v=value(new)))

    assert repr((await stack.outputs())["v"]) == repr(new)


async def test_a_replacement_is_built_before_the_old_one_goes(stoker, cloud):
    stack = await stoker.create(template(net=net(), subnet=subnet(), port=port()))
    old = await ids(stack)

    await stack.update(template(net=net(), subnet=subnet("198.51.100.0/24"), port=port()))

    new = await ids(stack)
    assert (new["net"], new["port"]) == (old["net"], old["port"])
    assert await surviving(cloud, old["subnet"], new["subnet"]) == {new["subnet"]}
    assert in_order(
        await story(stack),
        "stack UPDATE_IN_PROGRESS",
        "subnet CREATE_COMPLETE",
        "port UPDATE_COMPLETE",
        "subnet DELETE_COMPLETE",
        "stack UPDATE_COMPLETE",
    )


async def test_a_spelled_out_default_an_old_spelling_or_an_alias_replaces_nothing(stoker, cloud):
    stack = await stoker.create(template(net=net(), subnet=subnet()))
    before = await ids(stack)

    respelled = resource("My::Subnet", network_id=ref("net"), cidr="192.0.2.0/24", ip_version="4")
    environment = {"resource_registry": {"My::Subnet": "OS::Neutron::Subnet"}}
    await stack.update(template(net=net(), subnet=respelled), environment=environment)

    assert await ids(stack) == before
    assert (await stack.resource("subnet"))["resource_type"] == "My::Subnet"


async def test_naming_a_network_by_id_and_not_by_name_replaces_nothing(stoker, cloud, names):
    stack = await stoker.create(template(port=resource("OS::Neutron::Port", network=names.network)))
    shown = await stack.resource("port")

    await stack.update(template(port=resource("OS::Neutron::Port", network=shown["attributes"]["network_id"])))

    assert await stack.physical_id("port") == shown["physical_resource_id"]


async def test_an_update_may_invert_a_dependency(stoker):
    stack = await stoker.create(template(a=thing(), b=thing(after=["a"])))
    await stack.update(template(a=thing(after=["b"], value="new"), b=thing()))
    await stack.delete()

    assert in_order(await story(stack), "a DELETE_COMPLETE", "b DELETE_IN_PROGRESS")


async def test_removals_keep_their_order_through_a_resource_that_stays(stoker):
    def chain(version):
        base = thing(update_replace_value=version)
        user = thing(update_replace_value=attr("link", "value"), action_wait_secs={"delete": 0.2})
        return template(base=base, link=value(ref("base")), user=user)

    stack = await stoker.create(chain("1"))
    await stack.update(chain("2"))

    assert in_order(await story(stack), "user DELETE_COMPLETE", "base DELETE_IN_PROGRESS")


async def test_a_renamed_port_takes_over_its_address(stoker, cloud):
    stack = await stoker.create(template(net=net(), subnet=subnet(), old=port("192.0.2.30")))
    old = await stack.physical_id("old")

    await stack.update(
        template({"ip": attr("new", "fixed_ips", 0, "ip_address")}, net=net(), subnet=subnet(), new=port("192.0.2.30"))
    )

    assert await stack.outputs() == {"ip": "192.0.2.30"}
    assert await surviving(cloud, old) == set()


async def test_retained_and_external_objects_outlive_the_stack(stoker, cloud):
    owner = await stoker.create(template(net=net()))
    theirs = await owner.physical_id("net")
    borrowed = {"type": "OS::Neutron::Net", "external_id": theirs}
    stack = await stoker.create(template({"id": ref("theirs")}, kept=net(policy="Retain"), theirs=borrowed))
    kept = await stack.physical_id("kept")
    assert await stack.outputs() == {"id": theirs}

    await stack.delete()

    assert await surviving(cloud, kept, theirs) == {kept, theirs}
    await cloud.delete("network", f"/networks/{kept}")


async def test_a_resource_marked_unhealthy_is_replaced(stoker):
    stack = await stoker.create(template(a=thing(), b=thing()))
    before = await ids(stack)

    await stack.mark_unhealthy("a")
    await stack.update(template(a=thing(), b=thing()))

    after = await ids(stack)
    assert after["a"] != before["a"]
    assert after["b"] == before["b"]


async def test_only_an_update_with_converge_mends_what_was_changed_by_hand(stoker, cloud):
    wanted = template(net=net(name="wanted"), gone=net())
    stack = await stoker.create(wanted)
    before = await ids(stack)
    await cloud.put("network", f"/networks/{before['net']}", {"network": {"name": "by hand"}})
    await cloud.delete("network", f"/networks/{before['gone']}")

    await stack.update(wanted)
    assert await ids(stack) == before
    await stack.update(wanted, converge=True)

    assert (await cloud.get("network", f"/networks/{before['net']}"))["network"]["name"] == "wanted"
    assert await surviving(cloud, await stack.physical_id("gone"))


async def test_a_check_goes_on_past_what_has_vanished(stoker, cloud):
    stack = await stoker.create(template(net=net(), other=net(after=["net"])))
    await cloud.delete("network", f"/networks/{await stack.physical_id('net')}")

    await stack.act("check", expect="CHECK_FAILED")

    assert await statuses(stack) == ["net CHECK_FAILED", "other CHECK_COMPLETE"]
    assert "resources.net" in await stack.reason()
    await stack.delete()


async def test_suspend_runs_against_the_order_and_resume_with_it(stoker):
    stack = await stoker.create(template(a=thing(), b=thing(after=["a"])))

    await stack.act("suspend")
    refused = await stoker.request("PUT", stack.path, json={"template": template()})
    await stack.act("resume")

    assert refused.status == 400
    assert in_order(
        await story(stack), "b SUSPEND_COMPLETE", "a SUSPEND_IN_PROGRESS", "a RESUME_COMPLETE", "b RESUME_IN_PROGRESS"
    )


async def test_hooks_pause_a_resource_until_they_are_cleared(stoker):
    hooks = {"resource_registry": {"resources": {"a": {"hooks": ["pre-create", "post-create"]}}}}
    stack = await stoker.create(template(a=thing(), b=thing(after=["a"])), environment=hooks, expect=None)

    async def paused_at(hook):
        reasons = [event["resource_status_reason"] for event in await stack.events()]
        return f"CREATE paused until Hook {hook} is cleared" in reasons

    await eventually(lambda: paused_at("pre-create"))
    assert await statuses(stack) == ["a INIT_COMPLETE", "b INIT_COMPLETE"]
    await stack.signal("a", {"unset_hook": "pre-create"})
    await eventually(lambda: paused_at("post-create"))
    assert await statuses(stack) == ["a CREATE_IN_PROGRESS", "b INIT_COMPLETE"]
    await stack.signal("a", {"unset_hook": "post-create"})
    await stack.wait("CREATE_COMPLETE")


async def test_a_restricted_replacement_fails_the_update_and_touches_nothing(stoker):
    restricted = {"resource_registry": {"resources": {"a": {"restricted_actions": "replace"}}}}
    stack = await stoker.create(template(a=thing()))
    before = await ids(stack)

    await stack.update(template(a=thing(update_replace_value="x")), environment=restricted, expect="UPDATE_FAILED")

    assert "replace is restricted" in await stack.reason()
    assert (await ids(stack), await statuses(stack)) == (before, ["a CREATE_COMPLETE"])
