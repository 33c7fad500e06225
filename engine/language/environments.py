"""Reads, checks and merges environments."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from stoker.engine.language.faults import MAX_DEPTH, Fault, suggest, too_deep
from stoker.engine.language.parameters import Parameter, convert
from stoker.engine.language.reading import locate, read_document
from stoker.engine.language.registry import MARKS, SITE, as_list
from stoker.schemas.errors import Invalid, Problem
from stoker.schemas.goal import Document
from stoker.schemas.values import Json, JsonMap, Path

SECTIONS = {
    "parameters": dict,
    "parameter_defaults": dict,
    "resource_registry": dict,
    "parameter_merge_strategies": dict,
    "encrypted_param_names": list,
    "event_sinks": list,
}
STRATEGIES = ("overwrite", "merge", "deep_merge")


def parse_environment(given: Json, file: str = "") -> Document:
    document = read_document(given, file, "environment")
    if problems := [locate(document, fault) for fault in _faults(document.data)]:
        raise Invalid(problems)
    return document


def _faults(data: JsonMap) -> Iterator[Fault]:
    for key, section in data.items():
        if key not in SECTIONS:
            yield Fault(f'The environment has a wrong section "{key}".{suggest(key, SECTIONS)}', path=(key,))
        elif not section:
            continue
        elif not isinstance(section, SECTIONS[key]):
            yield Fault(f"This section must be a {'map' if SECTIONS[key] is dict else 'list'}.", path=(key,))
        elif key == "resource_registry":
            yield from _registry_faults(data[key], (key,))


def _registry_faults(entries: JsonMap, path: Path) -> Iterator[Fault]:
    for key, entry in entries.items():
        place = (*path, key)
        if len(place) > MAX_DEPTH:
            yield too_deep()
        elif key in MARKS and len(path) > 2 and not isinstance(entry, dict):
            for mark in as_list(entry):
                if mark not in MARKS[key]:
                    cause = f"Invalid {key}: {{}} is not one of {', '.join(MARKS[key])}.{suggest(mark, MARKS[key])}"
                    yield Fault(cause, mark, kind="InvalidBreakPointHook" if key == "hooks" else "Invalid", path=place)
        elif isinstance(entry, dict):
            yield from _registry_faults(entry, place)
        elif place == ("resource_registry", "resources") and entry is not None:
            yield Fault("This must be a map from resources' names to their entries.", path=place)
        elif not isinstance(entry, str | None):
            yield Fault("This must be the name of a type or of a template file.", path=place)


def merge_environments(
    environments: Iterable[Document], declared: Mapping[str, Parameter], site: Sequence[JsonMap] = ()
) -> tuple[Document, JsonMap]:
    """Later ones win, unless a merge strategy says otherwise. The parameters are returned apart."""
    merged: JsonMap = {"parameters": {}, "parameter_defaults": {}, "resource_registry": {}}
    strategies: dict[str, str] = {}
    problems: list[Problem] = []
    for document in environments:
        given = {key: section for key, section in document.data.items() if section}
        own = {name: each for name, each in given.get("parameter_merge_strategies", {}).items() if each in STRATEGIES}
        for key in ("parameters", "parameter_defaults"):
            for name, value in given.get(key, {}).items():
                if value is None:
                    continue
                try:
                    if name in declared:
                        strategy = strategies[name] = _strategy(name, own, strategies)
                        if name in merged[key] and strategy != "overwrite":
                            value = _merge_values(declared[name].type, merged[key][name], value, strategy)
                    merged[key][name] = value
                except Fault as fault:
                    problems.append(locate(document, fault, (key, name), hidden=True))
        merged["resource_registry"] = merge_registries(merged["resource_registry"], given.get("resource_registry", {}))
        for key in ("encrypted_param_names", "event_sinks"):
            for item in given.get(key, ()):
                if item not in merged.setdefault(key, []):
                    merged[key].append(item)
    if problems:
        raise Invalid(problems)
    if site:
        merged[SITE] = _merge_site(site)
    parameters = merged.pop("parameters")
    return Document({key: section for key, section in merged.items() if section}), parameters


def _merge_site(site: Sequence[JsonMap]) -> JsonMap:
    """A site's `parameters` count as defaults, because most templates do not declare them."""
    merged: JsonMap = {"parameter_defaults": {}, "resource_registry": {}, "files": {}, "event_sinks": []}
    for each in site:
        merged["parameter_defaults"] |= (each.get("parameter_defaults") or {}) | (each.get("parameters") or {})
        merged["resource_registry"] = merge_registries(merged["resource_registry"], each.get("resource_registry") or {})
        merged["files"] |= each.get("files", {})
        merged["event_sinks"] += each.get("event_sinks") or []
    return merged


def merge_registries(old: JsonMap, new: JsonMap) -> JsonMap:
    """A null takes an entry away."""
    merged = dict(old)
    for key, entry in new.items():
        if isinstance(entry, dict):
            merged[key] = merge_registries(old[key] if isinstance(old.get(key), dict) else {}, entry)
        elif entry is None:
            merged.pop(key, None)
        else:
            merged[key] = entry
    return merged


def _strategy(name: str, own: JsonMap, earlier: Mapping[str, str]) -> str:
    """The first environment that gives a parameter settles its strategy."""
    if name in own and earlier.get(name, own[name]) != own[name]:
        cause = f'Conflicting merge strategy "{own[name]}": an earlier environment gave it with "{earlier[name]}".'
        raise Fault(cause, kind="ConflictingMergeStrategyForParam")
    return str(own.get(name) or earlier.get(name) or own.get("default", "overwrite"))


def _merge_values(kind: str, old: Json, new: Json, strategy: str) -> Json:
    if kind in ("number", "boolean"):
        raise Fault(f'Invalid merge strategy "{strategy}" for a {kind}.', kind="InvalidMergeStrategyForParam")
    old, new = convert(kind, old), convert(kind, new)
    if isinstance(old, dict) and isinstance(new, dict):
        return _merge_maps(old, new, strategy == "deep_merge")
    return old + new if _can_append(old, new) else new or old


def _can_append(old: Json, new: Json) -> bool:
    return isinstance(old, str | list) and type(old) is type(new)


def _merge_maps(old: JsonMap, new: JsonMap, deep: bool) -> JsonMap:
    merged = dict(old)
    for key, value in new.items():
        before = old.get(key)
        if deep and isinstance(before, dict) and isinstance(value, dict):
            merged[key] = _merge_maps(before, value, deep)
        elif deep and _can_append(before, value):
            merged[key] = before + value
        elif value is not None:
            merged[key] = value
    return merged


def parameter_defaults(environment: Document) -> JsonMap:
    own: JsonMap = environment.data.get("parameter_defaults", {})
    return environment.data[SITE]["parameter_defaults"] | own if SITE in environment.data else own
