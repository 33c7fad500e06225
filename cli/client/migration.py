"""One stack's way from Heat. Stoker takes it and proves it before Heat lets go, so every object always has an owner."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from stoker.cli.client import heat
from stoker.cli.client.progress import read_events
from stoker.cli.client.server import Refused, Server, Stack
from stoker.cli.client.terminal import counted, fail

GUEST_ADDRESS = re.compile(r"/v1/(signal|waitcondition)/|/resources/[^/]+/signal")  # it names its server


class Obstacle(Exception):
    """What keeps one stack with Heat, and says nothing of the others."""


def examine(old: Server, stoker: Server, name: str) -> dict[str, Any]:
    theirs, ours = old.find(name), stoker.find(name)
    stack = theirs or ours or fail(f"Heat has no stack {name}.")
    report: dict[str, Any] = {"stack_name": stack.name, "stack_id": stack.id, "losses": [], "obstacles": []}
    try:
        if theirs and not theirs.status.startswith("DELETE"):
            if ours:
                ours.at_rest()
            return report | _offer(stoker, _request(theirs) | {"dry_run": True}) | {"state": "can be taken over"}
        if not _is_taken(theirs, ours):
            raise Obstacle(f"It is {theirs.status} in Heat." if theirs else "Heat does not have it.")
    except Obstacle as obstacle:
        return report | {"state": "cannot be taken over", "obstacles": str(obstacle).splitlines()}
    gone = theirs is None or theirs.status == "DELETE_COMPLETE"
    return report | {"state": "migrated" if gone else "only Heat has yet to let go"}


def _request(theirs: Stack) -> dict[str, Any]:
    exported = heat.export(theirs)
    heat.require_heat(theirs)
    shown = theirs.ask("GET", resolve_outputs="false")["stack"]
    if shown["parent"]:
        raise Obstacle("It is a nested stack: name its root.")
    if obstacles := list(heat.obstacles(theirs)):
        raise Obstacle("\n".join(obstacles))
    heat.add_nested_facts(theirs, exported)
    heat.add_software(theirs.server, exported)
    return {"export": exported} | {key: shown[key] for key in ("timeout_mins", "disable_rollback", "tags")}


def _offer(stoker: Server, request: dict[str, Any]) -> dict[str, Any]:
    try:
        return dict(stoker.ask("POST", "/takeovers", request))
    except Refused as refusal:
        if refusal.status == 401 or refusal.status >= 500:
            raise
        raise Obstacle(str(refusal)) from None


def move_over(theirs: Stack, stoker: Server, lenient: bool, tell: Callable[[str], None]) -> None:
    theirs = theirs.at_rest()
    if not theirs.status.startswith("DELETE"):
        request = _request(theirs)
        tell(f"adopting {counted(len(heat.ids(request['export'])), 'resource')}")
        _offer(stoker, request)
        ours = Stack(stoker, theirs.name, theirs.id)
        if doubts := list(_doubts(theirs, ours, request["export"], lenient, tell)):
            if theirs.now().status.startswith("DELETE"):  # both must never let go
                fail("\n".join([f"Heat began to let go of {theirs.name} meanwhile, so Stoker keeps it:", *doubts]))
            ours.ask("DELETE", "/abandon")
            read_events(ours, lambda _: None, None, wait=True)
            raise Obstacle("\n".join(doubts))
        tell("waiting for Heat to let go")
        if late := [f"{path}: {own}" for path, own in heat.newer_ids(request["export"], heat.let_go(theirs)).items()]:
            fail("\n".join([f"Heat changed {theirs.name} at the last moment. Import or delete these objects:", *late]))
    elif not _is_taken(theirs, stoker.find(theirs.name)):
        raise Obstacle(f"It is {theirs.status} in Heat by now, and has not been taken over.")
    elif theirs.status != "DELETE_COMPLETE":
        tell("waiting for Heat to let go")
        heat.let_go(theirs)


def _is_taken(theirs: Stack | None, ours: Stack | None) -> bool:
    if ours is None or ours.status.startswith("DELETE") or (theirs and theirs.id != ours.id):
        return False
    # Its status would not tell, since a failed adoption may have been rolled back, or checked since.
    latest = ours.ask("GET", "/history")["revisions"][-1]
    return bool(latest["action"] != "ADOPT" or latest["outcome"] == "ADOPT_COMPLETE")


def _doubts(
    theirs: Stack, ours: Stack, exported: dict[str, Any], lenient: bool, tell: Callable[[str], None]
) -> Iterator[str]:
    if read_events(ours, lambda _: None, None, wait=True) != "ADOPT_COMPLETE":
        why = ours.ask("GET", "/why")
        yield from [f"{cause['path']}: {cause['reason']}" for cause in why["causes"]] or [why["reason"]]
        return
    tell("comparing with Heat and the cloud")
    had, has = heat.ids(exported), {each["path"]: each["id"] for each in ours.ask("GET", "/graph")["resources"]}
    for path in sorted(had.keys() | has.keys()):
        if path not in had or path not in has or had[path] not in (None, "", has[path]):
            yield f"{path} is {had.get(path) or 'absent'} in Heat, and {has.get(path) or 'absent'} in Stoker."
    for line in ours.ask("POST", "/plan", {"existing": True, "converge": not lenient})["plan"]["resources"]:
        because = ", ".join(each["name"] for each in line["properties"]) or line["note"]
        yield f"The plan would {line['action']} {line['path']}: {because}"
    if not lenient:
        before, after = (
            {each["output_key"]: each["output_value"] for each in side.ask("GET")["stack"]["outputs"]}
            for side in (theirs, ours)
        )
        for name, value in before.items():
            if value != after.get(name) and not GUEST_ADDRESS.search(str(value)):
                yield f"The output {name} differs between Heat and Stoker."  # its value may be a secret
    latest = heat.export(theirs)
    if (
        heat.ids(latest).keys() != had.keys()
        or heat.newer_ids(exported, latest)
        or theirs.now().status != theirs.status
    ):
        yield "The stack changed in Heat meanwhile."
