import json
import time
from itertools import accumulate

import pytest

from tests.support.groups import batches, heat, members
from tests.support.stories import hot
from tests.support.waiting import eventually


def group(count, member=None, *, policy=None, outputs=None, remove=(), **properties):
    member = member or heat("TestResource")
    removal = [{"resource_list": list(remove)}]
    resource = heat("ResourceGroup", count=count, resource_def=member, removal_policies=removal, **properties)
    return hot(outputs, group=resource | {"update_policy": policy or {}})


def rolling(size, minimum=0, pause=0):
    return {"rolling_update": {"max_batch_size": size, "min_in_service": minimum, "pause_time": pause}}


def hook_on(*path):
    entry = {"hooks": "pre-update"}
    for name in reversed(path):
        entry = {name: entry}
    return {"resource_registry": {"resources": entry}}


async def test_members_know_their_number_and_are_read_together_or_alone(stoker):
    outputs = {
        "list": ["group", "value", "name"],
        "map": ["group", "attributes", "value", "name"],
        "dotted": ["group", "resource.10.value"],
        "path": ["group", "resource.1", "value", "name"],
        "one": ["group", "resource.2"],
        "refs": ["group", "refs"],
        "refs_map": ["group", "refs_map"],
    }
    member = heat("Value", value={"name": "web-<n>"})
    stack = await stoker.create(group(11, member, outputs=outputs, index_var="<n>"))
    ids = await members(stack)
    assert await stack.outputs() == {
        "list": [f"web-{index}" for index in range(11)],
        "map": {str(index): f"web-{index}" for index in range(11)},
        "dotted": {"name": "web-10"},
        "path": "web-1",
        "one": ids["2"],
        "refs": [ids[str(index)] for index in range(11)],
        "refs_map": ids,
    }


async def test_a_member_is_validated_unless_there_are_none(stoker):
    broken = heat("RandomString", length="BAD")
    assert "'BAD' is not an integer" in await stoker.refusal(group(2, broken))
    stack = await stoker.create(group(0, broken, outputs={"all": ["group", "value"]}))
    assert (await members(stack), await stack.outputs()) == ({}, {"all": []})


async def test_a_count_over_the_limit_is_refused_at_once_even_if_it_is_computed(stoker):
    assert "Maximum resources" in await stoker.refusal(group(10**9))
    template = group({"get_attr": ["size", "value"]})
    template["resources"]["size"] = heat("Value", value=10**9)
    stack = await stoker.create(template, expect="CREATE_FAILED")
    assert "Maximum resources" in await stack.reason()


async def test_removed_numbers_stay_out_until_the_policies_are_replaced(stoker):
    outputs = {"removed": ["group", "removed_rsrc_list"]}
    stack = await stoker.create(group(3))
    await stack.update(group(3, remove=[1]))
    await stack.update(group(3, remove=["0"], outputs=outputs))
    assert (set(await members(stack)), await stack.outputs()) == ({"2", "3", "4"}, {"removed": ["0", "1"]})
    await stack.update(group(3, remove=["0"], outputs=outputs, removal_policies_mode="update"))
    assert (set(await members(stack)), await stack.outputs()) == ({"1", "2", "3"}, {"removed": ["0"]})


async def test_shrinking_removes_the_member_named_by_id_though_its_object_is_gone(stoker, cloud):
    network = {"type": "OS::Neutron::Net"}
    stack = await stoker.create(group(5, network))
    before = await members(stack)
    await cloud.delete("network", f"/networks/{before['1']}")
    for _ in range(2):  # the id goes on meaning the member that it meant
        await stack.update(group(4, network, remove=[before["1"]]))
        assert await members(stack) == {name: each for name, each in before.items() if name != "1"}


async def test_shrinking_by_a_name_that_matches_nothing_says_so_and_removes_nobody(stoker):
    stack = await stoker.create(group(3))
    before = await members(stack)
    for _ in range(2):
        await stack.update(group(2, remove=["no-such-id"]), expect="UPDATE_FAILED")
        assert "no-such-id, which matches no member" in await stack.reason()
    assert await members(stack) == before


async def test_a_failed_member_is_the_first_to_go_and_its_number_the_first_to_return(stoker):
    stack = await stoker.create(group(4))
    before = await members(stack)
    await (await stack.child("group")).mark_unhealthy("1")
    for _ in range(2):
        await stack.update(group(3))
        assert await members(stack) == {name: each for name, each in before.items() if name != "1"}
    await stack.update(group(4))
    assert set(await members(stack)) == set(before)


