"""Other people's templates, from a folder. They are only validated, by a server that may fetch nothing."""

import contextlib
import io
import json
from dataclasses import dataclass
from pathlib import Path

import typer

from benchmarks.features.harness import Bench, expect
from benchmarks.harness import require
from benchmarks.stackbench import Failure, Json
from stoker.cli.client.documents import Bundle
from stoker.engine.language.reading import read_document
from stoker.schemas.errors import Refusal

VALIDATE = "/validate?ignore_errors=99001"  # there is no cloud, so every service is missing
VERSION_KEYS = {"heat_template_version", "AWSTemplateFormatVersion", "HeatTemplateFormatVersion"}


@dataclass(frozen=True)
class Sample:
    file: Path
    body: Json
    parameters: set[str]

    @property
    def size(self) -> int:
        return len(json.dumps(self.body))


def samples_in(folder: Path) -> list[Sample]:
    """Each template that can be read with all the files that it names, smallest first."""
    samples = []
    for file in sorted(folder.rglob("*")):
        if file.suffix in (".yaml", ".yml", ".json", ".template", ".hot"):
            with contextlib.suppress(typer.Exit, Refusal), contextlib.redirect_stderr(io.StringIO()):
                body = Bundle().request(str(file), [])
                data = read_document(body["template"], file.name, "file").data
                if VERSION_KEYS & data.keys():
                    samples.append(Sample(file, body, set(data.get("parameters") or data.get("Parameters") or ())))
    require(len(samples) >= 10, f"{folder} holds fewer than ten templates")
    return sorted(samples, key=lambda sample: sample.size)


def validation(samples: list[Sample], bench: Bench, count: int) -> None:
    """The small run takes every tenth of the large run's templates, so that they are alike in size."""
    chosen = samples[::-1][: len(samples) // 10 * 10]
    chosen = chosen if count == len(chosen) else chosen[5::10]
    with bench.timed("validate each"):
        accepted = [sample for sample in chosen if _accepts(bench, sample)]
    require(len(accepted) > count / 2, f"only {len(accepted)} of {count} templates were accepted")
    # The command is the stricter one: it also checks values and nested templates.
    files = [sample.file for sample in chosen]
    printed = bench.command("`stoker validate` of them all", "stoker", "validate", "--json", *files, may_refuse=True)
    require(len(json.loads(printed)["problems"]) >= count - len(accepted), "it passed what the server refused")


def _accepts(bench: Bench, sample: Sample) -> bool:
    try:
        described = bench.call("POST", VALIDATE, sample.body)
    except Failure as failure:
        require(": HTTP 400 " in str(failure), f"{sample.file}: {failure}")
        return False
    expect(set(described["Parameters"]), sample.parameters)
    return True
