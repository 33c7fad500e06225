"""`stoker migrate`. Every stack is examined before any is changed."""

from typing import Annotated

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
    names = names or heat.stack_ids(old, project)
    reports = [migration.examine(old, stoker, name) for name in names]
    if not as_json:
        for report in reports:
            say((report["stack_name"], "strong"), f"  {report['state']}")
            for loss in report["losses"]:
                paragraph(f"Does not carry over: {loss}", 4, "care")
    if not dry_run and (due := [report for report in reports if report["state"] != "migrated"]):
        confirm(f"Take over {counted(len(due), 'stack')}?", yes)
        for report in due:
            migration.move_over(old.stack(report["stack_id"]), stoker, lenient)
            report["state"] = "migrated"
            if not as_json:
                say((report["stack_name"], "strong"), ("  migrated", "good"))
    if as_json:
        print_json(reports)
