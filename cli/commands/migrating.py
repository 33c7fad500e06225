"""`stoker migrate`. Every stack is examined before any is changed."""

from typing import Annotated, Any

import typer

from stoker.cli.client import heat, migration
from stoker.cli.client.server import Server, cloud_of_variables, connect, log_in, with_project
from stoker.cli.client.terminal import confirm, counted, fail, paragraph, print_json, say
from stoker.cli.commands import options as o

commands = typer.Typer()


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
    reports = []
    for name in names or heat.stack_ids(old, project):
        reports.append(migration.examine(old, stoker, name))
        if not as_json:
            _show(reports[-1])
    due = [report for report in reports if report["state"] != "migrated"]
    if due and not dry_run and not _obstacles(reports):
        confirm(f"Take over {counted(len(due), 'stack')}?", yes)
        say(("If this is cut short, run it again, and delete none of these stacks until then.", "faint"), err=True)
        for report in due:
            _move(report, old, stoker, lenient, as_json)
    if as_json:
        print_json(reports)
    elif not reports:
        say("Heat has no stacks in this project.")
    if obstacles := _obstacles(reports):
        fail("\n".join(obstacles))


def _move(report: dict[str, Any], old: Server, stoker: Server, lenient: bool, quiet: bool) -> None:
    def tell(text: str, tone: str = "faint") -> None:
        if not quiet:
            say((report["stack_name"], "strong"), "  ", (text, tone))

    try:
        migration.move_over(old.stack(report["stack_id"]), stoker, lenient, tell)
        report["state"] = "migrated"
    except migration.Obstacle as obstacle:
        report.update(state="not migrated", obstacles=str(obstacle).splitlines())
    tell(report["state"], "bad" if report["obstacles"] else "good")


def _show(report: dict[str, Any]) -> None:
    say((report["stack_name"], "strong"), "  ", (report["state"], "bad" if report["obstacles"] else ""))
    for loss in report["losses"]:
        paragraph(f"Does not carry over: {loss}", 4, "care")


def _obstacles(reports: list[dict[str, Any]]) -> list[str]:
    return [f"{report['stack_name']}: {obstacle}" for report in reports for obstacle in report["obstacles"]]
