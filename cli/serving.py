"""The API on a socket, for as long as a `with` block lasts."""

import asyncio
import contextlib
import os
import socket
from collections.abc import AsyncIterator, Iterator

import uvicorn
from yarl import URL

from stoker.api.app import create_app
from stoker.cli.process import CannotStart
from stoker.engine.context import Engine
from stoker.engine.store import guests

DRAIN_SECONDS = 10


def listen(host: str, port: int) -> socket.socket:
    """Take the port before anything else starts, so that its number is known and a clash is reported at once."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
        raise CannotStart(f"cannot listen on {host} port {port}: {cause}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)  # connections inherit it
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return str(URL.build(scheme="http", host={"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port=port))


class _Server(uvicorn.Server):
    """Leaves signals to the process, says when it is ready, and rests when it is idle."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.ready: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.stopping = asyncio.Event()

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self.ready.set_result(None)

    async def main_loop(self) -> None:
        """Uvicorn's own wakes ten times a second to see whether it should stop. Its tick 0 renews the Date header."""
        while not self.stopping.is_set():
            await self.on_tick(0)
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self.stopping.wait(), 1)


@contextlib.asynccontextmanager
async def serving(engine: Engine, listener: socket.socket) -> AsyncIterator[None]:
    """On the way out, new connections are refused and requests under way are answered."""
    await guests.announce(engine.database, url_of(listener))
    server = _Server(
        uvicorn.Config(
            create_app(engine),
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            proxy_headers=False,  # the API reads them itself, and only from STOKER_TRUSTED_PROXIES
            timeout_keep_alive=75,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
    )
    running = asyncio.create_task(server.serve([listener]))
    try:
        await asyncio.wait([running, server.ready], return_when=asyncio.FIRST_COMPLETED)
        if running.done():
            raise CannotStart("the API did not start")
        yield
    finally:
        server.stopping.set()
        await running
