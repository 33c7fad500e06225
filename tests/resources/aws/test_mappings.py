import json
from urllib.parse import urlsplit

import pytest

from stoker.resources.guests.credentials import sign
from tests.support.compute import holders, show_server
from tests.support.groups import heat, members
from tests.support.networking import routed_network, show, shown
from tests.support.optional import exists
from tests.support.stories import attr, hot, ref


def aws(kind, **properties):
    return {"type": f"AWS::{kind}", "properties": properties}


def instance(names, **properties):
    return aws("EC2::Instance", **{"ImageId": names.image, "InstanceType": names.flavor, **properties})


def web_server(names, tag="blue", **more):
    rules = [{"IpProtocol": "tcp", "FromPort": "80", "ToPort": 80, "CidrIp": "0.0.0.0/0"}]
    rules.append({"IpProtocol": "icmp", "FromPort": "-1", "ToPort": "-1"})
    tags = [{"Key": "colour", "Value": tag}]
    return hot(
        {"private": attr("web", "PrivateIp"), "zone": attr("web", "AvailabilityZone"), "public": ref("address")},
        **routed_network(names),
        group=aws("EC2::SecurityGroup", GroupDescription="web", SecurityGroupIngress=rules),
        web=instance(names, SubnetId=ref("subnet"), SecurityGroups=[ref("group")], Tags=tags, **more),
        address=aws("EC2::EIP"),
        link=aws("EC2::EIPAssociation", EIP=ref("address"), InstanceId=ref("web")),
        disk=aws("EC2::Volume", Size=1, AvailabilityZone=attr("web", "AvailabilityZone")),
        mount=aws("EC2::VolumeAttachment", InstanceId=ref("web"), VolumeId=ref("disk"), Device="/dev/vdb"),
    )


async def test_an_instance_with_its_group_address_and_volume(stoker, cloud, names):
    stack = await stoker.create(web_server(names))
    outputs, server, disk = await stack.outputs(), await stack.physical_id("web"), await stack.physical_id("disk")
    address, group = await shown(cloud, "floatingips", stack, "address"), await stack.physical_id("group")
    assert (address["floating_ip_address"], address["fixed_ip_address"]) == (outputs["public"], outputs["private"])
    assert (await show(cloud, "ports", address["port_id"]))["security_groups"] == [group]
    rules = (await show(cloud, "security-groups", group))["security_group_rules"]
    inward = {(rule["protocol"], rule["port_range_min"]) for rule in rules if rule["direction"] == "ingress"}
    assert inward == {("tcp", 80), ("icmp", None)}
    assert await holders(cloud, disk) == [server]

    await stack.update(web_server(names, "green", InstanceType=names.larger_flavor))
    changed = await show_server(cloud, server)
    assert (changed["metadata"], changed["flavor"]["original_name"]) == ({"colour": "green"}, names.larger_flavor)
    await stack.delete()
    assert not await exists(cloud, "compute", f"/servers/{server}")
    assert not await exists(cloud, "block-storage", f"/volumes/{disk}")


async def test_a_replaced_instance_hands_on_its_interfaces_and_volume(stoker, cloud, names):
    def template(user_data):
        ports = [{"NetworkInterfaceId": ref("second"), "DeviceIndex": 1}, ref("first")]
        volumes = [{"Device": "/dev/vdb", "VolumeId": ref("disk")}]
        return hot(
            {"address": attr("web", "PublicIp")},
            **routed_network(names),
            first=aws("EC2::NetworkInterface", SubnetId=ref("subnet"), PrivateIpAddress="10.7.0.20"),
            second=aws("EC2::NetworkInterface", SubnetId=ref("subnet")),
            disk=aws("EC2::Volume", Size=1, AvailabilityZone="nova"),
            web=instance(names, NetworkInterfaces=ports, Volumes=volumes, UserData=user_data),
        )

    stack = await stoker.create(template("old"))
    old = await stack.physical_id("web")
    await stack.update(template("new"))
    new = await stack.physical_id("web")
    assert new != old and await stack.outputs() == {"address": "10.7.0.20"}
    assert await holders(cloud, await stack.physical_id("disk")) == [new]
    await stack.delete()


