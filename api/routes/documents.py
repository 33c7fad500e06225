"""A stack's template, environment and files, with hidden values masked."""

import asyncio
import json
from collections.abc import Collection, Sequence

from fastapi import Response

from stoker.api.call import Call
from stoker.api.replies import reply
from stoker.api.routing import STACK, Router
from stoker.engine.language import Blueprint, parse_environment, shown_environment
from stoker.schemas.errors import Invalid
from stoker.schemas.records import Stack
from stoker.schemas.values import MASK, Json, JsonMap

router = Router()

_SECTIONS_WITH_VALUES = ("parameters", "parameter_defaults")
_KEYS_WITH_VALUES = ("properties", "metadata", "value", "default")


@router.serve("GET", STACK + "/template", "stacks:template")
async def show_template(call: Call) -> Response:
    """As it was given. In one that was generated from hidden values, such as a group's, every value is masked."""
    return reply(await shown_template(call, await call.stack(deleted=True)))


@router.serve("GET", STACK + "/environment", "stacks:environment")
async def show_environment(call: Call) -> Response:
    stack = await call.stack(deleted=True)
    environment = await asyncio.to_thread(shown_environment, await call.reader.blueprint(stack))
    return reply(_masked(environment, await _hidden_at_root(call, stack)))


@router.serve("GET", STACK + "/files", "stacks:files")
async def show_files(call: Call) -> Response:
    """Environment files are among them, and one that sets a hidden parameter is shown with that masked."""
    stack = await call.stack(deleted=True)
    files, hidden = (await call.reader.blueprint(stack)).goal.files.data, await _hidden_at_root(call, stack)
    return reply(await asyncio.to_thread(lambda: {name: _shown_file(text, hidden) for name, text in files.items()}))


async def _hidden_at_root(call: Call, stack: Stack) -> set[str]:
    """Defaults and files pass down a tree unchanged, also to stacks that know nothing of those parameters."""
    return await asyncio.to_thread(
        _hidden, await call.reader.blueprint(await call.reader.stack(stack.root_id) or stack)
    )


def shown_side_by_side(roots: Sequence[Blueprint]) -> list[JsonMap]:
    """The documents of each revision by name. What one of them hides is masked in all."""
    hidden = {name for blueprint in roots for name in _hidden(blueprint)}
    return [
        {
            "template": blueprint.goal.template.data,
            "environment": {key: it for key, it in _masked(shown_environment(blueprint), hidden).items() if it},
            **{f"file {name}": _shown_file(text, hidden) for name, text in blueprint.goal.files.data.items()},
        }
        for blueprint in roots
    ]


def _hidden(blueprint: Blueprint) -> set[str]:
    shown = shown_environment(blueprint)
    values = [*blueprint.shown_parameters().items(), *shown["parameter_defaults"].items()]
    return {name for name, value in values if value == MASK}


def _masked(environment: JsonMap, hidden: Collection[str]) -> JsonMap:
    return environment | {
        section: {name: MASK if name in hidden else value for name, value in environment[section].items()}
        for section in _SECTIONS_WITH_VALUES
        if environment.get(section)
    }


def _shown_file(text: Json, hidden: Collection[str]) -> Json:
    try:
        environment = parse_environment(text).data if hidden and "parameter" in str(text) else {}
    except Invalid:
        return text
    masked = _masked(environment, hidden)
    return text if masked == environment else json.dumps(masked, indent=2)


async def shown_template(call: Call, stack: Stack) -> JsonMap:
    goal = (await call.reader.blueprint(stack)).goal
    return _without_values(goal.template.data) if goal.hidden_template else goal.template.data


def _without_values(template: JsonMap) -> JsonMap:
    def mask(key: str, value: Json) -> Json:
        if key.lower() not in _KEYS_WITH_VALUES:
            return value
        return dict.fromkeys(value, MASK) if key.lower() == "properties" and isinstance(value, dict) else MASK

    def entries(section: JsonMap) -> JsonMap:
        return {name: {key: mask(key, value) for key, value in entry.items()} for name, entry in section.items()}

    return {
        name: entries(section) if name.lower() in ("resources", "outputs", "parameters") and section else section
        for name, section in template.items()
    }
