"""A cloud that loses replies, throttles, refuses and changes behind Stoker's back."""

import uuid

import pytest

from tests.support.stories import ids, net, port, resource, subnet, surviving, template


@pytest.fixture
def name():
    return uuid.uuid4().hex


@pytest.fixture
def networks(sandbox, name):
    return lambda: [each["id"] for each in sandbox.objects("networks").values() if each["name"] == name]


@pytest.mark.parametrize("acted", [True, False])
@pytest.mark.parametrize("fault", ["drop_reply", "fail"])
async def test_a_create_whose_outcome_is_unknown_makes_one_object(stoker, sandbox, name, networks, fault, acted):
    getattr(sandbox, fault)("POST", "/networks$", acts=acted)

    stack = await stoker.create(template(net=net(name=name)))

    assert networks() == [await stack.physical_id("net")]
    await stack.delete()
    assert networks() == []


async def test_an_object_whose_id_never_came_back_is_found_by_the_delete(start_stoker, sandbox, name, networks):
    stoker = await start_stoker(retry_seconds=0)
    sandbox.drop_reply("POST", "/networks$")
    stack = await stoker.create(template(net=net(name=name)), expect="CREATE_FAILED")
    assert len(networks()) == 1

    await stack.delete()

    assert networks() == []


async def test_passing_errors_are_retried(stoker, sandbox, name, networks):
    sandbox.throttle("POST", "/networks$", times=2)
    sandbox.fail("GET", "/networks/", 503)
    sandbox.fail("DELETE", "/networks/", 409)

    stack = await stoker.create(template(net=net(name=name)))
    assert len(networks()) == 1
    await stack.delete()
    assert networks() == []


async def test_a_foreign_object_fails_the_delete_by_name_until_it_is_removed(start_stoker, cloud):
    stoker = await start_stoker(conflict_seconds=0.2)
    stack = await stoker.create(template(net=net(), subnet=subnet()))
    made = await ids(stack)
    foreign = (await cloud.post("network", "/ports", {"port": {"network_id": made["net"]}}))["port"]["id"]

    await stack.delete(expect="DELETE_FAILED")
    assert foreign in await stack.reason()

    await cloud.delete("network", f"/ports/{foreign}")
    await stack.delete(expect=None)
    assert await stack.status() in ("DELETE_IN_PROGRESS", "DELETE_COMPLETE")
    await stack.wait("DELETE_COMPLETE")
    assert await surviving(cloud, *made.values()) == set()


async def test_a_stack_whose_delete_failed_can_be_updated_and_keeps_what_is_left(stoker, sandbox):
    wanted = template(net=net(), subnet=subnet(), port=port())
    stack = await stoker.create(wanted)
    before = await ids(stack)
    sandbox.fail("DELETE", "/subnets/", 403)
    await stack.delete(expect="DELETE_FAILED")

    await stack.update(wanted)

    after = await ids(stack)
    assert (after["net"], after["subnet"]) == (before["net"], before["subnet"])
    assert after["port"] in sandbox.objects("ports")


async def test_what_is_already_gone_counts_as_deleted(stoker, cloud):
    stack = await stoker.create(template(net=net(), subnet=subnet(), port=port()))
    made = await ids(stack)
    await cloud.delete("network", f"/ports/{made['port']}")

    await stack.delete()

    assert await surviving(cloud, *made.values()) == set()


async def test_a_name_that_has_changed_hands_neither_blocks_nor_replaces(stoker, cloud, name):
    owner = await stoker.create(template(net=net(name=name)))
    stack = await stoker.create(template(port=resource("OS::Neutron::Port", network=name)))
    before = await ids(stack)
    await owner.update(template(net=net(name="renamed")))

    await stack.update(template(port=resource("OS::Neutron::Port", network=name, name="changed")))

    assert await ids(stack) == before


async def test_any_text_from_the_cloud_can_be_recorded(stoker, sandbox):
    sandbox.fail("POST", "/networks$", 400, "Refused \0\ud800" + "x" * 200_000)

    stack = await stoker.create(template(net=net()), expect="CREATE_FAILED")

    assert "Refused" in await stack.reason()
    assert len(await stack.reason()) <= 4000


async def test_a_hidden_value_is_masked_in_a_reason_but_not_in_its_path(stoker, sandbox):
    inner = template(master_net=net(name="master"))
    outer = template(
        parameters={"role": {"type": "string", "hidden": True, "default": "master"}},
        masters=resource("OS::Heat::ResourceGroup", resource_def={"type": "inner.yaml"}),
    )
    sandbox.fail("POST", "/networks$", 400, "resources.master: no master here.")

    stack = await stoker.create(outer, files={"inner.yaml": inner}, expect="CREATE_FAILED")

    path = "resources.masters.resources.0.resources.master_net"
    assert f"failed: {path}: NeutronException: resources.******: no ****** here." in await stack.reason()


async def test_a_hidden_value_shows_in_no_view_and_no_table(stoker, sandbox):
    marker = "marker-" + uuid.uuid4().hex
    inner = template(parameters={"word": {"type": "string"}}, net=net(name={"get_param": "word"}))
    word = {"list_join": ["", ["my ", {"get_param": "secret"}]]}
    members = {"type": "inner.yaml", "properties": {"word": word}}
    outer = template(
        parameters={"secret": {"type": "string", "hidden": True}},
        group=resource("OS::Heat::ResourceGroup", resource_def=members),
    )
    sandbox.fail("POST", "/networks$", 400, f"The name 'my {marker}' is no good.")

    stack = await stoker.create(
        outer, files={"inner.yaml": inner}, parameters={"secret": marker}, expect="CREATE_FAILED"
    )

    group = await stack.child("group")
    seen = []
    for each in (stack, group, await group.child("0")):
        for view in ("", "/template", "/environment", "/files", "/resources?with_detail=1", "/events"):
            seen.append(await stoker.ok("GET", each.path + view))
        for event in await each.events():
            if event["resource_name"] != each.name:
                seen.append(await stoker.ok("GET", event["links"][0]["href"]))
    pool = stoker.engine.database.pool
    for (table,) in await pool.fetch("SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        seen += [tuple(row) for row in await pool.fetch(f"SELECT * FROM {table}")]
    assert "is no good" in await stack.reason()
    assert marker not in repr(seen)
