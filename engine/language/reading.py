"""Text to plain data, and back from a place in the data to its line."""

import json
from dataclasses import dataclass, field
from typing import Any

import yaml

from stoker.engine.language.faults import MAX_DEPTH, MAX_SIZE, OVER_LIMIT, Fault, too_deep, too_large
from stoker.schemas.errors import Invalid, Problem
from stoker.schemas.goal import Document
from stoker.schemas.values import Json, JsonMap, Path

MAX_PROBLEMS = 100
TAG = "tag:yaml.org,2002:"
TYPED = {TAG + name for name in ("null", "bool", "int", "float")}
TEXTUAL = {TAG + name for name in ("str", "timestamp", "binary")}  # a date stays as it was written
COLLECTIONS = {None, "!", TAG + "map", TAG + "seq"}
MERGE = object()
NO_KEY = object()


def read_document(given: Json, file: str, what: str) -> Document:
    """JSON first, because it is many times faster, and then YAML 1.1."""
    data = given
    if isinstance(given, str):
        try:
            data = json.loads(given.removeprefix("\ufeff"))
        except (ValueError, RecursionError):
            data = _read_yaml(given, file, what)
    if not isinstance(data, dict | None):
        raise Invalid([Problem(f"The {what} is not a JSON object or YAML mapping.", file=file)])
    return Document(data or {}, {"file": file, "text": given if isinstance(given, str) else None})


def parse_template(given: str | JsonMap, file: str = "") -> Document:
    return read_document(given, file, "template")


def _read_yaml(text: str, file: str, what: str) -> Json:
    builder = _Builder()
    try:
        return builder.build(yaml.CSafeLoader(text))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        cause = f"{error.problem} {error.context or ''}".strip() + "." + _hint(text, line)
        fault = Fault(cause)
    except (yaml.YAMLError, UnicodeError):
        found = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, found.start() if found else 0) + 1
        fault = Fault("it holds a control character. Save it as UTF-8, not as UTF-16.")
    except Fault as error:
        line, fault = builder.line + 1, error
    raise Invalid([Problem(f"Error parsing {what}: {fault.text()}", file=file, line=line, kind=fault.kind)])


def _hint(text: str, number: int) -> str:
    line = "".join(text.split("\n")[number - 1 : number])
    if "\t" in line[: len(line) - len(line.lstrip())]:
        return " The line is indented with a tab; YAML needs spaces."
    if line.startswith("```"):
        return " The line is a Markdown code fence; remove it."
    last_two = [each for each in text.split("\n")[:number] if each.strip(" \r")][-2:]
    if any(each.lstrip().startswith("//") for each in [text, *last_two]):
        return " A line starts with //, which is no comment in JSON or YAML."
    if "\xa0" in "".join(last_two):
        return " This line or the one before has a no-break space; use a plain one."
    return " The line has a curly quote; use a straight one." if has_curly_quote(line) else ""


def has_curly_quote(text: str) -> bool:
    return not set(text).isdisjoint("\u2018\u2019\u201c\u201d")


@dataclass(slots=True)
class _Open:
    """A list or map whose end has not been read."""

    value: Json
    anchor: str | None
    size_before: int
    key: Any = NO_KEY
    merged: JsonMap = field(default_factory=dict)
    height: int = 1

    def add(self, item: Json) -> None:
        if isinstance(self.value, dict) and self.key is NO_KEY:
            if isinstance(item, list | dict):
                raise Fault("a list or a map cannot be a key.")
            self.key = item if isinstance(item, str) or item is MERGE else json.dumps(item)
            return
        if item is MERGE:
            raise Fault('"<<" can only be a key; put it in quotes.')
        if isinstance(self.value, list):
            self.value.append(item)
        elif self.key is MERGE:
            for source in reversed(item) if isinstance(item, list) else [item]:
                if not isinstance(source, dict):
                    raise Fault('"<<" merges a map or a list of maps.')
                self.merged.update(source)
        else:
            self.value[self.key] = item
        self.key = NO_KEY


