"""Follows an operation, and says why one failed or has not ended."""

import sys
import time
from collections.abc import Callable
from typing import Any

import typer

from stoker.cli.client.server import Stack
from stoker.cli.client.terminal import counted, moment, paragraph, print_json, safe, say, some_of, status, width

QUICKEST_POLL, SLOWEST_POLL = 0.1, 1.0
MOST_NAMED = 20
INTERRUPTED = 130


def show_event(event: dict[str, Any]) -> None:
    if event["of_stack"] and event["path"]:
        return  # its owner says the same
    text, tone = status(f"{event['action']}_{event['status']}")
    say((moment(event["time"])[11:], "faint"), "  ", (text.ljust(20), tone), " ", event["path"] or "(the stack)")
    if event["reason"] != "state changed" and not event["reason"].startswith("Stack "):
        paragraph(event["reason"], 10, "faint")


def read_events(stack: Stack, show: Callable[[dict[str, Any]], None], after: int | None, wait: bool) -> str:
    """Returns the stack's status. Ctrl-C only stops looking."""
    began, pause, running = time.monotonic(), QUICKEST_POLL, set[str]()
    try:
        while True:
            page = stack.ask("GET", "/progress", after=after)
            _status_line("")
            for event in page["events"]:
                show(event)
                after = event["number"]
                if not event["of_stack"]:
                    (running.add if event["status"] == "IN_PROGRESS" else running.discard)(event["path"])
            if page["more"]:
                continue
            if not (wait and page["status"].endswith("IN_PROGRESS")):
                return str(page["status"])
            doing = f"{len(running)} running: {', '.join(sorted(running)[:MOST_NAMED])}" if running else "waiting"
            _status_line(f"{time.monotonic() - began:.0f} s, {doing}")
            pause = QUICKEST_POLL if page["events"] else min(pause * 1.5, SLOWEST_POLL)
            time.sleep(pause)
    except KeyboardInterrupt:
        _status_line("")
        say("Detached. The operation goes on.", err=True)
        say(f"  To follow it:  stoker events {stack.name} --follow", err=True)
        say(f"  To cancel it:  stoker cancel {stack.name}", err=True)
        raise typer.Exit(INTERRUPTED) from None


def follow(stack: Stack, as_json: bool, **more: Any) -> None:
    """See the latest operation out. The command fails if that does."""
    ending = read_events(stack, (lambda _: None) if as_json else show_event, None, wait=True)
    why = stack.ask("GET", "/why") if has_failed(ending) else None
    if as_json:
        print_json({"stack_name": stack.name, "stack_id": stack.id, "status": ending, "why": why, **more})
    elif why:
        say()
        show_why(stack, why)
    if why:
        raise typer.Exit(1)


def has_failed(ending: str) -> bool:
    return status(ending)[1] == "bad"


def show_why(stack: Stack, why: dict[str, Any]) -> None:
    say((stack.name, "strong"), " is ", status(why["status"]), ".")
    for cause in why["causes"]:
        say()
        say(
            (cause["path"] or "The stack", "strong"),
            f" failed to {cause['action'].lower()}  ",
            (cause["type"], "faint"),
        )
        paragraph(cause["reason"], 4, "bad")
        for label, key in ("object", "id"), ("request", "request_id"):
            if cause[key]:
                say(f"    {label}: {cause[key]}")
    if blocked := why["blocked"]:
        say()
        paragraph(f"That blocked {counted(len(blocked), 'resource')}: {some_of(blocked, MOST_NAMED)}")
    for wait in why["waiting"][:MOST_NAMED]:
        since = f", since {moment(wait['since'])[11:]} UTC" if wait["since"] else ""
        paragraph(f"{wait['path']} waits for {wait['for']}{since}.", 2)
    if why["deadline"]:
        others = len(why["waiting"][MOST_NAMED:]) + why["queued"]
        paragraph(f"{others} more to come. It times out at {moment(why['deadline'])} UTC.", 2, "faint")
    if why["retry"]:
        say((f"To resume: stoker retry {stack.name}", "faint"))


def _status_line(text: str) -> None:
    """One line that is drawn over, and only on a terminal."""
    if sys.stdout.isatty() and sys.stderr.isatty():
        typer.echo(f"\r\x1b[K{safe(text)[: width() - 1]}", nl=False, err=True)
