"""Prints docs/settings.md. `make docs` saves it, and a test fails when the saved page is out of date."""

import json
from typing import Literal, get_args, get_origin

from stoker.schemas.settings import Settings

INTRODUCTION = """\
# Settings

<!-- Written by `make docs` from schemas/settings.py. -->

Every setting is an environment variable, and an empty one counts as unset. Give all the processes of a cluster the
same values. `stoker up` supplies the database, the secret key and the token unless they are set. The key and the tokens
have at least 16 characters.

| Variable | Default | Meaning |
|---|---|---|
"""


def row(name, field):
    if field.is_required():
        default = "required"
    else:
        default = "" if field.default is None else "`" + json.dumps(field.default, default=str).strip('"') + "`"
    meaning = field.description
    if get_origin(field.annotation) is Literal:
        meaning += " One of " + ", ".join(f"`{choice}`" for choice in get_args(field.annotation)) + "."
    return f"| `STOKER_{name.upper()}` | {default} | {meaning} |\n"


def page():
    return INTRODUCTION + "".join(row(name, field) for name, field in Settings.model_fields.items())


if __name__ == "__main__":
    print(page(), end="")
