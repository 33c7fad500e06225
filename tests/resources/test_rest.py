"""The shared life cycle, when the cloud misbehaves."""

import pytest

from stoker.resources.outcomes import Failed, Gone, NotYet
from stoker.resources.rest import States
from stoker.schemas.status import Action
from tests.support.networking import make, neutron, small_network
from tests.support.stories import hot, ref
from tests.support.waiting import eventually


def named(sandbox, table, prefix):
    return [found for found in sandbox.objects(table).values() if found["name"].startswith(prefix)]


@pytest.mark.parametrize("acts", [True, False])
async def test_a_lost_create_makes_one_object(stoker, sandbox, acts):
    sandbox.drop_reply("POST", "/networks$", acts=acts)
    stack = await stoker.create(hot(net=neutron("Net")))
    assert [found["id"] for found in named(sandbox, "networks", stack.name)] == [await stack.physical_id("net")]
    assert len(sandbox.calls_to("POST", "/networks$")) == (1 if acts else 2)


async def test_an_object_with_only_a_name_is_found_if_the_name_was_free(stoker, sandbox):
    sandbox.fail("POST", "/address-scopes$", 504, acts=True)
    stack = await stoker.create(hot(scope=neutron("AddressScope", name=stoker.project)))
    assert [found["id"] for found in named(sandbox, "address_scopes", stoker.project)] == [
        await stack.physical_id("scope")
    ]


async def test_a_name_that_was_taken_proves_nothing(stoker, sandbox, cloud):
    theirs = await make(cloud, "address_scope", name=stoker.project, ip_version=4)
    sandbox.drop_reply("POST", "/address-scopes$")
    stack = await stoker.create(hot(scope=neutron("AddressScope", name=stoker.project)), expect="CREATE_FAILED")
    [doubtful] = [found for found in named(sandbox, "address_scopes", stoker.project) if found["id"] != theirs["id"]]
    assert doubtful["id"] in await stack.reason()

    await cloud.delete("network", f"/address-scopes/{doubtful['id']}")
    await stack.delete()
    assert theirs["id"] in sandbox.objects("address_scopes")


async def test_a_link_whose_reply_was_lost_is_made_once_and_removed(stoker, sandbox):
    sandbox.fail("PUT", "/add_router_interface", 502, acts=True)
    interface = neutron("RouterInterface", router=ref("router"), subnet=ref("subnet"))
    stack = await stoker.create(hot(**small_network(), router=neutron("Router"), interface=interface))
    assert len(sandbox.calls_to("PUT", "/add_router_interface")) == 1
    await stack.delete()


async def test_dependents_wait_until_the_object_is_seen_ready_and_gone(stoker, sandbox):
    sandbox.pace("networks", ready=0.2)
    sandbox.pace("subnets", gone=0.2)
    stack = await stoker.create(hot(**small_network()), expect=None)
    [net] = await eventually(lambda: named(sandbox, "networks", stack.name))
    await eventually(lambda: sandbox.calls_to("POST", "/subnets$"))
    assert net["status"] == "ACTIVE"

    await (await stack.wait("CREATE_COMPLETE")).delete()
    assert [call.status for call in sandbox.calls_to("GET", "/subnets/")][-2:] == [200, 404]


async def test_an_error_state_fails_the_resource_and_keeps_its_id(stoker, sandbox):
    held = sandbox.hold("POST", "/networks$", acted=True)
    stack = await stoker.create(hot(net=neutron("Net")), expect=None)
    await held.reached.wait()
    [net] = named(sandbox, "networks", stack.name)
    net["status"] = "ERROR"
    held.release()

    await stack.wait("CREATE_FAILED")
    assert "ERROR" in await stack.reason() and await stack.physical_id("net") == net["id"]
    await stack.delete()
    assert net["id"] not in sandbox.objects("networks")


STATES = States(
    ready={"UP"}, busy={"BUILD"}, error={"ERROR"}, suspended={"ASLEEP"}, gone={"DELETED"}, undeletable={"STUCK"}
)


@pytest.mark.parametrize(
    ("action", "state", "outcome"),
    [
        (Action.CREATE, "BUILD", NotYet),
        (Action.CREATE, "ERROR", Failed),
        (Action.CREATE, "NEVER_HEARD_OF", Failed),
        (Action.CHECK, "ASLEEP", Failed),
        (Action.SUSPEND, "UP", NotYet),
        (Action.RESUME, "ASLEEP", NotYet),
        (Action.DELETE, "UP", NotYet),
        (Action.DELETE, "ERROR", NotYet),  # it may be left from before the delete
        (Action.DELETE, "STUCK", Failed),
        (Action.DELETE, "DELETED", Gone),
    ],
)
def test_only_the_target_state_is_success(action, state, outcome):
    with pytest.raises(outcome) as raised:
        STATES.require(action, {"status": state}, "thing")
    assert raised.type is outcome


async def test_a_late_twin_is_removed_but_a_namesake_is_not(start_stoker, sandbox, cloud):
    stoker = await start_stoker(twin_seconds=1.5)
    late = sandbox.drop_reply("POST", "/networks$", late=None)
    sandbox.drop_reply("POST", "/address-scopes$")
    scope = neutron("AddressScope", name=stoker.project)
    stack = await stoker.create(hot(scope=scope, net=neutron("Net") | {"depends_on": "scope"}))
    namesake = await make(cloud, "address_scope", name=stoker.project, ip_version=4)
    late.release()

    await eventually(lambda: sandbox.calls_to("DELETE", "/networks/"))
    assert [found["id"] for found in named(sandbox, "networks", stack.name)] == [await stack.physical_id("net")]
    assert namesake["id"] in sandbox.objects("address_scopes")
