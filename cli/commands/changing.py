"""The commands that change a stack. Each shows its plan, asks, and follows the operation."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from stoker.cli.client.applying import SETTINGS, carry_out, load_plan, plan_of, save_plan, update
from stoker.cli.client.documents import Bundle, pairs, parameters_of
from stoker.cli.client.plans import show_plan
from stoker.cli.client.problems import doubts_in, explained, warn_of
from stoker.cli.client.progress import follow
from stoker.cli.client.server import connect
from stoker.cli.client.terminal import ThereAreChanges, confirm, counted, fail, print_json, say
from stoker.cli.commands import options as o

commands = typer.Typer()

Moves = Annotated[list[str] | None, typer.Option("--move", metavar="OLD=NEW", help="As `stoker move`. Repeatable.")]
Imports = Annotated[list[str] | None, typer.Option("--import", metavar="PATH=ID", help="As `stoker import`.")]
NewTemplate = Annotated[str, typer.Option("--template", "-t", metavar="FILE", help="It has the resource at its path.")]


@dataclass(frozen=True)
class Request:
    """The options that say what a stack should become."""

    template: o.Template = None
    environments: o.Environments = None
    parameters: o.Parameters = None
    parameter_files: o.ParameterFiles = None
    existing: o.Existing = False
    cleared: o.Cleared = None
    converge: o.Converge = False
    moves: Moves = None
    imports: Imports = None

    @contextmanager
    def body(self) -> Iterator[dict[str, Any]]:
        """Send it within the block, so that a refusal is told in terms of the user's files."""
        bundle = Bundle(parameters_of(self.parameters, self.parameter_files))
        with explained(bundle):
            documents = bundle.request(self.template, self.environments or ())
            warn_of(doubts_in(bundle))
            yield documents | {
                "parameters": bundle.parameters,
                "existing": self.existing or not self.template,
                "clear_parameters": self.cleared,
                "converge": self.converge or None,
                "moves": pairs(self.moves, "--move", "OLD=NEW"),
                "imports": pairs(self.imports, "--import", "PATH=ID"),
            }


@commands.command()
@o.grouped
def plan(
    stack: o.StackName,
    request: Request,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Save it for `apply --plan`.")] = None,
    detailed: o.Detailed = False,
    as_json: o.AsJson = False,
    cloud: o.Cloud = None,
) -> None:
    """Show what a template would change."""
    with request.body() as body:
        server = connect(cloud)
        planned = plan_of(server, stack, server.find(stack), body)
    if out:
        save_plan(out, body, planned)
    if as_json:
        print_json(planned)
    else:
        show_plan(planned)
    if detailed and planned["changed"]:
        raise ThereAreChanges


@commands.command()
@o.grouped
def apply(
    stack: o.StackName,
    request: Request,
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
        if any(vars(request).values()):
            fail("A saved plan already says what to apply.")
        if unguarded:
            fail("A saved plan is applied as it was shown, so it cannot be --unguarded.")
        body, planned = load_plan(saved, stack, found)
    else:
        with request.body() as body:
            planned = plan_of(server, stack, found, body)
    planned["approval"] = None if unguarded else planned["approval"]
    carry_out(server, found, body | settings, planned, yes or saved is not None, as_json)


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
    with Request(template, environments, parameters, existing=True).body() as body:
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
    with Request(template, environments, parameters, existing=True).body() as body:
        update(
            connect(cloud).stack(stack), body | {"imports": {path: object_id}, "note": f"Import {path}"}, yes, as_json
        )


@commands.command()
def retry(stack: o.StackName, yes: o.Yes = False, as_json: o.AsJson = False, cloud: o.Cloud = None) -> None:
    """Resume the operation that failed."""
    found = connect(cloud).stack(stack)
    failed = found.ask("GET", "/why")["retry"] or {}
    if "revision" in failed:  # it may replace things, so it has a plan
        update(found, failed | {"note": f"Retry of revision {failed['revision']}"}, yes, as_json)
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
    now = found.now().status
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
