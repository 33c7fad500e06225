import uuid

import pytest

from tests.support.optional import drifted, exists, physical_ids, require, writer
from tests.support.stories import ref
from tests.support.waiting import eventually

template = writer("Octavia")
OCTAVIA = "load-balancer"
TABLES = "loadbalancers", "listeners", "lb_pools", "lb_members", "healthmonitors", "l7policies", "l7rules"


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


def spoil(sandbox, *object_ids):
    for table in TABLES:
        for object_id in sandbox.objects(table).keys() & object_ids:
            sandbox.objects(table)[object_id]["provisioning_status"] = "ERROR"


def left_of(sandbox, balancer):
    return {each["id"] for table in TABLES for each in sandbox.objects(table).values() if each["_balancer"] == balancer}


@pytest.fixture
def whole(front):
    """One of every part, and two more members in a nested stack."""
    design = template(**front(), member=member(9), monitor=monitor(), **routing(action="REJECT"))
    one = {"type": "OS::Octavia::PoolMember", "properties": member("%index%")[1]}
    design["resources"]["group"] = {"type": "OS::Heat::ResourceGroup", "properties": {"count": 2, "resource_def": one}}
    return design


@pytest.mark.parametrize("broken", [["balancer"], ["pool", "policy"], ["balancer", "pool", "member", "policy", "rule"]])
async def test_what_is_in_error_goes_with_its_stack_and_all_its_parts(stoker, sandbox, whole, broken):
    stack = await stoker.create(whole)
    ids = await physical_ids(stack)
    spoil(sandbox, *(ids[name] for name in broken))
    sandbox.pace("loadbalancers", ready=0.05)
    await stack.delete()
    assert left_of(sandbox, ids["balancer"]) == set()


async def test_a_load_balancer_in_error_is_replaced_and_cleaned_up(stoker, sandbox, whole):
    stack = await stoker.create(whole)
    old = await stack.physical_id("balancer")
    spoil(sandbox, old)
    whole["resources"]["balancer"]["properties"]["provider"] = "amphora"
    await stack.update(whole)
    assert left_of(sandbox, old) == set()
    assert len(left_of(sandbox, await stack.physical_id("balancer"))) == 9


async def test_no_part_counts_as_deleted_when_octavia_fails_to_delete_the_whole(stoker, sandbox, front):
    stack = await stoker.create(template(**front()))
    ids = await physical_ids(stack)
    spoil(sandbox, ids["balancer"])
    sandbox.pace("loadbalancers", ready=60)
    await stack.delete(expect=None)

    async def going():
        return sandbox.objects("loadbalancers")[ids["balancer"]]["provisioning_status"] == "PENDING_DELETE"

    await eventually(going)
    spoil(sandbox, ids["balancer"])
    await stack.wait("DELETE_FAILED")
    assert "in status ERROR again" in await stack.reason()
    assert await physical_ids(stack) == ids
    sandbox.pace("loadbalancers")
    await stack.delete()
    assert left_of(sandbox, ids["balancer"]) == set()


@pytest.mark.parametrize("retained", ["balancer", "monitor", "group"])
async def test_nothing_retained_goes_with_a_load_balancer_in_error(stoker, sandbox, whole, retained):
    whole["resources"][retained]["deletion_policy"] = "Retain"
    stack = await stoker.create(whole)
    ids = await physical_ids(stack)
    before = left_of(sandbox, ids["balancer"])
    spoil(sandbox, ids["balancer"])
    await stack.delete(expect="DELETE_FAILED")
    staying = before - set(ids.values()) if retained == "group" else {ids[retained]}
    named = (await stack.reason()).partition("to delete:")[2]
    assert {each for each in before if each in named} == staying
    assert left_of(sandbox, ids["balancer"]) == before
    sandbox.objects("loadbalancers")[ids["balancer"]]["provisioning_status"] = "ACTIVE"


async def test_a_load_balancer_in_error_is_kept_for_other_stacks_and_other_people(stoker, sandbox, cloud, front):
    owner = await stoker.create(template(**front()))
    ids = await physical_ids(owner)
    borrowing = template(member=member(1, pool=ids["pool"]))
    borrowing["resources"]["balancer"] = {"type": "OS::Octavia::LoadBalancer", "external_id": ids["balancer"]}
    guest = await stoker.create(borrowing)
    by_hand = {"member": {"address": "192.0.2.2", "protocol_port": 80}}
    by_hand = (await cloud.post(OCTAVIA, f"/lbaas/pools/{ids['pool']}/members", by_hand))["member"]["id"]
    before, guests = left_of(sandbox, ids["balancer"]), await guest.physical_id("member")
    spoil(sandbox, ids["balancer"])

    await guest.delete(expect="DELETE_FAILED")
    assert f"to delete: loadbalancer {ids['balancer']}" in await guest.reason()
    await owner.delete(expect="DELETE_FAILED")
    assert f"to delete: member {guests}, member {by_hand}." in await owner.reason()
    assert left_of(sandbox, ids["balancer"]) == before
    sandbox.objects("loadbalancers")[ids["balancer"]]["provisioning_status"] = "ACTIVE"


async def test_a_load_balancer_in_error_stays_for_an_update_that_keeps_it_and_for_a_hook(stoker, sandbox, front):
    hooked = {"resource_registry": {"resources": {"balancer": {"hooks": "pre-delete"}}}}
    stack = await stoker.create(template(**front(), member=member(1)), environment=hooked)
    ids = await physical_ids(stack)
    spoil(sandbox, ids["balancer"])
    await stack.update(template(**front()), expect="UPDATE_FAILED")
    assert f"listener {ids['listener']}" in await stack.reason()
    await stack.update(template(**front(), member=member(1)), environment=hooked)
    await stack.delete(expect="DELETE_FAILED")
    assert f"to delete: loadbalancer {ids['balancer']}." in await stack.reason()
    assert left_of(sandbox, ids["balancer"]) == set(ids.values())
    await stack.update(template(**front(), member=member(1)))


async def test_a_load_balancer_names_the_parts_that_others_gave_it(stoker, cloud, front):
    stack = await stoker.create(template(balancer=front()["balancer"]))
    listening = front()["listener"][1] | {"loadbalancer": await stack.physical_id("balancer")}
    other = await stoker.create(template(listener=("Listener", listening)))
    await stack.delete(expect="DELETE_FAILED")
    assert f"listener {await other.physical_id('listener')}" in await stack.reason()
    await other.delete()


async def test_a_name_is_found_ambiguous_across_pages(stoker, sandbox, monkeypatch, front):
    monkeypatch.setattr(sandbox.world.collections["loadbalancers"], "page_size", 1)
    name = uuid.uuid4().hex
    twin = "LoadBalancer", front()["balancer"][1] | {"name": name}
    ids = await physical_ids(await stoker.create(template(a=twin, b=twin)))
    listener = "Listener", front()["listener"][1] | {"loadbalancer": name}
    message = await stoker.refusal(template(listener=listener))
    assert ids["a"] in message and ids["b"] in message


async def test_limits_survive_the_renaming_of_their_resource(stoker, cloud):
    await require(cloud, OCTAVIA, admin=True)
    project, quota = ("OS::Keystone::Project", {}), ("Quota", {"project": ref("project"), "pool": 3})
    stack = await stoker.create(template(project=project, old=quota))
    await stack.update(template(project=project, new=quota))
    assert (await cloud.get(OCTAVIA, f"/lbaas/quotas/{await stack.physical_id('project')}"))["quota"]["pool"] == 3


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
