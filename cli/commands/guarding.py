"""The commands that keep a stack as it should be: protection, drift and history."""

import fnmatch
import re
from typing import Annotated, Any

import typer

from stoker.cli.client.applying import update
from stoker.cli.client.plans import show_difference
from stoker.cli.client.server import Stack, connect
from stoker.cli.client.terminal import (
    ThereAreChanges,
    counted,
    fail,
    moment,
    paragraph,
    print_json,
    say,
    show_protected,
    status,
    table,
    warn,
)
from stoker.cli.commands import options as o

commands = typer.Typer()

UNITS = {"m": 60, "h": 3600, "d": 86400}
MOST_DAYS = 3650
ResourcePath = Annotated[
    str, typer.Argument(metavar="[PATH]", help="A resource. Without it, the whole stack.", show_default=False)
]


@commands.command()
def protect(stack: o.StackName, path: ResourcePath = "", as_json: o.AsJson = False, cloud: o.Cloud = None) -> None:
    """Refuse to delete or replace a stack or a resource."""
    _show_protection(connect(cloud).stack(stack).ask("PUT", "/protection", path=path), as_json)


@commands.command()
def unprotect(stack: o.StackName, path: ResourcePath = "", as_json: o.AsJson = False, cloud: o.Cloud = None) -> None:
    """Lift a protection."""
    _show_protection(connect(cloud).stack(stack).ask("DELETE", "/protection", path=path), as_json)


@commands.command()
def drift(
    stack: o.StackName,
    repair: Annotated[bool, typer.Option("--repair", help="Bring the cloud back to the template.")] = False,
    every: Annotated[str | None, typer.Option(metavar="30m|6h|1d|never", help="Set the stack's schedule.")] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH.PROPERTY", help="Set what the stack ignores. Repeatable; takes *; '' clears it."),
    ] = None,
    last: Annotated[bool, typer.Option("--last", help="Show the last scheduled check, and make none.")] = False,
    detailed: o.Detailed = False,
    yes: o.Yes = False,
    as_json: o.AsJson = False,
    cloud: o.Cloud = None,
) -> None:
    """Compare the cloud with what was applied."""
    if repair and last:
        fail("--repair looks at the cloud as it is now, so it cannot go with --last.")
    found = connect(cloud).stack(stack)
    if every or ignore:
        _set_watch(found, every, ignore)
    if repair:
        update(found, {"existing": True, "converge": True, "note": "Repair of drift"}, yes, as_json)
        return
    watch = found.ask("GET", "/drift/watch")["watch"]
    report = watch["last_report"] if last else found.ask("GET", "/drift")["drift"]
    if report is None:
        fail(f"{found.name} has had no scheduled check. Schedule one with --every.")
    if as_json:
        print_json(report)
    else:
        _show_drift(report, watch)
    if detailed and report["drifted"]:
        raise ThereAreChanges
    if report["resources"] and not report["drifted"]:
        fail("Not every resource could be checked.")


@commands.command()
def history(
    stack: o.StackName,
    number: Annotated[int | None, typer.Argument(min=1, help="A revision, to see what it changed.")] = None,
    against: Annotated[int | None, typer.Option(min=0, metavar="NUMBER", help="Compare with this one.")] = None,
    restore: Annotated[bool, typer.Option("--restore", help="Go back to that revision.")] = False,
    yes: o.Yes = False,
    as_json: o.AsJson = False,
    cloud: o.Cloud = None,
) -> None:
    """List a stack's revisions, compare them, or go back to one."""
    if number is None and (restore or against is not None):
        fail("Name a revision by its number.")
    found = connect(cloud).stack(stack)
    if restore:
        update(found, {"revision": number, "note": f"Back to revision {number}"}, yes, as_json)
        return
    answer = found.ask("GET", f"/history/{number}", against=against) if number else found.ask("GET", "/history")
    if as_json:
        print_json(answer["revision" if number else "revisions"])
    elif number:
        for line in answer["revision"]["diff"].splitlines() or ["No difference, other than in hidden values."]:
            say((line, {"+": "good", "-": "bad", "@": "faint"}.get(line[:1], "")))
    else:
        rows = [
            (
                str(each["number"]),
                moment(each["created_at"]),
                each["username"] or "-",
                status(each["outcome"]),
                each["note"],
            )
            for each in answer["revisions"]
        ]
        table(("#", "WHEN (UTC)", "WHO", "OUTCOME", "NOTE"), rows)


def _show_protection(answer: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(answer)
    else:
        show_protected(answer["protected"])


def _set_watch(stack: Stack, every: str | None, ignore: list[str] | None) -> None:
    watch = stack.ask("GET", "/drift/watch")["watch"]
    seconds = None if every == "never" else watch["every_seconds"]
    if every and every != "never":
        period = re.fullmatch(r"(\d+)([mhd])", every) or fail("--every takes a time such as 30m, 6h or 1d, or never.")
        seconds = int(period[1]) * UNITS[period[2]]
        if not 0 < seconds <= MOST_DAYS * UNITS["d"]:
            fail(f"--every takes from 1m to {MOST_DAYS}d. To end the checks, give never.")
    patterns = [each for each in ignore if each] if ignore else watch["ignore"]
    if ignore:
        _warn_of_idle(stack, patterns)
    stack.ask("PUT", "/drift/watch", {"every_seconds": seconds, "ignore": patterns})


def _warn_of_idle(stack: Stack, patterns: list[str]) -> None:
    """A repair would undo what a misspelt pattern was meant to spare."""
    paths = [each["path"] for each in stack.ask("GET", "/graph")["resources"]]
    for pattern in patterns:
        resource = pattern.rpartition(".")[0]
        if not (fnmatch.filter(paths, resource) if resource else "*" in pattern):
            warn(f"--ignore {pattern} matches no resource of {stack.name}. Its form is PATH.PROPERTY.")


def _show_drift(report: dict[str, Any], watch: dict[str, Any]) -> None:
    for each in report["resources"]:
        tone = {"changed": "care", "unchecked": "faint"}.get(each["state"], "bad")
        say((each["path"], "strong"), "  ", (each["type"], "faint"), "  ", (each["state"], tone))
        for difference in each["properties"]:
            show_difference(difference["name"], difference["expected"], difference["actual"])
        paragraph(each["reason"] or "", 4, "faint")
    drifted = sum(each["state"] != "unchecked" for each in report["resources"])
    checked = counted(report["checked"] - len(report["resources"]) + drifted, "resource")
    say((f"Drift in {drifted} of {checked}.", "care") if drifted else (f"No drift in {checked}.", "good"))
    if watch["ignore"]:
        paragraph(f"Ignored: {', '.join(watch['ignore'])}", tone="faint")
    if watch["every_seconds"]:
        say((f"Checked every {counted(watch['every_seconds'] // 60, 'minute')}.", "faint"))
