import json

from tests.support.optional import drifted, ref, writer

template = writer("Mistral")


def greeting(action="std.noop"):
    tasks = [{"name": "a", "action": action, "on_success": ["b"]}, {"name": "b", "action": "std.noop", "join": 1}]
    return template(
        {"url": ["greet", "alarm_url"], "runs": ["greet", "executions"]},
        greet=("Workflow", {"name": "greet", "type": "direct", "input": {"to": "all", "word": "hi"}, "tasks": tasks}),
        once=("CronTrigger", {"workflow": {"name": ref("greet")}, "pattern": "0 * * * *", "count": 1}),
    )


async def test_a_signal_runs_the_workflow_and_its_runs_go_with_it(stoker, sandbox):
    stack = await stoker.create(greeting())
    workflow = sandbox.objects("workflows")[await stack.physical_id("greet")]
    await stack.update(greeting("std.fail"))
    tasks = json.loads(workflow["definition"])[f"{stack.name}.greet"]["tasks"]
    assert tasks == {"a": {"action": "std.fail", "on-success": ["b"]}, "b": {"action": "std.noop", "join": 1}}

    url = (await stack.outputs())["url"]
    assert (await stoker.request("POST", url, json={"input": {"other": 1}}, token=False)).status == 400
    await stoker.ok("POST", url, json={"input": {"to": "you"}}, token=False)
    [run] = (await stack.outputs())["runs"]
    assert json.loads(run["input"]) == {"to": "you", "word": "hi"}
    await stack.delete()
    assert run["id"] not in sandbox.objects("executions") and workflow["id"] not in sandbox.objects("workflows")


async def test_a_trigger_that_has_run_out_is_not_made_again(stoker, sandbox):
    stack = await stoker.create(greeting())
    del sandbox.objects("cron_triggers")[await stack.physical_id("once")]
    assert await drifted(stack) == set()
