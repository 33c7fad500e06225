"""Groups: reading through to their members, changing them in batches, and scaling."""

import json

from benchmarks.features.harness import Bench, expect
from benchmarks.features.language import SEED
from benchmarks.stackbench import Json, Plan, attr, fresh, template, value

ALARMS = 5


def group_of(count: int, member: Json, **rest: Json) -> Json:
    return {"type": "OS::Heat::ResourceGroup", "properties": {"count": count, "resource_def": member}, **rest}


def attributes(bench: Bench, count: int) -> None:
    """Each member has a follower that reads it, by `resource.N` or from the list or the map of all."""
    seed = fresh()
    values = [f"{seed}-{index}" for index in range(count)]
    ways = [
        lambda index: ["group", f"resource.{index}.value"],
        lambda index: ["group", "refs", index],
        lambda index: ["group", "refs_map", str(index)],
    ]
    resources = {f"r{index}": value({"get_attr": ways[index % 3](index)}) for index in range(count)}
    resources["group"] = group_of(count, value(f"{seed}-%index%"))
    shown = {"all": attr("group"), "map": {"get_attr": ["group", "attributes", "value"]}, "one": attr("r3")}
    wanted = {"all": values, "map": {str(index): each for index, each in enumerate(values)}, "one": values[3]}
    stack = bench.create("create", Plan({"template": template(resources, shown)}, wanted))
    expect(len(bench.read("show, with outputs", stack)["stack"]["outputs"]), 3)
    references = bench.read("show the group", f"{stack}/resources/group")["resource"]["attributes"]["refs"]
    for name, index in ("r1", 1), ("r2", 2):
        expect(bench.call("GET", f"{stack}/resources/{name}")["resource"]["attributes"]["value"], references[index])


def batches(bench: Bench, count: int) -> None:
    def plan() -> Plan:
        seed, pace = fresh(), {"max_batch_size": 5}
        policy = {"batch_create": pace, "rolling_update": pace}
        top = template(
            {"group": group_of(count, value(f"{seed}-%index%"), update_policy=policy)}, {"all": attr("group")}
        )
        return Plan({"template": top}, {"all": [f"{seed}-{index}" for index in range(count)]})

    bench.update("rolling update", bench.create("create", plan()), plan())


def scaling(bench: Bench, count: int) -> None:
    """Each member is a nested stack, as a server with its port would be."""
    member = template({"inner": value({"get_param": "seed"})}, {"value": attr("inner")}, parameters=SEED)

    def plan(size: int) -> Plan:
        definition = {"type": "member.yaml", "properties": {"seed": (seed := fresh())}}
        sizes = {"min_size": count, "max_size": count + ALARMS, "rolling_updates": {"max_batch_size": 5}}
        step = {"adjustment_type": "change_in_capacity", "scaling_adjustment": 1}
        resources = {
            "group": {"type": "OS::Heat::AutoScalingGroup", "properties": sizes | {"resource": definition}},
            "up": {
                "type": "OS::Heat::ScalingPolicy",
                "properties": step | {"auto_scaling_group_id": {"get_resource": "group"}},
            },
        }
        top = template(resources, {"all": {"get_attr": ["group", "outputs_list", "value"]}})
        return Plan({"template": top, "files": {"member.yaml": json.dumps(member)}}, {"all": [seed] * size})

    def at_rest() -> bool:
        return not bench.call("GET", f"{stack}/resources/group/metadata")["metadata"].get("scaling_in_progress")

    stack = bench.create("create", plan(count))
    with bench.timed("add one on an alarm", ALARMS):
        for _ in range(ALARMS):
            bench.call("POST", f"{stack}/resources/up/signal")
            bench.until(at_rest, "the scaling to end")
    expect(len(bench.call("GET", f"{stack}/outputs/all")["output"]["output_value"]), count + ALARMS)
    bench.update("rolling update", stack, plan(count + ALARMS))
