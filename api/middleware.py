"""What surrounds every request: its id, its line in the log, and an answer whatever goes wrong."""

import re
import time
import uuid

import structlog
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stoker.api.replies import BadRequest, reply_to_error
from stoker.engine.reporting.metrics import REQUESTS
from stoker.resources import tracing

# An ARN ends in NAME/ID, so clients put one wherever those two go. (An ARN with nothing after it is redirected.)
_ARN_PREFIX = re.compile(r"(?<=/stacks/)arn:openstack:heat::[^/]*:stacks/(?=[^/]+/[^/]+/)")

log = structlog.get_logger()


class Envelope:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        scope["path"] = _ARN_PREFIX.sub("", scope["path"], count=1)
        request_id, began, status = f"req-{uuid.uuid4()}", time.perf_counter(), 0

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-openstack-request-id", request_id.encode())]
            await send(message)

        structlog.contextvars.clear_contextvars()
        structlog.contextvars.bind_contextvars(request=request_id)
        try:
            if "\0" in scope["path"] or b"%00" in scope["query_string"]:  # Postgres cannot even compare such text
                raise BadRequest("The address holds a NUL character.")
            if scope["method"] == "GET":
                await self.app(scope, receive, send_with_id)
            else:
                await self._traced(scope, receive, send_with_id, request_id)
        except Exception as error:
            if status:
                raise
            await reply_to_error(error)(scope, receive, send_with_id)
        # Clients poll, so reads that went well are not worth a line. The query is left out: it may hold a signature.
        write = log.debug if scope["method"] == "GET" and status < 400 else log.info
        elapsed = round((time.perf_counter() - began) * 1000, 1)
        REQUESTS.labels(_route_name(scope), f"{status // 100}xx").observe(elapsed / 1000)
        write("request", method=scope["method"], path=scope["path"], status=status, ms=elapsed)

    async def _traced(self, scope: Scope, receive: Receive, send: Send, request_id: str) -> None:
        with tracing.span("request", Headers(scope=scope)) as span:
            try:
                await self.app(scope, receive, send)
            finally:
                if span:
                    span.update_name(_route_name(scope))
                    span.set_attribute("stoker.request", request_id)


def _route_name(scope: Scope) -> str:
    return str(getattr(scope.get("route"), "name", "none"))
