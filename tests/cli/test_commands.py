"""The commands, run as a user runs them, against a live server."""

import asyncio
import json
import signal
import subprocess

import pytest
import yaml

from stoker.cli.client.documents import Bundle
from stoker.cli.client.plans import show_difference
from stoker.cli.client.problems import doubts_in
from tests.support.processes import BIN, run, variables
from tests.support.stories import attr, resource, template, thing


@pytest.fixture
def environment(stoker):
    return variables({"url": stoker.url, "token": stoker.token, "project": stoker.project})


@pytest.fixture
def command(environment, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    async def command(line, expect=0):
        outcome = await run("stoker", *line.split(), env=environment)
        assert outcome.returncode == expect, outcome.stdout + outcome.stderr
        assert "Traceback" not in outcome.stderr
        assert "\x1b" not in outcome.stdout + outcome.stderr
        return outcome.stdout + outcome.stderr

    return command


def write(folder, name, document):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text(document if isinstance(document, str) else yaml.safe_dump(document))


async def test_a_stack_is_planned_applied_changed_by_a_saved_plan_and_deleted(command, tmp_path):
    write(tmp_path, "app.yaml", template({"said": attr("part", "said")}, part=resource("lib/part.yaml")))
    write(tmp_path, "lib/part.yaml", template({"said": attr("a", "output")}, a=thing(value={"get_file": "word.txt"})))
    write(tmp_path, "lib/word.txt", "one")
    assert "+ part/a" in await command("apply app -t app.yaml --yes")
    await command("plan app -t app.yaml --detailed-exitcode --out idle")
    await command("apply app --plan idle")

    write(tmp_path, "lib/word.txt", "two")
    assert 'value: "one" -> "two"' in await command("plan app -t app.yaml --detailed-exitcode --out saved", expect=2)
    assert json.loads(await command("apply app --plan saved --json"))["status"] == "UPDATE_COMPLETE"

    assert await command("outputs app said") == "two\n"
    assert "has changed since the plan" in await command("apply app --plan saved", expect=1)
    assert "has changed since the plan" in await command("apply app --plan idle", expect=1)
    assert "--unguarded" in await command("apply app --plan saved --unguarded", expect=1)
    assert "-one\n+two" in await command("history app 2")
    assert "DELETE_COMPLETE" in await command("delete app --yes")


async def test_a_stack_is_protected_renamed_restored_and_looked_at(stoker, command, tmp_path):
    await stoker.create(template(a=thing(), b=thing(after=["a"])), name="app")
    write(tmp_path, "app.yaml", template(first=thing(), b=thing(after=["first"])))

    assert await command("protect app a") == "Protected: a\n"
    assert "is protected" in await command("delete app --yes", expect=1)
    assert "move from a" in await command("move app a first -t app.yaml --yes")
    assert "destroy what is protected: first" in await command("history app 1 --restore --yes", expect=1)
    assert await command("unprotect app first") == "Protected: nothing\n"

    assert '"first" -> "b";' in await command("graph app --dot")
    assert "Move a to first" in await command("history app")
    assert "UPDATE_COMPLETE" in await command("list")
    assert not json.loads(await command("drift app --every 1h --detailed-exitcode --json"))["drifted"]
    assert "nothing to retry" in await command("retry app", expect=1)


async def test_a_failure_is_explained_and_cannot_send_escapes(command, tmp_path):
    write(tmp_path, "app.yaml", template(**{"bad\x1b[2J": thing(fail=True), "next": thing(after=["bad\x1b[2J"])}))

    said = await command("apply app -t app.yaml --yes", expect=1)

    assert r"bad\x1b[2J failed to create" in said
    assert "That blocked 1 resource: next" in said


async def test_a_mistake_gets_one_message_and_never_the_exit_code_for_changes(command, tmp_path):
    write(tmp_path, "app.yaml", template(a=thing()))

    assert "Cannot read none.yaml" in await command("plan app -t none.yaml", expect=1)
    assert "No such option" in await command("plan app --detailed-exitcode --oops", expect=1)
    assert "give --yes" in await command(f"apply app -t {(tmp_path / 'app.yaml').as_uri()}", expect=1)
    assert "--move takes OLD=NEW" in await command("plan app --move a", expect=1)
    assert "cannot go with --last" in await command("drift app --repair --last", expect=1)
    assert "could not be found" in await command("why app", expect=1)


APP = """heat_template_version: 2021-04-16
parameters:
  size: {type: number, default: 1}
resources:
  part:
    type: lib/part.yaml
"""
PART = """heat_template_version: 2021-04-16
resources:
  a:
    type: OS::Heat::Value
    properties:
      value: one
"""


@pytest.mark.parametrize("verb", ["validate", "plan app", "apply app"])
async def test_a_problem_names_the_file_and_line_where_it_is_mended(command, tmp_path, verb):
    async def refusal(app=APP, part=PART, environment="", options=""):
        for name, text in {"app.yaml": app, "lib/part.yaml": part, "lib/env.yaml": environment}.items():
            write(tmp_path, name, text)
        said = await command(f"{verb} -t app.yaml -e lib/env.yaml {options}", expect=1)
        return said.removeprefix("stoker: ").strip()

    assert (await refusal(APP + "    depends_on: none\n")).startswith("app.yaml:7: resources.part.depends_on: ")
    assert await refusal(part=PART.replace("one", "{get_param: x}")) == (
        "lib/part.yaml:6: resources.part<lib/part.yaml>: resources.a.properties.value: "
        "The Parameter (x) was not provided."
    )
    assert await refusal(part=PART.replace("one", "{get_file: app.yaml}")) == (
        "lib/part.yaml:6: resources.a.properties.value.get_file: Cannot read lib/app.yaml: No such file or directory. "
        "A name is relative to the file that it is in."
    )
    group = PART.replace("Value", "ResourceGroup").replace("value: one", "resource_def: {type: OS::Heat::Value}")
    assert (await refusal(part=group)).startswith("lib/part.yaml:3: ")
    assert "at part<part.yaml>. Does a template contain itself?" in await refusal(part=APP.replace("lib/", ""))
    bad = "Parameter 'size' is invalid: Value 'two' is not a number."
    assert await refusal(environment="parameters:\n  size: two\n") == f"lib/env.yaml:2: parameters.size: {bad}"
    assert await refusal(options="--parameter size=two") == f"(the command line): {bad}"
    assert (await refusal(environment="parameters:\n  sise: 2\n")).startswith("lib/env.yaml:2: parameters.sise: ")


async def test_a_slip_that_the_server_accepts_is_warned_of(command, tmp_path):
    write(tmp_path, "app.yaml", APP)
    write(tmp_path, "lib/part.yaml", PART + "      value: two\n")
    warning = 'warning: lib/part.yaml:7: "value" is given again, so what line 6 gives is ignored.\n'

    assert await command("validate app.yaml") == "Valid.\n" + warning
    assert (await command("apply app -t app.yaml --yes")).endswith(warning)
    assert "sise does nothing" in await command("plan app --clear-parameter sise")
    assert "warning" not in await command("plan app --clear-parameter size")
    assert "part.a.value matches no resource" in await command("drift app --ignore part.a.value")
    assert "warning" not in await command("drift app --ignore part/a.value --ignore *.name")
    assert "from 1m" in await command("drift app --every 0m", expect=1)
    assert "--template is empty" in await command("plan app --template=", expect=1)


async def test_a_saved_plan_overwrites_only_another(command, tmp_path):
    write(tmp_path, "app.yaml", PART)
    write(tmp_path, "saved", "")

    assert "is not a saved plan" in await command("plan app -t app.yaml --out app.yaml", expect=1)
    await command("plan app -t app.yaml --out saved")
    await command("plan other -t app.yaml --out saved")

    assert (tmp_path / "app.yaml").read_text() == PART
    assert json.loads((tmp_path / "saved").read_text())["plan"]["stack_name"] == "other"


async def test_ctrl_c_detaches_and_the_operation_goes_on(stoker, environment):
    stack = await stoker.create(template(slow=thing(action_wait_secs={"create": 60})), expect=None)
    process = await asyncio.create_subprocess_exec(
        BIN / "stoker",
        "events",
        stack.name,
        "--follow",
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )
    await process.stdout.readline()

    process.send_signal(signal.SIGINT)

    _, said = await process.communicate()
    assert process.returncode == 130
    assert f"stoker cancel {stack.name}" in said.decode()
    assert await stack.status() == "CREATE_IN_PROGRESS"


async def test_validate_needs_no_server_and_names_the_file_and_line(tmp_path):
    write(tmp_path, "app.yaml", template(part=resource("lib/part.yaml")))
    write(
        tmp_path, "lib/part.yaml", "heat_template_version: 2021-04-16\nresources:\n  a:\n    type: OS::Heat::Nonsense\n"
    )

    outcome = await run("stoker", "validate", tmp_path / "app.yaml", env=variables({}))

    assert outcome.returncode == 1
    assert outcome.stdout.startswith(f"{tmp_path}/lib/part.yaml:4: ")


def test_two_files_of_one_name_stay_apart(tmp_path):
    write(tmp_path, "app.yaml", template(a=thing(value={"get_file": "word.txt"}), b=resource("lib/part.yaml")))
    write(tmp_path, "lib/part.yaml", template(a=thing(value={"get_file": "word.txt"})))
    write(tmp_path, "word.txt", "outer")
    write(tmp_path, "lib/word.txt", "inner")

    files = Bundle().request(str(tmp_path / "app.yaml"), [])["files"]

    renamed = json.loads(files["lib/part.yaml"])["resources"]["a"]["properties"]["value"]["get_file"]
    assert (files["word.txt"], files[renamed]) == ("outer", "inner")


def test_of_a_long_value_only_what_differs_is_shown(capsys):
    script = [f"echo line {number}" for number in range(30)]
    before = {"same": "x" * 200, "script": "\n".join(script)}

    show_difference("config", before, before | {"script": "\n".join(script).replace("line 20", "changed")}, indent=0)

    assert [line.strip() for line in capsys.readouterr().out.splitlines()] == [
        *("config:", "script:", "echo line 19", "- echo line 20", "+ echo changed", "echo line 21")
    ]


@pytest.mark.parametrize(
    ("script", "doubted"),
    [("#!/bin/sh\r\n", True), ("\ufeff#!/bin/sh\n", True), ("#!/bin/sh\n", False), ("a\r\n", False)],
)
def test_a_script_that_a_guest_cannot_run_is_doubted(tmp_path, script, doubted):
    (tmp_path / "setup").write_bytes(script.encode())
    write(tmp_path, "app.yaml", template(a=thing(value={"get_file": "setup"})))
    bundle = Bundle()
    bundle.request(str(tmp_path / "app.yaml"), [])
    assert [each.file for each in doubts_in(bundle)] == [str(tmp_path / "setup")] * doubted


async def test_an_address_without_a_scheme_is_explained():
    outcome = await run("stoker", "list", env=variables({"url": "127.0.0.1:1", "token": "any"}))
    assert "127.0.0.1:1, must start with http://" in outcome.stderr


def test_a_file_keeps_its_windows_line_ends(tmp_path):
    (tmp_path / "setup.ps1").write_bytes(b"one\r\ntwo\r\n")
    write(tmp_path, "app.yaml", template(a=thing(value={"get_file": "setup.ps1"})))
    assert Bundle().request(str(tmp_path / "app.yaml"), [])["files"] == {"setup.ps1": "one\r\ntwo\r\n"}
