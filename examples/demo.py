"""Build a small network, break an update, and delete it all: `make demo`.

This starts `stoker up` on a scratch folder and talks to it, and to its simulated cloud, through openstacksdk.
"""

import contextlib
import os
import secrets
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import openstack
from openstack.connection import Connection
from rich.console import Console
from rich.live import Live
from rich.markup import escape
from rich.table import Table

TEMPLATE = Path(__file__).with_name("network.yaml").read_text()
BACKWARDS = {"cidr": "198.51.100.0/24", "pool": {"start": "198.51.100.150", "end": "198.51.100.20"}}
COLOURS = {"COMPLETE": "green", "FAILED": "red", "PROGRESS": "yellow"}

console = Console(highlight=False)


@contextlib.contextmanager
def stoker_up(folder: str) -> Iterator[tuple[Connection, Connection]]:
    """Gives a connection to Stoker and one to its cloud."""
    for name in [name for name in os.environ if name.startswith(("STOKER_", "OS_"))]:
        del os.environ[name]  # the demo must never reach a real cloud or database
    token = secrets.token_hex()
    with subprocess.Popen(
        [sys.executable, "-m", "stoker.cli", "up", "--port", "0", "--data-dir", folder],
        env={**os.environ, "STOKER_TOKEN": token, "STOKER_LOG_LEVEL": "error"},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            with console.status("Starting Stoker, its database and a simulated cloud"):
                endpoint = next((line for line in process.stdout if "OS_ENDPOINT=" in line), None)
            if not endpoint:
                sys.exit("Stoker did not start.")
            auth = {"endpoint": endpoint.rpartition("=")[2].strip(), "token": token}
            stoker = openstack.connect(auth_type="admin_token", auth=auth, load_yaml_config=False)
            os.environ["OS_CLIENT_CONFIG_FILE"] = f"{folder}/sandbox-clouds.yaml"
            yield stoker, openstack.connect("sandbox")
        finally:
            process.terminate()


class Story:
    def __init__(self, stoker: Connection, cloud: Connection) -> None:
        self._api, self._neutron = stoker.orchestration, cloud.network
        self._there_before = self._objects()
        self._path, self._paging = "", {}

    def tell(self) -> None:
        self._act("1. Create a network, a subnet and two ports")
        made = self._call("POST", "/stacks", json={"stack_name": "demo", "template": TEMPLATE})
        self._path = f"/stacks/demo/{made['stack']['id']}"
        self._follow("CREATE_COMPLETE")
        for output in self._call("GET", self._path)["stack"]["outputs"]:
            console.print(f"Output {output['output_key']}: [bold]{output['output_value']}")

        self._act("2. Move to a new subnet, whose address pool runs backwards")
        self._call("PATCH", self._path, json={"parameters": BACKWARDS})
        self._follow("UPDATE_FAILED")
        console.print("The cloud refused the new subnet. The old one and its ports are untouched.")

        self._act("3. Delete the stack, broken as it is")
        self._call("DELETE", self._path)
        self._follow("DELETE_COMPLETE")
        if self._objects() != self._there_before:
            sys.exit("Something was left in the cloud.")
        console.print("\nTo make a stack of your own, follow [bold]docs/tutorial.md")

    def _act(self, title: str) -> None:
        if console.is_terminal and self._path:
            time.sleep(2)  # for the reader
        console.print()
        console.rule(f"[bold]{title}", align="left")

    def _follow(self, expected: str) -> None:
        """Print events as they happen, above a table of the resources, until the stack is at rest."""
        status, began = "IN_PROGRESS", time.monotonic()
        with Live(console=console, auto_refresh=False) as live:
            while status.endswith("IN_PROGRESS"):
                time.sleep(0.03)
                status = self._call("GET", self._path, params={"resolve_outputs": False})["stack"]["stack_status"]
                seconds = time.monotonic() - began
                self._print_new_events()
                live.update(self._resources() if status != "DELETE_COMPLETE" else "", refresh=True)
        made = sorted(kind for kind, _ in self._objects() - self._there_before)
        console.print(f"\n{coloured(status)} in {seconds:.2f} s. In the cloud: {', '.join(made) or 'nothing'}.")
        if status != expected:
            sys.exit(f"The stack should be {expected}.")

    def _print_new_events(self) -> None:
        for event in self._call("GET", f"{self._path}/events", params={"sort_dir": "asc", **self._paging})["events"]:
            status, self._paging = event["resource_status"], {"marker": event["id"]}
            reason = escape(event["resource_status_reason"]) if status.endswith("FAILED") else ""
            console.print(f"  {event['resource_name']:14} {coloured(status)} {reason}")

    def _resources(self) -> Table:
        table = Table("Resource", "Status", "Id in the cloud")
        for each in self._call("GET", f"{self._path}/resources")["resources"]:
            table.add_row(each["resource_name"], coloured(each["resource_status"]), each["physical_resource_id"])
        return table

    def _objects(self) -> set[tuple[str, str]]:
        return {
            (kind, found["id"])
            for kind in ("network", "subnet", "port")
            for found in self._neutron.get(f"/{kind}s").json()[f"{kind}s"]
        }

    def _call(self, method: str, path: str, **options: object) -> dict:
        response = self._api.request(path, method, **options)
        if not response.ok:
            sys.exit(f"{method} {path} was refused: {response.text}")
        return response.json() if response.status_code in (200, 201) else {}


def coloured(status: str) -> str:
    return f"[{COLOURS[status.rpartition('_')[2]]}]{status}[/]"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="stoker-demo-") as scratch, stoker_up(scratch) as connections:
        Story(*connections).tell()
