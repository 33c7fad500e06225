"""What a stack inherits from the one above it: the files and the environment."""

from dataclasses import replace

from stoker.engine.language import Blueprint
from stoker.engine.language.faults import Fault
from stoker.schemas.goal import Document, Goal
from stoker.schemas.values import JsonMap


def handed_down(blueprint: Blueprint, name: str) -> JsonMap:
    """As fields of a request to another server, which has a site-wide environment of its own."""
    environment = blueprint.registry.for_child(name, None).data
    sections = {key: environment[key] for key in ("resource_registry", "parameter_defaults") if key in environment}
    return {"files": blueprint.goal.files.data, "environment": sections}


def inherits_alike(old: Goal, new: Goal) -> bool:
    """Whether all but their templates is the same."""

    def inputs(goal: Goal) -> object:
        return goal.files.data, goal.environment.data, goal.parameters, goal.hidden_template, goal.facade

    return inputs(old) == inputs(new)


def revised_names(old: Blueprint, files: Document, environment: Document) -> set[str]:
    """The resources whose type would mean something else under these files and this environment."""
    if (old.goal.files.data, old.goal.environment.data) == (files.data, environment.data):
        return set()
    new = Blueprint(replace(old.goal, files=files, environment=environment), old.identity)
    kinds = set(map(old.written_type, old.names))
    revised = {kind for kind in kinds if _ingredients(old, kind) != _ingredients(new, kind)}
    return {name for name in old.names if old.written_type(name) in revised}


def _ingredients(blueprint: Blueprint, kind: str) -> list[JsonMap]:
    """The files, registry entries and defaults that a type draws on.

    It goes by what each file mentions, since a name may reach its use through any function.
    """
    files, environment = blueprint.goal.files.data, blueprint.goal.environment.data
    aliases = {key: to for key, to in environment.get("resource_registry", {}).items() if isinstance(to, str)}
    try:
        unread = [blueprint.registry.resolve(kind).name]
    except Fault:
        return []
    used: JsonMap = {kind: unread[0]}
    texts: JsonMap = {}
    while unread:
        if (file := unread.pop()) in files and file not in texts:
            texts[file] = text = str(files[file])
            mentioned = {key: to for key, to in aliases.items() if key.rstrip("*") in text}
            used |= mentioned
            unread += [*mentioned.values(), *_files_mentioned(blueprint.goal.files, file)]
    defaults = environment.get("parameter_defaults", {})
    return [used, texts, {key: value for key, value in defaults.items() if any(key in text for text in texts.values())}]


def _files_mentioned(files: Document, file: str) -> list[str]:
    """Kept with the files, since every group of a tree asks, and the search takes each name through all the text."""
    mentions: dict[str, list[str]] = files.derived.setdefault("mentions", {})
    if file not in mentions:
        text = str(files.data[file])
        mentions[file] = [other for other in files.data if other in text]
    return mentions[file]
