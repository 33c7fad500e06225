"""How a route under /v1/{project} is declared. It cannot be served without a caller, a project check and a rule."""

from collections.abc import Awaitable, Callable
from typing import TypeAlias

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel
from starlette.convertors import StringConvertor, register_url_convertor

from stoker.api.call import Call
from stoker.api.openapi import describe
from stoker.schemas.errors import Forbidden


class _Identifier(StringConvertor):
    """Keeps /stacks/NAME/resources from being read as a stack whose id is "resources"."""

    regex = "[0-9a-fA-F-]{36}"


register_url_convertor("identifier", _Identifier())

STACK = "/stacks/{stack_name}/{stack_id:identifier}"
RESOURCE = STACK + "/resources/{resource_name}"

Handler: TypeAlias = Callable[[Call], Awaitable[Response]]


class Router(APIRouter):
    def serve(
        self,
        method: str,
        path: str,
        rule: str,
        *,
        status: int = 200,
        query: type[BaseModel] | None = None,
        body: type[BaseModel] | None = None,
    ) -> Callable[[Handler], Handler]:
        """`rule` is Heat's name for the policy. The keywords only describe the route in the OpenAPI document."""
        path = "/v1/{project}" + path

        def register(handler: Handler) -> Handler:
            async def endpoint(request: Request) -> Response:
                call = await _admit(request, rule)
                async with request.app.state.pacer.in_line((call.project, method == "GET")):
                    return await handler(call)

            self.add_api_route(
                path,
                endpoint,
                methods=[method],
                name=handler.__name__,
                description=handler.__doc__,
                status_code=status,
                tags=[handler.__module__.rpartition(".")[2]],
                openapi_extra=describe(rule, query, body),
            )
            return handler

        return register


async def _admit(request: Request, rule: str) -> Call:
    project, token = request.path_params["project"], request.headers.get("x-auth-token", "")
    principal = await request.app.state.authenticate(token, project)
    if principal.project != project and not principal.admin:
        raise Forbidden("The token is not for the project in the path.", "HTTPForbidden")
    call = Call(request, principal)
    call.require(rule)
    return call
