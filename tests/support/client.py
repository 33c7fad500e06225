"""A client of the REST API, with which a test tells a story about stacks."""

import contextlib
import json as jsonlib
import time
import uuid
from dataclasses import dataclass
from urllib.parse import quote

from tests.support.waiting import PATIENCE, eventually

_UNDER_NO_PROJECT = ("/v1", "/v3", "/healthz", "/readyz", "/metrics", "/ui")
_AT_REST_SECONDS = 3  # a stack that has rested this long in another status is not going to reach the awaited one


@dataclass(repr=False)
class Response:
    status: int
    headers: dict
    text: str

    @property
    def json(self):
        return jsonlib.loads(self.text) if self.text else None

    def __repr__(self):
        return f"<{self.status} {self.text[:2000]}>"


class Client:
    """One project's view of one Stoker. `engine` is there when that runs inside the tests' process."""

    def __init__(self, session, url, token, project=None, engine=None):
        self.session, self.url, self.token, self.engine = session, url, token, engine
        self.project = project or uuid.uuid4().hex
        self.endpoint = f"{url}/v1/{self.project}"
        self._made = []

    def as_project(self, project=None, token=None):
        """A client for another project, by default a new one. Its stacks are cleared away with this client's."""
        other = Client(self.session, self.url, token or self.token, project, self.engine)
        other._made = self._made
        return other

    async def request(self, method, path, *, json=None, headers=None, token=True, follow=False, **options):
        """`path` is a whole URL, starts at the root (/v1, /healthz, ...), or else starts at the project (/stacks)."""
        if not path.startswith("http"):
            path = (self.url if path == "/" or path.startswith(_UNDER_NO_PROJECT) else self.endpoint) + path
        if token:
            headers = {"X-Auth-Token": self.token if token is True else token, **(headers or {})}
        async with self.session.request(
            method, path, json=json, headers=headers, allow_redirects=follow, **options
        ) as reply:
            response = Response(reply.status, reply.headers, await reply.text())
        if (method, path, response.status) == ("POST", f"{self.endpoint}/stacks", 201):
            self._made.append((self, response.json["stack"]["id"]))
        return response

    async def ok(self, method, path, **options):
        """The body of a request that must succeed."""
        response = await self.request(method, path, **options)
        assert response.status < 300, f"{method} {path}: {response}"
        return response.json

    async def create(self, template, *, name=None, expect="CREATE_COMPLETE", **body):
        body = {"stack_name": name or f"stack-{uuid.uuid4().hex[:8]}", "template": template, **body}
        made = await self.ok("POST", "/stacks", json=body)
        return await Stack(self, body["stack_name"], made["stack"]["id"]).wait(expect)

    async def refusal(self, template, **body):
        """The message of a create that must be answered with 400."""
        body = {"stack_name": f"stack-{uuid.uuid4().hex[:8]}", "template": template, **body}
        response = await self.request("POST", "/stacks", json=body)
        assert response.status == 400, response
        return response.json["error"]["message"]

    async def stack(self, name_or_id):
        shown = await self.ok("GET", f"/stacks/{name_or_id}", params={"resolve_outputs": "false"}, follow=True)
        return Stack(self, shown["stack"]["stack_name"], shown["stack"]["id"])

    async def clear_away(self, seconds):
        """Delete the stacks that a test left. Some are built never to go, so this insists on nothing."""
        deleting = []
        for client, stack_id in reversed(self._made):
            if (await client.request("DELETE", f"/stacks/{stack_id}", follow=True)).status == 204:
                deleting.append(await client.stack(stack_id))

        async def all_at_rest():
            while deleting and not (await deleting[-1].status()).endswith("IN_PROGRESS"):
                deleting.pop()
            return not deleting

        with contextlib.suppress(AssertionError):
            await eventually(all_at_rest, seconds=seconds)


