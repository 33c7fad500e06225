"""Whatever a page names exists. This covers the commands that no test can run, such as those for systemd."""

import re

import pytest

from stoker.schemas.settings import Settings
from tests.support import commands_page, settings_page
from tests.support.manual import PAGES, ROOT, code, name_of, prose

FOLDERS = [each for each in ROOT.iterdir() if each.is_dir() and not each.name.startswith(".")] + [ROOT / ".ci"]
PATHS = [path for folder in FOLDERS for path in (folder, *folder.rglob("*")) if "__pycache__" not in path.parts]


@pytest.fixture(scope="module")
def written():
    """Each page's name, with each piece of its code."""
    return [(name_of(page), piece) for page in PAGES for piece in code(page)]


def source(*patterns):
    return "".join(file.read_text() for pattern in patterns for file in ROOT.glob(pattern))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize(("file", "maker"), [("settings.md", settings_page), ("commands.md", commands_page)])
def test_a_generated_page_is_current(file, maker):
    assert (ROOT / "docs" / file).read_text() == maker.page(), "run `make docs`"


def test_commands_and_their_options(written):
    options = {"stoker": {"--version", "--install-completion"}} | {
        name: {word for each in command.params for word in (*each.opts, *each.secondary_opts)}
        for name, command in commands_page.commands().items()
    }
    unknown = []
    for page, piece in written:
        for line in re.findall(r"(?:^|\$\(|bin/)(stoker [^|&;)]*)", piece):
            name = max((each for each in options if f"{line} ".startswith(f"{each} ")), key=len)
            wrong = set(re.findall(r"[ \[/](--?[a-z][a-z-]*)", line)) - options[name] - {"--help"}
            if wrong or (name == "stoker" and not line.startswith("stoker -")):
                unknown.append((page, line))
    elsewhere = source("benchmarks/**/*.py", "tests/chaos/*.py")
    for page, piece in written:
        alone = re.match(r"--[a-z-]+", piece)
        if alone and not any(alone[0] in each for each in options.values()) and alone[0] not in elsewhere:
            unknown.append((page, piece))
    assert unknown == []


def test_make_targets(written):
    targets = set(re.findall(r"^([a-z-]+):", source("Makefile"), re.MULTILINE))
    used = [(page, found[1]) for page, piece in written if (found := re.search(r"\bmake((?: [a-z-]+)+)", piece))]
    assert used
    assert [(page, words) for page, words in used if not set(words.split()) <= targets] == []


def test_variables():
    known = {f"STOKER_{name.upper()}" for name in Settings.model_fields}
    known |= set(re.findall(r"STOKER_\w+", source("cli/client/*.py")))
    known |= set(re.findall(r"STOKER_TEST_\w+", source("tests/**/*.py")))
    known |= {f"STOKER_TEST_{key.upper()}" for key in re.findall(r'"(\w+)": "', source("tests/conftest.py"))}
    files = [*PAGES, *(path for path in (ROOT / "deploy").rglob("*") if path.is_file())]
    used = {(name_of(file), name) for file in files for name in re.findall(r"STOKER_[A-Z_]+", file.read_text())}
    assert {(file, name) for file, name in used if name not in known} == set()


def test_paths(written):
    """A page may leave out the start of a path, as in `engine/test_model.py`."""
    folders, paths = {path.name for path in PATHS if path.is_dir()}, [f"/{name_of(path)}" for path in PATHS]
    named = {
        (page, path)
        for page, piece in written
        for path in re.findall(r"(?:^|[ =])(?:\./)?([\w.-]+(?:/[\w.@-]*)+)", piece)
        if path.split("/")[0] in folders or path.endswith((".py", ".sql"))
    }
    assert named
    assert {
        (page, path) for page, path in named if not any(it.endswith(f"/{path.rstrip('/')}") for it in paths)
    } == set()


def test_links_and_their_anchors():
    broken, linked = [], set()
    for page in PAGES:
        words = re.sub("`[^`]*`", "", prose(page))
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", words):
            target = (page.parent / path).resolve() if path else page
            if page.name == "README.md":
                linked.add(target)
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((name_of(page), path, anchor))
    assert broken == []
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_nothing_installs_stoker_by_its_bare_name():
    """That would fetch whatever bears the name in the package index."""
    files = [*PAGES, *(path for path in PATHS if path.suffix == ".py" or path.name == "Dockerfile")]
    bare = re.compile(r"pip install (?:-\S+ )*['\"]?stoker\b(?!\S* @ )")
    assert [name_of(file) for file in files if bare.search(file.read_text())] == []
