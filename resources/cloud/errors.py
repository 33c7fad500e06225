"""Turns a service's refusal into the outcome that tells the engine what to do."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from http import HTTPStatus

from stoker.resources.outcomes import Conflict, Failed, Gone, Transient
from stoker.schemas.values import Json

REASON_LIMIT = 2000
_REASON_KEYS = ("message", "error_message", "faultstring", "description", "detail")
_QUOTA = re.compile(r"quota|OverLimit", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]  # looked up without regard to case
    body: Json  # parsed if it came as JSON, else text; None if empty


class Refused(Failed):
    """An answer other than success. The kinds below are also the outcome that the status stands for."""

    status: int = 0
    code: str = ""  # the service's own name for the error, such as "SubnetInUse"
    body: Json = None


class _Gone(Gone, Refused): ...


class _Conflict(Conflict, Refused): ...


class _Transient(Transient, Refused): ...


def refusal(service: str, reply: Reply, *, absence_is_gone: bool) -> Refused:
    reason, code = _explanation(reply.body)
    request_id = reply.headers.get("X-OpenStack-Request-Id") or reply.headers.get("X-Compute-Request-Id")
    source = ", ".join(filter(None, [f"{service} answered {reply.status}", request_id]))
    message = f"{f'{code}: ' if code else ''}{reason[:REASON_LIMIT]} ({source})".strip()
    wait = retry_after(reply)
    error: Refused
    if reply.status == HTTPStatus.NOT_FOUND and absence_is_gone:
        error = _Gone(message)
    elif reply.status == HTTPStatus.CONFLICT and not _QUOTA.search(code):
        error = _Conflict(message)
    elif reply.status in (408, 429, 500, 502, 503, 504) or (reply.status == 413 and wait):
        error = _Transient(message, wait)
    else:
        error = Refused(message)
    error.status, error.code, error.body = reply.status, code, reply.body
    return error


def retry_after(reply: Reply) -> float | None:
    """The header holds either seconds or a date."""
    text = reply.headers.get("Retry-After", "")
    try:
        return float(text) if text[:1].isdigit() else max(0, (_date(text) - datetime.now(UTC)).total_seconds())
    except ValueError:
        return None


def _date(text: str) -> datetime:
    return parsedate_to_datetime(text).astimezone(UTC)


def _explanation(body: Json) -> tuple[str, str]:
    """The reason and the error's name. Each service nests them under a key of its own."""
    if isinstance(body, str):
        return " ".join(re.sub(r"<[^>]*>", " ", body).split()), ""
    if isinstance(body, list):
        return _explanation(body[0] if body else None)
    if not isinstance(body, dict):
        return "", ""
    for inner in body.values():
        first = inner[0] if isinstance(inner, list) and inner else inner
        if isinstance(first, dict) and (found := _explanation(first))[0]:  # a list of words is a path, not a reason
            return found
    reason = next((body[key] for key in _REASON_KEYS if isinstance(body.get(key), str)), "")
    return _explanation(reason)[0] if "<br" in reason else reason, str(body.get("type") or body.get("error_name") or "")
