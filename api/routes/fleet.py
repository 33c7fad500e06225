"""For operators: the backlog, the broker and the workers, as JSON and as metrics."""

import asyncio
from dataclasses import asdict

from fastapi import Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from stoker.api import views
from stoker.api.call import Call
from stoker.api.replies import error_reply, notice, reply
from stoker.api.routing import Router
from stoker.engine.context import Engine
from stoker.engine.reporting.gauges import Gauges
from stoker.engine.reporting.metrics import NEEDS_TOKEN, may_scrape
from stoker.engine.reporting.status import FleetStatus, read_status
from stoker.engine.store import housekeeping
from stoker.engine.store.database import OUTAGES
from stoker.resources.cloud.sharing import Shared
from stoker.schemas.errors import NotFound, NotSupported

router = Router()

DEAD_LETTERS_SHOWN = 100
SCRAPE_SECONDS = 8  # Prometheus gives up after ten, and would then blame the API for a database that hangs

_scrapes: Shared[FleetStatus] = Shared(8, 1)  # scrapes within one second share a query


@router.serve("GET", "/status", "service:index")
async def show_status(call: Call) -> Response:
    """`problems` is empty while work is flowing."""
    status = await read_status(call.engine)
    workers = [worker._asdict() for worker in status.workers]
    return reply({"problems": [*status.problems()], "tasks": status.tasks, "queues": status.queues, "workers": workers})


@router.serve("GET", "/dead_letters", "service:manage")
async def list_dead_letters(call: Call) -> Response:
    """The oldest hundred. They stay in their queue."""
    return reply({"dead_letters": await call.engine.queue.dead_letters(DEAD_LETTERS_SHOWN)})


@router.serve("POST", "/dead_letters/requeue", "service:manage")
async def requeue_dead_letters(call: Call) -> Response:
    """Those that hold no task ids are dropped."""
    return reply(asdict(await call.engine.queue.requeue_dead_letters()))


@router.serve("GET", "/services", "service:index")
async def list_workers(call: Call) -> Response:
    return reply({"services": [views.worker(each) for each in await housekeeping.workers(call.engine.database)]})


@router.serve("POST", "/services/{worker_id}/drain", "service:manage", status=202)
async def drain_worker(call: Call) -> Response:
    """At its next heartbeat the worker does what it does on SIGTERM: it finishes its steps, and exits."""
    if not call.engine.settings.amqp_url:
        raise NotSupported("This Stoker is one process, which would stop with its worker. Send it SIGTERM instead.")
    if not await housekeeping.ask_to_drain(call.engine.database, call.path["worker_id"]):
        raise NotFound(f"The worker ({call.path['worker_id']}) could not be found.")
    return notice(202, "The worker will finish the steps in hand, and exit.")


@router.get("/metrics", tags=["fleet"])
async def show_metrics(request: Request) -> Response:
    """For Prometheus: this process's own counts, and the state of the whole cluster."""
    engine: Engine = request.app.state.engine
    if not may_scrape(engine.settings, request.headers.get("authorization", "")):
        return error_reply(401, "HTTPUnauthorized", NEEDS_TOKEN, {"WWW-Authenticate": "Bearer"})
    try:
        status = await _scrapes.get(engine, lambda: asyncio.wait_for(read_status(engine), SCRAPE_SECONDS))
    except OUTAGES:
        status = None
    return Response(generate_latest() + generate_latest(Gauges(status)), media_type=CONTENT_TYPE_PLAIN_0_0_4)
