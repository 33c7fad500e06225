"""The commands of an operator: is work flowing, and what to do if it is not."""

from typing import Annotated, Any
from urllib.parse import quote

import typer

from stoker.cli.client.server import connect
from stoker.cli.client.terminal import Piece, counted, fail, paragraph, print_json, say, table
from stoker.cli.commands import options as o

commands = typer.Typer()
dead_letters = typer.Typer(help="Messages that no worker could handle.", no_args_is_help=True, rich_markup_mode=None)
commands.add_typer(dead_letters, name="dead-letters")


@commands.command()
def status(as_json: o.AsJson = False, cloud: o.Cloud = None) -> None:
    """Show the backlog, the queues and the workers. Fail if something is wrong."""
    answer = connect(cloud).ask("GET", "/status")
    if as_json:
        print_json(answer)
    else:
        _show_status(**answer)
    raise typer.Exit(1 if answer["problems"] else 0)


@commands.command()
def drain(
    worker: Annotated[str, typer.Argument(help="Its id, or the start of it, as `stoker status` shows.")],
    cloud: o.Cloud = None,
) -> None:
    """Have a worker finish the steps in hand, and exit."""
    server = connect(cloud)
    ids = [each["id"] for each in server.ask("GET", "/status")["workers"] if each["id"].startswith(worker)]
    if len(ids) != 1:
        fail(f"The ids of {counted(len(ids), 'worker')} start with {worker}.")
    say(server.ask("POST", f"/services/{quote(ids[0])}/drain")["message"])


@commands.command()
def doctor() -> None:
    """Check the settings, database, broker and cloud."""
    from stoker.cli import process
    from stoker.cli.doctor import run_doctor

    process.run(run_doctor)


@dead_letters.command("list")
def list_dead_letters(as_json: o.AsJson = False, cloud: o.Cloud = None) -> None:
    """Show the oldest hundred."""
    letters = connect(cloud).ask("GET", "/dead_letters")["dead_letters"]
    if as_json:
        print_json(letters)
        return
    rows = [
        (
            it["queue"] or "",
            it["reason"] or "",
            "malformed" if it["tasks"] is None else str(len(it["tasks"])),
            it["body"],
        )
        for it in letters
    ]
    table(("FROM", "REASON", "TASKS", "BODY"), rows)


@dead_letters.command()
def requeue(cloud: o.Cloud = None) -> None:
    """Send them to the workers again, and drop those that are malformed."""
    outcome = connect(cloud).ask("POST", "/dead_letters/requeue")
    say(f"Requeued {counted(outcome['requeued'], 'message')}, and dropped {outcome['dropped']}.")


def _show_status(problems: list[str], tasks: Any, queues: Any, workers: Any, **_newer: Any) -> None:
    for line in problems or ["Work is flowing."]:
        paragraph(line, tone="bad" if problems else "good")
    say()
    states = "ready", "overdue", "running", "waiting", "blocked"
    counts = [*(str(tasks[state]) for state in states), f"{tasks['oldest_seconds']:.1f} s"]
    table([*map(str.upper, states), "OLDEST READY"], [counts])
    if queues:
        say()
        table(("QUEUE", "MESSAGES", "CONSUMERS"), [[str(value) for value in each.values()] for each in queues])
    if workers:
        say()
        table(("WORKER", "STATE", "HOST", "PID", "VERSION", "STEPS", "HEARTBEAT"), [*map(_worker_row, workers)])


def _worker_row(worker: Any) -> list[Piece]:
    state = ("down", "bad") if not worker["up"] else ("draining", "care") if worker["draining"] else ("up", "good")
    load, beat = f"{worker['running']} of {worker['slots']}", f"{worker['silent_seconds']:.0f} s ago"
    return [worker["id"][:8], state, worker["host"], str(worker["pid"]), worker["version"], load, beat]
