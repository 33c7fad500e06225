"""One authenticated request, with everything that a route asks of it."""

from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

import structlog
from pydantic import BaseModel, ValidationError
from pydantic_core import from_json
from starlette.datastructures import QueryParams
from starlette.requests import Request

from stoker.api.addresses import root_url
from stoker.api.auth import Principal
from stoker.api.fields import Query
from stoker.api.replies import BadRequest
from stoker.engine.binding.reader import Reader
from stoker.engine.context import Engine
from stoker.engine.store import listings
from stoker.engine.threads import MANY_BYTES, aside_if_large
from stoker.resources.cloud import Cloud
from stoker.schemas.errors import Forbidden, NoSuchStack, NotSupported, OverLimit
from stoker.schemas.records import Caller, Stack
from stoker.schemas.values import Json

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
Q = TypeVar("Q", bound=Query)


class Call:
    def __init__(self, request: Request, principal: Principal) -> None:
        self.request = request
        self.principal = principal
        self.engine: Engine = request.app.state.engine
        self.path: dict[str, str] = request.path_params
        self.project = principal.project
        self.caller = Caller(principal.project, principal.username, principal.credential)
        self._size = 0

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.engine, self.principal.credential)

    @cached_property
    def cloud(self) -> Cloud:
        return self.engine.clouds.open(self.principal.credential)

    @cached_property
    def root_url(self) -> str:
        return root_url(self.request, self.engine.settings)

    def require(self, rule: str) -> None:
        if not self.principal.may(rule):
            raise Forbidden(f"You are not authorized to use {rule}.")

    def permit_type(self, name: str) -> None:
        self.require(f"resource_types:{name}")

    async def stack(self, *, deleted: bool = False) -> Stack:
        """The stack that the path names. One that the caller may not see is answered as if it did not exist."""
        name = self.path["stack_name"]
        stack = await listings.stack_by_id(self.engine.database, self.path["stack_id"])
        if not stack or stack.name != name or not self.principal.sees(stack) or (stack.deleted_at and not deleted):
            raise NoSuchStack(name)
        structlog.contextvars.bind_contextvars(stack=stack.id)
        return stack

    async def root(self, *, deleted: bool = False) -> Stack:
        """For routes that speak of a whole tree, and name what is in it by paths."""
        stack = await self.stack(deleted=deleted)
        if stack.owner:
            raise NotSupported("This is not supported for a nested stack: name its root.")
        return stack

    def query(self, model: type[Q]) -> Q:
        """A key with an empty value counts as absent."""
        given = QueryParams([pair for pair in self.request.query_params.multi_items() if pair[1]])
        repeatable = model.repeatable()
        return _checked(model, {key: given.getlist(key) if key in repeatable else given[key] for key in given})

    async def json(self) -> Json:
        """The body as plain data, or None if it is empty."""
        text = await read_body(self.request)
        self._size = len(text)
        return await self.digest(lambda: parse_json(text))

    async def body(self, model: type[M]) -> M:
        given = await self.json()
        return _checked(model, {} if given is None else given)

    async def digest(self, work: Callable[[], T]) -> T:
        """Do work whose cost grows with the body: in a thread, if that is large."""
        return await aside_if_large(self._size, work, MANY_BYTES)


async def read_body(request: Request) -> bytes:
    """Stops reading at the limit, whether or not the caller declared a length."""
    limit = request.app.state.engine.settings.max_request_bytes
    too_large = OverLimit(f"Request limit exceeded: the body is over {limit} bytes (STOKER_MAX_REQUEST_BYTES).")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    return bytes(body)


def parse_json(text: bytes) -> Json:
    try:
        return from_json(text) if text.strip() else None
    except ValueError as error:
        raise BadRequest(f"The request body is not valid JSON: {error}.") from None


def _checked(model: type[M], given: Json) -> M:
    if not isinstance(given, dict):
        raise BadRequest("The request body must be a JSON object.")
    try:
        return model.model_validate(given)
    except ValidationError as error:
        causes = [f"Invalid {'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors()]
        raise BadRequest(" ".join(causes)) from None