async def test_an_adopted_group_keeps_the_gaps_in_its_numbers(start_stoker):
    stoker = await start_stoker(abandon_and_adopt=True)
    described = {name: {"resource_id": f"id-{name}", "resource_data": {}} for name in "03"}
    data = json.dumps({"resources": {"group": {"resources": described}}, "template": group(2)})
    stack = await stoker.create(group(2), adopt_stack_data=data, expect="ADOPT_COMPLETE")
    assert await members(await stack.update(group(2))) == {"0": "id-0", "3": "id-3"}


async def test_members_are_created_in_batches_with_a_pause_between(stoker):
    began = time.monotonic()
    stack = await stoker.create(group(5, policy={"batch_create": {"max_batch_size": 2, "pause_time": 0.2}}))
    assert time.monotonic() - began >= 0.4
    assert await batches(stack, "CREATE") == [{"0", "1"}, {"2", "3"}, {"4"}]


async def test_a_rolling_update_adds_spares_to_keep_its_minimum_and_removes_them_after(stoker):
    stack = await stoker.create(group(4))
    before = await members(stack)
    outputs = {"all": ["group", "output"]}
    await stack.update(group(4, heat("TestResource", value="new"), policy=rolling(2, minimum=3), outputs=outputs))
    assert await batches(stack, "CREATE") == [set(before), {"4"}]
    assert await batches(stack, "UPDATE") == [{"0"}, {"1", "2"}, {"3"}]
    assert (await members(stack), await stack.outputs()) == (before, {"all": ["new"] * 4})


async def test_a_failed_batch_leaves_later_ones_on_their_old_definition(stoker):
    stack = await stoker.create(group(4))
    before = await members(stack)
    bad = heat("TestResource", value="new", fail=True)
    await stack.update(group(4, bad, policy=rolling(1)), expect="UPDATE_FAILED")
    assert await batches(stack, "UPDATE") == [{"0"}]
    await stack.update(group(4, policy=rolling(1)))
    after = await members(stack)
    assert all(after[name] == before[name] for name in "123")


async def test_a_rollout_that_is_overtaken_goes_on_from_what_each_member_has(stoker):
    def labelled(label, pause=0):
        policy = {"rolling_update": {"max_batch_size": 2, "pause_time": pause}}
        return group(6, heat("TestResource", value=label) | {"metadata": {"label": label}}, policy=policy)

    async def labels():
        return "".join([(await child.metadata(name))["label"] for name in "012345"])

    async def rests_at(wanted):
        return await labels() == wanted and await child.status() == "UPDATE_COMPLETE"

    stack = await stoker.create(labelled("a"))
    child = await stack.child("group")
    for label in "bc":
        await stack.update(labelled(label, pause=600), expect=None)
        await eventually(lambda: rests_at(f"{label}{label}aaaa"), "the first batch")  # noqa: B023
    await stack.update(labelled("a", pause=600))  # the others never changed, so this is one step with no pause
    assert (await labels(), await batches(stack, "UPDATE")) == ("aaaaaa", [{"0", "1"}] * 3)


@pytest.mark.parametrize("busy", [0, 1], ids=["in a batch", "in the last step"])
async def test_a_rollout_that_overtakes_another_first_sees_its_members_through(stoker, sandbox, busy):
    def named(name):
        return group(2, {"type": "OS::Neutron::Net", "properties": {"name": name}}, policy=rolling(1))

    stack = await stoker.create(named("a"))
    child = await stack.child("group")
    held = sandbox.hold("PUT", f"/networks/{await child.physical_id(str(busy))}")
    await stack.update(named("b"), expect=None)
    await held.reached.wait()

    await stack.update(named("c" if busy else "b"), expect=None)
    await child.wait("UPDATE_IN_PROGRESS")
    held.release()

    await stack.wait("UPDATE_COMPLETE")
    events = await child.events(sort_dir="asc", resource_action="UPDATE", resource_type="OS::Neutron::Net")
    assert max(accumulate(1 if "PROGRESS" in event["resource_status"] else -1 for event in events)) == 1
    assert (await batches(stack, "UPDATE"))[-1] == {str(1 - busy)}


async def test_a_rollout_that_overtakes_a_batch_before_it_began_does_not_skip_it(stoker):
    def valued(value):
        return group(3, heat("TestResource", value=value), policy=rolling(1))

    stack = await stoker.create(valued("a"))
    child = await stack.child("group")
    await stack.update(valued("b"), environment=hook_on("group", "0"), expect=None)
    await child.wait("UPDATE_IN_PROGRESS")

    await stack.update(valued("b"))

    assert await batches(stack, "UPDATE") == [{"0"}, {"1"}, {"2"}]


