"""After a lost reply, Stoker finds and removes what is its own, and nothing else."""

import uuid

import pytest

from tests.support.crew import QUICK
from tests.support.stories import net, port, resource, subnet, template
from tests.support.waiting import eventually

TOO_LONG_TO_MARK = "x" * 250


@pytest.fixture
def name():
    return uuid.uuid4().hex


def named(sandbox, table, name):
    return [each["id"] for each in sandbox.objects(table).values() if each["name"] == name]


async def no_tasks(stoker):
    return not await stoker.engine.database.pool.fetch("SELECT FROM tasks")


async def test_an_object_that_only_shares_the_name_is_no_twin(start_stoker, sandbox, cloud, name):
    stoker = await start_stoker(**QUICK | {"twin_seconds": 0.7})
    sandbox.drop_reply("POST", "/security-groups$")
    group = resource("OS::Neutron::SecurityGroup", name=name, description=TOO_LONG_TO_MARK)
    stack = await stoker.create(template(group=group))
    assert named(sandbox, "security_groups", name) == [await stack.physical_id("group")]
    await stack.delete()

    made = await cloud.post("network", "/security-groups", {"security_group": {"name": name}})

    await eventually(lambda: no_tasks(stoker))
    assert named(sandbox, "security_groups", name) == [made["security_group"]["id"]]


async def test_a_create_that_never_landed_does_not_take_its_successors_object(start_stoker, sandbox, name):
    stoker = await start_stoker(retry_seconds=0)
    sandbox.drop_reply("POST", "/security-groups$", acts=False)
    wanted = template(group=resource("OS::Neutron::SecurityGroup", name=name, description=TOO_LONG_TO_MARK))
    stack = await stoker.create(wanted, expect="CREATE_FAILED")

    await stack.update(wanted)

    assert named(sandbox, "security_groups", name) == [await stack.physical_id("group")]


async def test_a_late_twin_does_not_block_a_delete_that_comes_before_its_search(stoker, sandbox, name):
    late = sandbox.drop_reply("POST", "/ports$", late=None)
    stack = await stoker.create(template(net=net(), subnet=subnet(), port=port(name=name)))
    late.release()
    await eventually(lambda: len(named(sandbox, "ports", name)) == 2)

    await stack.delete(expect=None)

    await stack.wait("DELETE_COMPLETE", seconds=20)
    assert named(sandbox, "ports", name) == []


async def test_a_late_create_that_gets_the_next_try_refused_is_taken_over(stoker, sandbox, name):
    late = sandbox.drop_reply("POST", "/subnets$", late=None)
    again = sandbox.hold("POST", "/subnets$")
    stack = await stoker.create(template(net=net(), subnet=subnet(name=name)), expect=None)
    await again.reached.wait()
    late.release()
    await eventually(lambda: named(sandbox, "subnets", name))

    again.release()

    await stack.wait("CREATE_COMPLETE")
    assert named(sandbox, "subnets", name) == [await stack.physical_id("subnet")]


async def test_a_retained_object_whose_id_never_came_back_is_no_twin(start_stoker, sandbox, name):
    stoker = await start_stoker(**QUICK, retry_seconds=0)
    sandbox.drop_reply("POST", "/networks$")
    stack = await stoker.create(template(net=net(name=name, policy="Retain")), expect="CREATE_FAILED")

    await stack.delete()

    await eventually(lambda: no_tasks(stoker))
    assert len(named(sandbox, "networks", name)) == 1


async def test_the_search_gives_up_on_a_twin_that_never_goes(start_stoker, sandbox):
    stoker = await start_stoker(**QUICK | {"twin_seconds": 0.3}, timeout_mins=0.02)
    sandbox.pace("networks", gone=3600)
    late = sandbox.drop_reply("POST", "/networks$", late=None)
    twice = sandbox.hold("POST", "/networks$", acted=True)
    await stoker.create(template(net=net()), expect=None)
    await twice.reached.wait()
    late.release()
    twice.release()

    await eventually(lambda: sandbox.calls_to("DELETE", "/networks/"))
    await eventually(lambda: no_tasks(stoker), seconds=20)
    sandbox.pace("networks")
