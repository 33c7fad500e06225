"""A worker's port: /metrics for Prometheus, and /healthz for a probe. The API serves its own."""

import contextlib
from collections.abc import AsyncIterator

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from stoker.cli.process import CannotStart
from stoker.engine.reporting.metrics import NEEDS_TOKEN, may_scrape
from stoker.schemas.settings import Settings


@contextlib.asynccontextmanager
async def serving_metrics(settings: Settings, host: str, port: int) -> AsyncIterator[None]:
    async def show_metrics(request: web.Request) -> web.Response:
        if not may_scrape(settings, request.headers.get("Authorization", "")):
            raise web.HTTPUnauthorized(text=NEEDS_TOKEN, headers={"WWW-Authenticate": "Bearer"})
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    async def is_alive(_request: web.Request) -> web.Response:
        return web.json_response({"alive": True})

    app = web.Application()
    app.add_routes([web.get("/metrics", show_metrics), web.get("/healthz", is_alive)])
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    try:
        await web.TCPSite(runner, host, port).start()
    except OSError as error:
        raise CannotStart(f"cannot listen on {host} port {port}: {error.strerror}") from None
    try:
        yield
    finally:
        await runner.cleanup()
