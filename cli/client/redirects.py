"""urllib sends a request's headers, and so the token, wherever a redirect points."""

from typing import Any
from urllib.parse import urlsplit
from urllib.request import HTTPRedirectHandler, Request


class SameServer(HTTPRedirectHandler):
    """Follows only the path. A server that knows nothing of its TLS proxy redirects to plain HTTP."""

    def redirect_request(self, req: Request, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Request | None:
        here = urlsplit(req.full_url)
        there = urlsplit(newurl)._replace(scheme=here.scheme, netloc=here.netloc)
        return super().redirect_request(req, fp, code, msg, headers, there.geturl())
