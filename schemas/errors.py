"""Refusals of a request. Each carries the name by which Heat's clients know it."""

from collections.abc import Iterable
from dataclasses import dataclass

from stoker.schemas.values import Path


class Refusal(Exception):
    """The request cannot be served, and the message says why."""

    kind = "Invalid"

    def __init__(self, message: str, kind: str | None = None) -> None:
        super().__init__(message)
        self.kind = kind or self.kind


class NotFound(Refusal):
    kind = "EntityNotFound"


class NoSuchStack(NotFound):
    def __init__(self, name: str) -> None:
        super().__init__(f"The Stack ({name}) could not be found.")


class NoSuchResource(NotFound):
    kind = "ResourceNotFound"

    def __init__(self, name: str, stack_name: str, kind: str | None = None) -> None:
        super().__init__(f"The Resource ({name}) could not be found in Stack {stack_name}.", kind)


class Forbidden(Refusal):
    kind = "Forbidden"


class Busy(Refusal):
    """Valid, but at odds with what exists or is running now."""

    kind = "ActionInProgress"


class NotSupported(Refusal):
    kind = "NotSupported"


class OverLimit(Refusal):
    kind = "RequestLimitExceeded"


class Unavailable(Exception):
    """The database or the broker cannot be reached. The message is one line for an operator."""


@dataclass(frozen=True, slots=True)
class Problem:
    """One thing wrong with a template or an environment."""

    cause: str
    path: Path = ()
    file: str = ""
    line: int | None = None
    kind: str = "StackValidationFailed"
    given_at: Path = ()  # of a parameter's value that is at fault: its section of the environment, and its name

    def __str__(self) -> str:
        place = [self.file, f"line {self.line}" if self.line else "", ".".join(map(str, self.path))]
        return ": ".join(filter(None, [", ".join(filter(None, place)), self.cause]))


class Invalid(Refusal):
    """Everything that is wrong with the submitted documents."""

    def __init__(self, problems: Iterable[Problem]) -> None:
        self.problems = list(problems)
        super().__init__("\n".join(map(str, self.problems)), self.problems[0].kind)
