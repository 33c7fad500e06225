"""The custom constraints that need no cloud. Each returns whether a text has its format, or raises ValueError."""

import ipaddress
import json
import re
import zoneinfo
from collections.abc import Callable
from datetime import UTC, datetime

from stoker.engine.language.faults import Fault
from stoker.schemas.values import Json

MAC = re.compile(r"(?i)\w\w?([:-])\w\w?(\1\w\w?){4}|\w{1,4}([:.-])\w{1,4}\3\w{1,4}|\w{5,6}[:-]\w{5,6}|\w{11,12}")
LABEL = re.compile(r"(?i)(?!-)[a-z0-9-]{1,63}(?<!-)")
CRON_RANGES = [(0, 59), (0, 23), (1, 31), (1, 12), (0, 7), (0, 59), (1970, 2099)]
CRON_WORDS = re.compile(r"(?i)jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun|^l$|^l(?=\d)")
CRON_ALIASES = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")


def _cidr(text: str) -> bool:
    return "/" in text and bool(ipaddress.ip_interface(text))


def _mac(text: str) -> bool:
    return bool(MAC.fullmatch(text) and re.fullmatch(r"[0-9a-fA-F:.-]+", text))


def _dns_name(text: str) -> bool:
    labels = text.removesuffix(".").split(".")
    numeric_end = text.endswith(".") and len(labels) > 1 and labels[-1].isdigit()  # else a domain may follow
    return not text or (len(text) <= 255 and all(map(LABEL.fullmatch, labels)) and not numeric_end)


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _cron(text: str) -> bool:
    fields = text.split()
    if len(fields) not in (5, 6, 7):
        return text in ("", *CRON_ALIASES)
    for field, (low, high) in zip(fields, CRON_RANGES, strict=False):
        for item in field.split(","):
            span, step = re.split("[/#]", item, maxsplit=1) if re.search("[/#]", item) else (item, "1")
            ends = [] if span in ("*", "?") else CRON_WORDS.sub(str(low), span).split("-", 1)
            if int(step) < 1 or not all(low <= int(end) <= high for end in ends):
                return False
    return True


FORMATS: dict[str, tuple[str, Callable[[str], object]]] = {
    "ip_addr": ("an IP address", ipaddress.ip_address),
    "net_cidr": ("a network in CIDR form", _cidr),
    "ip_or_cidr": ("an IP address or a network in CIDR form", ipaddress.ip_interface),
    "mac_addr": ("a MAC address", _mac),
    "dns_name": ("a DNS name", _dns_name),
    "rel_dns_name": ("a DNS name without a final dot", lambda text: _dns_name(text) and not text.endswith(".")),
    "dns_domain": ("a DNS domain with a final dot", lambda text: _dns_name(text) and text[-1:] in ("", ".")),
    "iso_8601": ("a time in ISO 8601 form", _moment),
    "expiration": ("a time in the future", lambda text: not text or _moment(text) > datetime.now(UTC)),
    "cron_expression": ("a cron expression", _cron),
    "timezone": ("a time zone", lambda text: not text or zoneinfo.ZoneInfo(text)),
    "json_string": ("JSON text", lambda text: not text or [json.loads(text)]),
}


def check_format(name: str, value: Json) -> None:
    """A name that is not a format passes: it is looked up in the cloud."""
    if name not in FORMATS:
        return
    noun, passes = FORMATS[name]
    try:
        if isinstance(value, str) and passes(value):
            return
    except (ValueError, LookupError, OSError, RecursionError):
        pass
    raise Fault(f"{{}} is not {noun}.", value)
