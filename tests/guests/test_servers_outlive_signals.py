"""Deployments on Nova's servers, in the actions that are easy to get wrong."""

from pathlib import Path

import pytest
import yaml

from stoker.resources.outcomes import Gone
from tests.support.groups import heat
from tests.support.guests import Guest, deployment, inputs_of, nova_server
from tests.support.optional import require
from tests.support.stories import hot
from tests.support.waiting import eventually

SCRIPT = heat("SoftwareConfig", group="script", config="#!/bin/sh\ntrue\n")
COMPONENT = heat("SoftwareComponent", configs=[{"actions": ["SUSPEND", "DELETE"], "tool": "script", "config": "true"}])
TRANSPORTS = [
    ("POLL_SERVER_CFN", "CFN_SIGNAL", "compute"),
    ("POLL_SERVER_HEAT", "HEAT_SIGNAL", "compute"),
    ("POLL_TEMP_URL", "TEMP_URL_SIGNAL", "object-store"),
    ("ZAQAR_MESSAGE", "ZAQAR_SIGNAL", "messaging"),
]
EXAMPLE = Path(__file__).parents[2] / "examples/drain-on-delete.yaml"


async def status_of(cloud, server_id):
    """Nova shows a server as DELETED for a moment before it answers 404."""
    try:
        server = (await cloud.get("compute", f"/servers/{server_id}"))["server"]
    except Gone:
        return "DELETED"
    return server["OS-EXT-STS:task_state"] or server["status"]


async def test_an_update_only_deployment_first_runs_when_a_parameter_changes(stoker, names):
    template = hot(
        {"stdout": ["restart", "deploy_stdout"]},
        server=nova_server(names),
        config=SCRIPT,
        restart=deployment(actions=["UPDATE"], input_values={"reason": {"get_param": "reason"}}),
    ) | {"parameters": {"reason": {"type": "string", "default": ""}}}
    stack = await stoker.create(template)
    guest, deployment_id = await Guest.of(stack), await stack.physical_id("restart")
    assert await guest.offered() == []
    assert await stack.outputs() == {"stdout": None}
    await stoker.ok("GET", f"/software_deployments/{deployment_id}")

    await stack.patch(parameters={"reason": "new kernel"}, expect=None)
    config = await guest.next_config("UPDATE")
    assert inputs_of(config)["reason"] == "new kernel"
    assert await stack.status() == "UPDATE_IN_PROGRESS"

    await guest.answer(config)
    await stack.wait("UPDATE_COMPLETE")
    assert await stack.outputs() == {"stdout": "done"}
    assert await stack.physical_id("restart") == deployment_id
    await stack.delete()


@pytest.mark.parametrize("config", [SCRIPT, COMPONENT], ids=["config", "component"])
@pytest.mark.parametrize(("fetch", "signal", "service"), TRANSPORTS, ids=[row[1] for row in TRANSPORTS])
async def test_the_server_runs_until_its_guest_has_answered(stoker, cloud, names, config, fetch, signal, service):
    await require(cloud, service)
    listed = {"actions": ["SUSPEND", "DELETE"]} if config is SCRIPT else {}
    stack = await stoker.create(
        hot(
            server=nova_server(names, software_config_transport=fetch),
            config=config,
            drain=deployment(signal_transport=signal, **listed),
        )
    )
    guest, server_id = await Guest.of(stack), await stack.physical_id("server")

    await stack.act("suspend", expect=None)
    offered = await guest.next_config("SUSPEND")
    assert (await stack.status(), await status_of(cloud, server_id)) == ("SUSPEND_IN_PROGRESS", "ACTIVE")
    await guest.answer(offered)
    await stack.wait("SUSPEND_COMPLETE")
    assert await status_of(cloud, server_id) == "SUSPENDED"
    await stack.act("resume")

    await stack.delete(expect=None)
    offered = await guest.next_config("DELETE")
    assert (await stack.status(), await status_of(cloud, server_id)) == ("DELETE_IN_PROGRESS", "ACTIVE")
    await guest.answer(offered)
    await stack.wait("DELETE_COMPLETE")
    assert await status_of(cloud, server_id) == "DELETED"


