"""A loopback relay in front of a server, so that a test can take that server away from some of its clients."""

import asyncio
import contextlib

from yarl import URL

_USUAL_PORTS = {"amqp": 5672, "amqps": 5671, "postgres": 5432, "postgresql": 5432}


class Proxy(contextlib.AbstractAsyncContextManager):
    def __init__(self, server_url):
        self._server_url = URL(server_url)
        self._port, self._listener, self._ends = 0, None, set()
        self._unanswered, self._swallowed = None, asyncio.Event()

    @property
    def url(self):
        return str(self._server_url.with_host("127.0.0.1").with_port(self._port))

    async def __aenter__(self):
        await self.mend()
        return self

    async def __aexit__(self, *_error):
        self.cut()

    def cut(self):
        """Break every connection and refuse new ones."""
        self._listener.close()
        for end in list(self._ends):
            end.transport.abort()

    def swallow_reply_to(self, words):
        """The next request with these bytes reaches the server, and is never answered. The event tells of that."""
        self._unanswered = words
        return self._swallowed

    async def mend(self):
        self._listener = await asyncio.start_server(self._relay, "127.0.0.1", self._port)
        self._port = self._listener.sockets[0].getsockname()[1]

    async def _relay(self, from_client, to_client):
        port = self._server_url.port or _USUAL_PORTS[self._server_url.scheme]
        self._ends.add(to_client)
        from_server, to_server = await asyncio.open_connection(self._server_url.host, port)
        deaf = False

        def request(data):
            nonlocal deaf
            if self._unanswered and self._unanswered in data:
                deaf, self._unanswered = True, None
            return data

        def reply(data):
            if deaf:
                self._swallowed.set()
            return b"" if deaf else data

        await asyncio.gather(_pipe(from_client, to_server, request), _pipe(from_server, to_client, reply))
        self._ends.discard(to_client)


async def _pipe(reader, writer, passed_on):
    with contextlib.suppress(OSError), contextlib.closing(writer):
        while data := await reader.read(2**16):
            writer.write(passed_on(data))
            await writer.drain()
