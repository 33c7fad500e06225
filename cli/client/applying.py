"""The way of every change: ask for its plan, show it, ask the user, apply it, and follow the operation."""

import json
import re
from pathlib import Path
from typing import Any

from stoker.cli.client.documents import read
from stoker.cli.client.plans import show_plan
from stoker.cli.client.progress import follow
from stoker.cli.client.server import Server, Stack
from stoker.cli.client.terminal import confirm, fail, print_json, warn

SETTINGS = ("timeout_mins", "disable_rollback", "tags")  # of a stack, which no plan shows
PLAN_START = re.compile(rb'\s*(\{\s*"(request|plan)":|\Z)')


def update(stack: Stack, body: dict[str, Any], yes: bool, as_json: bool) -> None:
    carry_out(stack.server, stack, body, plan_of(stack.server, stack.name, stack, body), yes, as_json)


def plan_of(server: Server, name: str, stack: Stack | None, body: dict[str, Any]) -> dict[str, Any]:
    if stack:
        if cleared := body.get("clear_parameters"):
            known = stack.ask("GET", resolve_outputs="false")["stack"]["parameters"]
            for each in sorted(set(cleared) - known.keys()):
                warn(f"--clear-parameter {each} does nothing: {stack.name} has no such parameter.")
        return dict(stack.ask("POST", "/plan", body)["plan"])
    if body["moves"] or body["imports"] or not body.keys() & {"template", "template_url"}:
        fail(f"There is no stack {name}. To create one, give a template with -t, and nothing to move or import.")
    return dict(server.ask("POST", "/plans", body | {"stack_name": name})["plan"])


def save_plan(file: Path, body: dict[str, Any], planned: dict[str, Any]) -> None:
    from stoker.cli.folder import write_private

    try:
        if file.exists() and not _is_spare(file):
            fail(f"{file} exists and is not a saved plan, so it was left alone. Give --out another name.")
        write_private(file, json.dumps({"request": body, "plan": planned}))  # it holds the parameters
    except OSError as error:
        fail(f"Cannot write {file}: {error.strerror}")


def _is_spare(file: Path) -> bool:
    """Empty, as mktemp leaves it, or an earlier plan."""
    return file.is_file() and PLAN_START.match(file.read_bytes()) is not None


def load_plan(file: Path, name: str, stack: Stack | None) -> tuple[dict[str, Any], dict[str, Any]]:
    try:
        saved = json.loads(read(file))
        body, planned = saved["request"], saved["plan"]
        meant = planned["stack_name"], planned["stack_id"]
    except (ValueError, LookupError, TypeError):
        fail(f"{file} is not a saved plan.")
    if meant != ((stack.name, stack.id) if stack else (name, None)):
        fail(f"{file} was made for another stack, or {name} has been created or deleted since. Plan again.")
    # A plan with nothing to do is never sent to be applied, which is when the server checks any other.
    if stack and planned["settled"] and stack.ask("POST", "/plan", body)["plan"]["approval"] != planned["approval"]:
        fail(f"Stack {name} has changed since the plan was made. Plan again.")
    return body, planned


def carry_out(
    server: Server, stack: Stack | None, body: dict[str, Any], planned: dict[str, Any], yes: bool, as_json: bool
) -> None:
    if as_json and not yes:
        fail("With --json the plan is not shown first: give --yes, or a saved plan.")
    if not as_json:
        show_plan(planned)
    if stack and planned["settled"] and not body.keys() & SETTINGS:
        if as_json:
            print_json({"stack_name": stack.name, "stack_id": stack.id, "status": stack.status, "plan": planned})
        return
    if doomed := [line["path"] for line in planned["resources"] if line["protected"] and line["certain"]]:
        fail(f"Nothing was changed, because this would destroy what is protected: {', '.join(doomed)}")
    confirm("Apply it?", yes or not planned["changed"])
    if stack:
        stack.ask("POST", "/apply", body | {"approval": planned["approval"]})
    else:
        name = planned["stack_name"]
        stack = Stack(server, name, server.ask("POST", "/stacks", body | {"stack_name": name})["stack"]["id"])
    follow(stack, as_json, plan=planned)
