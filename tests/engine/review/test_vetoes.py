"""A plan and a preview refuse what the update would, for the same reason."""

import pytest

from tests.support.plans import apply, lines
from tests.support.stories import attr, net, port, ref, resource, subnet, template, thing, value

KINDS = {
    "external_id": (thing(), {"type": "OS::Heat::TestResource", "external_id": "theirs"}, []),
    "replace is restricted": (thing(), thing(update_replace_value="new"), ["replace"]),
    "update is restricted": (thing(), thing(value="new"), ["update"]),
    "properties Size": (*(resource("AWS::EC2::Volume", AvailabilityZone="nova", Size=size) for size in (1, 2)), []),
    "Shrinking": (*(resource("OS::Cinder::Volume", size=size) for size in (2, 1)), []),
}


def forbidding(*deeds):
    return {"resource_registry": {"resources": {"it": {"restricted_actions": list(deeds)}}}}


@pytest.mark.parametrize("reason", KINDS)
async def test_all_three_refuse(stoker, reason):
    old, new, restricted = KINDS[reason]
    stack = await stoker.create(template(it=old))
    body = {"template": template(it=new), "environment": forbidding(*restricted)}

    for method, route in ("POST", "plan"), ("PUT", "preview"):
        answer = await stoker.request(method, f"{stack.path}/{route}", json=body)
        assert answer.status == 400
        said = answer.json["error"]["message"].partition("\nit: ")[2]
        assert reason in said

    await stack.update(body["template"], environment=body["environment"], expect="UPDATE_FAILED")
    assert said in await stack.reason()


async def test_a_value_that_may_turn_out_unchanged_is_only_noted(stoker):
    def wanted(name):
        return template(net=net(name=name), it=thing(update_replace_value=attr("net", "status")))

    stack = await stoker.create(wanted("old"))

    planned = await apply(stack, wanted("new"), environment=forbidding("replace"))

    assert "replace is restricted" in lines(planned)["it"]["note"]


async def test_an_id_that_is_sure_to_be_new_is_refused(stoker):
    def wanted(on):
        trunk = resource("OS::Neutron::Trunk", port=ref("port"))
        return template(net=net(), other=net(), subnet=subnet(on=on), port=port(on=on), it=trunk)

    stack = await stoker.create(wanted("net"))

    answer = await stoker.request("POST", f"{stack.path}/plan", json={"template": wanted("other")})

    assert "it: Update to properties port of it" in answer.json["error"]["message"]


async def test_an_id_that_passes_to_the_successor_is_not_refused(stoker):
    def wanted(keep_secret):
        key = resource("OS::Nova::KeyPair", name="deploy", save_private_key=keep_secret)
        return template(key=key, it=thing(update_replace_value=ref("key")))

    stack = await stoker.create(wanted(False))
    before = await stack.physical_id("it")

    planned = await apply(stack, wanted(True), environment=forbidding("replace"))

    assert lines(planned)["key"]["action"] == "replace"
    assert await stack.physical_id("it") == before


async def test_a_suspended_stack_has_no_preview(stoker):
    stack = await stoker.create(template(it=value(1)))
    await stack.act("suspend")

    answer = await stoker.request("PUT", f"{stack.path}/preview", json={"template": template()})

    assert "suspended is not supported" in answer.json["error"]["message"]