async def test_an_instance_group_makes_servers(stoker, cloud, names):
    launch = aws("AutoScaling::LaunchConfiguration", ImageId=names.image, InstanceType=names.flavor, InstanceId="")
    group = aws(
        "AutoScaling::AutoScalingGroup",
        AvailabilityZones=["nova"],
        LaunchConfigurationName=ref("launch"),
        VPCZoneIdentifier=[ref("subnet")],
        InstanceId="",
        MinSize=2,
        MaxSize=2,
    )
    stack = await stoker.create(
        hot({"list": attr("group", "InstanceList")}, **routed_network(names), launch=launch, group=group)
    )
    assert [address[:7] for address in (await stack.outputs())["list"].split(",")] == ["10.7.0."] * 2
    child = await stack.child("group")
    for name in await members(stack):
        assert "metering.groupname" in (await show_server(cloud, await child.physical_id(name)))["metadata"]
    await stack.delete()


@pytest.mark.parametrize("given", [{"KernelId": "a"}, {"NetworkInterfaces": [{"DeviceIndex": 1}]}])
async def test_what_an_instance_cannot_do_is_refused_by_name(stoker, names, given):
    assert next(iter(given)) in await stoker.refusal(hot(web=instance(names, **given)))


@pytest.mark.parametrize(
    ("named", "kind", "given"),
    [
        ("Tags", "EC2::VPC", {"Tags": [{"Key": "a", "Value": "b"}]}),
        ("IpProtocol", "EC2::SecurityGroup", {"GroupDescription": "a", "SecurityGroupIngress": [{"FromPort": 22}]}),
        (
            "CidrIp",
            "EC2::SecurityGroup",
            {
                "GroupDescription": "a",
                "SecurityGroupEgress": [{"CidrIp": "::/0", "SourceSecurityGroupName": "default"}],
            },
        ),
    ],
)
async def test_what_would_have_no_effect_is_refused_by_name(stoker, named, kind, given):
    assert named in await stoker.refusal(hot(it=aws(kind, **given)))


async def test_of_a_rule_that_names_a_group_twice_the_id_counts(stoker, cloud):
    rule = {"IpProtocol": "tcp", "SourceSecurityGroupId": ref("web"), "SourceSecurityGroupName": ref("other")}
    group = aws("EC2::SecurityGroup", GroupDescription="a")
    guarded = aws("EC2::SecurityGroup", GroupDescription="b", SecurityGroupIngress=[rule])
    stack = await stoker.create(hot(web=group, other=group, db=guarded))
    made = await cloud.get("network", f"/security-groups/{await stack.physical_id('db')}")
    sources = {each["remote_group_id"] for each in made["security_group"]["security_group_rules"]}
    assert sources == {None, await stack.physical_id("web")}
    await stack.delete()


@pytest.mark.parametrize("associated", [False, True])
async def test_an_address_follows_its_server_to_a_new_port(stoker, cloud, names, associated):
    def template(port):
        parts = {name: aws("EC2::NetworkInterface", SubnetId=ref("subnet")) for name in ("first", "second")}
        parts["address"] = aws("EC2::EIP") if associated else aws("EC2::EIP", InstanceId=ref("web"))
        if associated:
            parts["link"] = aws("EC2::EIPAssociation", EIP=ref("address"), InstanceId=ref("web"))
        return hot(**routed_network(names), **parts, web=instance(names, NetworkInterfaces=[ref(port)]))

    stack = await stoker.create(template("first"))
    server = await stack.physical_id("web")
    await stack.update(template("second"))
    assert await stack.physical_id("web") == server
    assert (await shown(cloud, "floatingips", stack, "address"))["port_id"] == await stack.physical_id("second")
    await stack.delete()


async def test_a_bucket_for_authenticated_readers_is_open_to_its_project(stoker, sandbox, cloud):
    stack = await stoker.create(hot(site=aws("S3::Bucket", AccessControl="AuthenticatedRead")))
    headers = (await cloud.request("HEAD", "object-store", f"/{await stack.physical_id('site')}")).headers
    assert headers["X-Container-Read"] == f"{(await cloud.account()).project_id}:*"


async def test_a_bucket_is_a_container(stoker, sandbox, cloud):
    bucket = aws("S3::Bucket", AccessControl="PublicRead", WebsiteConfiguration={"IndexDocument": "index.html"})
    stack = await stoker.create(hot({"url": attr("site", "WebsiteURL")}, site=bucket))
    name = await stack.physical_id("site")
    headers = (await cloud.request("HEAD", "object-store", f"/{name}")).headers
    assert (headers["X-Container-Read"], headers["X-Container-Meta-Web-Index"]) == (".r:*", "index.html")
    assert await stack.outputs() == {"url": f"{await cloud.endpoint('object-store')}/{name}"}


