import asyncio
import json

import pytest

from stoker.resources.heat.alarms import Adjustment
from tests.support.groups import batches, heat, members, scaled
from tests.support.stories import hot
from tests.support.waiting import eventually


def policy(amount, kind="change_in_capacity", **properties):
    target = {"get_resource": "group"}
    return heat(
        "ScalingPolicy", auto_scaling_group_id=target, scaling_adjustment=amount, adjustment_type=kind, **properties
    )


def template(member=None, *, outputs=None, policy_cooldown=None, **properties):
    group = heat(
        "AutoScalingGroup", resource=member or heat("TestResource"), **{"min_size": 1, "max_size": 5} | properties
    )
    return hot(outputs, group=group, up=policy(1, cooldown=policy_cooldown), down=policy(-1, cooldown=policy_cooldown))


@pytest.mark.parametrize(
    ("size", "percent", "min_step", "expected"),
    [(10, 25, 0, 12), (10, -25, 0, 8), (10, 1, 0, 11), (10, -1, 0, 9), (10, 10, 3, 13), (0, 50, 2, 2), (10, 0, 3, 10)],
)
def test_a_percentage_moves_by_whole_members(size, percent, min_step, expected):
    assert Adjustment("percent", percent, min_step).applied_to(size) == expected


@pytest.mark.parametrize(
    ("broken", "complaint"),
    [
        (template(min_size=6), "above the largest"),
        (template(desired_capacity=9), "lies outside"),
        (template({"properties": {}}), "has no type"),
        (template(heat("RandomString", length="BAD"), min_size=0), "'BAD' is not an integer"),
        (hot(group=heat("None"), up=policy(1, min_adjustment_step=2)), "min_adjustment_step"),
    ],
)
async def test_impossible_groups_are_refused(stoker, broken, complaint):
    assert complaint in await stoker.refusal(broken)


async def test_alarms_add_members_and_remove_the_oldest(stoker):
    outputs = {
        "size": ["group", "current_size"],
        "first": ["group", "resource.0"],
        "all": ["group", "outputs", "output"],
    }
    stack = await stoker.create(template(outputs=outputs))
    (oldest,) = await members(stack)
    await stack.signal("up")
    grown = await scaled(stack)
    assert await stack.outputs() == {"size": 2, "first": grown[oldest], "all": dict.fromkeys(grown, "test_string")}
    await stack.signal("down")
    assert set(await scaled(stack)) == set(grown) - {oldest}
    assert await stack.status() == "CREATE_COMPLETE"


async def test_an_alarm_leaves_the_other_members_alone_unless_one_needs_mending(stoker):
    files = {"member.yaml": hot(inner=heat("TestResource"))}
    stack = await stoker.create(template({"type": "member.yaml"}), files=files)
    (name,) = await members(stack)
    member = await (await stack.child("group")).child(name)
    events, inner = await member.events(), await member.physical_id("inner")
    for size in 2, 3:
        await stack.signal("up")
        assert len(await scaled(stack)) == size
    assert await member.events() == events

    await member.mark_unhealthy("inner")
    await stack.signal("up")
    assert len(await scaled(stack)) == 4
    assert await member.physical_id("inner") != inner
    assert len(await member.resources()) == 1


async def test_five_alarms_at_once_make_one_step(stoker):
    stack = await stoker.create(template(heat("TestResource", action_wait_secs={"create": 1}), min_size=0))
    await asyncio.gather(*(stack.signal("up") for _ in range(5)))
    assert len(await scaled(stack)) == 1


async def test_an_alarm_that_changes_nothing_starts_no_cooldown(stoker):
    stack = await stoker.create(template(desired_capacity=5, policy_cooldown=3600))
    await stack.signal("up")
    await stack.signal("down")
    assert len(await scaled(stack)) == 4
    await stack.signal("down")
    assert len(await scaled(stack)) == 4


async def test_creating_a_group_starts_its_cooldown(stoker):
    stack = await stoker.create(template(cooldown=3600))
    await stack.signal("up")
    assert len(await scaled(stack)) == 1


