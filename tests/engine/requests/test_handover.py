"""Export, abandon and adopt."""

import json

import pytest

from tests.support.stories import attr, ids, net, ref, resource, surviving, template, thing

INNER = template({"word": attr("word", "value")}, net=net(), word=resource("OS::Heat::RandomString"))
OUTER = template(
    {"word": attr("inner", "word"), "p": {"get_param": "p"}}, {"p": {"type": "string"}}, inner=resource("inner.yaml")
)


@pytest.fixture
async def trusting(start_stoker):
    return await start_stoker(abandon_and_adopt=True)


async def test_abandon_and_adopt_are_off_until_an_operator_turns_them_on(stoker):
    stack = await stoker.create(template(a=thing()))
    exported = await stoker.ok("GET", f"{stack.path}/export")

    refused = await stoker.request("DELETE", f"{stack.path}/abandon")

    assert "STOKER_ABANDON_AND_ADOPT" in refused.json["error"]["message"]
    assert "STOKER_ABANDON_AND_ADOPT" in await stoker.refusal(None, adopt_stack_data=json.dumps(exported))
    assert exported["resources"]["a"]["resource_id"] == await stack.physical_id("a")


async def test_an_abandoned_tree_is_adopted_with_its_objects_and_generated_values(trusting, cloud):
    old = await trusting.create(OUTER, files={"inner.yaml": INNER}, parameters={"p": "given"})
    outputs, network = await old.outputs(), (await ids(old, 1))["net"]

    exported = await trusting.ok("DELETE", f"{old.path}/abandon")
    await old.wait("DELETE_COMPLETE")
    new = await trusting.create(None, adopt_stack_data=json.dumps(exported), expect="ADOPT_COMPLETE")

    assert await new.outputs() == outputs
    await new.patch()
    assert (await ids(new, 1))["net"] == network
    await new.delete()
    assert await surviving(cloud, network) == set()


@pytest.mark.parametrize("rollback", [False, True])
async def test_a_failed_adopt_deletes_nothing(trusting, cloud, rollback):
    owner = await trusting.create(template(net=net()))
    network = await owner.physical_id("net")
    data = {
        "template": template(net=net(), lacking=thing(value=ref("net"))),
        "resources": {"net": {"resource_id": network}},
    }

    stack = await trusting.create(
        None,
        adopt_stack_data=data,
        disable_rollback=not rollback,
        expect="ROLLBACK_COMPLETE" if rollback else "ADOPT_FAILED",
    )
    await stack.delete()

    assert await surviving(cloud, network) == {network}


async def test_the_old_template_leaves_what_a_failed_adopt_took(trusting, cloud):
    owner = await trusting.create(template(net=net()))
    network = await owner.physical_id("net")
    wanted = template(net=net(), lacking=thing(value=ref("net")))
    data = {"template": wanted, "resources": {"net": {"resource_id": network}}}
    stack = await trusting.create(None, adopt_stack_data=data, expect="ADOPT_FAILED")

    await stack.update(template())

    assert await surviving(cloud, network) == {network}
