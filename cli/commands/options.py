"""Arguments and options that several commands take. Those for documents are the official client's."""

import contextlib
import inspect
import io
from collections.abc import Callable
from dataclasses import is_dataclass
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from stoker.cli.client.server import connect


def grouped(command: Callable[..., None]) -> Callable[..., None]:
    """Typer has no groups of options. This shows it the fields of the command's one dataclass in that one's place."""
    signature = inspect.signature(command)
    own = list(signature.parameters.values())
    [group] = [each for each in own if is_dataclass(each.annotation)]
    fields, place = inspect.signature(group.annotation).parameters, own.index(group)

    @wraps(command)
    def gather(**given: Any) -> None:
        gathered = group.annotation(**{name: given.pop(name) for name in fields})
        command(**given, **{group.name: gathered})

    own[place : place + 1] = fields.values()
    gather.__signature__ = signature.replace(parameters=own)  # type: ignore[attr-defined]
    return gather


def _stack_names(incomplete: str) -> list[str]:
    with contextlib.suppress(Exception), contextlib.redirect_stderr(io.StringIO()):  # a shell must see no complaint
        names = (each["stack_name"] for each in connect(None).ask("GET", "/stacks")["stacks"])
        return [name for name in names if name.startswith(incomplete)]
    return []


def _named(stack: str) -> str:
    if not stack:  # as from a shell variable that is not set
        raise typer.BadParameter("It is empty.")
    return stack


StackName = Annotated[
    str, typer.Argument(metavar="STACK", help="A stack's name or id.", autocompletion=_stack_names, callback=_named)
]
Cloud = Annotated[
    str | None, typer.Option("--os-cloud", metavar="NAME", help="Reach the server through this entry of clouds.yaml.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]
Detailed = Annotated[bool, typer.Option("--detailed-exitcode", help="Exit with 2 if there are differences.")]

Template = Annotated[
    str | None, typer.Option("--template", "-t", metavar="FILE", help="A file or URL. Without it, the stack's own.")
]
Environments = Annotated[
    list[Path] | None,
    typer.Option("--environment", "-e", metavar="FILE", help="An environment file. Repeatable; later ones win."),
]
Parameters = Annotated[
    list[str] | None, typer.Option("--parameter", metavar="NAME=VALUE", help="A parameter's value. Repeatable.")
]
ParameterFiles = Annotated[
    list[str] | None, typer.Option("--parameter-file", metavar="NAME=FILE", help="A value that is read from a file.")
]
Existing = Annotated[bool, typer.Option("--existing", help="Keep the stack's parameters and environment.")]
Cleared = Annotated[
    list[str] | None, typer.Option("--clear-parameter", metavar="NAME", help="Forget a value that would be kept.")
]
Converge = Annotated[bool, typer.Option("--converge", help="Compare with the cloud, and not with what was applied.")]
