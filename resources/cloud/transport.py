"""One HTTP exchange, over the process's pool of connections."""

import json
import ssl
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from types import SimpleNamespace

import aiohttp
from prometheus_client import Counter, Histogram

from stoker.resources.cloud.errors import Reply
from stoker.resources.cloud.limiter import Limiter
from stoker.resources.outcomes import Failed, Transient
from stoker.schemas.values import Json, JsonMap

PRESSURE = frozenset({429, 502, 503, 504})

CALLS = Counter("stoker_cloud_calls", "Calls to the cloud. With no answer the status is none.", ["service", "status"])
CALL_SECONDS = Histogram(
    "stoker_cloud_call_seconds", "Calls to the cloud.", ["service"], buckets=(0.025, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)
)


class Transport:
    def __init__(self, tls: ssl.SSLContext | bool, concurrency: int, timeout: float) -> None:
        # Servers drop idle connections after five seconds. A create sent down a dying one has an unknown outcome.
        connector = aiohttp.TCPConnector(ssl=tls, limit=0, keepalive_timeout=4)
        last_moment = aiohttp.TraceConfig()
        last_moment.on_request_headers_sent.append(_ask_guard)
        self._session = aiohttp.ClientSession(
            connector=connector,
            timeout=aiohttp.ClientTimeout(total=timeout, sock_connect=10),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"Accept": "application/json", "User-Agent": "stoker"},
            middlewares=[_only_once],
            trace_configs=[last_moment],
        )
        self._limiters: defaultdict[str, Limiter] = defaultdict(lambda: Limiter(concurrency))

    async def close(self) -> None:
        await self._session.close()

    async def send(
        self,
        service: str,
        method: str,
        url: str,
        headers: Mapping[str, str],
        body: Json = None,
        query: JsonMap | None = None,
        guard: Callable[[], None] | None = None,
    ) -> Reply:
        """Bytes go as they are, and any other body as JSON. A redirect is not followed: it would get the token."""
        if body is not None and not isinstance(body, bytes):
            body, headers = json.dumps(body).encode(), {"Content-Type": "application/json", **headers}
        limiter = self._limiters[service]
        turn = await limiter.acquire()
        pressure, began = False, time.perf_counter()
        try:
            async with self._session.request(
                method,
                url,
                data=body,
                params=_pairs(query or {}),
                headers=headers,
                allow_redirects=False,
                trace_request_ctx=guard,
            ) as response:
                pressure = response.status in PRESSURE
                text = await response.text(errors="replace")
                content = json.loads(text) if text and response.content_type.endswith("json") else text
                _count(service, str(response.status), began)
                return Reply(response.status, response.headers, content if text else None)
        except aiohttp.ClientConnectorCertificateError as error:
            _count(service, "none", began)
            raise Failed(f"The {service} service's certificate is not trusted: {error.certificate_error}") from error
        except (aiohttp.ClientError, TimeoutError, json.JSONDecodeError) as error:
            pressure = isinstance(error, TimeoutError)
            _count(service, "none", began)
            raise Transient(f"The {service} service did not answer: {str(error) or 'timed out'}") from error
        finally:
            limiter.release(turn, pressure=pressure)


async def _ask_guard(_session: aiohttp.ClientSession, context: SimpleNamespace, _request: object) -> None:
    """Connecting can take as long as a lease lasts. This signal comes after it, and before anything is written."""
    if guard := context.trace_request_ctx:
        guard()


async def _only_once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """After these two errors aiohttp repeats a PUT or a DELETE, and the second answer would hide what the first did."""
    try:
        return await send(request)
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        if request.method == "GET" or isinstance(error, aiohttp.ClientConnectorError):
            raise
        raise aiohttp.ClientError(str(error)) from error


def _count(service: str, status: str, began: float) -> None:
    CALLS.labels(service, status).inc()
    CALL_SECONDS.labels(service).observe(time.perf_counter() - began)


def _pairs(query: JsonMap) -> list[tuple[str, str]]:
    """A list repeats its key, and None leaves it out."""
    return [
        (key, str(item))
        for key, value in query.items()
        for item in (value if isinstance(value, list | tuple) else [value])
        if item is not None
    ]
