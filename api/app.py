"""The application: its routes in the order in which they are tried, and how callers are known."""

from importlib.metadata import version

from fastapi import APIRouter, FastAPI, Request, Response
from starlette.routing import Match

from stoker.api.auth import Authenticator, shared_token
from stoker.api.cfn import routes as cfn
from stoker.api.middleware import Envelope
from stoker.api.openapi import complete
from stoker.api.pacing import Pacer
from stoker.api.replies import error_reply
from stoker.api.routes import (
    documents,
    drift,
    events,
    fleet,
    guests,
    handover,
    history,
    insight,
    language,
    lookups,
    operations,
    plans,
    previews,
    protection,
    resources,
    snapshots,
    software,
    stacks,
    system,
    takeovers,
    ui,
)
from stoker.engine.context import Engine
from stoker.engine.language import read_site
from stoker.schemas.errors import Invalid, Unavailable

ROUTERS: list[APIRouter] = [
    stacks.router,
    operations.router,
    previews.router,
    plans.router,
    insight.router,
    history.router,
    protection.router,
    drift.router,
    snapshots.router,
    handover.router,
    takeovers.router,
    resources.router,
    events.router,
    documents.router,
    language.router,
    software.router,
    guests.router,
    cfn.router,
    system.router,
    fleet.router,
    ui.router,
    lookups.router,  # last: it takes any word after /stacks/ for a name
]


def create_app(engine: Engine) -> FastAPI:
    try:
        read_site(engine.settings.environment_dir)  # a mistake in it should stop the start, not each request
    except (OSError, ValueError, Invalid) as error:
        raise Unavailable(f"Cannot use STOKER_ENVIRONMENT_DIR: {error}") from error
    app = FastAPI(title="Stoker", version=version("stoker"), docs_url=None, redoc_url=None, redirect_slashes=False)
    app.state.engine, app.state.pacer = engine, Pacer()
    app.state.authenticate = _authenticator(engine)
    app.router.routes.extend(route for router in ROUTERS for route in router.routes)
    app.openapi = lambda: complete(FastAPI.openapi(app))  # type: ignore[method-assign]
    app.add_exception_handler(404, _no_such_path)
    app.add_exception_handler(405, _other_method)
    app.add_middleware(Envelope)
    return app


def _authenticator(engine: Engine) -> Authenticator:
    settings = engine.settings
    if settings.auth == "keystone":
        from stoker.api.keystone import Keystone  # oslo.policy is slow to import, and token mode has no use for it

        if not settings.cloud:
            raise Unavailable("STOKER_AUTH=keystone needs STOKER_CLOUD, the service's own account in clouds.yaml.")
        return Keystone(engine.clouds)
    if settings.token is None:
        raise Unavailable("Set STOKER_TOKEN, or STOKER_AUTH=keystone: there is no mode without authentication.")
    return shared_token(settings.token.get_secret_value())


async def _no_such_path(request: Request, error: Exception) -> Response:
    return error_reply(404, "HTTPNotFound", "The resource could not be found.")


async def _other_method(request: Request, error: Exception) -> Response:
    allowed = ",".join(
        method
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE")
        if any(route.matches({**request.scope, "method": method})[0] is Match.FULL for route in request.app.routes)
    )
    if request.method == "OPTIONS":
        return Response(status_code=204, headers={"Allow": allowed})
    return error_reply(405, "HTTPMethodNotAllowed", f"This path takes {allowed}.", {"Allow": allowed})
