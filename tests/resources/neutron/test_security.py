from tests.support.networking import assert_gone, neutron, shown
from tests.support.stories import hot, ref

SSH = {"protocol": "tcp", "port_range_min": 22, "port_range_max": 22, "remote_ip_prefix": "0.0.0.0/0"}
FROM_ITSELF = {"protocol": "udp", "port_range_min": 1, "port_range_max": 65535, "remote_mode": "remote_group_id"}
DNS_OUT = {"direction": "egress", "protocol": 17, "port_range_min": 53, "port_range_max": 53}


async def rules_of(cloud, stack):
    rules = (await shown(cloud, "security-groups", stack, "group"))["security_group_rules"]
    return {(rule["direction"], rule["ethertype"], rule["port_range_min"]): rule for rule in rules}


async def test_rules_change_without_interrupting_those_that_stay(stoker, cloud):
    def template(*rules):
        web = neutron("SecurityGroupRule", security_group=ref("group"), port_range_min=80, port_range_max=80)
        return hot(group=neutron("SecurityGroup", rules=list(rules)), web=web)

    everything_out = {("egress", "IPv4", None), ("egress", "IPv6", None)}
    ssh, web, itself = ("ingress", "IPv4", 22), ("ingress", "IPv4", 80), ("ingress", "IPv4", None)
    stack = await stoker.create(template(SSH, SSH | {"protocol": "6"}, FROM_ITSELF))
    before = await rules_of(cloud, stack)
    assert before.keys() == everything_out | {ssh, web, itself}
    assert before[itself]["remote_group_id"] == await stack.physical_id("group")

    await stack.update(template(SSH, FROM_ITSELF, DNS_OUT))
    after = await rules_of(cloud, stack)
    assert after.keys() == {ssh, web, itself, ("egress", "IPv4", 53)}
    assert all(after[key]["id"] == before[key]["id"] for key in (ssh, web, itself))

    await stack.update(template())
    assert (await rules_of(cloud, stack)).keys() == everything_out | {web}


async def test_a_rule_is_replaced_when_only_its_description_changes(stoker, cloud):
    def template(text):
        rule = neutron("SecurityGroupRule", security_group=ref("group"), remote_group=ref("group"), description=text)
        return hot(group=neutron("SecurityGroup"), rule=rule)

    stack = await stoker.create(template("short"))
    first = await stack.physical_id("rule")
    await stack.update(template("x" * 255))  # which leaves no room for a marker
    assert (await shown(cloud, "security-group-rules", stack, "rule"))["description"] == "x" * 255
    await assert_gone(cloud, "security-group-rules", first)


async def test_a_port_may_name_a_group_that_its_stack_makes(stoker, cloud, names):
    name = f"group-{stoker.project}"
    port = neutron("Port", network=names.network, security_groups=[name]) | {"depends_on": "group"}
    stack = await stoker.create(hot(group=neutron("SecurityGroup", name=name), port=port))
    assert (await shown(cloud, "ports", stack, "port"))["security_groups"] == [await stack.physical_id("group")]
    await stack.delete()


async def test_a_written_description_is_marked_only_until_the_id_is_known(stoker, sandbox):
    sandbox.drop_reply("POST", "/security-groups$")
    stack = await stoker.create(hot(group=neutron("SecurityGroup", description="web servers")))
    assert len(sandbox.calls_to("POST", "/security-groups$")) == 1
    assert sandbox.objects("security_groups")[await stack.physical_id("group")]["description"] == "web servers"


async def test_an_ipv6_rule_that_neutron_spells_its_own_way_is_still_removed(stoker, cloud):
    ping = {"ethertype": "IPv6", "protocol": "icmp"}
    stack = await stoker.create(hot(group=neutron("SecurityGroup", rules=[ping])))
    assert (await rules_of(cloud, stack))["ingress", "IPv6", None]["protocol"] == "ipv6-icmp"
    await stack.update(hot(group=neutron("SecurityGroup", rules=[])))
    assert ("ingress", "IPv6", None) not in await rules_of(cloud, stack)
