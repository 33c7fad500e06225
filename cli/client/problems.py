"""Puts each problem in the user's own files. The server knows them only by the names that they were sent under."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from stoker.cli.client.documents import Bundle
from stoker.cli.client.server import Refused
from stoker.cli.client.terminal import fail, warn
from stoker.schemas.errors import Invalid, Problem
from stoker.schemas.values import Path

HEATS_PUNCTUATION = re.compile(r"^(?:: )?(?:Property error: : (.*?: ): )?")  # which its clients match on
OWNER = re.compile(r"(.*)<(.+)>")


@contextmanager
def explained(bundle: Bundle) -> Iterator[None]:
    """Ends the command if its documents are refused, here or by the server."""
    try:
        yield
    except (Refused, Invalid) as error:
        if not error.problems:
            raise
        fail("\n".join(map(as_line, placed(error.problems, bundle))))


def doubts_in(bundle: Bundle) -> list[Problem]:
    from stoker.engine.language.doubts import doubts, script_doubts

    found = [each for document in bundle.documents.values() for each in doubts(document, bundle.documents)]
    found += [
        each for name in bundle.files.keys() - bundle.documents for each in script_doubts(name, bundle.files[name])
    ]
    return placed(found, bundle)


def warn_of(doubts: Iterable[Problem]) -> None:
    for each in doubts:
        warn(as_line(each))


def placed(problems: Iterable[Problem], bundle: Bundle) -> list[Problem]:
    found = dict.fromkeys(_where_given(each, bundle) or _where_written(each, bundle) for each in problems)
    return sorted(found, key=lambda each: (each.file, each.line or 0))


def as_line(problem: Problem) -> str:
    """In the form that editors jump to."""
    place = f"{problem.file}:{problem.line}" if problem.line else problem.file
    return ": ".join(filter(None, [place, ".".join(map(str, problem.path)), problem.cause]))


def _where_given(problem: Problem, bundle: Bundle) -> Problem | None:
    """A bad value is mended where it was given, and not where its parameter is declared."""
    from stoker.engine.language.reading import line_of

    if not problem.given_at:
        return None
    section, name = problem.given_at
    if section == "parameters" and name in bundle.parameters:
        return Problem(problem.cause, file="(the command line)")
    for each in reversed(bundle.environments):
        document = bundle.documents.get(each)
        values = document.data.get(str(section)) if document else None
        if document and values and values.get(name) is not None:
            line = line_of(document, problem.given_at) or 1
            return Problem(problem.cause, problem.given_at, bundle.shown(each), line)
    return None


def _where_written(problem: Problem, bundle: Bundle) -> Problem:
    from stoker.engine.language.reading import line_of

    file, line = problem.file, problem.line
    if not line:  # its template was rewritten on the way, or made by a group
        file, path = _innermost_file(problem, bundle)
        line = (line_of(bundle.documents[file], path) or 1) if file in bundle.documents else None
    return replace(problem, cause=HEATS_PUNCTUATION.sub(r"\1", problem.cause), file=bundle.shown(file), line=line)


def _innermost_file(problem: Problem, bundle: Bundle) -> tuple[str, Path]:
    """With the path within it. A nested stack's path goes by way of its owners, each written as `name<file>`."""
    file, path = problem.file, list[str | int]()
    for step in problem.path:
        owner = OWNER.fullmatch(str(step))
        if owner and (owner[2] == problem.file or (not problem.file and owner[2] in bundle.documents)):
            file, path = owner[2], []
        else:
            path.append(owner[1] if owner else step)
    return file, tuple(path)
