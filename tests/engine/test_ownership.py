"""After a lost reply, Stoker finds and removes what is its own, and nothing else."""

import uuid

import pytest

from tests.support.stories import net, port, resource, subnet, template
from tests.support.waiting import eventually

TOO_LONG_TO_MARK = "x" * 250


@pytest.fixture
def name():
    return uuid.uuid4().hex


def named(sandbox, table, name):
    return [each["id"] for each in sandbox.objects(table).values() if each["name"] == name]


async def search_now(stoker):
    """Bring the search for twins forward, and wait for its end."""
    pool = stoker.engine.database.pool
    assert await pool.fetch("UPDATE tasks SET due_at = now() WHERE kind = 'twin' RETURNING id")

    async def ended():
        return not await pool.fetch("SELECT id FROM tasks")

    await eventually(ended, seconds=20)


@pytest.mark.parametrize("stack_is_gone", [False, True])
async def test_a_late_twin_is_removed(start_stoker, sandbox, name, stack_is_gone):
    stoker = await start_stoker(sweep_seconds=0.05)
    late = sandbox.drop_reply("POST", "/networks$", late=None)
    stack = await stoker.create(template(net=net(name=name)))
    kept = [await stack.physical_id("net")]
    if stack_is_gone:
        await stack.delete()
        kept = []
    late.release()
    await eventually(lambda: len(named(sandbox, "networks", name)) > len(kept))

    await search_now(stoker)

    assert named(sandbox, "networks", name) == kept


async def test_an_object_that_only_shares_the_name_is_no_twin(start_stoker, sandbox, cloud, name):
    stoker = await start_stoker(sweep_seconds=0.05, retry_seconds=0)
    sandbox.drop_reply("POST", "/security-groups$", acts=False)
    group = resource("OS::Neutron::SecurityGroup", name=name, description=TOO_LONG_TO_MARK)
    stack = await stoker.create(template(group=group), expect="CREATE_FAILED")
    await stack.delete()

    made = await cloud.post("network", "/security-groups", {"security_group": {"name": name}})

    await search_now(stoker)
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
    stoker = await start_stoker(sweep_seconds=0.05, retry_seconds=0)
    sandbox.drop_reply("POST", "/networks$")
    stack = await stoker.create(template(net=net(name=name, policy="Retain")), expect="CREATE_FAILED")

    await stack.delete()

    await search_now(stoker)
    assert len(named(sandbox, "networks", name)) == 1


async def test_the_search_gives_up_on_a_twin_that_never_goes(start_stoker, sandbox, name):
    stoker = await start_stoker(sweep_seconds=0.05, timeout_mins=0.01)
    late = sandbox.drop_reply("POST", "/networks$", late=None)
    await stoker.create(template(net=net(name=name)), timeout_mins=1)
    await stoker.engine.database.pool.execute("UPDATE stacks SET timeout_mins = NULL")  # only the search is hurried
    late.release()
    await eventually(lambda: len(named(sandbox, "networks", name)) == 2)
    sandbox.pace("networks", gone=3600)

    await search_now(stoker)

    assert sandbox.calls_to("DELETE", "/networks/")
    sandbox.pace("networks")


async def with_a_twin_that_no_row_knows(stoker, sandbox, name):
    """The first subnet's create lands a second time, after that subnet has been replaced and removed."""
    late = sandbox.drop_reply("POST", "/subnets$", late=None)
    stack = await stoker.create(template(net=net(), subnet=subnet(name=name, cidr="192.0.2.0/24")))
    await stack.update(template(net=net(), subnet=subnet(cidr="198.51.100.0/24")))
    late.release()
    await eventually(lambda: named(sandbox, "subnets", name))
    return stack


async def test_a_late_twin_gives_way_to_a_later_incarnation(stoker, sandbox, name):
    stack = await with_a_twin_that_no_row_knows(stoker, sandbox, name)

    await stack.update(template(net=net(), subnet=subnet(name=name, cidr="192.0.2.0/24")))

    assert named(sandbox, "subnets", name) == [await stack.physical_id("subnet")]


async def test_a_refusal_waits_for_the_search_however_long_its_call_was_retried(start_stoker, sandbox, name):
    stoker = await start_stoker(conflict_seconds=0.01)
    stack = await with_a_twin_that_no_row_knows(stoker, sandbox, name)
    sandbox.fail("POST", "/subnets$", 503, times=4)

    await stack.update(template(net=net(), subnet=subnet(name=name, cidr="192.0.2.0/24")))

    assert named(sandbox, "subnets", name) == [await stack.physical_id("subnet")]


async def test_a_twin_that_lands_during_a_conflict_is_sought_before_that_fails(start_stoker, sandbox, name):
    stoker = await start_stoker()
    late = sandbox.drop_reply("POST", "/ports$", late=None)
    stack = await stoker.create(template(net=net(), subnet=subnet(), port=port(name=name)))
    busy = sandbox.fail("DELETE", "/subnets/", 409, times=4)  # the first search comes and goes
    await stack.delete(expect=None)
    await eventually(lambda: busy.hits >= 3)
    late.release()
    await eventually(lambda: named(sandbox, "ports", name))

    await stoker.engine.database.pool.execute("UPDATE tasks SET since = since - interval '60 s' WHERE cause = 'retry'")

    await stack.wait("DELETE_COMPLETE")
    assert named(sandbox, "ports", name) == []


async def test_a_late_twin_does_not_block_the_delete_of_what_it_stands_on(stoker, sandbox, name):
    stack = await with_a_twin_that_no_row_knows(stoker, sandbox, name)

    await stack.delete(expect=None)

    await stack.wait("DELETE_COMPLETE", seconds=20)
    assert named(sandbox, "subnets", name) == []


async def test_a_refusal_that_no_twin_caused_stands_and_the_search_still_comes(start_stoker, sandbox, name):
    stoker = await start_stoker(sweep_seconds=0.05)
    late = sandbox.drop_reply("POST", "/networks$", late=None)
    sandbox.fail("POST", "/subnets$", 400, "No such luck.", times=None)
    stack = await stoker.create(template(net=net(name=name), subnet=subnet()), expect="CREATE_FAILED")
    assert "No such luck." in await stack.reason()
    late.release()
    await eventually(lambda: len(named(sandbox, "networks", name)) == 2)

    await search_now(stoker)

    assert named(sandbox, "networks", name) == [await stack.physical_id("net")]
