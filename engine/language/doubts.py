"""What is valid, so that the API must accept it, but seldom what its writer meant."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress

import yaml

from stoker.engine.language.faults import Fault, suggest
from stoker.engine.language.reading import TAG, outline_of
from stoker.engine.language.versions import HOT, VERSIONS, Version, version_of
from stoker.schemas.errors import Problem
from stoker.schemas.goal import Document

PLAIN_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.(0|\d*[1-9]))?")
RESPELT = "A number here loses its spelling, as 1.10 becomes 1.1 and 0755 becomes 493. If it is text, put it in quotes."
FUNCTIONS = {  # each with the first version that has it; a name such as `filter` is also an ordinary key
    name: version.date
    for version in reversed(VERSIONS.values())
    for name in version.functions
    if version.key == HOT and "_" in name
}


def doubts(document: Document, files: Mapping[str, Document]) -> list[Problem]:
    """Of a template or an environment, which has the templates in `files` at hand."""
    version = None
    with suppress(Fault):  # an environment has none
        version = version_of(document.data)
    found: list[tuple[yaml.Node, str]] = []
    for node in _nodes(outline_of(document)):
        if isinstance(node, yaml.ScalarNode):
            found += _altered_number(node)
        elif isinstance(node, yaml.MappingNode):
            found += _repeated_keys(node)
            if version and version.hot and len(node.value) == 1:
                [(key, args)] = node.value
                found += _no_function(key, args, version)
                found += _no_output(key, args, document, files)
    if version is None and (root := outline_of(document)):
        found += _no_value(root)
    return [Problem(cause, file=document.derived["file"], line=node.start_mark.line + 1) for node, cause in found]


def script_doubts(file: str, text: str) -> list[Problem]:
    """A file is sent as it is, and a guest that cannot run it tells nobody."""
    if text.startswith("\ufeff#!"):
        return [Problem("A byte-order mark hides the #! of this script. Save it without one.", file=file, line=1)]
    if re.match(r"#!.*\r", text):
        return [
            Problem("This script has Windows line ends, which spoil its #! line. Save it with LF.", file=file, line=1)
        ]
    return []


def _nodes(root: yaml.Node | None) -> Iterator[yaml.Node]:
    """Each value once, however many aliases lead to it."""
    waiting, seen = [root] if root else [], set()
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            yield node
            if isinstance(node, yaml.MappingNode):
                waiting += [value for key, value in node.value if not _is_file_mode(key, value)]
            elif isinstance(node, yaml.SequenceNode):
                waiting += node.value


def _is_file_mode(key: yaml.Node, value: yaml.Node) -> bool:
    """There an octal number is meant: cloud-init and Ansible both take one."""
    return key.value in ("mode", "permissions") and value.tag == TAG + "int"


def _altered_number(node: yaml.ScalarNode) -> Iterator[tuple[yaml.Node, str]]:
    """A version such as 1.10, a code such as 0755, or ports such as 22:22. It is not quoted: it may be a password."""
    if node.tag in (TAG + "int", TAG + "float") and not PLAIN_NUMBER.fullmatch(node.value):
        yield node, RESPELT


def _repeated_keys(node: yaml.MappingNode) -> Iterator[tuple[yaml.Node, str]]:
    lines: dict[str, int] = {}
    for key, _ in node.value:
        name = str(key.value)
        if name in lines and key.tag != TAG + "merge":
            yield key, f'"{name}" is given again, so what line {lines[name]} gives is ignored.'
        lines[name] = key.start_mark.line + 1


def _no_value(environment: yaml.Node) -> Iterator[tuple[yaml.Node, str]]:
    """A blank that was never filled in, or a password that starts with #. A written null is taken as meant."""
    for section, values in environment.value if isinstance(environment, yaml.MappingNode) else ():
        if section.value in ("parameters", "parameter_defaults") and isinstance(values, yaml.MappingNode):
            for key, value in values.value:
                if value.tag == TAG + "null" and not value.value:
                    yield key, f'"{key.value}" has no value, so this line is ignored. For empty text, write "".'


def _no_function(key: yaml.Node, args: yaml.Node, version: Version) -> Iterator[tuple[yaml.Node, str]]:
    name = str(key.value)
    if name in version.functions:
        return
    if name in FUNCTIONS:
        yield key, f'"{name}" is plain data here: the function needs version {FUNCTIONS[name]} or later.'
    elif name.startswith("get") and not isinstance(args, yaml.MappingNode) and (hint := suggest(name, FUNCTIONS)):
        yield key, f'"{name}" is no function, so it is plain data.{hint}'


def _no_output(
    key: yaml.Node, args: yaml.Node, template: Document, files: Mapping[str, Document]
) -> Iterator[tuple[yaml.Node, str]]:
    """As in Heat, the attributes of a nested template are checked only once they are read."""
    if key.value != "get_attr" or not isinstance(args, yaml.SequenceNode):
        return
    with suppress(LookupError, TypeError, ValueError):  # it is computed, names no file, or is left to validation
        resource, name = (each.value for each in args.value[:2])
        file = template.data["resources"][resource]["type"]
        outputs = files[file].data.get("outputs") or files[file].data.get("Outputs") or {}
        if isinstance(name, str) and name not in {*outputs, "show"} and not name.startswith("resource."):
            yield key, f'{file} has no output "{name}".{suggest(name, map(str, outputs))}'
