"""`stoker migrate`. Stoker takes a stack and proves it before Heat lets go, so every object always has an owner."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from stoker.cli.client import heat
from stoker.cli.client.progress import read_events
from stoker.cli.client.server import Server, Stack, cloud_of_variables, connect, log_in, with_project
from stoker.cli.client.terminal import confirm, counted, fail, paragraph, print_json, say
from stoker.cli.commands import options as o

commands = typer.Typer()

NOT_TAKEN = ("DELETE", "ADOPT_FAILED", "ADOPT_IN_PROGRESS")
GUEST_ADDRESS = re.compile(r"/v1/(signal|waitcondition)/|/resources/[^/]+/signal")  # it names its server


@commands.command()
def migrate(
    source: Annotated[str, typer.Option("--from", metavar="URL", help="Heat's address.")],
    names: Annotated[list[str] | None, typer.Argument(metavar="[STACK]...", help="By default, all of them.")] = None,
    source_cloud: Annotated[
        str | None, typer.Option("--from-cloud", metavar="NAME", help="Logs in to Heat. By default --os-cloud.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would not carry over.")] = False,
    lenient: Annotated[
        bool, typer.Option("--accept-differences", help="Go on though there is drift, or an output differs.")
    ] = False,
    yes: o.Yes = False,
    as_json: o.AsJson = False,
    cloud: o.Cloud = None,
) -> None:
    """Take over live stacks from Heat, touching no object."""
    stoker = connect(cloud)
    entry = (
        source_cloud or cloud or cloud_of_variables() or fail("Heat needs a login: give --os-cloud or --from-cloud.")
    )
    account, project = log_in(entry)
    old = Server(with_project(source, project), account.token, account.tls)
    names = names or [each["id"] for each in old.ask("GET", "/stacks", show_hidden="true")["stacks"]]
    reports = [_examine(old, stoker, name) for name in names]  # all of them, before any is changed
    if not as_json:
        for report in reports:
            say((report["stack_name"], "strong"), f"  {report['state']}")
            for loss in report["losses"]:
                paragraph(f"Does not carry over: {loss}", 4, "care")
    if not dry_run and (due := [report for report in reports if report["state"] != "migrated"]):
        confirm(f"Take over {counted(len(due), 'stack')}?", yes)
        for report in due:
            _migrate(old.stack(report["stack_id"]), stoker, lenient)
            report["state"] = "migrated"
            if not as_json:
                say((report["stack_name"], "strong"), ("  migrated", "good"))
    if as_json:
        print_json(reports)


def _examine(old: Server, stoker: Server, name: str) -> dict[str, Any]:
    theirs, ours = old.find(name), stoker.find(name)
    if theirs is None or theirs.status.startswith("DELETE"):
        if ours is None or not _is_taken(theirs, ours):
            fail(f"Heat has no stack {name} that could be taken over.")
        state = "migrated" if theirs is None or theirs.status == "DELETE_COMPLETE" else "only Heat has yet to let go"
        return {"stack_name": ours.name, "stack_id": ours.id, "state": state, "losses": []}
    request = _request(theirs)
    if ours:
        heat.at_rest(ours)
    return {**stoker.ask("POST", "/takeovers", request | {"dry_run": True}), "state": "can be taken over"}


def _request(theirs: Stack) -> dict[str, Any]:
    exported = heat.export(theirs)
    heat.check_source(theirs)
    heat.add_software(theirs.server, exported)
    shown = theirs.ask("GET", resolve_outputs="false")["stack"]
    return {"export": exported} | {key: shown[key] for key in ("timeout_mins", "disable_rollback", "tags")}


def _migrate(theirs: Stack, stoker: Server, lenient: bool) -> None:
    theirs = heat.at_rest(theirs)
    if not theirs.status.startswith("DELETE"):
        request = _request(theirs)
        stoker.ask("POST", "/takeovers", request)
        ours = Stack(stoker, theirs.name, theirs.id)
        if doubts := list(_doubts(theirs, ours, request["export"], lenient)):
            if theirs.server.stack(theirs.id).status.startswith("DELETE"):  # both must never let go
                fail("\n".join([f"Heat began to let go of {theirs.name} meanwhile, so Stoker keeps it:", *doubts]))
            ours.ask("DELETE", "/abandon")
            read_events(ours, lambda _: None, None, wait=True)
            fail("\n".join([f"{theirs.name} stays with Heat, unchanged, because the takeover was not exact:", *doubts]))
        had = heat.ids(request["export"])
        if late := [f"{path}: {own}" for path, own in heat.ids(heat.let_go(theirs)).items() if own != had.get(path)]:
            fail("\n".join([f"Heat changed {theirs.name} at the last moment. Import or delete these objects:", *late]))
    elif not _is_taken(theirs, stoker.find(theirs.name)):
        fail(f"{theirs.name} is {theirs.status} in Heat by now, and has not been taken over.")
    elif theirs.status != "DELETE_COMPLETE":
        heat.let_go(theirs)


def _is_taken(theirs: Stack | None, ours: Stack | None) -> bool:
    return ours is not None and not ours.status.startswith(NOT_TAKEN) and (theirs is None or theirs.id == ours.id)


def _doubts(theirs: Stack, ours: Stack, exported: dict[str, Any], lenient: bool) -> Iterator[str]:
    if read_events(ours, lambda _: None, None, wait=True) != "ADOPT_COMPLETE":
        why = ours.ask("GET", "/why")
        yield from [f"{cause['path']}: {cause['reason']}" for cause in why["causes"]] or [why["reason"]]
        return
    had, has = heat.ids(exported), {each["path"]: each["id"] for each in ours.ask("GET", "/graph")["resources"]}
    for path in sorted(had.keys() | has.keys()):
        if path not in had or path not in has or had[path] not in (None, "", has[path]):
            yield f"{path} is {had.get(path) or 'absent'} in Heat, and {has.get(path) or 'absent'} in Stoker."
    for line in ours.ask("POST", "/plan", {"existing": True, "converge": not lenient})["plan"]["resources"]:
        because = ", ".join(each["name"] for each in line["properties"]) or line["note"]
        yield f"The plan would {line['action']} {line['path']}: {because}"
    if not lenient:
        before, after = (
            {each["output_key"]: each["output_value"] for each in side.ask("GET")["stack"]["outputs"]}
            for side in (theirs, ours)
        )
        for name, value in before.items():
            if value != after.get(name) and not GUEST_ADDRESS.search(str(value)):
                yield f"The output {name} differs."
    if heat.ids(heat.export(theirs)) != had or theirs.server.stack(theirs.id).status != theirs.status:
        yield "The stack changed in Heat meanwhile."
