"""A database that has been in use for long. Its rows are copies, made in SQL, of those of a real stack."""

from collections.abc import Callable

from pydantic import SecretStr

from benchmarks.features.harness import STEADY, Bench, expect
from benchmarks.stackbench import Json, fresh, graph_plans, group_plans, layers
from stoker.engine.store import pruning
from stoker.engine.store.database import open_database
from stoker.schemas.settings import Settings

CREATES, PAGE = 20, 100


def _copy(bench: Bench, table: str, where: str, times: int, **changes: str) -> None:
    """`changes` are SQL, in which `n` numbers the copies."""
    columns = bench.sql(
        "SELECT array_agg(column_name::text) FROM information_schema.columns "
        f"WHERE table_name = '{table}' AND is_identity = 'NO'"
    )
    values = ", ".join(changes.get(column, column) for column in columns)
    source = f"generate_series(1, {times}) n, (SELECT * FROM {table} WHERE {where} OFFSET 0) model"
    bench.sql(f"INSERT INTO {table} ({', '.join(columns)}) SELECT {values} FROM {source}")
    bench.sql(f"VACUUM ANALYZE {table}")


def _prune(bench: Bench, label: str) -> None:
    """What a worker does every ten minutes. Only the time of Postgres is counted."""
    settings = Settings(database_url=SecretStr(bench.target.database_url), secret_key=SecretStr(fresh()))
    opened = open_database(settings)
    database = bench.wait(opened.__aenter__())
    with bench.timed(label):
        bench.wait(pruning.prune(database, settings))
    bench.wait(opened.__aexit__(None, None, None))


def stacks(bench: Bench, count: int) -> None:
    (model,), _ = bench.server.create(graph_plans(layers(1, 1))[0])
    copies, new_id = count - CREATES - 1, "md5(id || n)::uuid::text"
    own = {"name": "'copy' || n", "tags": "ARRAY['team' || n % 100]", "created_at": "created_at - n * interval '1 min'"}
    _copy(bench, "stacks", f"id = '{model[-36:]}'", copies, id=new_id, root_id=new_id, **own)
    with bench.timed("create one more", CREATES, STEADY):
        for _ in range(CREATES):
            bench.settle(bench.begin(graph_plans(layers(1, 1))[0].body), "CREATE")

    def listed(label: str, query: str, read: Callable[[str, str], Json] = bench.read) -> list[str]:
        return [each["id"] for each in read(label, f"/stacks{query}")["stacks"]]

    everything = listed("list all", "")
    expect(len(everything), count)
    expect(len(listed("list all in detail", "/detail")), count)
    expect(listed("first page", f"?limit={PAGE}", bench.glance), everything[:PAGE])
    expect(listed("last page", f"?limit={PAGE}&marker={everything[-PAGE - 1]}", bench.glance), everything[-PAGE:])
    expect(len(listed("a page by name, with the count", f"?limit={PAGE}&sort_keys=stack_name&with_count=1")), PAGE)
    expect(len(listed("filter by tag", "?tags=team7")), count // 100)
    expect(listed("filter by status", "?status=FAILED"), [])
    (found,) = listed("filter by name", "?name=copy7", bench.glance)
    expect(bench.glance("show", f"/stacks/copy7/{found}?resolve_outputs=false")["stack"]["id"], found)
    expect(bench.command("`stoker list`", "stoker", "list").count("CREATE_COMPLETE"), count)
    expect(bench.command("`openstack stack list`", "openstack", "stack", "list").count("CREATE_COMPLETE"), count)
    expect(found in bench.command("`stoker show`, by name", "stoker", "show", "copy7"), True)
    bench.read("the operator's status", "/status")
    _prune(bench, "prune, with nothing to remove")
    bench.sql(
        f"UPDATE stacks SET deleted_at = now() - interval '1 year' WHERE project = '{bench.project}' AND name ^@ 'copy'"
    )
    _prune(bench, "prune them all")
    expect(len(bench.call("GET", "/stacks?show_deleted=1")["stacks"]), CREATES + 1)


def events(bench: Bench, count: int) -> None:
    plan = group_plans(10)[0]
    (stack,), _ = bench.server.create(plan)
    model = bench.call("GET", f"{stack}/events?nested_depth=2")["events"]
    long_ago = "created_at - interval '1 day'"
    _copy(bench, "events", f"root_id = '{stack[-36:]}'", count // len(model), created_at=long_ago)
    bench.update("update the stack", stack, plan)
    for label, path in (
        ("newest page", f"{stack}/events?"),
        ("newest page, nested", f"{stack}/events?nested_depth=2&"),
        ("a page after a marker, nested", f"{stack}/events?nested_depth=2&sort_dir=asc&marker={model[0]['id']}&"),
        ("a page of one resource", f"{stack}/resources/leaf/events?"),
        ("a page of a nested stack", f"{bench.child(stack, 'group')}/events?nested_depth=2&"),
    ):
        expect(len(bench.glance(label, f"{path}limit={PAGE}")["events"]), PAGE)
    expect(bench.glance("look for failures", f"{stack}/events?nested_depth=2&resource_status=FAILED")["events"], [])
    expect(bench.glance("dashboard: progress", f"{stack}/progress")["events"][0]["action"], "UPDATE")
    expect(bench.glance("dashboard: why", f"{stack}/why")["causes"], [])
    _prune(bench, "prune")
    oldest = bench.call("GET", f"{stack}/events?sort_dir=asc")["events"]
    expect((len(oldest) < 1100, oldest[-1]["resource_status"]), (True, "UPDATE_COMPLETE"))
