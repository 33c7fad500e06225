from tests.support.groups import scaled
from tests.support.optional import drifted, ref, writer

template = writer("Aodh")


def scaling(threshold=80, **more):
    group = {"min_size": 1, "max_size": 3, "resource": {"type": "OS::Heat::RandomString"}}
    grow = {"auto_scaling_group_id": ref("group"), "adjustment_type": "change_in_capacity", "scaling_adjustment": 1}
    busy = {"metric": "cpu", "resource_type": "instance", "query": "{}", "aggregation_method": "mean", **more}
    return template(
        group=("OS::Heat::AutoScalingGroup", group),
        grow=("OS::Heat::ScalingPolicy", grow),
        busy=(
            "OS::Ceilometer::GnocchiAggregationByResourcesAlarm",
            busy | {"threshold": threshold, "alarm_actions": [{"get_attr": ["grow", "alarm_url"]}]},
        ),
    )


async def alarm_of(stack, sandbox):
    return sandbox.objects("alarms")[await stack.physical_id("busy")]


async def test_the_action_that_aodh_is_given_scales_the_group(stoker, sandbox):
    stack = await stoker.create(scaling(ok_queues=["calm"]))
    alarm = await alarm_of(stack, sandbox)
    assert alarm["ok_actions"] == ["trust+zaqar://?queue_name=calm"]
    [url] = alarm["alarm_actions"]
    assert url.startswith(stoker.url)
    notice = {"alarm_id": alarm["id"], "previous": "ok", "current": "alarm", "reason": "busy"}  # as Aodh posts it
    await stoker.ok("POST", url, json=notice, token=False)
    assert len(await scaled(stack)) == 2
    assert url not in str(await stack.events())


async def test_an_update_keeps_the_state_and_a_suspend_silences_it(stoker, sandbox):
    stack = await stoker.create(scaling())
    alarm = await alarm_of(stack, sandbox)
    alarm["state"] = "alarm"
    await stack.update(scaling(90))
    assert (alarm["state"], alarm[f"{alarm['type']}_rule"]["threshold"]) == ("alarm", 90)
    await stack.act("suspend")
    assert not alarm["enabled"]
    await stack.act("resume")
    assert alarm["enabled"] and alarm["alarm_actions"]


async def test_an_alarm_that_was_switched_off_by_hand_is_put_back(stoker, sandbox):
    stack = await stoker.create(template(busy=("EventAlarm", {"event_type": "compute.*"})))
    assert await drifted(stack) == set()
    (await alarm_of(stack, sandbox))["enabled"] = False
    assert await drifted(stack) == {"busy"}
    assert (await alarm_of(stack, sandbox))["enabled"]


async def test_an_alarm_on_ceilometers_api_is_refused_by_name(stoker):
    refusal = await stoker.refusal(template(old=("OS::Ceilometer::Alarm", {"meter_name": "cpu", "threshold": 1})))
    assert "OS::Aodh::Alarm" in refusal and "Gnocchi" in refusal
