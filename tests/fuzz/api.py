"""Runs schemathesis against a private `stoker up`, which may fetch nothing. Options are those of `schemathesis run`."""

import asyncio
import json
import secrets
import sys
import tempfile
from pathlib import Path

import aiohttp

from stoker.cli.postgres import free_port
from tests.api.documents import template, value
from tests.support.client import Client
from tests.support.processes import BIN, Processes, variables

STACK = template({"it": {"type": "OS::Heat::WaitConditionHandle"}, "other": value("a")}, outputs={"it": {"value": "a"}})


def aimed_at(stack, document):
    """Generated ids would only ever find a 404. The operations that would end the stack keep theirs."""
    known = {"project": "fuzz", "resource_name": "it", "output_key": "it", "number": "1"}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            ends = method == "delete" and path.endswith(("{stack_id}", "/abandon"))
            given = known if ends else known | {"stack_name": stack.name, "stack_id": stack.id}
            for parameter in operation.get("parameters", ()):
                if parameter["in"] == "path" and parameter["name"] in given:
                    parameter["schema"] = {"type": "string", "enum": [given[parameter["name"]]]}
            for content in operation.get("requestBody", {}).get("content", {}).values():
                if "template" in (fields := content["schema"].get("properties", {})):
                    fields["template"] = {"anyOf": [{"const": STACK}, fields["template"]]}
    return document


async def run(folder):
    port, token = free_port(), secrets.token_hex()
    settings = variables({"token": token, "fetch_public": False, "abandon_and_adopt": True})
    with Processes(folder) as processes:
        stoker = await processes.start("up", "--port", port, "--data-dir", folder / "data", env=settings).said("is up")
        try:
            async with aiohttp.ClientSession() as http:
                client = Client(http, f"http://127.0.0.1:{port}", token, "fuzz")
                document = aimed_at(await client.create(STACK), await client.ok("GET", f"{client.url}/openapi.json"))
            (folder / "openapi.json").write_text(json.dumps(document))
            fuzzer = await asyncio.create_subprocess_exec(
                *(BIN / "schemathesis", "run", "openapi.json", "--url", client.url, "-H", f"X-Auth-Token: {token}"),
                *("--checks", "not_a_server_error", "--request-timeout", "10", "--max-redirects", "0"),
                *("--phases", "fuzzing", "--suppress-health-check", "all", *sys.argv[1:]),
                cwd=folder,
            )
            status = await fuzzer.wait()
        finally:
            await stoker.stop()
        errors = [entry for entry in stoker.log if entry["level"] == "error"]
    for entry in errors:
        print(entry["event"], entry.get("error"), entry.get("at"))
    return status or bool(errors)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="stoker-fuzz-") as name:
        sys.exit(asyncio.run(run(Path(name))))
