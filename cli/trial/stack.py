"""The stack of one trial, through the REST API: what an example needs, and beside that the resource under test."""

import asyncio
import time
import uuid
from collections.abc import Iterable

from stoker.cli.client.server import Refused, Server
from stoker.schemas.values import Json, JsonMap

SUBJECT = "subject"


class Breach(AssertionError):
    """The type does not keep to the contract."""


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise Breach(complaint)


class TrialStack:
    """Each operation must complete within `patience` seconds. `doing` is how a complaint refers to it."""

    def __init__(self, server: Server, patience: float, around: JsonMap, files: JsonMap) -> None:
        self._server, self._patience, self._around, self._files = server, patience, around, files
        self._path = ""

    async def create(self) -> None:
        name = f"trial-{uuid.uuid4().hex[:8]}"
        made = await self._ask("Making what the example needs", "POST", "/stacks", self._goal() | {"stack_name": name})
        self._path = f"/stacks/{name}/{made['stack']['id']}"
        await self._finish("Making what the example needs")

    async def change(
        self, doing: str, subject: JsonMap | None, attributes: Iterable[str] = (), imported: str | None = None
    ) -> None:
        """Bring the subject to this definition, or remove it. Each of `attributes` becomes an output."""
        goal = self._goal(subject, attributes)
        if imported:
            await self._ask(doing, "POST", f"{self._path}/apply", goal | {"imports": {SUBJECT: imported}})
        else:
            await self._ask(doing, "PUT", self._path, goal)
        await self._finish(doing)

    async def delete(self, doing: str = "Deleting the stack") -> None:
        if self._path:
            await self._ask(doing, "DELETE", self._path)
            await self._finish(doing)
            self._path = ""

    async def subject(self) -> tuple[str, str]:
        """Its physical id, and its last action."""
        listed = (await self._ask("Listing", "GET", f"{self._path}/resources", name=SUBJECT))["resources"]
        require(len(listed) == 1, f"The resource has {len(listed)} incarnations.")
        return listed[0]["physical_resource_id"], listed[0]["resource_status"].removesuffix("_COMPLETE")

    async def output_errors(self) -> list[str]:
        outputs = (await self._ask("Reading attributes", "GET", self._path))["stack"]["outputs"]
        return [f"{each['output_key']}: {each['output_error']}" for each in outputs if each.get("output_error")]

    async def drift(self) -> list[JsonMap]:
        """Of the subject, and of its members."""
        found = (await self._ask("Checking for drift", "GET", f"{self._path}/drift"))["drift"]["resources"]
        return [each for each in found if each["path"].partition("/")[0] == SUBJECT]

    def _goal(self, subject: JsonMap | None = None, attributes: Iterable[str] = ()) -> JsonMap:
        template = {
            "heat_template_version": "2021-04-16",
            "resources": self._around | ({SUBJECT: subject} if subject else {}),
            "outputs": {name: {"value": {"get_attr": [SUBJECT, name]}} for name in attributes},
        }
        return {"template": template, "files": self._files}

    async def _finish(self, doing: str) -> None:
        began = time.monotonic()
        while True:
            await asyncio.sleep(min(0.025 + (time.monotonic() - began) / 2, 2))
            stack = (await self._ask(doing, "GET", self._path, resolve_outputs="false"))["stack"]
            if stack["stack_status"].endswith("COMPLETE"):
                return
            require(stack["stack_status"].endswith("IN_PROGRESS"), f"{doing} failed: {stack['stack_status_reason']}")
            require(time.monotonic() - began < self._patience, f"{doing} never finished.")

    async def _ask(self, doing: str, method: str, path: str, body: Json = None, **query: str) -> Json:
        try:
            return await asyncio.to_thread(self._server.ask, method, path, body, **query)
        except Refused as refusal:
            raise Breach(f"{doing} was refused: {refusal}") from None
