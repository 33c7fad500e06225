"""The commands that change a stack. Each shows its plan, asks, and follows the operation."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from stoker.cli.client.documents import Bundle, pairs, parameters_of, read
from stoker.cli.client.plans import show_plan
from stoker.cli.client.progress import follow
from stoker.cli.client.server import Server, Stack, connect
from stoker.cli.client.terminal import ThereAreChanges, confirm, counted, fail, print_json, say
from stoker.cli.commands import options as o

commands = typer.Typer()

SETTINGS = ("timeout_mins", "disable_rollback", "tags")  # of a stack, which no plan shows
Moves = Annotated[list[str] | None, typer.Option("--move", metavar="OLD=NEW", help="As `stoker move`. Repeatable.")]
Imports = Annotated[list[str] | None, typer.Option("--import", metavar="PATH=ID", help="As `stoker import`.")]
NewTemplate = Annotated[str, typer.Option("--template", "-t", metavar="FILE", help="It has the resource at its path.")]


@commands.command()
def plan(
    stack: o.StackName,
    template: o.Template = None,
    environments: o.Environments = None,
    parameters: o.Parameters = None,
    parameter_files: o.ParameterFiles = None,
    existing: o.Existing = False,
    cleared: o.Cleared = None,
    converge: o.Converge = False,
    moves: Moves = None,
    imports: Imports = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save it for `apply --plan`.")] = None,
    detailed: o.Detailed = False,
    as_json: o.AsJson = False,
    cloud: o.Cloud = None,
) -> None:
    """Show what a template would change."""
    body = _request(template, environments, parameters, parameter_files, existing)
    body |= _variations(cleared, converge, moves, imports)
    server = connect(cloud)
    planned = _plan(server, stack, server.find(stack), body)
    if out:
        from stoker.cli.folder import write_private

        try:
            write_private(out, json.dumps({"request": body, "plan": planned}))  # it holds the parameters
        except OSError as error:
            fail(f"Cannot write {out}: {error.strerror}")
    if as_json:
        print_json(planned)
    else:
        show_plan(planned)
    if detailed and planned["changed"]:
        raise ThereAreChanges


@commands.command()
def apply(
    stack: o.StackName,
    template: o.Template = None,
    environments: o.Environments = None,
    parameters: o.Parameters = None,
    parameter_files: o.ParameterFiles = None,
    existing: o.Existing = False,
    cleared: o.Cleared = None,
    converge: o.Converge = False,
    moves: Moves = None,
    imports: Imports = None,
    saved: Annotated[Path | None, typer.Option("--plan", metavar="FILE", help="Carry out a saved plan.")] = None,
    timeout: Annotated[int | None, typer.Option(min=1, metavar="MINUTES", help="Time allowed.")] = None,
    rollback: Annotated[
        bool | None, typer.Option("--enable-rollback/--disable-rollback", help="Whether a failure is rolled back.")
    ] = None,
    tags: Annotated[str | None, typer.Option(metavar="TAG,...", help="In place of the stack's tags.")] = None,
    note: Annotated[str, typer.Option("--note", "-m", help="For the stack's history.")] = "",
    unguarded: Annotated[bool, typer.Option("--unguarded", help="Allow what the plan could not foresee.")] = False,
    yes: o.Yes = False,
    as_json: o.AsJson = False,
    cloud: o.Cloud = None,
) -> None:
    """Create or update a stack, after showing the plan."""
    given = dict(zip(SETTINGS, (timeout, None if rollback is None else not rollback, tags), strict=True))
    settings = {key: value for key, value in given.items() if value is not None} | {"note": note}
    server = connect(cloud)
    found = server.find(stack)
    if saved:
        if any((template, environments, parameters, parameter_files, existing, cleared, converge, moves, imports)):
            fail("A saved plan already says what to apply.")
        if unguarded:
            fail("A saved plan is applied as it was shown, so it cannot be --unguarded.")
        body, planned = _load(saved, stack, found)
        # The server checks any other plan when it is applied.
        if planned["settled"] and _plan(server, stack, found, body)["approval"] != planned["approval"]:
            fail(f"Stack {stack} has changed since the plan was made. Plan again.")
    else:
        body = _request(template, environments, parameters, parameter_files, existing)
        body |= _variations(cleared, converge, moves, imports)
        planned = _plan(server, stack, found, body)
    planned["approval"] = None if unguarded else planned["approval"]
    _carry_out(server, found, body | settings, planned, yes or saved is not None, as_json)


@commands.command()
def move(
    stack: o.StackName,
    old: Annotated[str, typer.Argument(help="The resource's path, such as db or web/port.")],
    new: Annotated[str, typer.Argument(help="Its path in the new template.")],
    template: NewTemplate,
    environments: o.Environments = None,
    parameters: o.Parameters = None,
    yes: o.Yes = False,
    as_json: o.AsJson = False,
    cloud: o.Cloud = None,
) -> None:
    """Rename a resource, or move it between nested stacks."""
    body = _request(template, environments, parameters, None, existing=True)
    update(connect(cloud).stack(stack), body | {"moves": {old: new}, "note": f"Move {old} to {new}"}, yes, as_json)


@commands.command("import")
def import_(
    stack: o.StackName,
    path: Annotated[str, typer.Argument(help="The resource's path in the new template.")],
    object_id: Annotated[str, typer.Argument(metavar="ID", help="The object's id in the cloud.")],
    template: NewTemplate,
    environments: o.Environments = None,
    parameters: o.Parameters = None,
    yes: o.Yes = False,
    as_json: o.AsJson = False,
    cloud: o.Cloud = None,
) -> None:
    """Bring an existing object under a stack."""
    body = _request(template, environments, parameters, None, existing=True)
    update(connect(cloud).stack(stack), body | {"imports": {path: object_id}, "note": f"Import {path}"}, yes, as_json)


@commands.command()
def retry(stack: o.StackName, yes: o.Yes = False, as_json: o.AsJson = False, cloud: o.Cloud = None) -> None:
    """Resume the operation that failed."""
    found = connect(cloud).stack(stack)
    if number := (found.ask("GET", "/why")["retry"] or {}).get("revision"):  # it may replace things, so it has a plan
        update(found, {"revision": number, "note": f"Retry of revision {number}"}, yes, as_json)
    else:
        found.ask("POST", "/retry")
        follow(found, as_json)


@commands.command()
def cancel(
    stack: o.StackName,
    rollback: Annotated[bool, typer.Option("--rollback", help="Go back to the last goal that was reached.")] = False,
    as_json: o.AsJson = False,
    cloud: o.Cloud = None,
) -> None:
    """Stop a create or an update."""
    found = connect(cloud).stack(stack)
    found.ask("POST", "/actions", {"cancel_update" if rollback else "cancel_without_rollback": None})
    now = found.server.stack(found.id).status
    if as_json:
        print_json({"stack_name": found.name, "stack_id": found.id, "status": now})
    else:
        say(f"Cancelled. {found.name} is {now}.")


@commands.command()
def delete(stack: o.StackName, yes: o.Yes = False, as_json: o.AsJson = False, cloud: o.Cloud = None) -> None:
    """Delete a stack and its objects."""
    found = connect(cloud).stack(stack)
    size = len(found.ask("GET", "/graph")["resources"])
    confirm(f"Delete {found.name} and its {counted(size, 'resource')}?", yes)
    found.ask("DELETE")
    follow(found, as_json)


def update(stack: Stack, body: dict[str, Any], yes: bool, as_json: bool) -> None:
    _carry_out(stack.server, stack, body, _plan(stack.server, stack.name, stack, body), yes, as_json)


def _request(
    template: str | None,
    environments: list[Path] | None,
    parameters: list[str] | None,
    parameter_files: list[str] | None,
    existing: bool,
) -> dict[str, Any]:
    body = Bundle().request(template, environments or ())
    return body | {"parameters": parameters_of(parameters, parameter_files), "existing": existing or not template}


def _variations(
    cleared: list[str] | None, converge: bool, moves: list[str] | None, imports: list[str] | None
) -> dict[str, Any]:
    arrivals = {"moves": pairs(moves, "--move"), "imports": pairs(imports, "--import")}
    return {"clear_parameters": cleared, "converge": converge or None, **arrivals}


def _plan(server: Server, name: str, stack: Stack | None, body: dict[str, Any]) -> dict[str, Any]:
    if stack:
        return dict(stack.ask("POST", "/plan", body)["plan"])
    if body["moves"] or body["imports"] or not body.keys() & {"template", "template_url"}:
        fail(f"There is no stack {name}. To create one, give a template with -t, and nothing to move or import.")
    return dict(server.ask("POST", "/plans", body | {"stack_name": name})["plan"])


def _load(file: Path, name: str, stack: Stack | None) -> tuple[dict[str, Any], dict[str, Any]]:
    try:
        saved = json.loads(read(file))
        body, planned = saved["request"], saved["plan"]
        meant = planned["stack_name"], planned["stack_id"]
    except (ValueError, LookupError, TypeError):
        fail(f"{file} is not a saved plan.")
    if meant != ((stack.name, stack.id) if stack else (name, None)):
        fail(f"{file} was made for another stack, or {name} has been created or deleted since. Plan again.")
    return body, planned


def _carry_out(
    server: Server, stack: Stack | None, body: dict[str, Any], planned: dict[str, Any], yes: bool, as_json: bool
) -> None:
    if as_json and not yes:
        fail("With --json the plan is not shown first: give --yes, or a saved plan.")
    if not as_json:
        show_plan(planned)
    if stack and planned["settled"] and not body.keys() & SETTINGS:
        if as_json:
            print_json({"stack_name": stack.name, "stack_id": stack.id, "status": stack.status, "plan": planned})
        return
    if doomed := [line["path"] for line in planned["resources"] if line["protected"] and line["certain"]]:
        fail(f"Nothing was changed, because this would destroy what is protected: {', '.join(doomed)}")
    confirm("Apply it?", yes or not planned["changed"])
    if stack:
        stack.ask("POST", "/apply", body | {"approval": planned["approval"]})
    else:
        name = planned["stack_name"]
        stack = Stack(server, name, server.ask("POST", "/stacks", body | {"stack_name": name})["stack"]["id"])
    follow(stack, as_json, plan=planned)
