"""Any text, and any arguments of any function, are either validated or refused. Options are libFuzzer's."""

import asyncio
import contextlib
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["stoker"]):
    from stoker.engine.language import UNBUILT, make_goal
    from stoker.engine.review.validation import validate
    from stoker.resources.cloud import Clouds
    from stoker.resources.registry import type_places
    from stoker.schemas.errors import Refusal
    from stoker.schemas.goal import Identity
    from stoker.schemas.settings import Settings

import yaml

SETTINGS = Settings(database_url="postgresql://", secret_key="sixteen characters", fetch_public=False)
NO_CLOUD, LOOP = Clouds(SETTINGS).open(None), asyncio.new_event_loop()
TEXT = Path(__file__).with_name("everything.yaml").read_text()
TYPES = sorted(type_places())
ODD = [None, True, 0, -1, 1.5, 2**70, float("inf"), float("nan"), "", "\0", "\ud800", "{}", "%index%", "²", "a,b"]


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


SAMPLE = yaml.safe_load(TEXT)
WORDS = sorted({each for holder, key in places(SAMPLE) for each in (key, holder[key]) if isinstance(each, str)})


def copy(value):
    if isinstance(value, dict):
        return {key: copy(item) for key, item in value.items()}
    return [copy(item) for item in value] if isinstance(value, list) else value


def anything(data, parts, depth=0):
    size = range(data.ConsumeIntInRange(0, 3))
    match data.ConsumeIntInRange(0, 6 if depth < 3 else 4):
        case 0:
            return data.PickValueInList(ODD)
        case 1:
            return data.PickValueInList(WORDS)
        case 2:
            return data.PickValueInList(TYPES)
        case 3:
            return data.ConsumeUnicode(8)
        case 4:
            holder, key = data.PickValueInList(parts)
            return copy(holder[key])
        case 5:
            return [anything(data, parts, depth + 1) for _ in size]
    return {data.PickValueInList(WORDS): anything(data, parts, depth + 1) for _ in size}


def request(data):
    """Random bytes are hardly ever YAML, so the sample is spoilt instead: as text, or as data."""
    if data.ConsumeIntInRange(0, 7) == 0:
        start = data.ConsumeIntInRange(0, len(TEXT))
        text = TEXT[:start] + data.ConsumeUnicode(12) + TEXT[start + data.ConsumeIntInRange(0, 20) :]
        return {"template": text.partition("\ntemplate:\n")[2]}
    body = copy(SAMPLE)
    parts = [place for field in body.values() for place in places(field)]
    for _ in range(data.ConsumeIntInRange(0, 3)):
        holder, key = data.PickValueInList(parts)
        holder[key] = anything(data, parts)
    return body


async def compile_all(body):
    identity = Identity("project", "stack", "id")
    blueprint = await validate(make_goal(**body), identity, SETTINGS, NO_CLOUD, ignore_missing_services=True)
    blueprint.shown_parameters()
    for name in blueprint.outputs:
        blueprint.output(name, UNBUILT)


def try_one(data):
    with contextlib.suppress(Refusal):
        LOOP.run_until_complete(compile_all(request(atheris.FuzzedDataProvider(data))))


if __name__ == "__main__":
    LOOP.run_until_complete(compile_all(SAMPLE))  # as it stands it is sound, or little would be reached
    atheris.Setup(sys.argv, try_one)
    atheris.Fuzz()
