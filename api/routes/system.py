"""The service itself: its versions and its health."""

from fastapi import Request, Response

from stoker.api.addresses import root_url
from stoker.api.call import Call
from stoker.api.replies import reply
from stoker.api.routing import Router
from stoker.engine.context import Engine

router = Router()


@router.get("/", status_code=300, tags=["system"])
async def list_versions(request: Request) -> Response:
    link = {"rel": "self", "href": root_url(request, request.app.state.engine.settings) + "/v1/"}
    return reply({"versions": [{"id": "v1.0", "status": "CURRENT", "links": [link]}]}, 300)


@router.get("/healthz", tags=["system"])
async def is_alive() -> Response:
    """The process answers."""
    return reply({"alive": True})


@router.get("/readyz", tags=["system"])
async def is_ready(request: Request) -> Response:
    """503 without the database. A lost broker is only reported: workers find their tasks without it, more slowly."""
    engine: Engine = request.app.state.engine
    database = await engine.database.healthy()
    return reply({"database": database, "broker": engine.queue.healthy()}, 200 if database else 503)


@router.serve("GET", "/build_info", "build_info:build_info")
async def show_build(call: Call) -> Response:
    revision = {"revision": call.request.app.version}
    return reply({"api": revision, "engine": revision})
