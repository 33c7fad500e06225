"""Redirects from a stack's name, id or ARN to its full address."""

from fastapi import Response

from stoker.api import views
from stoker.api.call import Call
from stoker.api.replies import notice
from stoker.api.routing import Router
from stoker.engine.store import listings
from stoker.schemas.errors import NoSuchStack

router = Router()

_METHODS = {
    "": ("GET", "POST", "PUT", "PATCH", "DELETE"),
    "/resources": ("GET", "POST"),
    "/events": ("GET", "POST"),
    "/template": ("GET", "POST"),
    "/actions": ("GET", "POST"),
    "/environment": ("GET",),
    "/files": ("GET",),
}
_ARN = "arn:openstack:heat::{owner}:stacks/{stack_name}/{identity}"  # its slashes arrive decoded


def _serve_redirect(place: str, part: str) -> None:
    async def find_stack(call: Call) -> Response:
        """A deleted stack is found only by its id."""
        database, identity = call.engine.database, call.path["identity"]
        stack = await listings.stack_by_id(database, identity) if len(identity) == 36 else None
        stack = stack or await listings.stack_by_name(database, call.path["project"], identity)
        if stack is None or not call.principal.sees(stack):
            raise NoSuchStack(identity)
        query = call.request.scope["query_string"].decode("latin-1")
        location = views.url_of(call.root_url, stack) + part + (query and f"?{query}")
        return notice(302, f"The stack is at {location}", {"Location": location})

    for method in _METHODS[part]:
        router.serve(method, f"/stacks/{place}{part}", "stacks:lookup", status=302)(find_stack)


_serve_redirect(_ARN, "")
for _part in _METHODS:
    _serve_redirect("{identity}", _part)