class Stack:
    """Each operation waits for the status in `expect`, unless that is None."""

    def __init__(self, client, name, stack_id):
        self.client, self.name, self.id = client, name, stack_id
        self.path = f"/stacks/{quote(name, safe='')}/{stack_id}"

    async def update(self, template, *, expect="UPDATE_COMPLETE", **body):
        await self.client.ok("PUT", self.path, json={"template": template, **body})
        return await self.wait(expect)

    async def patch(self, template=None, *, expect="UPDATE_COMPLETE", **body):
        await self.client.ok("PATCH", self.path, json=body if template is None else {"template": template, **body})
        return await self.wait(expect)

    async def delete(self, *, expect="DELETE_COMPLETE"):
        await self.client.ok("DELETE", self.path)
        return await self.wait(expect)

    async def act(self, action, *, expect=...):
        if expect is ...:
            expect = None if action.startswith("cancel") else f"{action.upper()}_COMPLETE"
        await self.client.ok("POST", f"{self.path}/actions", json={action: None})
        return await self.wait(expect)

    async def signal(self, name, body=None):
        return await self.client.ok("POST", f"{self._resource_path(name)}/signal", json=body)

    async def mark_unhealthy(self, name, unhealthy=True):
        await self.client.ok("PATCH", self._resource_path(name), json={"mark_unhealthy": unhealthy})

    async def show(self, **query):
        return (await self._get(self.path, **query))["stack"]

    async def status(self):
        return (await self.show(resolve_outputs=False))["stack_status"]

    async def reason(self):
        return (await self.show(resolve_outputs=False))["stack_status_reason"]

    async def outputs(self):
        outputs = (await self.show())["outputs"]
        assert not [output for output in outputs if output.get("output_error")], outputs
        return {output["output_key"]: output["output_value"] for output in outputs}

    async def resources(self, nested_depth=0, **query):
        return (await self._get(f"{self.path}/resources", nested_depth=nested_depth, **query))["resources"]

    async def resource(self, name, **query):
        return (await self._get(self._resource_path(name), **query))["resource"]

    async def physical_id(self, name):
        return (await self.resource(name))["physical_resource_id"]

    async def metadata(self, name):
        return (await self._get(f"{self._resource_path(name)}/metadata"))["metadata"]

    async def events(self, **query):
        return (await self._get(f"{self.path}/events", **query))["events"]

    async def child(self, name):
        return await self.client.stack(await eventually(lambda: self.physical_id(name), f"the stack of {name}"))

    async def wait(self, status, seconds=PATIENCE):
        resting_since = time.monotonic()

        async def reached():
            nonlocal resting_since
            now = await self.status()
            if now.endswith("IN_PROGRESS"):
                resting_since = time.monotonic()
            assert now == status or time.monotonic() - resting_since < _AT_REST_SECONDS, f"it never became {status}"
            return now == status

        if status:
            await self._explained(eventually(reached, status, seconds))
        return self

    async def wait_resource(self, name, status, seconds=PATIENCE):
        async def reached():
            response = await self.client.request("GET", self._resource_path(name))
            resource = response.json["resource"] if response.status == 200 else {}
            return resource.get("resource_status") == status and resource

        return await self._explained(eventually(reached, f"{name} to be {status}", seconds))

    async def _explained(self, waiting):
        try:
            return await waiting
        except AssertionError as error:
            story = [f"{error}. {self.name} is {await self.status()}: {await self.reason()}"] + [
                f"  {event['resource_name']} {event['resource_status']}: {event['resource_status_reason']}"
                for event in (await self.events(nested_depth=5, sort_dir="asc"))[-15:]
            ]
            raise AssertionError("\n".join(story)) from None

    def _resource_path(self, name):
        return f"{self.path}/resources/{quote(name, safe='')}"

    async def _get(self, path, **query):
        params = [
            (key, str(value))
            for key, values in query.items()
            for value in (values if isinstance(values, list) else [values])
        ]
        return await self.client.ok("GET", path, params=params)
