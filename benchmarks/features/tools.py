"""All that can be asked of one large tree, over REST and with each command-line client."""

import json
import tempfile
from pathlib import Path

from benchmarks.features.harness import Bench, expect
from benchmarks.stackbench import group_plans


def upkeep(bench: Bench, count: int) -> None:
    (plan, _), (other, _), size = group_plans(count), group_plans(count), 4 * count + 2
    expect(
        len(bench.read("plan a create", "/plans", {"stack_name": "new", **plan.body}, "POST")["plan"]["resources"]),
        size,
    )
    stack = bench.create("create", plan)
    expect(len(bench.read("list resources, nested", f"{stack}/resources?nested_depth=2")["resources"]), size)
    expect(len(bench.read("the same in detail", f"{stack}/resources?nested_depth=2&with_detail=1")["resources"]), size)
    expect(len(bench.read("list events, nested", f"{stack}/events?nested_depth=2")["events"]), 2 * (size + count + 2))
    member = bench.child(bench.child(stack, "group"), "0")
    expect(len(bench.glance("list one member's resources", f"{member}/resources?nested_depth=2")["resources"]), 3)
    expect(len(bench.glance("list one member's events", f"{member}/events?nested_depth=2")["events"]), 8)
    expect(len(bench.glance("list the project's stacks", "/stacks")["stacks"]), 1)
    expect(len(bench.read("dashboard: graph", f"{stack}/graph")["resources"]), size)
    expect(bench.read("dashboard: progress", f"{stack}/progress")["status"], "CREATE_COMPLETE")
    expect(bench.read("dashboard: why", f"{stack}/why")["causes"], [])
    expect(bench.read("drift", f"{stack}/drift")["drift"]["checked"], 3 * count + 1)
    expect(bench.read("plan, no change", f"{stack}/plan", plan.body, "POST")["plan"]["changed"], False)
    expect(bench.read("plan, all change", f"{stack}/plan", other.body, "POST")["plan"]["changed"], True)
    previewed = bench.read("preview, all change", f"{stack}/preview?show_nested=1", other.body, "PUT")
    expect(sum(map(len, previewed["resource_changes"].values())), size)
    for action in "check", "suspend", "resume":
        bench.change(action, action.upper(), stack, "POST", "/actions", {action: None})
    snapshot = bench.change("snapshot", "SNAPSHOT", stack, "POST", "/snapshots", {})["id"]
    bench.update("update all", stack, other)
    bench.change("restore", "RESTORE", stack, "POST", f"/snapshots/{snapshot}/restore")
    expect(bench.call("GET", f"{stack}/outputs/leaf")["output"]["output_value"], plan.outputs["leaf"])
    bench.change("delete", "DELETE", stack, "DELETE")


def commands(bench: Bench, count: int) -> None:
    plan, size = group_plans(count)[0], 4 * count + 2
    with tempfile.TemporaryDirectory() as folder:
        for name, text in {"top.yaml": json.dumps(plan.body["template"]), **plan.body["files"]}.items():
            Path(folder, name).write_text(text)
        bench.command("`stoker apply`", "stoker", "apply", "tree", "-t", Path(folder, "top.yaml"), "--yes")
        # Without --wait, which looks only every five seconds.
        bench.command(
            "`openstack stack create`", "openstack", "stack", "create", "-t", Path(folder, "top.yaml"), "twin"
        )
    (twin,) = bench.call("GET", "/stacks?name=twin")["stacks"]
    bench.settle(twin["id"], "CREATE")
    bench.server.verify(f"/stacks/twin/{twin['id']}", plan)
    for line, word, times in (
        ("stoker show tree", "CREATE_COMPLETE", size + 1),
        ("stoker events tree", "CREATE_COMPLETE", size + 1),
        ("stoker outputs tree", plan.outputs["leaf"], 1),
        ("openstack stack resource list -n 2 tree", "CREATE_COMPLETE", size),
        ("openstack stack event list --nested-depth 2 tree", "CREATE_COMPLETE", size + count + 2),
        ("openstack stack output show --all tree", plan.outputs["leaf"], 1),
        ("heat resource-list -n 2 tree", "CREATE_COMPLETE", size),
    ):
        expect(bench.command(f"`{line.removesuffix(' tree')}`", *line.split()).count(word), times)
    bench.command("`stoker delete`", "stoker", "delete", "tree", "--yes")
    expect([each["stack_name"] for each in bench.call("GET", "/stacks")["stacks"]], ["twin"])
