"""`stoker validate`: the server's own checks, less those that need a cloud."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from stoker.cli.client.documents import Bundle, Unreadable, parameters_of
from stoker.cli.client.problems import as_line, doubts_in, placed, warn_of
from stoker.cli.client.terminal import fail, print_json, say
from stoker.cli.commands import options as o
from stoker.schemas.errors import Invalid, Problem, Refusal

commands = typer.Typer()


@commands.command()
def validate(
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Templates.")] = None,
    template: Annotated[
        Path | None, typer.Option("--template", "-t", metavar="FILE", help="A template, as `plan` takes it.")
    ] = None,
    environments: o.Environments = None,
    parameters: o.Parameters = None,
    parameter_files: o.ParameterFiles = None,
    as_json: o.AsJson = False,
) -> None:
    """Check templates, with no server and no cloud."""
    if not (templates := [*(files or ()), *filter(None, [template])]):
        fail("Name a template.")
    values = parameters_of(parameters, parameter_files)
    problems: list[Problem] = []
    doubts: list[Problem] = []
    for file in templates:
        bundle = Bundle(values)
        problems += placed(_problems_in(bundle, file, environments or []), bundle)
        doubts += doubts_in(bundle)
    if as_json:
        print_json({"valid": not problems, "problems": _as_data(problems), "warnings": _as_data(doubts)})
    else:
        warn_of(dict.fromkeys(doubts))
        for each in dict.fromkeys(problems):
            say(as_line(each))
        if not problems:
            say(("Valid.", "good"))
    if problems:
        raise typer.Exit(1)


def _problems_in(bundle: Bundle, file: Path, environments: list[Path]) -> list[Problem]:
    from stoker.engine.language import Blueprint, make_goal
    from stoker.engine.language.inputs import ZONES
    from stoker.engine.review.survey import Level, Survey
    from stoker.schemas.goal import Document, Identity
    from stoker.schemas.settings import Settings

    survey = Survey(Settings.model_construct())
    try:
        goal = make_goal(**bundle.request(str(file), environments), parameters=bundle.parameters)
        goal = replace(goal, environment=Document(goal.environment.data | {ZONES: ["any zone"]}))
        blueprint = Blueprint(goal, Identity("project", "validation", "id"), partial=True)
        survey.visit(Level(blueprint))
    except Unreadable:
        raise  # it is on the command line, and no place in a file
    except Refusal as error:
        return error.problems if isinstance(error, Invalid) else [Problem(str(error))]
    return blueprint.overlooked + survey.problems


def _as_data(problems: list[Problem]) -> list[dict[str, Any]]:
    return [
        {"file": each.file, "line": each.line, "path": each.path, "cause": each.cause}
        for each in dict.fromkeys(problems)
    ]
