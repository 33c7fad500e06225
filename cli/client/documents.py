"""Reads a template, its environments and every file that they name, into the fields of a request."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from stoker.cli.client.terminal import fail

WEB = ("http://", "https://")  # left to the server, which fetches them under its own rules


class Bundle:
    """A file goes by the name that is written, so a request is the same from any checkout, and lines are kept."""

    def __init__(self) -> None:
        self.files: dict[str, str] = {}
        self.places: dict[str, Path] = {}

    def request(self, template: str | None, environments: Sequence[Path]) -> dict[str, Any]:
        body: dict[str, Any] = {}
        if template and template.startswith(WEB):
            body["template_url"] = template
        elif template:
            self.places[""] = Path(template)
            body["template"] = self._document(Path(template), self._link_template)
        names = [self._add(str(file), Path(), self._link_environment) for file in environments]
        return body | {"environment_files": names, "files": self.files}

    def _add(self, written: str, folder: Path, link: Callable[[Any, Path], None] | None) -> str:
        if written.startswith(WEB):
            return written
        file = folder / (unquote(written.removeprefix("file://")) if written.startswith("file://") else written)
        taken = written in self.places and self.places[written].resolve() != file.resolve()
        name = file.resolve().as_uri() if taken else written
        if name not in self.places:
            self.places[name] = file
            self.files[name] = self._document(file, link) if link else read(file)
        return name

    def _document(self, file: Path, link: Callable[[Any, Path], None]) -> str:
        """Its own text, unless a name in it had to change because another file has that name too."""
        from copy import deepcopy

        from stoker.engine.language.reading import read_document

        text = read(file)
        written = read_document(text, str(file), "file").data
        link(linked := deepcopy(written), file.parent)
        return text if linked == written else json.dumps(linked)

    def _link_template(self, value: Any, folder: Path) -> None:
        from stoker.engine.language.registry import is_template_file

        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(item, dict | list):
                self._link_template(item, folder)
            elif key == "get_file" and isinstance(item, str):
                value[key] = self._add(item, folder, None)
            elif key in ("type", "Type") and isinstance(item, str) and is_template_file(item):
                value[key] = self._add(item, folder, self._link_template)

    def _link_environment(self, environment: Any, folder: Path) -> None:
        self._link_registry(environment.get("resource_registry"), folder)

    def _link_registry(self, registry: Any, folder: Path) -> None:
        from stoker.engine.language.registry import is_template_file

        for key, target in registry.items() if isinstance(registry, dict) else ():
            if isinstance(target, str) and is_template_file(target):
                registry[key] = self._add(target, folder, self._link_template)
            else:
                self._link_registry(target, folder)


def read(file: Path) -> str:
    try:
        return file.read_bytes().decode()  # with its own line ends, as the official client sends it
    except UnicodeError:
        fail(f"Cannot read {file}: it is not UTF-8. Save it as that.")
    except (OSError, ValueError) as error:
        fail(f"Cannot read {file}: {getattr(error, 'strerror', None) or error}")


def pairs(given: Sequence[str] | None, flag: str) -> dict[str, str]:
    if any("=" not in each for each in given or ()):
        fail(f"{flag} takes NAME=VALUE.")
    return dict(each.split("=", 1) for each in given or ())


def parameters_of(values: Sequence[str] | None, files: Sequence[str] | None) -> dict[str, str]:
    """As in the official client, one --parameter that stands alone may hold several, separated by semicolons."""
    if values and len(values) == 1 and all("=" in part for part in values[0].split(";")):
        values = values[0].split(";")
    from_files = {name: read(Path(file)) for name, file in pairs(files, "--parameter-file").items()}
    return pairs(values, "--parameter") | from_files