@pytest.mark.parametrize(("fetch", "signal", "service"), TRANSPORTS, ids=[row[1] for row in TRANSPORTS])
async def test_a_member_drains_before_an_alarm_scales_it_in(stoker, cloud, names, fetch, signal, service):
    await require(cloud, service)
    member = hot(
        server=nova_server(names, software_config_transport=fetch),
        config=SCRIPT,
        drain=deployment(actions=["DELETE"], signal_transport=signal),
    )
    policy = {"adjustment_type": "change_in_capacity", "scaling_adjustment": -1}
    template = hot(
        {"url": ["shrink", "alarm_url"]},
        group=heat("AutoScalingGroup", min_size=0, max_size=1, desired_capacity=1, resource={"type": "member.yaml"}),
        shrink=heat("ScalingPolicy", auto_scaling_group_id={"get_resource": "group"}, **policy),
    )
    stack = await stoker.create(template, files={"member.yaml": yaml.safe_dump(member)})
    group = await stack.child("group")
    [only] = await group.resources()
    member_stack = await group.child(only["resource_name"])
    guest, server_id = await Guest.of(member_stack), await member_stack.physical_id("server")

    await stoker.ok("POST", (await stack.outputs())["url"], token=False)
    offered = await guest.next_config("DELETE")
    assert await status_of(cloud, server_id) == "ACTIVE"

    await guest.answer(offered)
    await member_stack.wait("DELETE_COMPLETE")
    assert await status_of(cloud, server_id) == "DELETED"
    await group.wait("UPDATE_COMPLETE")


async def test_a_replaced_server_drains_under_its_own_credential(stoker, cloud, names):
    def template(text):
        return hot(server=nova_server(names, user_data=text), config=SCRIPT, drain=deployment(actions=["DELETE"]))

    stack = await stoker.create(template("#!/bin/sh\n# one"))
    old_guest, old_id = await Guest.of(stack), await stack.physical_id("server")

    await stack.update(template("#!/bin/sh\n# two"), expect=None)
    offered = await old_guest.next_config("DELETE")
    assert inputs_of(offered)["deploy_server_id"] == old_id != await stack.physical_id("server")
    assert await status_of(cloud, old_id) == "ACTIVE"
    new_guest = await Guest.of(stack)
    assert await new_guest.offered() == []

    await old_guest.answer(offered)
    await stack.wait("UPDATE_COMPLETE")
    assert await status_of(cloud, old_id) == "DELETED"
    await stack.delete(expect=None)
    await new_guest.serve("DELETE")
    await stack.wait("DELETE_COMPLETE")


@pytest.mark.parametrize("fate", ["vanished", "suspended"])
async def test_a_delete_does_not_wait_for_a_guest_that_cannot_run(stoker, cloud, names, fate):
    stack = await stoker.create(hot(server=nova_server(names), config=SCRIPT, drain=deployment(actions=["DELETE"])))
    if fate == "suspended":
        await stack.act("suspend")
    else:
        server_id = await stack.physical_id("server")
        await cloud.delete("compute", f"/servers/{server_id}")

        async def gone():
            return await status_of(cloud, server_id) == "DELETED"

        await eventually(gone)
    await stack.delete()


async def test_a_config_named_by_get_param_is_refused_with_the_function_that_was_meant(stoker, names):
    slip = deployment(config={"get_param": "config"}, actions=["DELETE"])
    assert "get_resource" in await stoker.refusal(hot(server=nova_server(names), config=SCRIPT, drain=slip))


async def test_the_sandboxs_guest_answers_on_every_transport(stoker, sandbox, names):
    resources = {"config": heat("SoftwareConfig", outputs=[{"name": "port", "type": "Number"}])}
    for fetch, signal, _ in TRANSPORTS:
        resources[fetch] = nova_server(names, software_config_transport=fetch, metadata={})
        resources[signal] = deployment(server={"get_resource": fetch}, signal_transport=signal)
    stack = await stoker.create(hot({signal: [signal, "port"] for _, signal, _ in TRANSPORTS}, **resources))
    assert list((await stack.outputs()).values()) == [0] * len(TRANSPORTS)


async def test_the_example_drains_on_the_sandbox_with_no_help(stoker, sandbox):
    stack = await stoker.create(EXAMPLE.read_text())
    server_id = (await stack.outputs())["server_id"]
    assert not [event for event in await stack.events() if event["resource_status"].startswith("SIGNAL")]

    await stack.delete()
    story = [(event["resource_name"], event["resource_status"]) for event in await stack.events(sort_dir="asc")]
    assert ("drain", "SIGNAL_IN_PROGRESS") in story
    assert story.index(("drain", "DELETE_COMPLETE")) < story.index(("worker", "DELETE_IN_PROGRESS"))
    assert server_id not in sandbox.objects("servers")
