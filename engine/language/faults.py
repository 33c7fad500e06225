"""What goes wrong inside a value, before anyone knows where it stands or whether it may be shown."""

import difflib
from collections.abc import Iterable
from itertools import islice
from typing import Self

from stoker.schemas.values import MASK, Json, Path

OVER_LIMIT = "RequestLimitExceeded"
MAX_DEPTH = 100
MAX_SIZE = 2**25  # about the length of a value as JSON


class Fault(Exception):
    """A user's value goes into `value` and never into `cause`, where `{}` marks its place. So it can be masked."""

    def __init__(self, cause: str, value: Json = None, *, kind: str = "StackValidationFailed", path: Path = ()) -> None:
        self.cause = cause
        self.value = value
        self.kind = kind
        self.path = path
        self.source: Json = None  # the function call, as the template has it

    def under(self, *steps: str | int) -> Self:
        self.path = (*steps, *self.path)
        return self

    def conceal(self, secrets: Iterable[str] = ()) -> None:
        """For a fault that is handed to someone who cannot tell that a hidden value went into it."""
        self.cause, self.value = scrub(self.text(hidden=True), secrets), None

    def text(self, hidden: bool = False) -> str:
        shown = MASK if hidden else repr(self.value)
        return self.cause.replace("{}", shown if len(shown) <= 120 else f"{shown[:117]}...", 1)


def too_deep() -> Fault:
    return Fault(f"Lists and maps may be nested at most {MAX_DEPTH} deep.", kind=OVER_LIMIT)


def too_large() -> Fault:
    return Fault(f"This expands to more than the limit of {MAX_SIZE // 2**20} MiB.", kind=OVER_LIMIT)


def suggest(name: object, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing. Only so many names are compared, because each is slow."""
    candidates = {each.lower(): each for each in islice(known, 2000)}
    near = difflib.get_close_matches(str(name)[:100].lower(), candidates, n=1, cutoff=0.75)
    return f' Did you mean "{candidates[near[0]]}"?' if near else ""


def unknown_keys(given: Iterable[str], allowed: Iterable[str], what: str) -> list[Fault]:
    return [
        Fault(f'"{key}" is not a valid key in {what}.{suggest(key, allowed)}', path=(key,))
        for key in given
        if key not in allowed
    ]


def scrub(text: str, secrets: Iterable[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text
