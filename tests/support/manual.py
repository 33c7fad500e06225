"""Reads the pages of the manual."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/**/*.md"))]

_BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def name_of(page):
    return str(page.relative_to(ROOT))


def blocks(page):
    """The language and the text of each fenced block."""
    return _BLOCK.findall(page.read_text())


def prose(page):
    return _BLOCK.sub("", page.read_text())


def exchanges(block):
    """Each command of a console block, with the output that is shown for it."""
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE)


def code(page):
    """All that a reader might type: inline code, and the commands of shell and console blocks."""
    found = [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]
    for language, block in blocks(page):
        if language == "sh":
            found += block.replace("\\\n", "").splitlines()
        elif language == "console":
            found += [command.replace("\\\n", "") for command, _ in exchanges(block)]
    return [re.sub(r"(^|\s)#.*", "", each) for each in found]
