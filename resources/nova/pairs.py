"""Keys and values as Nova and Cinder keep them: metadata, extra specs and lists of projects."""

import json
from collections.abc import Collection
from contextlib import suppress
from urllib.parse import quote

from stoker.resources.contract import Existing
from stoker.resources.outcomes import Gone
from stoker.schemas.values import JsonMap


def as_text(pairs: JsonMap | None) -> dict[str, str]:
    """The services take only strings, so any other value goes as JSON."""
    return {key: value if isinstance(value, str) else json.dumps(value) for key, value in (pairs or {}).items()}


def as_specs(pairs: JsonMap | None) -> dict[str, str]:
    """Schedulers compare extra specs with Python's "True", which JSON would spell otherwise."""
    return {key: str(value) for key, value in (pairs or {}).items()}


def as_written(wanted: JsonMap | None, present: JsonMap) -> JsonMap | None:
    """For drift: the specs in the template's own words, if they are what the service holds."""
    return wanted if as_specs(wanted) == present else present


async def set_extra_specs(resource: Existing, service: str, url: str, wanted: JsonMap | None) -> None:
    """A POST only adds, so each key that is no longer wanted is deleted."""
    specs = as_specs(wanted)
    present = (await resource.cloud.get(service, url))["extra_specs"]
    for key in present.keys() - specs.keys():
        with suppress(Gone):
            await resource.cloud.delete(service, f"{url}/{quote(key, safe='')}")
    if specs.items() - present.items():
        await resource.cloud.post(service, url, {"extra_specs": specs})


def differences(present: Collection[str], wanted: Collection[str]) -> list[tuple[str, str]]:
    """What to "remove" and what to "add", in that order."""
    removals = [("remove", item) for item in present if item not in wanted]
    return removals + [("add", item) for item in dict.fromkeys(wanted) if item not in present]
