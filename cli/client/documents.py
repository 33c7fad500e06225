"""Reads a template, its environments and every file that they name, into the fields of a request."""

import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from stoker.cli.client.terminal import fail
from stoker.schemas.errors import Invalid, Problem, Refusal
from stoker.schemas.goal import Document
from stoker.schemas.values import Path as Steps

WEB = ("http://", "https://")  # left to the server, which fetches them under its own rules
Link = Callable[[Any, str, Steps], None]  # adds the files that a part of a document names


class Unreadable(Refusal):
    """A file that the user named."""


class Bundle:
    """A file goes by the name that is written, so a request is the same from any checkout, and lines are kept."""

    def __init__(self, parameters: Mapping[str, str] | None = None) -> None:
        self.parameters = dict(parameters or {})
        self.files: dict[str, str] = {}
        self.places: dict[str, Path] = {}  # by name, which for the root template is ""
        self.documents: dict[str, Document] = {}  # the templates and environments, as they were written
        self.environments: list[str] = []
        self._root = "(the stack's template)"

    def request(self, template: str | None, environments: Sequence[Path]) -> dict[str, Any]:
        body: dict[str, Any] = {}
        if template == "":  # as from a shell variable that is not set
            fail("--template is empty. Name a file, or leave it out to keep the stack's own.")
        if template and template.startswith(WEB):
            self._root = body["template_url"] = template
        elif template:
            self.places[""] = _path_of(template)
            body["template"] = self._document("", self._link_template)
        self.environments = [self._add(str(file), Path(), self._link_environment) for file in environments]
        return body | {"environment_files": self.environments, "files": self.files}

    def shown(self, name: str) -> str:
        """As the user knows the file that was sent under this name."""
        return str(self.places.get(name, name or self._root))

    def _add(self, written: str, folder: Path, link: Link | None) -> str:
        if written.startswith(WEB):
            return written
        file = folder / _path_of(written)
        taken = written in self.places and self.places[written].resolve() != file.resolve()
        name = file.resolve().as_uri() if taken else written
        if name not in self.places:
            self.places[name] = file
            self.files[name] = self._document(name, link) if link else read(file)
        return name

    def _document(self, name: str, link: Link) -> str:
        """Its own text, unless a name in it had to change because another file has that name too."""
        from copy import deepcopy

        from stoker.engine.language.reading import read_document

        text = read(self.places[name])
        written = self.documents[name] = read_document(text, name, "file")
        link(linked := deepcopy(written.data), name, ())
        return text if linked == written.data else json.dumps(linked)

    def _follow(self, written: str, link: Link | None, source: str, path: Steps) -> str:
        """Add a file that the document `source` names at `path`."""
        folder = self.places[source].parent
        try:
            return self._add(written, folder, link)
        except Unreadable as error:
            misplaced = Path(written).is_file() and not (folder / written).exists()
            hint = " A name is relative to the file that it is in." if misplaced else ""
            raise Invalid([Problem(f"{error}{hint}", path, source)]) from None

    def _link_template(self, value: Any, source: str, path: Steps) -> None:
        from stoker.engine.language.registry import is_template_file

        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(item, dict | list):
                self._link_template(item, source, (*path, key))
            elif key == "get_file" and isinstance(item, str):
                value[key] = self._follow(item, None, source, (*path, key))
            elif key in ("type", "Type") and isinstance(item, str) and is_template_file(item):
                value[key] = self._follow(item, self._link_template, source, (*path, key))

    def _link_environment(self, environment: Any, source: str, path: Steps) -> None:
        self._link_registry(environment.get("resource_registry"), source, (*path, "resource_registry"))

    def _link_registry(self, registry: Any, source: str, path: Steps) -> None:
        from stoker.engine.language.registry import is_template_file

        for key, target in registry.items() if isinstance(registry, dict) else ():
            if isinstance(target, str) and is_template_file(target):
                registry[key] = self._follow(target, self._link_template, source, (*path, key))
            else:
                self._link_registry(target, source, (*path, key))


def _path_of(written: str) -> Path:
    return Path(unquote(written.removeprefix("file://")) if written.startswith("file://") else written)


def read(file: Path) -> str:
    try:
        return file.read_bytes().decode()  # with its own line ends, as the official client sends it
    except UnicodeError:
        raise Unreadable(f"Cannot read {file}: it is not UTF-8. Save it as that.") from None
    except (OSError, ValueError) as error:
        raise Unreadable(f"Cannot read {file}: {getattr(error, 'strerror', None) or error}.") from None


def pairs(given: Sequence[str] | None, flag: str, form: str) -> dict[str, str]:
    if any("=" not in each for each in given or ()):
        fail(f"{flag} takes {form}.")
    return dict(each.split("=", 1) for each in given or ())


def parameters_of(values: Sequence[str] | None, files: Sequence[str] | None) -> dict[str, str]:
    """As in the official client, one --parameter that stands alone may hold several, separated by semicolons."""
    if values and len(values) == 1 and all("=" in part for part in values[0].split(";")):
        values = values[0].split(";")
    from_files = {name: read(Path(file)) for name, file in pairs(files, "--parameter-file", "NAME=FILE").items()}
    return pairs(values, "--parameter", "NAME=VALUE") | from_files
