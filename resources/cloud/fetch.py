"""Fetches a document from a URL that a user gave, without letting the user reach the operator's networks."""

import ipaddress
import socket
from typing import TYPE_CHECKING

from stoker.resources.outcomes import Failed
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

    def failure(cause: str) -> Failed:
        return Failed(f"Could not fetch {url}: {cause}.")

    if not url.lower().startswith(("http://", "https://")):
        raise failure("Invalid URL scheme; only http and https are fetched")
    if not settings.fetch_public and not settings.fetch_networks:  # not even a name is looked up
        raise failure("fetching is turned off (STOKER_FETCH_PUBLIC)")
    body = bytearray()
    try:
        async with (
            aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(resolver=resolver, socket_factory=open_socket),
                timeout=aiohttp.ClientTimeout(total=settings.fetch_seconds),
                headers={"User-Agent": "stoker", "Accept-Encoding": "identity"},
                auto_decompress=False,
            ) as session,
            session.get(url) as response,
        ):
            if response.status != 200:
                raise failure(f"the answer had status {response.status}")
            async for chunk in response.content.iter_any():
                body += chunk
                if len(body) > settings.max_request_bytes:
                    raise failure(f"it is over {settings.max_request_bytes} bytes (STOKER_MAX_REQUEST_BYTES)")
    except (aiohttp.ClientError, TimeoutError, ValueError) as error:
        denied = "its address is not allowed (STOKER_FETCH_NETWORKS)"
        raise failure(denied if refused else "there was no usable answer") from error
    try:
        return body.decode()
    except UnicodeDecodeError:
        raise failure("it is not UTF-8 text") from None
