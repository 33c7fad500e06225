"""A small simulated OpenStack behind real HTTP, on loopback."""

import inspect
import json
import pkgutil
import re
import uuid
from collections import deque
from pathlib import Path
from urllib.parse import parse_qs

from aiohttp import web

from stoker.sandbox.faults import Faults, is_match
from stoker.sandbox.identity import Tokens
from stoker.sandbox.service import Answer, Call, Refuse, Service
from stoker.sandbox.services import SERVICES
from stoker.sandbox.world import REGION, World
from stoker.schemas.values import JsonMap

LOG_LENGTH = 20_000


class Sandbox(Faults):
    def __init__(self, state_file: Path | None = None) -> None:
        super().__init__()
        self.world = World(state_file)
        self.world.services = [pkgutil.resolve_name(place)(self.world) for place in SERVICES]
        self.calls: deque[Call] = deque(maxlen=LOG_LENGTH)
        self._runner: web.ServerRunner | None = None

    @property
    def url(self) -> str:
        return self.world.url

    async def start(self, port: int = 0) -> None:
        self._runner = web.ServerRunner(web.Server(self._serve, access_log=None), shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", port).start()
        self.world.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        seeded = self.world.tables["seeded"]
        for service in self.world.services:
            if type(service).__name__ not in seeded:
                service.seed()
                seeded[type(service).__name__] = {}
            await service.start()

    async def stop(self) -> None:
        self.clear_faults()
        for service in self.world.services:
            await service.stop()
        if self._runner:
            await self._runner.cleanup()
        await self.world.save()

    def clouds_entry(self, user: str = "admin") -> JsonMap:
        """For clouds.yaml. The users are admin, demo and alt, and the service's own account heat."""
        auth = {
            "auth_url": f"{self.url}/identity/v3",
            "username": user,
            "password": user,
            "project_name": "service" if user == "heat" else user,
            "user_domain_id": "default",
            "project_domain_id": "default",
        }
        return {"auth": auth, "auth_type": "v3password", "region_name": REGION, "identity_api_version": 3}

    # For tests. The faults are in `Faults`.

    def reset(self) -> None:
        """Forget faults, paces and the log. Objects stay."""
        self.clear_faults()
        self.calls.clear()
        self.world.ready_seconds.clear()
        self.world.gone_seconds.clear()

    def pace(self, table: str, *, ready: float = 0, gone: float = 0) -> None:
        """How many seconds objects of this table take to finish a change, and to vanish."""
        self.world.ready_seconds[table], self.world.gone_seconds[table] = ready, gone

    def objects(self, table: str) -> dict[str, JsonMap]:
        """By id. They are the objects themselves, so a test can change them behind Stoker's back."""
        self.world.settle()
        return self.world.collections[table].objects

    def calls_to(self, method: str, path: str) -> list[Call]:
        return [call for call in self.calls if is_match(call, method, path)]

    # Serving.

    async def _serve(self, request: web.BaseRequest) -> web.StreamResponse:
        _, service_type, *rest = request.path.split("/")
        services = [service for service in self.world.services if service.type == service_type]
        if not services:
            return web.Response(status=404, text="The sandbox has no such service.")
        path = "".join(f"/{part}" for part in rest)
        root = re.match(services[0].root.format(project_id="[^/]+") + "(?=/|$)", path)
        if request.method == "GET" and re.fullmatch(r"(/v[\d.]+)?/?", path):
            document = services[0].version_document()
            return web.json_response({"version": document} if path.strip("/") else {"versions": [document]})
        if not root:
            return web.Response(status=404, text="The sandbox has no such version.")
        raw = await request.content.read()
        try:
            body = json.loads(raw) if raw and "json" in request.content_type else raw or None
        except ValueError:
            return web.Response(status=400, text="The body is not JSON.")
        query = parse_qs(request.rel_url.raw_query_string, keep_blank_values=True)
        call = Call(request.method, service_type, path[root.end() :], query, request.headers, body)
        self.calls.append(call)
        answer = await self._answer_with_faults(request, services, call)
        call.status = answer.status
        headers = {"X-OpenStack-Request-Id": f"req-{uuid.uuid4()}", **answer.headers}
        if answer.body is None or isinstance(answer.body, bytes):
            return web.Response(status=answer.status, body=answer.body, headers=headers)
        return web.json_response(answer.body, status=answer.status, headers=headers)

    async def _answer_with_faults(self, request: web.BaseRequest, services: list[Service], call: Call) -> Answer:
        fault = self.fault_for(call)
        if fault is None:
            return await self._answer(services, call)
        if fault.drops and request.transport:
            request.transport.abort()
        if not fault.holds_reply:
            await fault.wait()
        answer = await self._answer(services, call) if fault.acts else Answer(500)
        if fault.holds_reply:
            await fault.wait()
        if fault.status:
            return Answer(fault.status, services[0].error_body(Refuse(fault.status, fault.message)), fault.headers)
        return answer

    async def _answer(self, services: list[Service], call: Call) -> Answer:
        self.world.settle()
        routes = (route for service in services for route in service.routes if route.method == call.method)
        try:
            for route in routes:
                if match := route.pattern.fullmatch(call.path):
                    break
            else:
                raise Refuse(404, f"The sandbox does not serve {call.method} {call.path}.", "HTTPNotFound")
            call.params = match.groupdict()
            if not route.public:
                token = call.headers.get("X-Auth-Token", "")
                call.caller = self.world.of(Tokens).caller(token, at_keystone=call.service == "identity")
            result = route.handler(call)
            result = await result if inspect.isawaitable(result) else result
        except Refuse as error:
            return Answer(error.status, services[0].error_body(error))
        except (KeyError, TypeError, ValueError, AttributeError) as error:  # the sandbox checks only the likely slips
            return Answer(400, services[0].error_body(Refuse(400, f"The sandbox cannot read this call: {error!r}")))
        if call.method != "GET":
            await self.world.save()
        return result if isinstance(result, Answer) else Answer(204 if result is None else 200, result)
