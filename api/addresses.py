"""The address by which the caller reached the API, from which links and redirects are built."""

import ipaddress
import re

from starlette.requests import Request

from stoker.schemas.settings import Settings

_FORWARDED_PAIR = re.compile(r'(\w+)="?([^";,]*)')


def root_url(request: Request, settings: Settings) -> str:
    """Scheme, host and path prefix. What a proxy says about them counts only if the operator trusts it."""
    headers = request.headers
    scheme, host, prefix = request.scope["scheme"], headers.get("host") or request.url.netloc, ""
    if f"{settings.public_url}/".startswith(f"https://{host}/"):  # or a redirect would take the token out of TLS
        scheme = "https"
    if settings.trusted_proxies and request.client and _is_trusted(request.client.host, settings):

        def first(name: str) -> str:  # in a chain of proxies, the one that faces the caller
            return headers.get(name, "").partition(",")[0].strip()

        standard = {key.lower(): value for key, value in _FORWARDED_PAIR.findall(first("forwarded"))}
        scheme = standard.get("proto") or first("x-forwarded-proto") or scheme
        host = standard.get("host") or first("x-forwarded-host") or host
        prefix = first("x-forwarded-prefix").rstrip("/")
    return f"{scheme}://{host}{prefix}"


def _is_trusted(peer: str, settings: Settings) -> bool:
    return any(ipaddress.ip_address(peer) in network for network in settings.trusted_proxies)
