from tests.support.compute import holders, is_gone, network, ports, resource, show_server
from tests.support.stories import hot, ref


def instance(names, **properties):
    usual = {"ImageId": names.image, "InstanceType": names.flavor}
    return {"type": "AWS::EC2::Instance", "properties": usual | properties}


async def test_an_instance_is_resized_and_tagged_in_place_and_takes_its_port_with_it(stoker, cloud, names):
    def sized(flavor, tier):
        web = instance(names, InstanceType=flavor, SubnetId=ref("subnet"), Tags=[{"Key": "tier", "Value": tier}])
        return hot({"ip": ["web", "PublicIp"], "zone": ["web", "AvailabilityZone"]}, web=web, **network())

    stack = await stoker.create(sized(names.flavor, "front"))
    server_id = await stack.physical_id("web")
    [port] = await ports(cloud, device_id=server_id)
    zone = (await show_server(cloud, server_id))["OS-EXT-AZ:availability_zone"]
    assert await stack.outputs() == {"ip": port["fixed_ips"][0]["ip_address"], "zone": zone}

    await stack.update(sized(names.larger_flavor, "back"))
    server = await show_server(cloud, server_id)
    assert (server["flavor"]["original_name"], server["metadata"]) == (names.larger_flavor, {"tier": "back"})

    await stack.act("suspend", expect="SUSPEND_COMPLETE")
    assert (await show_server(cloud, server_id))["status"] == "SUSPENDED"
    await stack.act("resume", expect="RESUME_COMPLETE")
    await stack.delete()
    assert await is_gone(cloud, "compute", f"/servers/{server_id}")
    assert not await ports(cloud, id=port["id"])


async def test_a_replacement_takes_over_the_port_and_the_volume(stoker, cloud, names):
    def booting(user_data):
        volumes = [{"Device": "/dev/vdb", "VolumeId": ref("disk")}]
        web = instance(names, UserData=user_data, NetworkInterfaces=[ref("port")], Volumes=volumes)
        port = resource("Neutron::Port", network=ref("net"))
        return hot(web=web, port=port, disk=resource("Cinder::Volume", size=1), **network())

    stack = await stoker.create(booting("one"))
    first = await stack.physical_id("web")
    await stack.update(booting("two"))
    second = await stack.physical_id("web")
    assert second != first and await holders(cloud, await stack.physical_id("disk")) == [second]
    assert [port["id"] for port in await ports(cloud, device_id=second)] == [await stack.physical_id("port")]
    await stack.delete()


async def test_a_scaling_group_boots_instances_with_no_registry_entry(stoker, cloud, names):
    launch = instance(names) | {"type": "AWS::AutoScaling::LaunchConfiguration"}
    size = {"MinSize": 2, "MaxSize": 2, "AvailabilityZones": ["nova"], "VPCZoneIdentifier": [ref("subnet")]}
    group = {
        "type": "AWS::AutoScaling::AutoScalingGroup",
        "properties": size | {"LaunchConfigurationName": ref("launch")},
    }
    stack = await stoker.create(hot({"all": ["group", "InstanceList"]}, launch=launch, group=group, **network()))
    made = await ports(cloud, network_id=await stack.physical_id("net"))
    addresses = {port["fixed_ips"][0]["ip_address"] for port in made if port["device_owner"].startswith("compute:")}
    assert len(addresses) == 2 and set((await stack.outputs())["all"].split(",")) == addresses
    await stack.delete()


async def test_what_nova_cannot_do_is_refused_at_once(stoker, names):
    faulty = instance(names, Tenancy="dedicated", NetworkInterfaces=[{"DeviceIndex": 0}])
    reply = await stoker.request("POST", "/stacks", json={"stack_name": "faulty", "template": hot(web=faulty)})
    message = reply.json["error"]["message"]
    assert reply.status == 400 and "Tenancy" in message and "NetworkInterfaceId" in message


async def test_a_launch_configuration_with_an_unknown_image_is_refused_at_once(stoker, names):
    launch = instance(names, ImageId="no-such-image") | {"type": "AWS::AutoScaling::LaunchConfiguration"}
    reply = await stoker.request("POST", "/stacks", json={"stack_name": "faulty", "template": hot(launch=launch)})
    assert reply.status == 400 and "(no-such-image) could not be found" in reply.json["error"]["message"]
