import json

from tests.support.optional import writer
from tests.support.stories import ref
from tests.support.waiting import eventually

template = writer("Mistral")


def outside(size=1, zone="a", create="std.noop", **properties):
    def workflow(action="std.noop", **output):
        tasks = [{"name": "only", "action": action}]
        return "Workflow", {"type": "direct", "input": {"size": 0, "zone": ""}, "output": output, "tasks": tasks}

    actions = {name.upper(): {"workflow": ref(name)} for name in ("create", "update", "suspend", "delete")}
    given = {"actions": actions, "input": {"size": size, "zone": zone}, "replace_on_change_inputs": ["zone"]}
    whole = template(
        {"output": ["thing", "output"]},
        create=workflow(create, resource_id="<% $.zone %>", size="<% $.size %>"),
        update=workflow(size="<% $.size %>"),
        suspend=workflow(),
        delete=workflow(),
        thing=("ExternalResource", given | properties),
    )
    whole["outputs"]["id"] = {"value": ref("thing")}
    return whole


def runs(sandbox, stack):
    ours = (each for each in sandbox.objects("executions").values() if each["workflow_name"].startswith(stack.name))
    return [(each["workflow_name"].split("-")[-2], each) for each in ours]


def ran(sandbox, stack):
    return [name for name, _ in runs(sandbox, stack)]


async def test_each_action_runs_its_workflow_once_though_every_reply_is_lost(stoker, sandbox):
    sandbox.drop_reply("POST", "/executions$", times=None)
    stack = await stoker.create(outside())
    await stack.update(outside())
    await stack.update(outside(size=2))
    assert await stack.outputs() == {"id": "a", "output": {"resource_id": "a", "size": 2}}
    await stack.act("suspend", expect="SUSPEND_COMPLETE")
    await stack.act("resume", expect="RESUME_COMPLETE")
    await stack.update(outside(size=3, zone="b"))
    assert ran(sandbox, stack) == ["create", "update", "suspend", "create", "delete"]
    assert json.loads(runs(sandbox, stack)[-1][1]["params"]) == {
        "env": {"heat_extresource_data": {"resource_id": "a", "size": 2}}
    }


async def test_always_update_runs_the_update_when_nothing_has_changed(stoker, sandbox):
    stack = await stoker.create(outside(always_update=True))
    await stack.update(outside(always_update=True))
    assert ran(sandbox, stack) == ["create", "update"]


async def test_a_failed_create_is_run_again_with_the_new_input(stoker, sandbox):
    stack = await stoker.create(outside(create="std.fail"), expect="CREATE_FAILED")
    assert "A task has failed" in await stack.reason()
    await stack.update(outside(size=2))
    assert ran(sandbox, stack) == ["create", "create"] and (await stack.outputs())["output"]["size"] == 2


async def test_a_delete_waits_to_learn_what_a_running_create_makes(stoker, sandbox):
    sandbox.pace("executions", ready=0.4)
    stack = await stoker.create(outside(), expect=None)
    await eventually(lambda: stack.physical_id("thing"))
    sandbox.pace("executions")
    await stack.delete()
    name, last = runs(sandbox, stack)[-1]
    assert (name, json.loads(last["params"])["env"]["heat_extresource_data"]["resource_id"]) == ("delete", "a")
