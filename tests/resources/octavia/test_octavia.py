import uuid

import pytest

from tests.support.optional import drifted, exists, physical_ids, ref, require, writer
from tests.support.waiting import eventually

template = writer("Octavia")
OCTAVIA = "load-balancer"


@pytest.fixture(autouse=True)
async def octavia(cloud):
    await require(cloud, OCTAVIA)


@pytest.fixture
def front(names):
    def front(**pool):
        return {
            "balancer": ("LoadBalancer", {"vip_subnet": names.subnet}),
            "listener": ("Listener", {"loadbalancer": ref("balancer"), "protocol": "HTTP", "protocol_port": 80}),
            "pool": ("Pool", {"listener": ref("listener"), "protocol": "HTTP", "lb_algorithm": "ROUND_ROBIN", **pool}),
        }

    return front


def member(number, **more):
    return "PoolMember", {"pool": ref("pool"), "address": f"192.0.2.{number}", "protocol_port": 8080, **more}


def monitor(**more):
    return "HealthMonitor", {"pool": ref("pool"), "type": "HTTP", "delay": 5, "timeout": 3, "max_retries": 2, **more}


def routing(value="/old", **policy):
    rule = {"l7policy": ref("policy"), "type": "PATH", "compare_type": "STARTS_WITH", "value": value}
    return {"policy": ("L7Policy", {"listener": ref("listener"), **policy}), "rule": ("L7Rule", rule)}


async def test_a_load_balancer_and_all_its_parts_are_made_changed_in_place_and_removed(stoker, cloud, front):
    outputs = {name: [name, "show"] for name in ("pool", "member", "monitor", "policy", "rule")}
    outputs |= {"port": ["balancer", "vip_port_id"], "default": ["listener", "default_pool_id"]}
    sticky = front(session_persistence={"type": "APP_COOKIE", "cookie_name": "visit"})
    sticky["listener"][1]["allowed_cidrs"] = ["198.51.100.0/24", "192.0.2.0/24"]
    stack = await stoker.create(
        template(outputs, **sticky, member=member(1, tags=["b", "a"]), monitor=monitor(), **routing(action="REJECT"))
    )
    ids = await physical_ids(stack)
    assert not await drifted(stack)
    redirect = routing("/new", action="REDIRECT_TO_POOL", redirect_pool=ref("pool"))
    await stack.update(template(outputs, **front(), member=member(1, weight=5), monitor=monitor(delay=9), **redirect))
    shown = await stack.outputs()
    assert await physical_ids(stack) == ids
    assert (shown["default"], shown["policy"]["redirect_pool_id"]) == (ids["pool"], ids["pool"])
    assert (shown["pool"]["session_persistence"], shown["pool"]["members"]) == (None, [{"id": ids["member"]}])
    assert (shown["member"]["weight"], shown["member"]["tags"]) == (5, [])
    assert (shown["monitor"]["delay"], shown["rule"]["value"]) == (9, "/new")
    await stack.delete()
    assert not await exists(cloud, OCTAVIA, f"/lbaas/loadbalancers/{ids['balancer']}")
    assert not await exists(cloud, "network", f"/ports/{shown['port']}")


async def test_ten_members_join_a_load_balancer_that_is_busy_throttles_and_loses_a_reply(stoker, sandbox, front):
    sandbox.pace("loadbalancers", ready=0.02)
    sandbox.drop_reply("POST", "/members$")
    sandbox.throttle("POST", "/members$", times=3)
    stack = await stoker.create(template(**front(), **{f"m{number}": member(number) for number in range(10)}))
    pool = await stack.physical_id("pool")
    members = [each for each in sandbox.objects("lb_members").values() if each["pool_id"] == pool]
    assert sorted(each["address"] for each in members) == [f"192.0.2.{number}" for number in range(10)]
    assert {each["provisioning_status"] for each in members} == {"ACTIVE"}
    assert {call.status for call in sandbox.calls_to("POST", "/members$")} == {201, 429}


async def test_members_in_nested_stacks_take_turns_and_a_failure_leaves_nobody_waiting(stoker, sandbox, front):
    sandbox.pace("loadbalancers", ready=0.02)
    one = {"pool": ref("pool"), "address": "192.0.2.%index%", "protocol_port": 80}
    goal = template(**front())
    for name in "ab":
        members = {"type": "OS::Octavia::PoolMember", "properties": one | {"protocol_port": ord(name)}}
        goal["resources"][name] = {
            "type": "OS::Heat::ResourceGroup",
            "properties": {"count": 3, "resource_def": members},
        }
    sandbox.fail("POST", "/members$", 400)
    stack = await stoker.create(goal, expect="CREATE_FAILED")

    await stack.update(goal)

    pool = await stack.physical_id("pool")
    assert sum(each["pool_id"] == pool for each in sandbox.objects("lb_members").values()) == 6
    await stack.delete()
    assert 409 not in {call.status for call in sandbox.calls_to("*", "/members")}


