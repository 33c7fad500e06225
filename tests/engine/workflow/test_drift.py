"""Changes made by hand are reported, repaired or ignored."""

from stoker.engine.workflow import drift
from tests.support.plans import apply, deeds, objects
from tests.support.stories import net, port, ref, resource, subnet, template

FILES = {"inner.yaml": template(net=net(name="mine"), subnet=subnet(), port=port(name="mine"))}
OUTER = template(inner=resource("inner.yaml"), word=resource("OS::Heat::RandomString"))


async def drifted(stack):
    report = (await stack.client.ok("GET", f"{stack.path}/drift"))["drift"]
    return {each["path"]: each["properties"] or each["state"] for each in report["resources"]}


async def test_a_change_and_a_vanished_object_are_reported_and_repaired(stoker, cloud):
    stack = await stoker.create(OUTER, files=FILES)
    ids = await objects(stack)
    assert await drifted(stack) == {}
    await cloud.put("network", f"/networks/{ids['inner/net']}", {"network": {"name": "theirs"}})
    await cloud.delete("network", f"/ports/{ids['inner/port']}")

    assert await drifted(stack) == {
        "inner/net": [{"name": "name", "expected": "mine", "actual": "theirs"}],
        "inner/port": "gone",
    }
    assert deeds(await apply(stack, existing=True, converge=True)) == {"inner/net": "update", "inner/port": "replace"}
    assert await drifted(stack) == {}


async def test_an_ignored_property_is_neither_reported_nor_repaired(stoker, cloud):
    stack = await stoker.create(OUTER, files=FILES)
    network = f"/networks/{(await objects(stack))['inner/net']}"
    await cloud.put("network", network, {"network": {"name": "theirs"}})

    await stoker.ok("PUT", f"{stack.path}/drift/watch", json={"ignore": ["*/net.name"]})

    assert await drifted(stack) == {}
    await stack.patch(converge=True)
    assert (await cloud.get("network", network))["network"]["name"] == "theirs"


async def test_a_scheduled_check_keeps_its_report_and_tells_of_a_finding_once(stoker, cloud):
    stack = await stoker.create(OUTER, files=FILES)
    await stoker.ok("PUT", f"{stack.path}/drift/watch", json={"every_seconds": 3600})
    await cloud.delete("network", f"/ports/{(await objects(stack))['inner/port']}")

    for _ in range(2):
        await stoker.engine.database.pool.execute(
            "UPDATE drift_watches SET due_at = now() WHERE stack_id = $1", stack.id
        )
        await drift.check_due(stoker.engine)

    assert (await stoker.ok("GET", f"{stack.path}/drift/watch"))["watch"]["last_report"]["drifted"]
    assert [each["resource_status_reason"] for each in await stack.events(resource_action="CHECK")] == [
        "Drift: inner/port is gone."
    ]
    assert await stack.status() == "CREATE_COMPLETE"


async def test_a_rule_added_by_hand_is_drift_and_only_a_repair_removes_it(stoker, cloud):
    def wanted(*ports):
        rules = [{"protocol": "tcp", "port_range_min": each, "port_range_max": each} for each in ports]
        own = resource("OS::Neutron::SecurityGroupRule", security_group=ref("group"), protocol="udp")
        return template(group=resource("OS::Neutron::SecurityGroup", rules=rules), own=own)

    stack = await stoker.create(wanted(80))
    group = (await objects(stack))["group"]
    rule = {"security_group_id": group, "direction": "ingress", "protocol": "gre"}
    await cloud.post("network", "/security-group-rules", {"security_group_rule": rule})
    await stack.update(wanted(443))

    [difference] = (await drifted(stack))["group"]
    assert [each["protocol"] for each in difference["actual"]] == ["tcp", "gre"]
    await apply(stack, existing=True, converge=True)
    left = (await cloud.get("network", f"/security-groups/{group}"))["security_group"]["security_group_rules"]
    assert {each["protocol"] for each in left} == {None, "tcp", "udp"}


async def test_a_retry_of_a_repair_repairs_what_the_failure_blocked(stoker, cloud, sandbox):
    stack = await stoker.create(template(net=net(name="mine"), later=net(name="mine", after=["net"])))
    ids = await objects(stack)
    for network in ids.values():
        await cloud.put("network", f"/networks/{network}", {"network": {"name": "theirs"}})
    sandbox.fail("PUT", "/networks/", 400)
    await stack.patch(converge=True, expect="UPDATE_FAILED")

    await stoker.ok("POST", f"{stack.path}/retry")

    await stack.wait("UPDATE_COMPLETE")
    assert await drifted(stack) == {}