async def describe(stoker, stack, keys, name, action="DescribeStackResource"):
    query = {"Action": action, "StackName": stack.name, "LogicalResourceId": name, "AWSAccessKeyId": keys["id"]}
    query |= {"SignatureVersion": "2", "SignatureMethod": "HmacSHA256"}
    query["Signature"] = sign(keys["secret"], "GET", urlsplit(stoker.url).netloc, "/v1/", query.items())
    return await stoker.request("GET", "/v1/", token=False, params=query)


@pytest.mark.parametrize(("policies", "of_the_other"), [([ref("policy")], 403), ([], 200)])
async def test_an_access_key_reads_what_its_users_policy_allows(stoker, policies, of_the_other):
    resources = {
        name: heat("None") | {"metadata": {"said": f"I am {name}", "os-collect-config": "a password"}}
        for name in ("web", "other")
    }
    template = hot(
        {"id": ref("key"), "secret": attr("key", "SecretAccessKey")},
        policy=heat("AccessPolicy", AllowedResources=["web"]),
        user=aws("IAM::User", Policies=policies),
        key=aws("IAM::AccessKey", UserName=ref("user")),
        **resources,
    )
    stack, neighbour = await stoker.create(template), await stoker.create(template)
    keys = await stack.outputs()
    shown = (await describe(stoker, stack, keys, "web")).text
    assert "I am web" in shown
    assert "a password" not in shown
    assert (await describe(stoker, stack, keys, "other")).status == of_the_other
    assert (await describe(stoker, neighbour, keys, "web")).status == 403
    assert (await describe(stoker, stack, keys, "web", "DeleteStack")).status == 403
    await stack.update(hot(**resources))
    assert (await describe(stoker, stack, keys, "web")).status == 403


async def test_a_vpc_reaches_the_outside_through_its_route_table(stoker, cloud, names):
    stack = await stoker.create(
        hot(
            vpc=aws("EC2::VPC", CidrBlock="10.7.0.0/16"),
            subnet=aws("EC2::Subnet", VpcId=ref("vpc"), CidrBlock="10.7.1.0/24"),
            internet=aws("EC2::InternetGateway"),
            attached=aws("EC2::VPCGatewayAttachment", VpcId=ref("vpc"), InternetGatewayId=ref("internet")),
            table=aws("EC2::RouteTable", VpcId=ref("vpc")),
            routed=aws("EC2::SubnetRouteTableAssociation", RouteTableId=ref("table"), SubnetId=ref("subnet")),
            port=aws("EC2::NetworkInterface", SubnetId=ref("subnet")),
            address=aws("EC2::EIP"),
            link=aws(
                "EC2::EIPAssociation", AllocationId=attr("address", "AllocationId"), NetworkInterfaceId=ref("port")
            ),
        )
    )
    assert (await shown(cloud, "floatingips", stack, "address"))["router_id"] == await stack.physical_id("table")
    name = {"name": (await shown(cloud, "networks", stack, "vpc"))["name"]}
    assert len(await cloud.list("network", "/routers", "routers", query=name)) == 1
    await stack.delete()
    assert not await cloud.list("network", "/routers", "routers", query=name)


async def test_an_address_reaches_into_a_vpc_that_has_no_gateway_attachment(stoker, cloud):
    ends = {"AllocationId": attr("address", "AllocationId"), "NetworkInterfaceId": ref("port")}
    stack = await stoker.create(
        hot(
            vpc=aws("EC2::VPC"),
            subnet=aws("EC2::Subnet", VpcId=ref("vpc"), CidrBlock="10.7.1.0/24"),
            port=aws("EC2::NetworkInterface", SubnetId=ref("subnet")),
            address=aws("EC2::EIP"),
            link=aws("EC2::EIPAssociation", **ends),
        )
    )
    assert (await shown(cloud, "floatingips", stack, "address"))["port_id"] == await stack.physical_id("port")
    await stack.delete()


async def test_any_network_may_stand_for_a_vpc(stoker, cloud):
    stack = await stoker.create(
        hot(
            net={"type": "OS::Neutron::Net"},
            subnet=aws("EC2::Subnet", VpcId=ref("net"), CidrBlock="10.7.1.0/24"),
            table=aws("EC2::RouteTable", VpcId=ref("net")),
            attached=aws("EC2::VPCGatewayAttachment", VpcId=ref("net")),
            routed=aws("EC2::SubnetRouteTableAssociation", RouteTableId=ref("table"), SubnetId=ref("subnet")),
        )
    )
    table = await shown(cloud, "routers", stack, "table")
    ports = await cloud.list("network", "/ports", "ports", query={"device_id": table["id"]})
    assert table["external_gateway_info"]
    assert "10.7.1.1" in [address["ip_address"] for port in ports for address in port["fixed_ips"]]
    await stack.delete()
    assert not await exists(cloud, "network", f"/routers/{table['id']}")


