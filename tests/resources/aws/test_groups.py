import json

from aiohttp import web

from tests.support.groups import heat, members, scaled
from tests.support.stories import hot

INSTANCE = hot({"PublicIp": {"get_param": "UserData"}, "tags": {"get_param": "Tags"}}) | {
    "parameters": {
        "ImageId": {"type": "string"},
        "InstanceType": {"type": "string"},
        "UserData": {"type": "string", "default": ""},
        "Tags": {"type": "json"},
    }
}
PROVIDED = {
    "files": {"instance.yaml": json.dumps(INSTANCE)},
    "environment": {"resource_registry": {"AWS::EC2::Instance": "instance.yaml"}},
}


def aws(kind, **properties):
    return {"type": f"AWS::{kind}", "properties": properties}


def configuration(names, **properties):
    return aws("AutoScaling::LaunchConfiguration", ImageId=names.image, InstanceType=names.flavor, **properties)


def scaling_template(names, user_data="a", **properties):
    group = aws(
        "AutoScaling::AutoScalingGroup",
        AvailabilityZones=["nova"],
        LaunchConfigurationName={"get_resource": "launch"},
        MinSize=2,
        MaxSize=9,
        **properties,
    )
    double = aws(
        "AutoScaling::ScalingPolicy",
        AutoScalingGroupName={"get_resource": "group"},
        AdjustmentType="PercentChangeInCapacity",
        ScalingAdjustment=100,
    )
    return hot(
        {"list": ["group", "InstanceList"], "url": {"get_resource": "double"}},
        launch=configuration(names, UserData=user_data),
        group=group | {"update_policy": {"AutoScalingRollingUpdate": {"MinInstancesInService": 4, "MaxBatchSize": 2}}},
        double=double,
    )


async def test_an_alarm_scales_the_group_and_a_new_configuration_rolls_over_it(stoker, names):
    stack = await stoker.create(scaling_template(names), **PROVIDED)
    outputs = await stack.outputs()
    assert outputs["list"] == "a,a"
    await stoker.ok("POST", outputs["url"], token=False)
    before = set(await scaled(stack))
    await stack.update(scaling_template(names, "b"), **PROVIDED)
    assert (await stack.outputs())["list"] == "b,b,b,b"
    assert len(set(await members(stack)) - before) == 2


async def test_an_instance_group_tags_its_members_and_follows_the_configurations_metadata(stoker, names):
    def template(note):
        launch = {"get_resource": "launch"}
        group = heat("InstanceGroup", AvailabilityZones=["nova"], LaunchConfigurationName=launch, Size=1)
        outputs = {"tags": ["group", "resource.0.tags"], "name": {"get_resource": "group"}}
        return hot(outputs, launch=configuration(names) | {"metadata": {"note": note}}, group=group)

    stack = await stoker.create(template("old"), **PROVIDED)
    outputs = await stack.outputs()
    assert outputs["tags"] == [{"Key": "metering.groupname", "Value": outputs["name"]}]
    await stack.update(template("new"), **PROVIDED)
    (name,) = await members(stack)
    assert await (await stack.child("group")).metadata(name) == {"note": "new"}


async def test_hidden_user_data_does_not_show_in_the_groups_stack(stoker, names):
    template = scaling_template(names, {"get_param": "secret"})
    template["parameters"] = {"secret": {"type": "string", "hidden": True, "default": "swordfish"}}
    child = await (await stoker.create(template, **PROVIDED)).child("group")
    member = await child.child((await child.resources())[0]["resource_name"])
    assert "swordfish" not in (await stoker.request("GET", f"{child.path}/template")).text
    assert "swordfish" not in str((await member.show())["parameters"])


async def test_what_is_not_implemented_is_refused_by_name(stoker, names):
    assert "HealthCheckType" in await stoker.refusal(scaling_template(names, HealthCheckType="ELB"), **PROVIDED)


def nesting(url):
    nested = aws("CloudFormation::Stack", TemplateURL=url, Parameters={"word": "hello"})
    return hot({"said": ["nested", "Outputs.said"]}, nested=nested)


def saying(value):
    return json.dumps(hot({"said": value}) | {"parameters": {"word": {"type": "string"}}})


async def test_a_nested_stack_comes_from_the_files(stoker):
    stack = await stoker.create(nesting("inner.yaml"), files={"inner.yaml": saying({"get_param": "word"})})
    assert await stack.outputs() == {"said": "hello"}
    assert "inner.yaml" in await stoker.refusal(nesting("inner.yaml"))


async def test_a_url_is_fetched_at_each_update_and_only_where_the_operator_allows(stoker, start_stoker):
    served = []

    async def serve(_request):
        served.append(f"edition {len(served) + 1}")
        return web.Response(text=saying(served[-1]))

    runner = web.ServerRunner(web.Server(serve, access_log=None), shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        template = nesting(f"http://127.0.0.1:{runner.addresses[0][1]}/inner.yaml")
        denied = await stoker.create(template, expect="CREATE_FAILED")
        assert "STOKER_FETCH_NETWORKS" in await denied.reason() and not served

        stack = await (await start_stoker(fetch_networks=["127.0.0.0/8"])).create(template)
        assert await stack.outputs() == {"said": "edition 1"}
        assert await (await stack.update(template)).outputs() == {"said": "edition 2"}
    finally:
        await runner.cleanup()


async def test_a_preview_leaves_members_that_it_cannot_foresee_unlisted(stoker, names):
    stack = await stoker.create(scaling_template(names), **PROVIDED)
    body = {"template": scaling_template(names, "b"), **PROVIDED}
    preview = await stoker.ok("PUT", f"{stack.path}/preview?show_nested=true", json=body)
    listed = {kind: {each["resource_name"] for each in some} for kind, some in preview["resource_changes"].items()}
    assert (listed["replaced"], listed["updated"], listed["unchanged"]) == ({"launch"}, {"group"}, {"double"})


async def test_a_launch_configuration_is_modelled_on_a_server(stoker, names, cloud):
    properties = {"image": names.image, "flavor": names.flavor, "networks": [{"network": names.network}]}
    launch = aws("AutoScaling::LaunchConfiguration", InstanceId={"get_resource": "model"})
    group = heat(
        "InstanceGroup", AvailabilityZones=["nova"], LaunchConfigurationName={"get_resource": "launch"}, Size=1
    )
    template = hot(model={"type": "OS::Nova::Server", "properties": properties}, launch=launch, group=group)
    stack = await stoker.create(template, environment={"resource_registry": {"AWS::EC2::Instance": "OS::Heat::None"}})
    server = (await cloud.get("compute", f"/servers/{await stack.physical_id('model')}"))["server"]
    nested = await stoker.ok("GET", f"{(await stack.child('group')).path}/template")
    (member,) = nested["resources"].values()
    assert (member["properties"]["ImageId"], member["properties"]["InstanceType"]) == (
        server["image"]["id"],
        server["flavor"]["id"],
    )
