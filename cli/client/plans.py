"""Shows a plan."""

import difflib
import json
import textwrap
from typing import Any

from stoker.cli.client.terminal import Piece, counted, paragraph, safe, say, some_of, width

SIGNS = {
    "create": ("+", "good"),
    "update": ("~", "care"),
    "replace": ("±", "swap"),
    "delete": ("-", "bad"),
    "forget": (".", "faint"),
    "none": ("=", "faint"),
}
UNKNOWN = "(not known yet)"
MOST_NAMED = 10


def show_plan(plan: dict[str, Any]) -> None:
    if not plan["changed"]:
        say(("No changes. ", "good"), f"{plan['stack_name']} matches its template.")
        return
    for line in plan["resources"]:
        _show_line(line)
    if plan["resources"]:
        say()
    if plan["parameters"]:
        say(("Parameters", "strong"))
        for each in plan["parameters"]:
            show_difference(each["name"], each["before"], each["after"])
    if plan["outputs"] and plan["stack_id"]:
        paragraph(f"Outputs with new definitions: {', '.join(plan['outputs'])}")
    _show_summary(plan)


def show_difference(name: str, before: Any, after: Any, remark: Piece = "", indent: int = 4) -> None:
    """On one line if it fits. Else only the keys of a map that differ, the items of a list, or the lines of a text."""
    margin, old, new = " " * indent, _literal(before), _literal(after)
    tail: list[Piece] = ["  ", remark] if remark else []
    room = min(width(), 120) - indent - len(name) - 2 - (len(remark[0]) + 2 if remark else 0)
    if before is None and len(new) <= room:
        say(margin, f"{name}: {new}", *tail)
    elif before is not None and len(old) + len(new) + 4 <= room:
        say(margin, f"{name}: {old}", (" -> ", "faint"), new, *tail)
    else:
        say(margin, f"{name}:", *tail)
        if parts := _differing_parts(before, after):
            for key, was, now in parts:
                show_difference(key, was, now, indent=indent + 2)
        else:
            _show_differing_rows(before, after, indent)


def _show_differing_rows(before: Any, after: Any, indent: int) -> None:
    rows = difflib.unified_diff(_rows(before), _rows(after), n=int(isinstance(after, str)), lineterm="")
    for row in list(rows)[3:]:  # after the two file names, and the place of the first difference
        tone = {"+": "good", "-": "bad"}.get(row[0], "faint")
        sign, text = (" ", "...") if row[0] == "@" else (row[0], safe(row[1:].expandtabs()))
        for number, part in enumerate(textwrap.wrap(text, max(width() - indent - 4, 20)) or [""]):
            say(" " * indent, (f"  {' ' if number else sign} {part}", tone))


def _show_line(line: dict[str, Any]) -> None:
    action, (sign, tone) = line["action"], SIGNS[line["action"]]
    deeds = [f"move from {line['moved_from']}"] if line["moved_from"] else [f"import {line['id']}"] * line["imported"]
    if action != "none":
        deeds.append(
            {"forget": "forget, and keep the object"}.get(action, action if line["certain"] else f"may {action}")
        )
    heading: list[Piece] = [(f"{sign} ", tone), (line["path"], "strong"), "  ", (line["type"], "faint")]
    if len(line["path"]) + len(line["type"]) + len(", ".join(deeds)) + 6 > width():
        heading = heading[:2]
    say(*heading, "  ", (", ".join(deeds), tone))
    if line["data_loss"]:
        say("    ", (" DATA LOSS ", "alarm"), (f" {line['data_loss']}", "bad"))
    if line["protected"]:
        say("    ", (" PROTECTED ", "alarm"), (" so this will be refused", "bad"))
    for each in line["properties"]:
        remark: Piece = ("forces replacement", "swap") if each["forces_replacement"] else ""
        show_difference(each["name"], each["before"], each["after"], remark)
    if line["chain"]:
        paragraph(f"because of {' -> '.join(line['chain'])}", 4, "faint")
    if line["note"]:
        paragraph(line["note"], 4, "faint")


def _show_summary(plan: dict[str, Any]) -> None:
    summary, lines = plan["summary"], plan["resources"]
    counts = summary | {
        "move": sum(bool(each["moved_from"]) for each in lines),
        "import": sum(each["imported"] for each in lines),
    }
    parts = [f"{number} to {action}" for action, number in counts.items() if number and action != "none"]
    paragraph(f"Plan: {', '.join([*parts, str(summary['none']) + ' unchanged'])}.", tone="strong")
    if losing := [each["path"] for each in lines if each["data_loss"]]:
        paragraph(f"Data is lost in {counted(len(losing), 'resource')}: {some_of(losing, MOST_NAMED)}", tone="bad")


def _literal(value: Any) -> str:
    if value is None:
        return "(unset)"
    return safe(json.dumps(value, ensure_ascii=False).replace(f'"{UNKNOWN}"', UNKNOWN))


def _rows(value: Any) -> list[str]:
    if isinstance(value, list | None):
        return [_literal(item) for item in value or ()]
    return value.splitlines() if isinstance(value, str) and "\n" in value else [_literal(value)]


def _differing_parts(before: Any, after: Any) -> list[tuple[str, Any, Any]]:
    if not (isinstance(before, dict | None) and isinstance(after, dict | None)):
        return []
    before, after = before or {}, after or {}
    return [(key, before.get(key), after.get(key)) for key in before | after if before.get(key) != after.get(key)]
