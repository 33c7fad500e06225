"""Reads a live stack out of Heat."""

import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

from stoker.cli.client.server import POLL_SECONDS, Refused, Server, Stack
from stoker.cli.client.terminal import fail

SETTING = "enable_stack_abandon"
POLLS = 60


def stack_ids(heat: Server, project: str) -> list[str]:
    """To an admin, Heat lists the stacks of every project, and says whose each is."""
    listed = heat.ask("GET", "/stacks", show_hidden="true")["stacks"]
    return [each["id"] for each in listed if each.get("project", project) == project]


def export(stack: Stack) -> dict[str, Any]:
    """Heat exports only where it would also abandon, so this finds out before anything has been done."""
    try:
        return dict(stack.ask("GET", "/export"))
    except Refused as refusal:
        if "Stack Abandon" in str(refusal):
            fail(f"Heat cannot let go of stacks. Set {SETTING} = true under [DEFAULT] in heat.conf, and restart it.")
        raise


def entries(exported: dict[str, Any], above: str = "") -> Iterator[tuple[str, dict[str, Any]]]:
    for name, entry in exported.get("resources", {}).items():
        yield above + name, entry
        yield from entries(entry, f"{above}{name}/")


def ids(exported: dict[str, Any]) -> dict[str, str | None]:
    return {path: entry.get("id") or entry.get("resource_id") for path, entry in entries(exported)}


def newer_ids(before: dict[str, Any], after: dict[str, Any]) -> dict[str, str]:
    had = ids(before)
    return {path: own for path, own in ids(after).items() if own and own != had.get(path)}


def add_nested_facts(stack: Stack, exported: dict[str, Any]) -> None:
    """Fills in what the export leaves out about nested stacks and groups, at every depth."""
    listed = {each["resource_name"]: each for each in stack.ask("GET", "/resources")["resources"]}
    for name, shown in listed.items():
        entry, own = exported["resources"].get(name), shown["physical_resource_id"]
        if entry == {}:  # a nested stack with no resources, such as a group of none
            entry["action"], entry["status"] = shown["resource_status"].split("_", 1)
            entry.update({"id": own, "name": stack.server.stack(own).name} if own else {"name": name})
        elif entry and "resources" in entry:
            add_nested_facts(Stack(stack.server, entry["name"], entry["id"]), entry)
        if entry and own and shown["resource_type"] == "OS::Heat::ResourceGroup":
            attributes = stack.ask("GET", f"/resources/{quote(name, safe='')}")["resource"]["attributes"]
            if (removed := attributes.get("removed_rsrc_list")) is not None:
                entry["resource_data"] = {"removed": removed}
    # A scaling group lists its members by age, and loses the oldest first.
    ages = {name: shown["creation_time"] for name, shown in listed.items()}
    exported["resources"] = dict(
        sorted(exported["resources"].items(), key=lambda item: (ages.get(item[0], ""), item[0]))
    )


def add_software(heat: Server, exported: dict[str, Any]) -> None:
    deployments = {each["id"]: each for each in heat.ask("GET", "/software_deployments")["software_deployments"]}
    configs = {each["id"] for each in heat.ask("GET", "/software_configs")["software_configs"]}
    for _, entry in entries(exported):
        deployment = deployments.get(entry.get("resource_id"))
        config_id = deployment["config_id"] if deployment else entry.get("resource_id")
        if config_id in configs:
            config = heat.ask("GET", f"/software_configs/{config_id}")["software_config"]
            entry["software"] = {"deployment": deployment, "config": config}


def require_heat(stack: Stack) -> None:
    try:
        stack.ask("GET", "/history")
    except Refused as refusal:
        if refusal.status != 404:  # only that says that it has no such route
            raise
    else:  # once Heat's address points at Stoker, the stack would be taken from itself
        fail(f"{stack.server.url} is a Stoker, and not Heat.")


def obstacles(stack: Stack) -> Iterator[str]:
    """Those that the export does not show."""
    if stack.ask("GET", "/snapshots")["snapshots"]:
        yield "It has snapshots. Delete them first."
    for each in stack.ask("GET", "/resources", nested_depth=100, type="OS::Heat::Stack")["resources"]:
        if each["resource_type"] == "OS::Heat::Stack":
            yield f"{each['resource_name']} is a stack in another region or cloud."


def let_go(stack: Stack) -> dict[str, Any]:
    """Returns what Heat held at that moment. It answers an abandon before it has begun on it."""
    advice = f"Stoker has {stack.name}, but Heat has not let go. Do not delete it there: run this again."
    try:
        held = dict(stack.ask("DELETE", "/abandon"))
    except Refused as refusal:
        fail(f"{refusal}\n{advice}")
    for _ in range(POLLS):
        if stack.now().at_rest().status == "DELETE_COMPLETE":
            break
        time.sleep(POLL_SECONDS)
    else:
        fail(advice)
    return held