class _Builder:
    """Builds data from the parser's events. PyYAML's own builder bounds neither depth nor what aliases expand to."""

    line = 0

    def build(self, parser: Any) -> Json:
        stack = [_Open([], None, 0)]
        anchors: dict[str, tuple[Json, int, int]] = {}
        size = 0
        while (event := parser.get_event()) is not None:
            self.line = event.start_mark.line
            if isinstance(event, yaml.ScalarEvent):
                value, anchor, weight, height = _scalar(parser, event), event.anchor, len(event.value) + 4, 0
                size += weight
            elif isinstance(event, yaml.CollectionStartEvent):
                if event.tag not in COLLECTIONS:
                    raise Fault(f"the tag {event.tag} is not allowed.")
                if len(stack) > MAX_DEPTH:
                    raise too_deep()
                stack.append(_Open({} if isinstance(event, yaml.MappingStartEvent) else [], event.anchor, size))
                size += 4
                continue
            elif isinstance(event, yaml.CollectionEndEvent):
                done = stack.pop()
                value = done.merged | done.value if done.merged else done.value
                anchor, weight, height = done.anchor, size - done.size_before, done.height
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise Fault(f"the alias *{event.anchor} has no finished anchor before it.")
                (value, weight, height), anchor = anchors[event.anchor], None
                size += weight
                if size > MAX_SIZE or len(stack) + height > MAX_DEPTH:
                    raise too_large() if size > MAX_SIZE else too_deep()
            elif isinstance(event, yaml.DocumentStartEvent) and stack[0].value:
                raise Fault("there is a second document.")
            else:
                continue
            if anchor is not None:
                if anchor in anchors:
                    raise Fault(f"the anchor &{anchor} is defined twice.")
                anchors[anchor] = value, weight, height
            parent = stack[-1]
            parent.add(value)
            if height >= parent.height:
                parent.height = height + 1
        return stack[0].value[0] if stack[0].value else None


def _scalar(parser: Any, event: yaml.ScalarEvent) -> Json:
    tag = event.tag if event.tag not in (None, "!") else parser.resolve(yaml.ScalarNode, event.value, event.implicit)
    if tag in TEXTUAL:
        return event.value
    if tag == TAG + "merge":
        return MERGE
    if tag not in TYPED:
        raise Fault(f"the tag {tag} is not allowed." if event.tag else "this value must be put in quotes.")
    try:
        if len(event.value) > 1000:
            raise ValueError
        return parser.yaml_constructors[tag](parser, yaml.ScalarNode(tag, event.value))
    except (ValueError, LookupError, OverflowError):
        raise Fault(f"this is not a valid {tag.removeprefix(TAG)}.") from None


def line_of(document: Document, path: Path) -> int | None:
    """The line of the last step of `path` that exists."""
    node, line = outline_of(document), None
    for step in path:
        if isinstance(node, yaml.MappingNode):
            pair = next((pair for pair in reversed(node.value) if pair[0].value == step), None)
        elif isinstance(node, yaml.SequenceNode) and isinstance(step, int) and step < len(node.value):
            pair = node.value[step], node.value[step]
        else:
            pair = None
        if pair is None:
            break
        line, node = pair[0].start_mark.line + 1, pair[1]
    return line


def outline_of(document: Document) -> Any:
    """Its YAML nodes, which keep their lines and their spelling. That is a second parse, so it waits until asked."""
    if "outline" not in document.derived:
        document.derived["outline"] = _outline(document.derived.get("text"))
    return document.derived["outline"]


def _outline(text: str | None) -> Any:
    if text is None or "\n" not in text.strip():
        return None  # a client sent it as JSON on one line, which is no line of the user's file
    try:
        return yaml.compose(text, yaml.CSafeLoader)
    except (yaml.YAMLError, UnicodeError):
        return None


def locate(document: Document, fault: Fault, path: Path = (), hidden: bool = False) -> Problem:
    """Turn a fault somewhere below `path` into a problem with its file and line."""
    path = (*path, *fault.path)
    if fault.source is not None:
        within: Json = document.data
        for step in path:
            within = within.get(step) if isinstance(within, dict) else None
        path = (*path, *(_path_to(within, fault.source) or ()))
    cause = fault.text(hidden)
    if not hidden and has_curly_quote(cause):
        cause += " It has a curly quote; use a straight one."
    return Problem(cause, path, document.derived.get("file", ""), line_of(document, path), fault.kind)


def stop_if_enough(problems: list[Problem]) -> None:
    """Each problem costs time to find, and one that is about cost would only be followed by more like it."""
    if len(problems) >= MAX_PROBLEMS or (problems and problems[-1].kind == OVER_LIMIT):
        raise Invalid(dict.fromkeys(problems[:MAX_PROBLEMS]))


def _path_to(data: Json, wanted: Json, depth: int = 0) -> Path | None:
    if data is wanted:
        return ()
    if isinstance(data, dict | list) and depth <= MAX_DEPTH:
        for step, item in data.items() if isinstance(data, dict) else enumerate(data):
            if (rest := _path_to(item, wanted, depth + 1)) is not None:
                return (step, *rest)
    return None
