import json

from tests.support.compute import network
from tests.support.groups import scaled
from tests.support.stories import hot, ref

CHECK = {"Target": "HTTP:81/up", "Interval": 30, "Timeout": 5, "HealthyThreshold": 2, "UnhealthyThreshold": 5}


def aws(kind, **properties):
    return {"type": f"AWS::{kind}", "properties": properties}


def balancer(port=80, **properties):
    listeners = [{"LoadBalancerPort": port, "InstancePort": 8080, "Protocol": "HTTP"}]
    return aws("ElasticLoadBalancing::LoadBalancer", AvailabilityZones=["nova"], Listeners=listeners, **properties)


def site(names, user_data="a", port=80):
    group = aws(
        "AutoScaling::AutoScalingGroup",
        AvailabilityZones=["nova"],
        LaunchConfigurationName=ref("launch"),
        LoadBalancerNames=[ref("front")],
        VPCZoneIdentifier=[ref("subnet")],
        MinSize=1,
        MaxSize=3,
        DesiredCapacity=3,
    )
    shrink = {"AutoScalingGroupName": ref("group"), "AdjustmentType": "ChangeInCapacity", "ScalingAdjustment": -1}
    return hot(
        {"instances": ["group", "InstanceList"], "address": ["front", "DNSName"]},
        launch=aws(
            "AutoScaling::LaunchConfiguration", ImageId=names.image, InstanceType=names.flavor, UserData=user_data
        ),
        group=group | {"update_policy": {"AutoScalingRollingUpdate": {"MinInstancesInService": 1}}},
        shrink=aws("AutoScaling::ScalingPolicy", **shrink),
        front=balancer(port, Subnets=[ref("subnet")], HealthCheck=CHECK),
        **network(),
    )


async def parts(stack, sandbox, table):
    owner = await (await stack.child("front")).physical_id("balancer")
    return [each for each in sandbox.objects(table).values() if each["_balancer"] == owner]


async def served(stack, sandbox):
    """The addresses in the pool, which must be those of the group's instances."""
    addresses = sorted(each["address"] for each in await parts(stack, sandbox, "lb_members"))
    assert addresses == sorted((await stack.outputs())["instances"].split(","))
    return set(addresses)


async def test_the_pool_follows_a_group_through_scaling_a_rollout_and_a_new_balancer(stoker, sandbox, names):
    stack = await stoker.create(site(names))
    [front], [monitor] = await parts(stack, sandbox, "loadbalancers"), await parts(stack, sandbox, "healthmonitors")
    assert (await stack.outputs())["address"] == front["vip_address"]
    assert (monitor["url_path"], monitor["max_retries"], monitor["max_retries_down"]) == ("/up", 2, 5)
    members = await parts(stack, sandbox, "lb_members")
    assert [(each["protocol_port"], each["monitor_port"]) for each in members] == [(8080, 81)] * 3

    await stack.signal("shrink")
    before = await scaled(stack)
    assert len(await served(stack, sandbox)) == 2

    await stack.update(site(names, "b"))
    events = await (await stack.child("group")).events(sort_dir="asc")
    steps = [(each["resource_name"], each["resource_status"]) for each in events]
    for name in filter(str.isalnum, before):  # an old instance is out of the pool before its delete begins
        assert steps.index((f"{name}-in-0-80", "DELETE_COMPLETE")) < steps.index((name, "DELETE_IN_PROGRESS"))
    assert not set(before.values()) & set((await scaled(stack)).values())
    rolled = await served(stack, sandbox)

    await stack.update(site(names, "b", port=81))
    assert await served(stack, sandbox) == rolled and front["id"] not in sandbox.objects("loadbalancers")
    await stack.delete()


async def test_instances_come_and_go_in_place(stoker, sandbox, names):
    def serving(*servers):
        web = aws("EC2::Instance", ImageId=names.image, InstanceType=names.flavor, SubnetId=ref("subnet"))
        front = balancer(Subnets=[ref("subnet")], Instances=[*map(ref, servers)])
        return hot({"two": ["two", "PublicIp"]}, one=web, two=web, front=front, **network())

    stack = await stoker.create(serving("one"))
    front = await stack.physical_id("front")
    await stack.update(serving("two"))
    assert await stack.physical_id("front") == front
    assert [each["address"] for each in await parts(stack, sandbox, "lb_members")] == [(await stack.outputs())["two"]]
    await stack.delete()


async def test_security_groups_guard_it_from_the_start_and_change_in_place(stoker, sandbox):
    def guarded(*groups):
        group = aws("EC2::SecurityGroup", GroupDescription="web")
        front = balancer(Subnets=[ref("subnet")], SecurityGroups=[*map(ref, groups)])
        return hot(one=group, two=group, front=front, **network())

    stack = await stoker.create(guarded("one"))
    [front] = await parts(stack, sandbox, "loadbalancers")
    assert front["vip_sg_ids"] == [await stack.physical_id("one")] and not sandbox.calls_to(
        "PUT", "/lbaas/loadbalancers"
    )
    await stack.update(guarded("two"))
    assert front["vip_sg_ids"] == [await stack.physical_id("two")]
    await stack.update(guarded())
    assert front["vip_sg_ids"] == [] and await parts(stack, sandbox, "loadbalancers") == [front]
    await stack.delete()


async def test_a_health_check_of_ssl_is_one_of_tcp(stoker, sandbox):
    front = balancer(Subnets=[ref("subnet")], HealthCheck=CHECK | {"Target": "SSL:443"})
    stack = await stoker.create(hot(front=front, **network()))
    assert [each["type"] for each in await parts(stack, sandbox, "healthmonitors")] == ["TCP"]


async def test_thresholds_are_held_to_octavias_limit_and_the_first_subnet_is_used(stoker, sandbox):
    check = CHECK | {"HealthyThreshold": 11, "UnhealthyThreshold": 50}
    front = balancer(Subnets=[ref("subnet"), "private-subnet"], HealthCheck=check)
    stack = await stoker.create(hot(front=front, **network()))
    [made], [monitor] = await parts(stack, sandbox, "loadbalancers"), await parts(stack, sandbox, "healthmonitors")
    assert (monitor["max_retries"], monitor["max_retries_down"]) == (10, 10)
    assert made["vip_subnet_id"] == await stack.physical_id("subnet")


async def test_without_subnets_it_takes_the_only_one_that_the_project_has(start_stoker, sandbox, tmp_path, monkeypatch):
    (tmp_path / "clouds.yaml").write_text(json.dumps({"clouds": {"demo": sandbox.clouds_entry("demo")}}))
    monkeypatch.setenv("OS_CLIENT_CONFIG_FILE", str(tmp_path / "clouds.yaml"))
    stoker = await start_stoker(cloud="demo")
    stack = await stoker.create(hot(front=balancer()))
    [front] = await parts(stack, sandbox, "loadbalancers")
    assert sandbox.objects("subnets")[front["vip_subnet_id"]]["name"] == "private-subnet"
    await stack.delete()


async def test_a_failed_pool_member_is_no_failed_instance_to_an_alarm(stoker, sandbox, names):
    stack = await stoker.create(site(names))
    instance = next(filter(str.isalnum, await scaled(stack)))
    await (await stack.child("group")).mark_unhealthy(f"{instance}-in-0-80")
    await stack.signal("shrink")
    await scaled(stack)
    assert len(await served(stack, sandbox)) == 2
    await stack.delete()
