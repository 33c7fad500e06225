"""The commands that only look."""

import json
from functools import partial
from typing import Annotated, Any
from urllib.parse import quote

import typer

from stoker.cli.client.progress import has_failed, read_events, show_event, show_why
from stoker.cli.client.server import connect
from stoker.cli.client.terminal import fail, moment, paragraph, print_json, say, show_protected, status, table
from stoker.cli.commands import options as o

commands = typer.Typer()


@commands.command("list")
def list_(as_json: o.AsJson = False, cloud: o.Cloud = None) -> None:
    """List the stacks."""
    stacks = connect(cloud).ask("GET", "/stacks")["stacks"]
    if as_json:
        print_json(stacks)
        return
    rows = [
        (each["stack_name"], status(each["stack_status"]), moment(each["updated_time"] or each["creation_time"]))
        for each in stacks
    ]
    table(("NAME", "STATUS", "CHANGED (UTC)"), rows)


@commands.command()
def show(stack: o.StackName, as_json: o.AsJson = False, cloud: o.Cloud = None) -> None:
    """Show a stack, and its resources at every depth."""
    found = connect(cloud).stack(stack)
    shown = (
        found.ask("GET", resolve_outputs="false")["stack"]
        | found.ask("GET", "/graph")
        | found.ask("GET", "/protection")
    )
    if as_json:
        print_json(shown)
        return
    say((found.name, "strong"), "  ", status(shown["stack_status"]), "  ", (found.id, "faint"))
    paragraph(shown["stack_status_reason"], tone="faint")
    for name, value in shown["parameters"].items():
        if "::" not in name:  # a pseudo-parameter
            paragraph(f"{name}: {value}", 2)
    if shown["protected"]:
        show_protected(shown["protected"])
    say()
    rows = [(each["path"], status(each["status"]), each["type"]) for each in shown["resources"]]
    table(("RESOURCE", "STATUS", "TYPE"), rows)


@commands.command()
def events(
    stack: o.StackName,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Until the operation ends; fail if it does.")] = False,
    everything: Annotated[bool, typer.Option("--all", help="Those of earlier operations too.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object on each line.")] = False,
    cloud: o.Cloud = None,
) -> None:
    """Show the events of a stack's latest operation."""
    show_one = partial(print_json, indent=None) if as_json else show_event
    ending = read_events(connect(cloud).stack(stack), show_one, 0 if everything else None, follow)
    if follow and has_failed(ending):
        raise typer.Exit(1)


@commands.command()
def outputs(
    stack: o.StackName,
    name: Annotated[str | None, typer.Argument(help="Print only this one's value.")] = None,
    as_json: o.AsJson = False,
    cloud: o.Cloud = None,
) -> None:
    """Show a stack's outputs."""
    found = connect(cloud).stack(stack)
    listed = (
        [found.ask("GET", f"/outputs/{quote(name, safe='')}")["output"]]
        if name
        else found.ask("GET")["stack"].get("outputs", [])
    )
    values = {each["output_key"]: each["output_value"] for each in listed if not each.get("output_error")}
    if as_json:
        print_json(values.get(name) if name else values)
    else:
        for key, value in values.items():
            for line in (
                value.splitlines() if name and isinstance(value, str) else [json.dumps(value, ensure_ascii=False)]
            ):
                say(("" if name else f"{key}: ", "strong"), line)
    if errors := [f"{each['output_key']}: {each['output_error']}" for each in listed if each.get("output_error")]:
        fail("\n".join(errors))


@commands.command()
def graph(
    stack: o.StackName,
    dot: Annotated[bool, typer.Option("--dot", help="Print it for Graphviz.")] = False,
    as_json: o.AsJson = False,
    cloud: o.Cloud = None,
) -> None:
    """Show what each resource comes after."""
    resources = connect(cloud).stack(stack).ask("GET", "/graph")["resources"]
    if as_json:
        print_json(resources)
    elif dot:
        _print_dot(resources)
    else:
        for each in resources:
            indent, (_, _, name) = 2 * each["path"].count("/"), each["path"].rpartition("/")
            say(" " * indent, (name, "strong"), "  ", (each["type"], "faint"))
            if each["requires"]:
                paragraph(f"after {', '.join(path.rpartition('/')[2] for path in each['requires'])}", indent + 4)


@commands.command()
def why(stack: o.StackName, as_json: o.AsJson = False, cloud: o.Cloud = None) -> None:
    """Say why a stack failed, or what it is waiting for."""
    found = connect(cloud).stack(stack)
    answer = found.ask("GET", "/why")
    if as_json:
        print_json(answer)
    else:
        show_why(found, answer)


def _print_dot(resources: list[dict[str, Any]]) -> None:
    quoted = partial(json.dumps, ensure_ascii=False)
    say("digraph {")
    for each in resources:
        path = quoted(each["path"])
        say(f"  {path} [shape={'folder' if each['nested'] else 'box'}, tooltip={quoted(each['type'])}];")
        for earlier in each["requires"]:
            say(f"  {quoted(earlier)} -> {path};")
        if owner := each["path"].rpartition("/")[0]:
            say(f"  {quoted(owner)} -> {path} [style=dotted];")
    say("}")
