"""All that a guest's password or token opens: a login shaped like Keystone's, its own metadata and its own signal.

These routes are apart from the users' API, which knows nothing of these tokens, so no rule there can let one in.
"""

import hmac
from datetime import UTC, datetime, timedelta

from fastapi import APIRouter, Request, Response

from stoker.api import views
from stoker.api.guest_call import GuestCall, json_body
from stoker.api.replies import Unauthorised, reply
from stoker.engine.binding.host import EngineHost, public_url
from stoker.engine.store import guests
from stoker.resources.guests.credentials import REGION, Guest, token_for
from stoker.schemas.errors import Forbidden
from stoker.schemas.values import JsonMap, select

router = APIRouter(prefix="/guest", tags=["guests"])

RESOURCE = "/v1/{project}/stacks/{stack_name}/{stack_id}/resources/{resource_name}"
LOGIN_HOURS = 24  # when agents come back; the token itself lasts as long as its resource


@router.get("/identity/v3")
@router.get("/identity/v3/", include_in_schema=False)
async def show_identity_version(request: Request) -> Response:
    link = {"rel": "self", "href": f"{await public_url(request.app.state.engine)}/guest/identity/v3"}
    return reply({"version": {"id": "v3.0", "status": "stable", "links": [link]}})


@router.post("/identity/v3/auth/tokens", status_code=201)
async def log_in_guest(request: Request) -> Response:
    engine = request.app.state.engine
    user = select(await json_body(request), ("auth", "identity", "password", "user"))
    holder = await guests.holder(engine.database, str(select(user, ("id",))))
    if not holder or not _same(str(user.get("password")), holder.secret):
        raise Unauthorised
    guest = await EngineHost(engine, holder.stack, holder.incarnation).guest()
    return reply({"token": _token_view(guest)}, 201, {"X-Subject-Token": guest.token})


@router.get(RESOURCE + "/metadata")
async def show_own_metadata(request: Request) -> Response:
    return reply({"metadata": await (await _admit(request)).metadata()})


@router.post(RESOURCE + "/signal")
async def signal_own_resource(request: Request) -> Response:
    await (await _admit(request)).signal(await json_body(request))
    return reply(None)


async def _admit(request: Request) -> GuestCall:
    engine, token, path = request.app.state.engine, request.headers.get("x-auth-token", ""), request.path_params
    holder = await guests.holder(engine.database, token.partition(".")[0])
    if not holder or not _same(token, token_for(holder.id, holder.secret)):
        raise Unauthorised
    own = holder.stack.project, holder.stack.id, holder.incarnation.name
    if (path["project"], path["stack_id"], path["resource_name"]) != own:
        raise Forbidden("A guest's token reaches only its own resource.")
    return GuestCall(engine, holder)


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


def _token_view(guest: Guest) -> JsonMap:
    now, domain = datetime.now(UTC), {"id": "stoker", "name": "stoker"}
    endpoints = [
        {"id": interface, "interface": interface, "region": REGION, "region_id": REGION, "url": guest.orchestration_url}
        for interface in ("public", "internal")
    ]
    return {
        "methods": ["password"],
        "issued_at": views.timestamp(now),
        "expires_at": views.timestamp(now + timedelta(hours=LOGIN_HOURS)),
        "user": {"id": guest.id, "name": guest.resource, "domain": domain},
        "project": {"id": guest.stack.project, "name": guest.stack.project, "domain": domain},
        "roles": [],
        "catalog": [{"id": "stoker", "name": "stoker", "type": "orchestration", "endpoints": endpoints}],
    }
