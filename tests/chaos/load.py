"""Users who create, update and delete stacks, and check each outcome against the cloud."""

import asyncio
import uuid
from collections import Counter

import aiohttp

from tests.support.client import Stack
from tests.support.templates import network, objects_named, objects_recorded
from tests.support.waiting import eventually

STUCK_SECONDS = 120
POLL_SECONDS = 0.15
TWIN_SECONDS = 30  # a twin that a frozen worker makes is removed only once that worker has woken


class Broken(Exception):
    """A promise was not kept. The arguments are the column of the tally and the details."""


class Insistent:
    """Wraps a client, and repeats a request for as long as Stoker is not there to answer it."""

    def __init__(self, client):
        self._client = client

    async def request(self, method, path, **options):
        async def answered():
            try:
                response = await self._client.request(method, path, follow=True, **options)
            except (aiohttp.ClientError, TimeoutError):
                return None
            return response.status != 503 and response

        return await eventually(answered, f"an answer to {method} {path}", STUCK_SECONDS)

    async def ok(self, method, path, also=(), **options):
        response = await self.request(method, path, **options)
        if response.status >= 300 and response.status not in also:
            raise Broken("refused", f"{method} {path}: {response}")
        return response.json


class Users:
    def __init__(self, client, sandbox, chance):
        self.tally = Counter()
        self._client, self._sandbox, self._chance = Insistent(client), sandbox, chance

    async def keep_busy(self, stop):
        while not stop.is_set():
            name = f"chaos-{uuid.uuid4().hex[:8]}"
            try:
                await self._live_one_life(name)
            except Broken as broken:
                self._note(name, *broken.args)
            except AssertionError as error:  # from `eventually`
                self._note(name, "stuck", error)
            else:
                continue
            await self._client.request("DELETE", f"/stacks/{name}")  # or what it holds would count as leaked

    def _note(self, name, column, details):
        self.tally[column] += 1
        print(f"{name}: {column}: {details}", flush=True)
        print(f"{name}: the cloud holds {objects_named(self._sandbox, name)}", flush=True)

    async def _live_one_life(self, name):
        # A repeated request may find that its first try, whose answer was lost, has done the job: hence `also`.
        await self._client.ok("POST", "/stacks", json={"stack_name": name, "template": self._goal(name, 0)}, also=[409])
        found = await self._client.request("GET", f"/stacks/{name}", params={"resolve_outputs": "false"})
        if found.status != 200:
            raise Broken("lost", f"the stack was accepted, and then: {found}")
        stack = Stack(self._client, name, found.json["stack"]["id"])
        await self._perhaps_check(stack, 0)
        for generation in range(1, self._chance.randint(1, 6)):
            await self._client.ok("PUT", stack.path, json={"template": self._goal(name, generation)})
            await self._perhaps_check(stack, generation)
        await self._client.ok("DELETE", stack.path, also=[404, 409])
        self.tally["operations"] += 1
        await self._until_complete(stack)
        if (status := await stack.status()) != "DELETE_COMPLETE":
            raise Broken("lost", f"a delete was accepted, but the stack is {status}")

    def _goal(self, name, generation):
        """One in four has another subnet, which replaces the usual one and moves the ports."""
        member = {"type": "OS::Heat::Value", "properties": {"value": str(generation)}}
        group = {"count": self._chance.randint(1, 2), "resource_def": member}
        template = network(
            name,
            ports=self._chance.randint(0, 2),
            cidr="192.0.2.0/24" if self._chance.random() < 0.75 else "198.51.100.0/24",
            group={"type": "OS::Heat::ResourceGroup", "properties": group},
        )
        return template | {"outputs": {"generations": {"value": {"get_attr": ["group", "value"]}}}}

    async def _perhaps_check(self, stack, generation):
        self.tally["operations"] += 1
        if self._chance.random() < 0.25:  # the next operation overtakes this one
            await asyncio.sleep(self._chance.uniform(0, 0.2))
            return
        await self._until_complete(stack)
        (output,) = (await stack.show())["outputs"]
        if set(output["output_value"] or ()) != {str(generation)}:
            raise Broken("lost", f"goal {generation} was accepted, but the stack says {output}")
        recorded = await objects_recorded(stack)
        try:
            await eventually(lambda: objects_named(self._sandbox, stack.name) == recorded, seconds=TWIN_SECONDS)
        except AssertionError:
            real = objects_named(self._sandbox, stack.name)
            column = "lost" if set(recorded) - set(real) else "duplicated"
            raise Broken(column, f"the stack has {recorded} and the cloud {real}") from None

    async def _until_complete(self, stack):
        async def at_rest():
            await asyncio.sleep(POLL_SECONDS)
            return not (status := await stack.status()).endswith("IN_PROGRESS") and status

        if (status := await eventually(at_rest, "the operation to end", STUCK_SECONDS)).endswith("FAILED"):
            raise Broken("failed", f"{status}: {await stack.reason()}")
