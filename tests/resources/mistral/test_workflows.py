import pytest
import yaml

from tests.support.optional import drifted, writer
from tests.support.stories import ref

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
    tasks = yaml.safe_load(workflow["definition"])["greet"]["tasks"]
    assert tasks == {"a": {"action": "std.fail", "on-success": ["b"]}, "b": {"action": "std.noop", "join": 1}}

    url = (await stack.outputs())["url"]
    assert (await stoker.request("POST", url, json={"input": {"other": 1}}, token=False)).status == 400
    await stoker.ok("POST", url, json={"input": {"to": "you"}}, token=False)
    [run] = (await stack.outputs())["runs"]
    assert (run["input"], run["output"]) == ({"to": "you", "word": "hi"}, {})
    await stack.delete()
    assert run["id"] not in sandbox.objects("executions") and workflow["id"] not in sandbox.objects("workflows")


async def test_a_trigger_that_has_run_out_is_not_made_again(stoker, sandbox):
    stack = await stoker.create(greeting())
    del sandbox.objects("cron_triggers")[await stack.physical_id("once")]
    assert await drifted(stack) == set()
    await stack.delete()


async def test_values_reach_mistral_as_they_are_and_empty_fields_do_not(stoker, sandbox):
    given = {"output": ["\N{ROCKET}", 1e-07, "no"]}
    tasks = [{"name": "a", "action": "std.echo", "input": given, "on_error": [], "publish": {}}]
    stack = await stoker.create(template(echo=("Workflow", {"type": "direct", "tasks": tasks})))
    made = sandbox.objects("workflows")[await stack.physical_id("echo")]
    assert yaml.safe_load(made["definition"])[made["name"]]["tasks"] == {"a": {"action": "std.echo", "input": given}}


@pytest.mark.parametrize(
    ("kind", "fields", "complaint"),
    [
        ("reverse", {}, "task_name"),
        ("direct", {"workflow": "other"}, "either an action or a workflow"),
        ("direct", {"requires": ["b"]}, "only for a reverse"),
        ("direct", {"concurrency": 2}, "without with_items"),
        ("direct", {"timeout": 2, "policies": {"timeout": 3}}, "both in policies"),
    ],
)
async def test_a_workflow_that_cannot_run_is_refused(stoker, sandbox, kind, fields, complaint):
    tasks = [{"name": "a", "action": "std.noop", **fields}]
    assert complaint in str(await stoker.refusal(template(work=("Workflow", {"type": kind, "tasks": tasks}))))
