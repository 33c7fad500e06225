"""Reads the operator's environments. Nothing else in the language touches a file, and no user's text leads here."""

from functools import cache
from pathlib import Path

from stoker.engine.language.environments import parse_environment
from stoker.engine.language.registry import is_template_file
from stoker.schemas.values import JsonMap, leaves


@cache
def read_site(folder: Path | None) -> tuple[JsonMap, ...]:
    """The folder's environments in name order, each with the local templates that its registry names."""
    paths = sorted(path for path in folder.iterdir() if path.suffix in (".yaml", ".yml", ".json")) if folder else []
    return tuple(map(_read, paths))


def _read(path: Path) -> JsonMap:
    data = parse_environment(path.read_text("utf-8"), path.name).data
    names = {name for name in leaves(data.get("resource_registry")) if name and is_template_file(name)}
    local = sorted(name for name in names if name.startswith("file://") or "://" not in name)
    return {**data, "files": {name: (path.parent / name.removeprefix("file://")).read_text("utf-8") for name in local}}
