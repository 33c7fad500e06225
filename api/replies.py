"""Answers as they go on the wire: ready-made JSON, and errors in the format that Heat's clients parse."""

import traceback
from collections.abc import Mapping
from http import HTTPStatus

import structlog
from pydantic_core import to_json
from starlette.requests import ClientDisconnect
from starlette.responses import Response

from stoker.engine.store.database import OUTAGES
from stoker.resources.outcomes import Failed, Transient
from stoker.schemas.errors import Busy, Forbidden, Invalid, NotFound, Refusal, Unavailable
from stoker.schemas.values import Json, JsonMap

log = structlog.get_logger()


class BadRequest(Refusal):
    kind = "HTTPBadRequest"


class Unauthorised(Refusal):
    kind = "HTTPUnauthorized"

    def __init__(self, challenge: str = "Token") -> None:
        super().__init__("The request needs a valid X-Auth-Token.")
        self.challenge = challenge


_STATUS: Mapping[type[Refusal], int] = {Unauthorised: 401, Forbidden: 403, NotFound: 404, Busy: 409}


def reply(body: Json, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    return Response(to_json(body), status, headers, "application/json")


def notice(status: int, message: str, headers: Mapping[str, str] | None = None) -> Response:
    """The small body that goes with a 202 or a redirect."""
    title = HTTPStatus(status).phrase
    return reply({"code": f"{status} {title}", "title": title, "message": message}, status, headers)


def error_reply(
    status: int, kind: str, message: str, headers: Mapping[str, str] | None = None, **details: Json
) -> Response:
    known = HTTPStatus(status)
    error = {"type": kind, "message": message, "traceback": None, **details}
    body = {"code": status, "title": known.phrase, "explanation": f"{known.description}.", "error": error}
    return reply(body, status, headers)


def status_of(refusal: Refusal) -> int:
    return next((status for kind, status in _STATUS.items() if isinstance(refusal, kind)), 400)


def reply_to_error(error: Exception) -> Response:
    """Only messages that were written for the caller are passed on. Anything else goes to the log."""
    if isinstance(error, Unauthorised):
        return error_reply(401, error.kind, str(error), {"WWW-Authenticate": error.challenge})
    if isinstance(error, Invalid):
        return error_reply(400, error.kind, str(error), problems=_problems(error))
    if isinstance(error, Refusal):
        return error_reply(status_of(error), error.kind, str(error))
    if isinstance(error, ClientDisconnect):
        return error_reply(400, BadRequest.kind, "The request ended before its body did.")
    if isinstance(error, Transient):
        return _try_later(str(error))
    if isinstance(error, Failed):
        return error_reply(400, "ResourceFailure", str(error))
    if isinstance(error, (Unavailable, *OUTAGES)):
        log.warning("request failed for want of the database", error=repr(error))
        return _try_later("The service cannot reach its database. Try again shortly.")
    # The error's own text may quote a hidden value.
    log.error("request failed", error=type(error).__name__, at="".join(traceback.format_tb(error.__traceback__, -8)))
    return error_reply(500, "InternalError", "The request failed. The operator's log says where, under its id.")


def _try_later(message: str) -> Response:
    return error_reply(503, "HTTPServiceUnavailable", message, {"Retry-After": "1"})


def _problems(error: Invalid) -> list[JsonMap]:
    return [
        {"cause": each.cause, "file": each.file, "path": each.path, "line": each.line}
        | ({"given_at": each.given_at} if each.given_at else {})
        for each in error.problems
    ]
