"""Templates that a goal names by URL. They are fetched once, with the request, and from then on are among its files."""

import asyncio
import re
from collections.abc import Iterator

from pydantic_core import to_json

from stoker.api.call import Call
from stoker.engine.language import parse_template
from stoker.engine.language.registry import is_template_file
from stoker.resources.cloud.fetch import fetch
from stoker.resources.outcomes import Failed
from stoker.schemas.errors import Invalid, OverLimit, Problem
from stoker.schemas.goal import Goal
from stoker.schemas.values import Json, JsonMap, leaves

MOST_FETCHES = 100

_URL = re.compile(r"https?://[^\s\"'\\]+")


async def fetch_linked(call: Call, goal: Goal) -> dict[str, str]:
    if not await call.digest(lambda: _mentions_other_templates(goal)):
        return {}
    settings, given = call.engine.settings, goal.files.data
    registered = set(_template_names(leaves(goal.environment.data.get("resource_registry"))))
    used = set(_template_names(_types_in(goal.template.data)))
    waiting, seen, fetched = used | registered, set[str](), dict[str, str]()
    while waiting:
        seen.add(name := waiting.pop())
        if name not in given and name.startswith(("http://", "https://")):
            try:
                fetched[name] = await fetch(name, settings)
            except Failed as error:
                if name in registered:  # it may never be used; if it is, validation says that it is missing
                    continue
                raise Invalid([Problem(f"Could not fetch remote template: {error}")]) from error
            if len(fetched) > MOST_FETCHES or sum(map(len, fetched.values())) > settings.max_request_bytes:
                raise OverLimit(
                    f"Request limit exceeded: over {MOST_FETCHES} templates, or STOKER_MAX_REQUEST_BYTES, to fetch."
                )
        if text := fetched.get(name) or given.get(name):
            waiting |= await asyncio.to_thread(_named_by, text, name) - seen
    return fetched


def _mentions_other_templates(goal: Goal) -> bool:
    """A quick look that spares nearly every request the parsing of its files."""
    text = to_json([goal.template.data, goal.environment.data, goal.files.data]).decode()
    return any((".yaml" in url or ".template" in url) and url not in goal.files.data for url in _URL.findall(text))


def _named_by(text: str | JsonMap, name: str) -> set[str]:
    try:
        return set(_template_names(_types_in(parse_template(text, name).data)))
    except Invalid:
        return set()  # validation reports it, with whatever else is wrong


def _template_names(values: Iterator[Json]) -> Iterator[str]:
    return (value for value in values if isinstance(value, str) and is_template_file(value))


def _types_in(value: Json) -> Iterator[Json]:
    """Types stand under `type` at any depth, since groups hold definitions, and in a list of `resources`."""
    if isinstance(value, dict):
        yield value.get("type") or value.get("Type")
        if isinstance(value.get("resources"), list):
            yield from value["resources"]
        value = list(value.values())
    for item in value if isinstance(value, list) else ():
        yield from _types_in(item)
