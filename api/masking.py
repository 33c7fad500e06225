"""Templates, environments and files as they are shown: with hidden values masked. Pure."""

import json
from collections.abc import Collection, Sequence

from stoker.engine.language import Blueprint, parse_environment, shown_environment
from stoker.schemas.errors import Invalid
from stoker.schemas.goal import Goal
from stoker.schemas.values import MASK, Json, JsonMap

_SECTIONS_WITH_VALUES = ("parameters", "parameter_defaults")
_KEYS_WITH_VALUES = ("properties", "metadata", "value", "default")


def shown_side_by_side(roots: Sequence[Blueprint]) -> list[JsonMap]:
    """The documents of each revision by name. What one of them hides is masked in all."""
    hidden = {name for blueprint in roots for name in hidden_names(blueprint)}
    return [
        {
            "template": blueprint.goal.template.data,
            "environment": {
                key: it for key, it in masked_environment(shown_environment(blueprint), hidden).items() if it
            },
            **{f"file {name}": shown_file(text, hidden) for name, text in blueprint.goal.files.data.items()},
        }
        for blueprint in roots
    ]


def hidden_names(blueprint: Blueprint) -> set[str]:
    shown = shown_environment(blueprint)
    values = [*blueprint.shown_parameters().items(), *shown["parameter_defaults"].items()]
    return {name for name, value in values if value == MASK}


def masked_environment(environment: JsonMap, hidden: Collection[str]) -> JsonMap:
    return environment | {
        section: {name: MASK if name in hidden else value for name, value in environment[section].items()}
        for section in _SECTIONS_WITH_VALUES
        if environment.get(section)
    }


def shown_file(text: Json, hidden: Collection[str]) -> Json:
    try:
        environment = parse_environment(text).data if hidden and "parameter" in str(text) else {}
    except Invalid:
        return text
    masked = masked_environment(environment, hidden)
    return text if masked == environment else json.dumps(masked, indent=2)


def shown_template(goal: Goal) -> JsonMap:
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
