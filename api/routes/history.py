"""The goals that a stack has been given, and the differences between them."""

import asyncio
import difflib
from collections.abc import Iterator
from dataclasses import asdict

import yaml
from fastapi import Response
from pydantic import Field

from stoker.api.call import Call
from stoker.api.fields import Count, Query
from stoker.api.masking import shown_side_by_side
from stoker.api.replies import BadRequest, reply
from stoker.api.routing import STACK, Router
from stoker.engine.store import history
from stoker.engine.workflow import revisions
from stoker.schemas.values import Json, JsonMap

router = Router()


class RevisionQuery(Query):
    against: Count | None = Field(default=None, description="Another revision's number. By default the one before.")


@router.serve("GET", STACK + "/history", "stacks:show")
async def list_revisions(call: Call) -> Response:
    stack = await call.root(deleted=True)
    return reply({"revisions": [_view(entry) for entry in await history.entries(call.engine.database.pool, stack.id)]})


@router.serve("GET", STACK + "/history/{number}", "stacks:template", query=RevisionQuery)
async def show_revision(call: Call) -> Response:
    """With a unified diff of its documents, in which hidden values are masked."""
    call.require("stacks:environment")
    call.require("stacks:files")
    stack, against = await call.root(deleted=True), call.query(RevisionQuery).against
    if not (call.path["number"].isdecimal() and len(call.path["number"]) < 10):
        raise BadRequest("A revision is named by its number.")
    entry = await revisions.entry_of(call.engine, stack, int(call.path["number"]))
    against = await revisions.number_before(call.engine, stack, entry.number) if against is None else against
    entries = [await revisions.entry_of(call.engine, stack, against), entry] if against else [entry]
    blueprints = [await call.engine.blueprint(stack, each.revision) for each in entries]

    def compare() -> str:
        old, new = [{}, *shown_side_by_side(blueprints)][-2:]
        return "\n".join(_differences(old, new, against, entry.number))

    return reply({"revision": _view(entry) | {"against": against, "diff": await asyncio.to_thread(compare)}})


def _view(entry: history.Entry) -> JsonMap:
    return {key: value for key, value in asdict(entry).items() if key != "revision"}


def _differences(old: JsonMap, new: JsonMap, old_number: int, new_number: int) -> Iterator[str]:
    for name in old | new:
        if old.get(name) != new.get(name):
            labels = f"{name} (revision {old_number})", f"{name} (revision {new_number})"
            yield from difflib.unified_diff(_lines(old.get(name)), _lines(new.get(name)), *labels, lineterm="")


def _lines(document: Json) -> list[str]:
    text = document if isinstance(document, str) else yaml.safe_dump(document, sort_keys=False) if document else ""
    return text.splitlines()
