"""Templates that are large in some other way than their number of resources."""

import json
import secrets

from benchmarks.features.harness import Bench, expect
from benchmarks.stackbench import Plan, attr, digest_of, fresh, sha256, template, value

SEED = {"seed": {"type": "string"}}


def nesting(bench: Bench, count: int) -> None:
    """Towers of ten files, each of which hands a parameter down and an output up."""
    files = {"10.yaml": template({"inner": value({"get_param": "seed"})}, {"value": attr("inner")}, parameters=SEED)}
    for level in range(1, 10):
        inner = {"type": f"{level + 1}.yaml", "properties": {"seed": {"get_param": "seed"}}}
        files[f"{level}.yaml"] = template({"inner": inner}, {"value": attr("inner")}, parameters=SEED)

    def plan() -> Plan:
        seeds = {f"tower{index}": fresh() for index in range(count // 10)}
        towers = {name: {"type": "1.yaml", "properties": {"seed": seed}} for name, seed in seeds.items()}
        texts = {name: json.dumps(each) for name, each in files.items()}
        return Plan({"template": template(towers, {name: attr(name) for name in seeds}), "files": texts}, seeds)

    stack = bench.create("create", plan())
    bench.update("update all", stack, plan())
    expect(len(bench.read("show, with outputs", stack)["stack"]["outputs"]), count // 10)
    bench.change("delete", "DELETE", stack, "DELETE")


def files(bench: Bench, kilobytes: int) -> None:
    scripts = {f"script{index}": secrets.token_hex(kilobytes * 10) for index in range(50)}
    members = {
        f"{name}.yaml": json.dumps(template({"sum": value(digest_of({"get_file": name}))}, {"value": attr("sum")}))
        for name in scripts
    }
    top = template({name: {"type": f"{name}.yaml"} for name in scripts}, {name: attr(name) for name in scripts})

    def plan() -> Plan:
        sums = {name: sha256(text) for name, text in scripts.items()}
        return Plan({"template": top, "files": scripts | members}, sums)

    stack = bench.create("create", plan())
    scripts["script0"] += fresh()
    bench.update("update one file", stack, plan())
    bench.change("update with PATCH", "UPDATE", stack, "PATCH", body={})
    expect(bench.read("show the files", f"{stack}/files"), scripts | members)


def yaql(bench: Bench, count: int) -> None:
    expression = "$.data.where($.size > 1).select($.name).orderBy($).join(',')"
    disks = {f"r{index}": [{"name": fresh(), "size": size} for size in range(5)] for index in range(count)}
    resources = {name: value({"yaql": {"expression": expression, "data": data}}) for name, data in disks.items()}
    names = [",".join(sorted(disk["name"] for disk in data[2:])) for data in disks.values()]
    plan = Plan({"template": template(resources, {"all": list(map(attr, disks))})}, {"all": names})
    bench.update("update, no change", bench.create("create", plan), plan)


def outputs(bench: Bench, count: int) -> None:
    values = {f"r{index}": fresh() for index in range(count)}
    top = template({name: value(each) for name, each in values.items()}, {name: attr(name) for name in values})
    stack = bench.create("create", Plan({"template": top}, values))
    expect(len(bench.read("show, with outputs", stack)["stack"]["outputs"]), count)
    expect(bench.glance("show one output", f"{stack}/outputs/r1")["output"]["output_value"], values["r1"])