async def test_a_load_balancer_that_another_stack_keeps_busy_is_waited_for(stoker, sandbox, front):
    pool = await (await stoker.create(template(**front()))).physical_id("pool")
    sandbox.pace("loadbalancers", ready=0.2)
    stacks = [await stoker.create(template(member=member(number, pool=pool)), expect=None) for number in range(2)]
    for stack in stacks:
        await stack.wait("CREATE_COMPLETE")
    assert sum(each["pool_id"] == pool for each in sandbox.objects("lb_members").values()) == 2
    for stack in stacks:
        await stack.delete()


async def test_a_load_balancer_that_ends_in_error_fails_the_stack_and_is_deleted(stoker, sandbox, front):
    sandbox.pace("loadbalancers", ready=0.3)
    stack = await stoker.create(template(**front()), expect=None)
    balancer = await eventually(lambda: stack.physical_id("balancer"))
    sandbox.objects("loadbalancers")[balancer]["provisioning_status"] = "ERROR"
    await stack.wait("CREATE_FAILED")
    assert "status ERROR" in await stack.reason()
    assert not sandbox.calls_to("POST", "/listeners")
    await stack.delete()
    assert balancer not in sandbox.objects("loadbalancers")


@pytest.mark.parametrize(("name", "table"), [("balancer", "loadbalancers"), ("pool", "lb_pools")])
async def test_a_change_under_a_broken_parent_is_not_retried_for_ever(stoker, sandbox, front, name, table):
    stack = await stoker.create(template(**front()))
    parent = sandbox.objects(table)[await stack.physical_id(name)]
    parent["provisioning_status"] = "ERROR"
    await stack.update(template(**front(), monitor=monitor()), expect="UPDATE_FAILED")
    assert f"{parent['id']} is in status ERROR, and takes no changes" in await stack.reason()
    parent["provisioning_status"] = "ACTIVE"


async def test_a_replaced_pool_member_and_monitor_make_way_for_their_successors(stoker, front):
    outputs = {"default": ["listener", "default_pool_id"], "monitor": ["pool", "healthmonitor_id"]}
    stack = await stoker.create(template(outputs, **front(), member=member(1), monitor=monitor()))
    parts = {"member": member(1, monitor_port=81), "monitor": monitor(type="TCP")}
    for pool in ({}, {"protocol": "PROXY"}):
        before = await physical_ids(stack)
        await stack.update(template(outputs, **front(**pool), **parts))
        ids = await physical_ids(stack)
        assert {name for name in ids if ids[name] != before[name]} == {*parts, *(["pool"] if pool else [])}
        assert await stack.outputs() == {"default": ids["pool"], "monitor": ids["monitor"]}


async def test_what_octavia_would_refuse_is_refused_first(stoker, front):
    parts = front(session_persistence={"type": "APP_COOKIE"}) | routing(action="REDIRECT_TO_URL")
    parts["listener"][1]["protocol"], parts["rule"][1]["type"] = "TERMINATED_HTTPS", "HEADER"
    message = await stoker.refusal(template(**parts))
    for cause in ("cookie_name", "redirect_url", "default_tls_container_ref", "needs a key"):
        assert cause in message


async def test_an_operator_offers_a_flavor_and_a_zone_and_sets_limits(stoker, cloud, names):
    await require(cloud, OCTAVIA, admin=True)
    zone = f"z{uuid.uuid4().hex[:8]}"

    def design(**limits):
        chosen = {"vip_subnet": names.subnet, "flavor": ref("flavor"), "availability_zone": ref("zone")}
        return template(
            {"flavor": ["balancer", "flavor_id"], "zone": ["balancer", "show", "availability_zone"]},
            size=("FlavorProfile", {"provider_name": "amphora", "flavor_data": "{}"}),
            flavor=("Flavor", {"flavor_profile": ref("size")}),
            place=("AvailabilityZoneProfile", {"provider_name": "amphora", "availability_zone_data": "{}"}),
            zone=("AvailabilityZone", {"name": zone, "availability_zone_profile": ref("place")}),
            balancer=("LoadBalancer", chosen),
            project=("OS::Keystone::Project", {}),
            quota=("Quota", {"project": ref("project"), **limits}),
        )

    stack = await stoker.create(design(pool=3, member=4, loadbalancer=2, healthmonitor=6))
    ids = await physical_ids(stack)
    assert await stack.outputs() == {"flavor": ids["flavor"], "zone": zone}
    assert not await drifted(stack)
    await cloud.put(OCTAVIA, f"/lbaas/quotas/{ids['project']}", {"quota": {"loadbalancer": 9}})
    assert await drifted(stack) == {"quota"}
    await stack.update(design(pool=5))
    limits = (await cloud.get(OCTAVIA, f"/lbaas/quotas/{ids['project']}"))["quota"]
    assert (limits["pool"], limits["member"], limits["load_balancer"]) == (5, -1, -1)
    await stack.delete()
    assert (await cloud.get(OCTAVIA, f"/lbaas/quotas/{ids['project']}"))["quota"]["pool"] == -1
    assert not await exists(cloud, OCTAVIA, f"/lbaas/availabilityzones/{zone}")
