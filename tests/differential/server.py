"""What an orchestration server makes of a request to create a stack."""

import asyncio
import uuid
from typing import Any, NamedTuple

from tests.support.waiting import eventually

AT_ONCE = 6


class Outcome(NamedTuple):
    kind: str  # "value"; "refused", if the request was; "failed", if the stack or the output was
    detail: Any  # the value, or the message


def _complaint(status, answer):
    return f"{status} {answer['error'].get('message', answer['error']['type'])}"


class Server:
    def __init__(self, session, url, headers):
        self.session, self.url, self.headers = session, url, headers
        self.places = asyncio.Semaphore(AT_ONCE)

    async def ask(self, method, path, body=None):
        async with self.session.request(method, self.url + path, json=body, headers=self.headers) as reply:
            if reply.status not in (200, 201, 204, 400, 404, 500):  # no verdict on the template
                reply.raise_for_status()
            return reply.status, await reply.json(content_type=None)

    async def would_accept(self, body):
        async with self.places:
            return (await self.ask("POST", "/stacks/preview", {"stack_name": "guess", **body}))[0] == 200

    async def outputs(self, body):
        """An outcome for each output by name, or one for the whole stack."""
        name = f"differential-{uuid.uuid4().hex}"
        async with self.places:
            status, answer = await self.ask("POST", "/stacks", {"stack_name": name, **body})
            if status != 201:
                return Outcome("refused", _complaint(status, answer))
            path = f"/stacks/{name}/{answer['stack']['id']}"

            async def at_rest():
                shown = (await self.ask("GET", f"{path}?resolve_outputs=false"))[1]["stack"]
                return not shown["stack_status"].endswith("IN_PROGRESS")

            try:
                await eventually(at_rest, f"{self.url}{path} to be created", 120)
                status, answer = await self.ask("GET", path)
            finally:
                await self.ask("DELETE", path)
        if status != 200:
            return Outcome("failed", _complaint(status, answer))
        if answer["stack"]["stack_status"] != "CREATE_COMPLETE":
            return Outcome("failed", answer["stack"]["stack_status_reason"])
        return {
            each["output_key"]: Outcome("failed", each["output_error"])
            if "output_error" in each
            else Outcome("value", each["output_value"])
            for each in answer["stack"]["outputs"]
        }