async def test_the_webhook_needs_no_token_and_heeds_only_alarms(stoker):
    stack = await stoker.create(template(outputs={"url": ["up", "alarm_url"], "api": ["up", "signal_url"]}))
    urls = await stack.outputs()
    await stoker.ok("POST", urls["url"], json={"current": "ok"}, token=False)
    assert len(await scaled(stack)) == 1
    await stoker.ok("POST", urls["url"], json={"previous": "ok", "current": "alarm", "reason": "hot"}, token=False)
    assert len(await scaled(stack)) == 2
    assert (await stoker.request("POST", urls["api"], token=False)).status == 401
    await stoker.ok("POST", urls["api"])
    assert len(await scaled(stack)) == 3


async def test_an_update_keeps_the_size_until_it_asks_for_another(stoker):
    stack = await stoker.create(template(desired_capacity=2))
    await stack.signal("up")
    await stack.update(template(desired_capacity=2))  # it may overtake the scaling
    assert len(await scaled(stack)) == 3
    await stack.update(template(desired_capacity=1))
    assert len(await members(stack)) == 1
    await stack.update(template(min_size=4))
    assert len(await members(stack)) == 4


async def test_a_failed_scaling_releases_the_group(stoker):
    stack = await stoker.create(template(heat("TestResource", fail=True), min_size=0, policy_cooldown=3600))
    await stack.signal("up")
    await scaled(stack)
    assert "Test Resource failed" in (await stack.resource("group"))["resource_status_reason"]
    await stack.update(template(min_size=0))
    await stack.signal("up")
    assert len(await scaled(stack)) == 2


async def test_a_delete_overtakes_a_scaling_that_never_ends(stoker):
    stack = await stoker.create(template(heat("TestResource", action_wait_secs={"create": -1}), min_size=0))
    await stack.signal("up")
    await eventually(lambda: members(stack))
    await stack.delete()


async def test_a_scaling_outlives_the_worker_that_began_it(cluster):
    await cluster.start(workers=1)
    stack = await cluster.client.create(template(heat("TestResource", action_wait_secs={"create": 1}), min_size=0))
    await stack.signal("up")
    cluster.kill_workers()
    await cluster.start_worker()
    assert len(await scaled(stack)) == 1


async def test_metadata_that_lists_the_members_follows_an_alarm(stoker):
    listing = template()
    listing["resources"]["balancer"] = heat("None") | {"metadata": {"pool": {"get_attr": ["group", "refs"]}}}
    stack = await stoker.create(listing)
    await stack.signal("up")
    grown = await scaled(stack)

    async def lists_them():
        return set((await stack.metadata("balancer"))["pool"]) == set(grown.values())

    await eventually(lists_them)


async def test_a_rolling_update_keeps_the_members_that_it_added_and_drops_the_oldest(stoker):
    pace = {"min_in_service": 3, "max_batch_size": 2}
    stack = await stoker.create(template(min_size=4))
    before = set(await members(stack))
    outputs = {"all": ["group", "outputs_list", "output"]}
    await stack.update(template(heat("TestResource", value="new"), min_size=4, rolling_updates=pace, outputs=outputs))
    after = set(await members(stack))
    assert (len(after - before), await stack.outputs()) == (1, {"all": ["new"] * 4})
    assert [len(names) for names in await batches(stack, "UPDATE")] == [1, 2]


async def test_an_adopted_group_keeps_its_members_and_scales_on(start_stoker):
    stoker = await start_stoker(abandon_and_adopt=True)
    first = await stoker.create(template())
    await first.signal("up")
    before = await scaled(first)
    data = await stoker.ok("DELETE", f"{first.path}/abandon")
    data["resources"]["group"]["resource_data"] = {}  # as Heat exports it
    stack = await stoker.create(template(), adopt_stack_data=json.dumps(data), expect="ADOPT_COMPLETE")
    assert await scaled(stack) == before
    await stack.signal("up")
    assert len(await scaled(stack)) == 3


async def test_a_suspended_policy_refuses_alarms(stoker):
    stack = await (await stoker.create(template())).act("suspend")
    refused = await stoker.request("POST", f"{stack.path}/resources/up/signal")
    assert (refused.status, len(await members(stack))) == (400, 1)
    await (await stack.act("resume")).signal("up")
    assert len(await scaled(stack)) == 2
