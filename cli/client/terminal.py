"""All that the commands print. Text from templates and clouds passes through here, and loses its escapes."""

import json
import os
import re
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import Any, NoReturn, TypeAlias

import typer

Piece: TypeAlias = str | tuple[str, str]
"""Text, alone or with its tone."""

TONES: dict[str, dict[str, Any]] = {
    "": {},
    "good": {"fg": "green"},
    "care": {"fg": "yellow"},
    "bad": {"fg": "red"},
    "swap": {"fg": "magenta"},
    "alarm": {"fg": "red", "bold": True, "reverse": True},
    "strong": {"bold": True},
    "faint": {"dim": True},
}
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")  # and what reverses text


class ThereAreChanges(Exception):
    """Ends a command that was asked for a detailed exit code."""


def safe(text: str) -> str:
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def width() -> int:
    """A pipe gets whole lines."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize


def say(*pieces: Piece, err: bool = False) -> None:
    toned = [(piece, "") if isinstance(piece, str) else piece for piece in pieces]
    line = "".join(typer.style(safe(text), **TONES[tone]) if tone else safe(text) for text, tone in toned)
    typer.echo(line, err=err, color=False if os.environ.get("NO_COLOR") else None)


def paragraph(text: str, indent: int = 0, tone: str = "") -> None:
    for part in text.splitlines():
        for line in textwrap.wrap(
            safe(part), max(width() - indent, 20), break_long_words=False, break_on_hyphens=False
        ):
            say(" " * indent, (line, tone))


def table(headings: Sequence[str], rows: Sequence[Sequence[Piece]]) -> None:
    """Where a line would not fit, its last cell goes below the others."""
    cells = [[(safe(cell), "") if isinstance(cell, str) else (safe(cell[0]), cell[1]) for cell in row] for row in rows]
    cells.insert(0, [(heading, "faint") for heading in headings])
    widths = [max(len(row[column][0]) for row in cells) + 2 for column in range(len(headings) - 1)]
    for *first, last in cells:
        padded = [(text.ljust(size), tone) for (text, tone), size in zip(first, widths, strict=True)]
        if last[0] and sum(widths) + len(last[0]) <= width():
            say(*padded, last)
        else:
            say(*padded[:-1], first[-1])
            paragraph(last[0], 4, last[1])


def status(text: str) -> tuple[str, str]:
    failed = text.endswith("FAILED") or text == "ROLLBACK_COMPLETE"
    return text, "bad" if failed else "good" if text.endswith("COMPLETE") else "care"


def moment(stamp: str | None) -> str:
    """In UTC, as the server gives it."""
    return (stamp or "")[:19].replace("T", " ")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def some_of(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + (", ..." if names[most:] else "")


def show_protected(paths: Sequence[str]) -> None:
    paragraph(f"Protected: {', '.join(path or 'the whole stack' for path in paths) or 'nothing'}")


def print_json(value: Any, indent: int | None = 2) -> None:
    typer.echo(json.dumps(value, indent=indent))


def complain(message: str) -> None:
    for number, line in enumerate(message.splitlines()):
        say(("        " if number else "stoker: ", "bad"), line, err=True)


def warn(message: str) -> None:
    say(("warning: ", "care"), message, err=True)


def fail(message: str) -> NoReturn:
    complain(message)
    raise typer.Exit(1)


def confirm(question: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        fail("Nothing was changed. There is no terminal to ask on: give --yes.")
    if not typer.confirm(safe(question), err=True):
        fail("Nothing was changed.")
