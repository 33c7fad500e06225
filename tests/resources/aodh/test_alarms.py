import time
from urllib.parse import urlsplit

from tests.support.groups import scaled
from tests.support.optional import drifted, require, writer
from tests.support.stories import ref
from tests.support.waiting import eventually

template = writer("Aodh")
RUNNING = '{"=": {"ended_at": null}}'


def scaling(threshold=80, **more):
    group = {"min_size": 1, "max_size": 3, "resource": {"type": "OS::Heat::RandomString"}}
    grow = {"auto_scaling_group_id": ref("group"), "adjustment_type": "change_in_capacity", "scaling_adjustment": 1}
    busy = {"metric": "cpu", "resource_type": "generic", "query": RUNNING, "aggregation_method": "mean", **more}
    return template(
        group=("OS::Heat::AutoScalingGroup", group),
        grow=("OS::Heat::ScalingPolicy", grow),
        busy=(
            "OS::Ceilometer::GnocchiAggregationByResourcesAlarm",
            busy | {"threshold": threshold, "alarm_actions": [{"get_attr": ["grow", "alarm_url"]}]},
        ),
    )


async def alarm_of(stack, cloud):
    return await cloud.get("alarming", f"/alarms/{await stack.physical_id('busy')}")


async def test_the_action_that_aodh_is_given_scales_the_group(stoker, cloud):
    await require(cloud, "alarming")
    stack = await stoker.create(scaling(ok_queues=["calm"]))
    alarm = await alarm_of(stack, cloud)
    [told] = map(urlsplit, alarm["ok_actions"])
    assert (told.scheme, told.query) == ("trust+zaqar", "queue_name=calm")
    [url] = alarm["alarm_actions"]
    assert url.startswith(stoker.url)
    notice = {"alarm_id": alarm["alarm_id"], "previous": "ok", "current": "alarm", "reason": "busy"}  # as Aodh posts it
    await stoker.ok("POST", url, json=notice, token=False)
    assert len(await scaled(stack)) == 2
    assert url not in str(await stack.events())


async def test_an_update_keeps_the_state_and_a_suspend_silences_it(stoker, cloud):
    await require(cloud, "alarming")

    def watching(events):
        return template(busy=("EventAlarm", {"event_type": events, "alarm_queues": ["loud"]}))

    stack = await stoker.create(watching("compute.*"))
    await cloud.put("alarming", f"/alarms/{await stack.physical_id('busy')}/state", "alarm")
    await stack.update(watching("volume.*"))
    alarm = await alarm_of(stack, cloud)
    assert (alarm["state"], alarm["event_rule"]["event_type"]) == ("alarm", "volume.*")
    await stack.act("suspend")
    assert not (await alarm_of(stack, cloud))["enabled"]
    await stack.act("resume")
    alarm = await alarm_of(stack, cloud)
    assert alarm["enabled"] and alarm["alarm_actions"]


async def test_an_alarm_that_was_switched_off_by_hand_is_put_back(stoker, cloud):
    await require(cloud, "alarming")
    stack = await stoker.create(template(busy=("EventAlarm", {"event_type": "compute.*", "description": ""})))
    assert await drifted(stack) == set()
    alarm = await alarm_of(stack, cloud)
    await cloud.put("alarming", f"/alarms/{alarm['alarm_id']}", alarm | {"enabled": False})
    assert await drifted(stack) == {"busy"}
    assert (await alarm_of(stack, cloud))["enabled"]


async def test_a_health_alarm_that_was_turned_to_another_pool_is_put_back(stoker, sandbox, cloud, names):
    watching = {"pool": ref("pool"), "stack": {"get_param": "OS::stack_id"}, "autoscaling_group_id": "group"}
    pool = {"loadbalancer": ref("balancer"), "protocol": "TCP", "lb_algorithm": "ROUND_ROBIN"}
    balancer = "OS::Octavia::LoadBalancer", {"vip_subnet": names.subnet}
    stack = await stoker.create(
        template(balancer=balancer, pool=("OS::Octavia::Pool", pool), busy=("LBMemberHealthAlarm", watching))
    )
    assert await drifted(stack) == set()
    sandbox.objects("alarms")[await stack.physical_id("busy")]["loadbalancer_member_health_rule"]["pool_id"] = "other"
    assert await drifted(stack) == {"busy"}
    rule = (await alarm_of(stack, cloud))["loadbalancer_member_health_rule"]
    assert rule["pool_id"] == await stack.physical_id("pool")


async def test_a_measure_over_the_threshold_scales_the_group(stoker, cloud):
    """Only on a real cloud, whose Aodh can reach this Stoker."""
    await require(cloud, "alarming")
    await require(cloud, "metric")
    metric = (await cloud.post("metric", "/v1/metric", {"archive_policy_name": "high"}))["id"]
    design = scaling()
    rule = {"metrics": [metric], "aggregation_method": "mean", "granularity": 60, "comparison_operator": "gt"}
    rule |= {"threshold": 80, "repeat_actions": False, "alarm_actions": [{"get_attr": ["grow", "alarm_url"]}]}
    design["resources"]["busy"] = {"type": "OS::Aodh::GnocchiAggregationByMetricsAlarm", "properties": rule}
    stack = await stoker.create(design)
    now = time.time()
    measures = [{"timestamp": now + seconds, "value": 95} for seconds in range(-120, 240, 30)]
    await cloud.post("metric", f"/v1/metric/{metric}/measures", measures)
    await cloud.get("metric", f"/v1/metric/{metric}/measures", query={"refresh": "true"})

    async def grown():
        return (await stack.resource("group"))["attributes"]["current_size"] == 2

    await eventually(grown)
    assert (await alarm_of(stack, cloud))["state"] == "alarm"
    await cloud.delete("metric", f"/v1/metric/{metric}")


async def test_an_alarm_on_ceilometers_api_is_refused_by_name(stoker):
    refusal = await stoker.refusal(template(old=("OS::Ceilometer::Alarm", {"meter_name": "cpu", "threshold": 1})))
    assert "OS::Aodh::Alarm" in refusal and "Gnocchi" in refusal
