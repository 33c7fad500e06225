"""Fetches a document from a URL that a user gave, without letting the user reach the operator's networks."""

import ipaddress
import socket
from typing import TYPE_CHECKING, Any

from stoker.resources.cloud.errors import Reply
from stoker.resources.outcomes import Failed, Transient
from stoker.schemas.settings import Settings

if TYPE_CHECKING:
    from aiohttp import AddrInfoType
    from aiohttp.abc import AbstractResolver

_NAT64 = ipaddress.ip_network("64:ff9b::/96")


def may_reach(text: str, settings: Settings) -> bool:
    try:
        address = ipaddress.ip_address(text)
    except ValueError:  # such as "127.1", which the system would go on to interpret
        return False
    if isinstance(address, ipaddress.IPv6Address):
        translated = ipaddress.IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    public = address.is_global and not address.is_multicast
    return (public and settings.fetch_public) or any(address in network for network in settings.fetch_networks)


async def fetch(url: str, settings: Settings, resolver: "AbstractResolver | None" = None) -> str:
    """Raises Failed, in words that repeat nothing that the other end said."""
    try:
        reply = await exchange("GET", url, settings, resolver)
        if reply.status != 200:
            raise Failed(f"the answer had status {reply.status}")
        return str(reply.body.decode())
    except UnicodeDecodeError:
        raise Failed(f"Could not fetch {url}: it is not UTF-8 text.") from None
    except Failed as error:
        raise Failed(f"Could not fetch {url}: {error}.") from error


async def exchange(
    method: str, url: str, settings: Settings, resolver: "AbstractResolver | None" = None, **options: Any
) -> Reply:
    """One request, with aiohttp's `options`, under the address policy. The body of the reply is bytes."""
    import aiohttp

    refused = False

    def open_socket(info: "AddrInfoType") -> socket.socket:
        """Every connection starts here, after the name is resolved, so no redirect or second answer gets round it."""
        nonlocal refused
        family, kind, protocol, _, address = info
        if not may_reach(str(address[0]), settings):
            refused = True
            raise PermissionError
        return socket.socket(family, kind, protocol)

    if not url.lower().startswith(("http://", "https://")):
        raise Failed("Invalid URL scheme; only http and https are fetched")
    if not settings.fetch_public and not settings.fetch_networks:  # not even a name is looked up
        raise Failed("fetching is turned off (STOKER_FETCH_PUBLIC)")
    body = bytearray()
    try:
        async with (
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(resolver=resolver, socket_factory=open_socket),
                timeout=aiohttp.ClientTimeout(total=settings.fetch_seconds),
                headers={"User-Agent": "stoker", "Accept-Encoding": "identity"},
                auto_decompress=False,
            ) as session,
            session.request(method, url, **options) as response,
        ):
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > settings.max_request_bytes:
                    raise Failed(f"it is over {settings.max_request_bytes} bytes (STOKER_MAX_REQUEST_BYTES)")
    except aiohttp.ClientConnectorCertificateError as error:
        raise Failed("its certificate is not trusted") from error
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        if refused:
            raise Failed("its address is not allowed (STOKER_FETCH_NETWORKS)") from error
        raise Transient("there was no usable answer") from error
    return Reply(response.status, response.headers, bytes(body))
