"""The `stoker` command. Each subcommand imports what it needs when it runs, which keeps `--help` quick."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from stoker.cli.client.server import Refused
from stoker.cli.client.terminal import ThereAreChanges, complain, say
from stoker.cli.commands import changing, guarding, migrating, operating, reading, validating
from stoker.schemas.errors import Refusal

app = typer.Typer(
    help="An orchestration service for OpenStack. Settings are read from STOKER_* variables.",
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
db = typer.Typer(help="Look after the database.", no_args_is_help=True, rich_markup_mode=None)
app.add_typer(db, name="db")
for module in changing, guarding, reading, validating, migrating, operating:
    app.add_typer(module.commands)

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes a free one.")]


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        say(f"stoker {version('stoker')}")
        raise typer.Exit


@app.callback()
def _options(
    _version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Holds the options that come before a command."""


@app.command()
def up(
    port: Port = 8004,
    host: Host = "127.0.0.1",
    data_dir: Annotated[
        Path | None, typer.Option(help="Where stacks and keys are kept.", show_default="~/.local/share/stoker/CLOUD")
    ] = None,
    cloud: Annotated[
        str | None, typer.Option(envvar="STOKER_CLOUD", help="An entry of clouds.yaml.", show_default="a sandbox")
    ] = None,
) -> None:
    """Run all of Stoker in one process, with nothing to set up."""
    from stoker.cli import process, standalone

    process.run(standalone.run_up, host, port, data_dir, cloud)


@app.command()
def api(port: Port = 8004, host: Host = "127.0.0.1") -> None:
    """Serve the REST API of a cluster."""
    from stoker.cli import cluster, process

    process.run(cluster.run_api, host, port)


@app.command()
def worker(
    metrics_port: Annotated[int | None, typer.Option(min=1, max=65535, help="For /metrics and /healthz.")] = None,
    metrics_host: Host = "127.0.0.1",
) -> None:
    """Run the tasks of a cluster. Start as many as you like."""
    from stoker.cli import cluster, process

    process.run(cluster.run_worker, metrics_host, metrics_port)


@app.command()
def sandbox(
    port: Port = 8005,
    state_file: Annotated[Path | None, typer.Option(help="Keep its objects in this file across restarts.")] = None,
) -> None:
    """Run a simulated cloud, and print its clouds.yaml."""
    from stoker.cli import process, simulated

    process.run(simulated.run_sandbox, port, state_file)


@db.command()
def upgrade() -> None:
    """Create the tables, or bring them up to date."""
    from stoker.cli import cluster, process

    process.run(cluster.run_upgrade)


@db.command()
def reseal() -> None:
    """Encrypt all data with STOKER_SECRET_KEY, so that the old secret keys can be dropped."""
    from stoker.cli import cluster, process

    process.run(cluster.run_reseal)


def main() -> None:
    gc.set_threshold(20_000, 10, 20)  # a batch or a large template allocates much, and its garbage has no cycles
    try:
        app(prog_name="stoker")
    except ThereAreChanges:
        sys.exit(2)
    except SystemExit as ending:
        sys.exit(1 if ending.code == 2 else ending.code)  # a mistyped option must not pass for "there are changes"
    except (Refused, Refusal) as error:
        complain(str(error))
        sys.exit(1)
