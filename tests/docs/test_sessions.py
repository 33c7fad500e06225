"""Each page's console blocks are typed, in order, into one shell beside a real `stoker up`.

A YAML block that starts with a file's name in a comment is saved as that file. A command must succeed, or print what
the page shows: there `...` stands for anything, and times and ids may differ.
"""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from tests.support.manual import PAGES, ROOT, blocks, exchanges, name_of
from tests.support.processes import BIN, Process

USUAL_URL = "http://127.0.0.1:8004"
END = "end of a command, with the status"
UNSTABLE = r"[0-9a-f]{8}-[0-9a-f-]{27}|\d{4}-\d\d-\d\d(?= \d\d:)|\d\d:\d\d:\d\d"


@pytest.fixture(scope="module")
async def up(tmp_path_factory):
    """Gives the variables of a new user's shell, and the greeting of that user's `stoker up`."""
    home = tmp_path_factory.mktemp("home")
    user = {"HOME": str(home), "XDG_DATA_HOME": "", "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    process = Process(home / "up.log", "up", "--port", 0, env=user)
    try:
        await process.said("export OS_TOKEN")
        yield user, "\n".join(line for line in process.output.splitlines() if not line.startswith("{"))
    finally:
        await process.stop()


def script_of(page, greeting):
    """Gives the script, and the exchanges that it holds."""
    lines, expected = [], []
    for language, block in blocks(page):
        if language == "yaml" and (named := re.match(r"# (\S+\.yaml)\n", block)):
            lines.append(f"printf %s {shlex.quote(block)} > {named[1]}")
        for command, shown in exchanges(block) if language == "console" else ():
            if command.startswith("openstack stack"):  # the page has asked for it to be pasted
                lines.append(greeting)
            lines += [command, f'echo "{END} $?"']
            expected.append((command, shown))
    return "\n".join(lines), expected


def matches(shown, printed):
    shown, printed = (re.sub(UNSTABLE, "*", re.sub(r" +\n", "\n", text)).strip() for text in (shown, printed))
    return re.fullmatch(".*".join(map(re.escape, re.split(r"\s*\.\.\.\s*", shown))), printed, re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if "console" in dict(blocks(page))], ids=name_of)
def test_the_commands_do_what_the_page_shows(page, up, tmp_path):
    user, greeting = up
    script, expected = script_of(page, greeting.replace("/v1/default", f"/v1/{page.stem}"))
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    output = subprocess.run(
        ["sh", "-c", script.replace(USUAL_URL, re.search(r"http://[\d.:]+", greeting)[0])],
        cwd=tmp_path,
        env={**user, "STOKER_PROJECT": page.stem, "PYTHONUTF8": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ).stdout
    outcomes = re.findall(rf"(.*?){END} (\d+)\n", output, re.DOTALL)
    assert len(outcomes) == len(expected), output
    wrong = [
        f"$ {command}\n{printed}"
        for (command, shown), (printed, status) in zip(expected, outcomes, strict=True)
        if not (matches(shown, printed) if shown else status == "0")
    ]
    assert not wrong, "\n".join(wrong)
