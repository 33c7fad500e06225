"""A takeover may be repeated, but never at the cost of a stack or an object. The command has its own tests."""

import uuid

import pytest

from tests.support.groups import members, scaled
from tests.support.stories import attr, ref, resource, template

HEALTHY = {"action": "CREATE", "status": "COMPLETE"}
SCALING = template(
    group=resource("OS::Heat::AutoScalingGroup", min_size=1, max_size=2, resource={"type": "OS::Heat::RandomString"}),
    up=resource(
        "OS::Heat::ScalingPolicy",
        auto_scaling_group_id=ref("group"),
        adjustment_type="change_in_capacity",
        scaling_adjustment=1,
    ),
)


@pytest.fixture
async def taker(start_stoker):
    return await start_stoker(abandon_and_adopt=True)


def empty_export(project, **changes):
    return {"name": "app", "id": str(uuid.uuid4()), "project_id": project, "template": template(), **HEALTHY, **changes}


async def offer(taker, export):
    return await taker.request("POST", "/takeovers", json={"export": export})


async def take_over(taker, export):
    await taker.ok("POST", "/takeovers", json={"export": export})
    return await (await taker.stack(export["id"])).wait("ADOPT_COMPLETE")


async def test_no_takeover_gets_the_id_of_another_stack(taker):
    other = await taker.as_project().create(template())
    nested = {"inner": {"name": "inner", "id": other.id, **HEALTHY}}
    outer = {"template": template(inner=resource("inner.yaml")), "files": {"inner.yaml": template()}}

    answers = [
        await offer(taker, empty_export(taker.project, **own))
        for own in (outer | {"resources": nested}, {"id": other.id})
    ]

    assert [answer.status for answer in answers] == [409, 409]
    assert await other.status() == "CREATE_COMPLETE"


async def test_it_can_be_repeated_in_a_project_that_it_has_filled(start_stoker):
    taker = await start_stoker(abandon_and_adopt=True, max_stacks=1)
    export = empty_export(taker.project)
    await take_over(taker, export)

    await take_over(taker, export)

    assert "STOKER_MAX_STACKS" in (await offer(taker, empty_export(taker.project, name="another"))).text


async def test_it_is_not_repeated_once_a_group_has_grown(stoker, taker):
    export = await stoker.ok("GET", f"{(await stoker.create(SCALING)).path}/export")
    stack = await take_over(taker, export)
    await stack.signal("up")
    grown = await scaled(stack)

    answer = await offer(taker, export)

    assert (answer.status, len(grown)) == (409, 2)
    assert await members(stack) == grown


async def test_a_wait_condition_finds_its_handle_by_the_url_that_heat_signed(taker):
    key = uuid.uuid4().hex
    keys = {"access_key": key, "secret_key": "secret", "ec2_signed_url": f"http://heat.example/?AWSAccessKeyId={key}"}
    signals = {"1": {"Status": "SUCCESS", "Reason": "", "Data": "up"}}
    handle = {"name": "handle", "resource_id": "a-user", "resource_data": keys, "metadata": signals, **HEALTHY}
    waiting = template(
        {"data": attr("wait", "Data")},
        handle=resource("AWS::CloudFormation::WaitConditionHandle"),
        wait=resource("AWS::CloudFormation::WaitCondition", Handle=ref("handle"), Timeout=60),
    )
    entries = {"handle": handle, "wait": {"name": "wait", **HEALTHY}}

    stack = await take_over(taker, empty_export(taker.project, template=waiting, resources=entries))

    assert await stack.outputs() == {"data": '{"1": "up"}'}


async def test_deployments_that_have_never_run_come_over_and_can_then_run(taker):
    def deploying(release):
        given = {"actions": ["UPDATE"], "signal_transport": "NO_SIGNAL", "input_values": {"release": release}}
        return template(deploy=resource("OS::Heat::SoftwareDeployment", server="a-machine", **given))

    own = {"template": deploying(1), "resources": {"deploy": {"name": "deploy", **HEALTHY}}}
    first, _ = [await take_over(taker, empty_export(taker.project, name=name, **own)) for name in ("one", "two")]
    assert await taker.ok("GET", "/software_deployments/metadata/a-machine") == {"metadata": []}

    await first.update(deploying(2))

    listed = (await taker.ok("GET", "/software_deployments?server_id=a-machine"))["software_deployments"]
    assert [each["action"] for each in listed] == ["UPDATE", "INIT"]


async def test_with_keystone_a_stack_stays_in_its_project(start_stoker, sandbox):
    taker = await start_stoker(abandon_and_adopt=True, auth="keystone")

    assert "belongs to the project theirs" in (await offer(taker, empty_export("theirs"))).text
    await take_over(taker, empty_export(taker.project))
