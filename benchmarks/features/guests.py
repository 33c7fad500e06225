"""What guests do: poll for their deployments, answer them, and signal wait conditions."""

from benchmarks.features.groups import group_of
from benchmarks.features.harness import Bench, expect
from benchmarks.stackbench import Json, Plan, attr, fresh, template


def _begin_waiting(bench: Bench, body: Json, waiters: int) -> str:
    def all_wait() -> bool:
        why = bench.call("GET", f"{stack}/why")
        expect((why["status"], why["causes"]), ("CREATE_IN_PROGRESS", []))
        return sum(each["for"] == "a signal" for each in why["waiting"]) == waiters

    stack = bench.begin(body)
    bench.until(all_wait, "all to wait for their signals")
    return stack


def deployments(bench: Bench, count: int) -> None:
    script = fresh() * 100
    run = {"servers": attr("servers", "refs_map"), "config": {"get_resource": "config"}}
    resources = {
        "servers": group_of(count, {"type": "OS::Heat::DeployedServer"}),
        "config": {"type": "OS::Heat::SoftwareConfig", "properties": {"config": script}},
        "run": {"type": "OS::Heat::SoftwareDeploymentGroup", "properties": run},
    }
    printed = {str(index): fresh() for index in range(count)}
    plan = Plan({"template": template(resources, {"printed": attr("run", "deploy_stdouts")})}, {"printed": printed})

    with bench.timed("create, until all wait"):
        stack = _begin_waiting(bench, plan.body, count)
    servers, runs = bench.child(stack, "servers"), bench.child(stack, "run")
    with bench.timed("each polls its metadata"):
        for name in printed:
            offered = bench.call("GET", f"{servers}/resources/{name}/metadata")["metadata"]["deployments"]
            expect([each["config"] for each in offered], [script])
    with bench.timed("each answers"):
        for name, text in printed.items():
            bench.call("POST", f"{runs}/resources/{name}/signal", {"deploy_status_code": 0, "deploy_stdout": text})
        bench.settle(stack, "CREATE")
    bench.server.verify(stack, plan)
    expect(len(bench.read("show, with outputs", stack)["stack"]["outputs"]), 1)
    server = bench.call("GET", f"{servers}/resources/0")["resource"]["physical_resource_id"]
    listed = bench.glance("list one server's deployments", f"/software_deployments?server_id={server}")
    expect(len(listed["software_deployments"]), 1)
    expect(len(bench.glance("list 10 configs", "/software_configs?limit=10")["software_configs"]), 10)
    bench.change("delete", "DELETE", stack, "DELETE")


def signals(bench: Bench, count: int) -> None:
    for label, conditions, each in ("to one wait condition", 1, count), ("to a wait condition each", count, 1):
        resources = {}
        for index in range(conditions):
            given = {"handle": {"get_resource": f"handle{index}"}, "count": each, "timeout": 900}
            resources[f"handle{index}"] = {"type": "OS::Heat::WaitConditionHandle"}
            resources[f"wait{index}"] = {"type": "OS::Heat::WaitCondition", "properties": given}
        stack = _begin_waiting(bench, {"template": template(resources, {})}, conditions)
        with bench.timed(label):
            for index in range(count):
                bench.call("POST", f"{stack}/resources/handle{index % conditions}/signal", {"data": fresh()})
            bench.settle(stack, "CREATE")
