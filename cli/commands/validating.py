"""`stoker validate`: the server's own checks, less those that need a cloud."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from stoker.cli.client.documents import Bundle, parameters_of
from stoker.cli.client.terminal import fail, print_json, say
from stoker.cli.commands import options as o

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
    problems = [each for file in templates for each in _problems_in(file, environments or [], values)]
    if as_json:
        print_json({"valid": not problems, "problems": problems})
    else:
        for each in problems:  # in the form that editors jump to
            place = f"{each['file']}:{each['line'] or 1}: "
            say((place, "strong"), ": ".join(filter(None, [".".join(map(str, each["path"])), each["cause"]])))
        if not problems:
            say(("Valid.", "good"))
    if problems:
        raise typer.Exit(1)


def _problems_in(file: Path, environments: list[Path], parameters: dict[str, str]) -> list[dict[str, Any]]:
    from stoker.engine.language import Blueprint, make_goal
    from stoker.engine.language.inputs import ZONES
    from stoker.engine.review.survey import Level, Survey
    from stoker.schemas.errors import Invalid, Problem, Refusal
    from stoker.schemas.goal import Document, Identity
    from stoker.schemas.settings import Settings

    bundle, survey = Bundle(), Survey(Settings.model_construct())
    found: list[Problem]
    try:
        goal = make_goal(**bundle.request(str(file), environments), parameters=parameters)
        goal = replace(goal, environment=Document(goal.environment.data | {ZONES: ["any zone"]}))
        survey.visit(Level(Blueprint(goal, Identity("project", "validation", "id"), partial=True)))
        found = survey.problems
    except Refusal as error:
        found = error.problems if isinstance(error, Invalid) else [Problem(str(error))]
    return [
        {
            "file": str(bundle.places.get(each.file, each.file)),
            "line": each.line,
            "path": each.path,
            "cause": each.cause,
        }
        for each in sorted(dict.fromkeys(found), key=lambda each: (each.file, each.line or 0))
    ]