async def test_an_instance_adopted_from_heat_takes_its_port_with_it(start_stoker, sandbox, cloud, names):
    stoker = await start_stoker(abandon_and_adopt=True)
    wanted = hot(web=instance(names, SubnetId=names.subnet))
    stack = await stoker.create(wanted)
    [port] = await cloud.list("network", "/ports", "ports", query={"device_id": await stack.physical_id("web")})
    exported = await stoker.ok("DELETE", f"{stack.path}/abandon")
    exported["resources"]["web"]["resource_data"] = {"port_id": port["id"]}
    adopted = await stoker.create(wanted, adopt_stack_data=json.dumps(exported), expect="ADOPT_COMPLETE")
    await adopted.delete()
    assert port["id"] not in sandbox.objects("ports")


async def test_a_gateway_attachment_comes_and_goes_beside_an_address_that_opened_the_way(stoker, cloud):
    ends = {"AllocationId": attr("address", "AllocationId"), "NetworkInterfaceId": ref("port")}
    parts = {
        "vpc": aws("EC2::VPC"),
        "subnet": aws("EC2::Subnet", VpcId=ref("vpc"), CidrBlock="10.7.1.0/24"),
        "port": aws("EC2::NetworkInterface", SubnetId=ref("subnet")),
        "address": aws("EC2::EIP"),
        "link": aws("EC2::EIPAssociation", **ends),
    }
    stack = await stoker.create(hot(**parts))
    await stack.update(hot(**parts, attached=aws("EC2::VPCGatewayAttachment", VpcId=ref("vpc"))))
    await stack.update(hot(**parts))
    router = (await shown(cloud, "floatingips", stack, "address"))["router_id"]
    assert (await show(cloud, "routers", router))["external_gateway_info"]
    await stack.delete()


@pytest.mark.parametrize("tables", [["table"], []])
async def test_a_gateway_attachment_adopted_from_heat_knows_its_route_tables(start_stoker, sandbox, cloud, tables):
    stoker = await start_stoker(abandon_and_adopt=True)
    parts = {"vpc": aws("EC2::VPC"), **dict.fromkeys(tables, aws("EC2::RouteTable", VpcId=ref("vpc")))}
    wanted = hot(**parts, attached=aws("EC2::VPCGatewayAttachment", VpcId=ref("vpc")))
    stack = await stoker.create(wanted)
    routers = [sandbox.objects("routers")[await stack.physical_id(name)] for name in tables]
    name = {"name": (await shown(cloud, "networks", stack, "vpc"))["name"]}
    [main] = await cloud.list("network", "/routers", "routers", query=name)
    exported = await stoker.ok("DELETE", f"{stack.path}/abandon")
    # As Heat leaves them: no tags, and no gateway on the VPC's own router.
    await cloud.put("network", f"/routers/{main['id']}", {"router": {"external_gateway_info": {}}})
    for router in routers:
        await cloud.put("network", f"/routers/{router['id']}/tags", {"tags": []})
    exported["resources"]["attached"]["resource_data"] = {}

    adopted = await stoker.create(wanted, adopt_stack_data=json.dumps(exported), expect="ADOPT_COMPLETE")
    await adopted.act("check")
    await adopted.update(hot(**parts))
    assert not [router for router in routers if (await show(cloud, "routers", router["id"]))["external_gateway_info"]]
    await adopted.delete()


async def test_addresses_follow_their_instances_to_another_subnet(stoker, cloud, names):
    def template(subnet):
        return hot(
            **routed_network(names),
            far=aws("EC2::Subnet", VpcId=ref("net"), CidrBlock="10.7.1.0/24"),
            way={"type": "OS::Neutron::RouterInterface", "properties": {"router": ref("router"), "subnet": ref("far")}},
            **{name: instance(names, SubnetId=ref(subnet)) for name in ("one", "two")},
            direct=aws("EC2::EIP", InstanceId=ref("one")),
            address=aws("EC2::EIP"),
            pointer=aws("EC2::EIPAssociation", EIP=ref("address"), InstanceId=ref("two")),
        )

    stack = await stoker.create(template("subnet"))
    await stack.update(template("far"))
    for name in ("direct", "address"):
        assert (await shown(cloud, "floatingips", stack, name))["fixed_ip_address"].startswith("10.7.1.")
    await stack.delete()
