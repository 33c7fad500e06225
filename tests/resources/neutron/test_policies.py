import uuid

from tests.support.networking import assert_gone, need_admin, neutron, shown
from tests.support.stories import attr, hot, ref


async def test_a_qos_policy_holds_each_kind_of_rule_and_leaves_its_network_first(stoker, cloud):
    await need_admin(cloud)

    def template(limit):
        return hot(
            {"rules": attr("policy", "rules")},
            policy=neutron("QoSPolicy", description="gold"),
            limit=neutron("QoSBandwidthLimitRule", policy=ref("policy"), max_kbps=limit),
            mark=neutron("QoSDscpMarkingRule", policy=ref("policy"), dscp_mark=16),
            floor=neutron("QoSMinimumBandwidthRule", policy=ref("policy"), min_kbps=100),
            rate=neutron("QoSMinimumPacketRateRule", policy=ref("policy"), min_kpps=5, direction="any"),
            net=neutron("Net", qos_policy=ref("policy")),
        )

    stack = await stoker.create(template(1000))
    policy, limit = await stack.physical_id("policy"), await stack.physical_id("limit")
    await stack.update(template(2000))
    rules = {rule["id"]: rule for rule in (await stack.outputs())["rules"]}
    assert len(rules) == 4 and rules[limit]["max_kbps"] == 2000

    await stack.update(hot(net=neutron("Net")))
    assert (await shown(cloud, "networks", stack, "net"))["qos_policy_id"] is None
    await assert_gone(cloud, "qos/policies", policy)


async def test_a_subnet_is_cut_from_a_pool_in_a_scope(stoker, cloud):
    def template(prefixes, **pool):
        return hot(
            {"cidr": attr("subnet", "cidr")},
            scope=neutron("AddressScope"),
            pool=neutron("SubnetPool", prefixes=prefixes, address_scope=ref("scope"), **pool),
            net=neutron("Net"),
            subnet=neutron("Subnet", network=ref("net"), subnetpool=ref("pool"), prefixlen=26),
        )

    stack = await stoker.create(template(["10.50.0.0/24"], max_prefixlen=28, default_quota=500, tags=["blue"]))
    assert await stack.outputs() == {"cidr": "10.50.0.0/26"}
    await stack.update(template(["10.50.0.0/24", "10.60.0.0/24"]))
    pool = await shown(cloud, "subnetpools", stack, "pool")
    assert (len(pool["prefixes"]), int(pool["max_prefixlen"]), pool["tags"]) == (2, 32, [])
    await stack.update(template(["10.60.0.0/24"]), expect="UPDATE_FAILED")
    assert "subset" in await stack.reason()
    await stack.delete()


async def test_a_network_is_shared_by_name_and_the_target_changes_in_place(stoker, cloud):
    def template(target):
        name = f"shared-{stoker.project}"
        grant = neutron(
            "RBACPolicy", object_type="network", object_id=name, action="access_as_shared", target_tenant=target
        )
        return hot(net=neutron("Net", name=name), grant=grant | {"depends_on": "net"})

    stack = await stoker.create(template("a" * 32))
    before = await shown(cloud, "rbac-policies", stack, "grant")
    assert before["object_id"] == await stack.physical_id("net")
    await stack.update(template("b" * 32))
    after = await shown(cloud, "rbac-policies", stack, "grant")
    assert (after["id"], after["target_tenant"]) == (before["id"], "b" * 32)
    await stack.delete()


async def test_a_quota_goes_back_to_the_defaults(stoker, cloud):
    await need_admin(cloud)
    made = await cloud.post("identity", "/projects", {"project": {"name": uuid.uuid4().hex, "domain_id": "default"}})
    project = made["project"]["id"]

    async def limits():
        return (await cloud.get("network", f"/quotas/{project}"))["quota"]

    try:
        usual = await limits()
        stack = await stoker.create(hot(quota=neutron("Quota", project=project, port=3, router=4)))
        assert await limits() == usual | {"port": 3, "router": 4}
        await stack.update(hot(quota=neutron("Quota", project=project, port=5)))
        assert await limits() == usual | {"port": 5}
        await stack.delete()
        assert await limits() == usual
    finally:
        await cloud.delete("identity", f"/projects/{project}")
