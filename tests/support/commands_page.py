"""Prints docs/commands.md. `make docs` saves it, and a test fails when the saved page is out of date."""

from collections import Counter

from typer.main import get_command

from stoker.cli.main import app

INTRODUCTION = """\
# Commands

<!-- Written by `make docs` from cli/. -->

Every command and option of `stoker`. [The command line](cli.md) says how they work together, and
[Operations](operations.md) covers those that run the service.

## Shared options
"""
SHARED_BY = 3  # an option that this many commands take is explained once


def commands(group=None, name="stoker"):
    """Each command that does something, by its whole name."""
    found = {}
    for word, command in (group or get_command(app)).commands.items():
        whole = f"{name} {word}"
        found |= commands(command, whole) if hasattr(command, "commands") else {whole: command}
    return found


def spelling(parameter):
    value = parameter.metavar or parameter.name.upper()
    if parameter.param_type_name == "argument":
        return value.strip("[].")
    names = "/".join([*sorted(parameter.opts, key=len), *parameter.secondary_opts])
    return names if parameter.is_flag else f"{names} {value}"


def row(parameter):
    default = parameter.show_default if isinstance(parameter.show_default, str) else parameter.default
    meaning = parameter.help + (f" Default: {default}." if default else "")
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in (f"`{spelling(parameter)}`", meaning)) + " |\n"


def table(rows):
    return "\n| Argument or option | Meaning |\n|---|---|\n" + "".join(rows) if rows else ""


def section(name, command, shared):
    words = [spelling(each) if each.required else f"[{spelling(each)}]" for each in command.params]
    own = [row(each) for each in command.params if row(each) not in shared]
    return f"\n## {name}\n\n{command.help}\n\n`{' '.join([name, *words])}`\n{table(own)}"


def page():
    uses = Counter(row(each) for command in commands().values() for each in command.params)
    shared = [each for each, count in uses.items() if count >= SHARED_BY]
    return INTRODUCTION + table(shared) + "".join(section(*each, shared) for each in commands().items())


if __name__ == "__main__":
    print(page(), end="")