async def test_members_that_failed_only_by_being_interrupted_are_not_all_changed_at_once(stoker, sandbox):
    def files(name):
        return {"member.yaml": str(hot(net={"type": "OS::Neutron::Net", "properties": {"name": name}}))}

    template = group(3, {"type": "member.yaml"}, policy=rolling(1))
    stack = await stoker.create(template, files=files("a"))
    child = await stack.child("group")
    held = sandbox.hold("GET", "/networks", times=None)
    await stack.act("check", expect=None)
    for name in "012":
        await child.wait_resource(name, "CHECK_IN_PROGRESS")

    await stack.update(template, files=files("b"), environment=hook_on("group"), expect=None)
    for name in "012":
        await child.wait_resource(name, "CHECK_FAILED")
    held.release()
    await stack.update(template, files=files("b"))

    assert (await batches(stack, "UPDATE"))[:2] == [{"0"}, {"1"}]  # the last step descends into all


async def test_each_batch_removes_what_it_replaced_before_the_next_begins(stoker):
    stack = await stoker.create(group(4, heat("RandomString", length=5)))
    await stack.update(group(4, heat("RandomString", length=6), policy=rolling(1)))
    events = await (await stack.child("group")).events(
        sort_dir="asc", resource_status=["CREATE_COMPLETE", "DELETE_COMPLETE"]
    )
    story = [(event["resource_name"], event["resource_status"]) for event in events[-8:]]
    assert story == [(name, f"{action}_COMPLETE") for name in "0123" for action in ("CREATE", "DELETE")]


async def test_a_member_that_is_marked_unhealthy_in_a_pause_is_mended_next(stoker):
    stack = await stoker.create(group(4))
    child, policy = await stack.child("group"), {"rolling_update": {"max_batch_size": 1, "pause_time": 2}}
    await stack.update(group(4, heat("TestResource", value="new"), policy=policy), expect=None)
    await child.wait_resource("0", "UPDATE_COMPLETE")
    await (await child.wait("UPDATE_COMPLETE")).mark_unhealthy("3")
    await child.wait_resource("3", "CREATE_COMPLETE")
    assert (await child.resource("2"))["resource_status"] == "CREATE_COMPLETE"


async def test_a_rolling_update_may_move_to_another_file(stoker):
    def files(name, value):
        return {name: str(hot({"out": ["t", "output"]}, t=heat("TestResource", value=value)))}

    stack = await stoker.create(group(3, {"type": "old.yaml"}), files=files("old.yaml", "old"))
    template = group(3, {"type": "new.yaml"}, policy=rolling(1), outputs={"all": ["group", "out"]})
    await stack.update(template, files=files("new.yaml", "new"))
    assert await stack.outputs() == {"all": ["new"] * 3}


async def test_a_change_inside_the_members_file_is_rolled_out_too(stoker):
    def files(**properties):
        return {"member.yaml": str(hot({"out": ["t", "output"]}, t=heat("TestResource", **properties)))}

    template = group(3, {"type": "member.yaml"}, policy=rolling(1), outputs={"last": ["group", "resource.2.out"]})
    stack = await stoker.create(template, files=files(value="old"))
    await stack.update(template, files=files(value="bad", fail=True), expect="UPDATE_FAILED")
    assert await batches(stack, "UPDATE") == [{"0"}]
    await stack.update(template, files=files(value="new"))
    assert await stack.outputs() == {"last": "new"}


async def test_a_chain_makes_its_members_one_after_another(stoker):
    kinds = ["OS::Heat::TestResource", "OS::Heat::Value", "OS::Heat::None"]
    chain = heat("ResourceChain", resources=kinds, resource_properties={"value": "x"})
    stack = await stoker.create(
        hot({"second": ["group", "resource.1", "value"], "refs": ["group", "refs"]}, group=chain)
    )
    child, ids = await stack.child("group"), await members(stack)
    assert await stack.outputs() == {"second": "x", "refs": [ids[name] for name in "012"]}
    assert [(await child.resource(name))["required_by"] for name in "012"] == [["1"], ["2"], []]


async def test_a_member_that_is_a_template_is_named_by_the_reference_that_it_gives_itself(stoker):
    node = hot({"OS::stack_id": {"get_param": "address"}}) | {"parameters": {"address": {"type": "string"}}}
    member, files = {"type": "node.yaml", "properties": {"address": "10.0.0.%index%"}}, {"node.yaml": json.dumps(node)}
    stack = await stoker.create(group(3, member), files=files)
    before = await members(stack)
    await stack.update(group(2, member, remove=["10.0.0.1"]), files=files)
    assert await members(stack) == {name: before[name] for name in "02"}
