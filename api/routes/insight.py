"""What a tree of stacks looks like, what it is doing, why it failed, and what it has been."""

import difflib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import Annotated

import yaml
from fastapi import Response
from pydantic import Field

from stoker.api.call import Call
from stoker.api.fields import Count, Query
from stoker.api.replies import BadRequest, reply
from stoker.api.routes.documents import shown_side_by_side
from stoker.api.routing import STACK, Router
from stoker.engine.store import history
from stoker.engine.workflow import applying, explaining
from stoker.schemas.errors import Refusal
from stoker.schemas.status import Action
from stoker.schemas.values import Json, JsonMap

router = Router()

PAGE = 1000


class ProgressQuery(Query):
    after: Annotated[int, Field(ge=0, lt=2**62)] | None = Field(
        default=None, description="The number of the last event seen. Without it, the latest operation from its start."
    )


class RevisionQuery(Query):
    against: Count | None = Field(default=None, description="Another revision's number. By default the one before.")


@router.serve("GET", STACK + "/graph", "resource:index")
async def show_graph(call: Call) -> Response:
    """Every resource of the tree, owners before their members."""
    return reply({"resources": await explaining.outline(call.engine, await call.root())})


@router.serve("GET", STACK + "/progress", "events:index", query=ProgressQuery)
async def show_progress(call: Call) -> Response:
    """The status is read first, so once it is final and there is no `more`, no event has been missed."""
    stack, after = await call.root(deleted=True), call.query(ProgressQuery).after
    events = await history.happenings(call.engine.database, stack.id, None if after is None else after + 1, PAGE)
    status = f"{stack.action}_{stack.status}"
    return reply({"status": status, "reason": stack.reason, "events": events, "more": len(events) == PAGE})


@router.serve("GET", STACK + "/why", "events:index")
async def explain_stack(call: Call) -> Response:
    stack, retry = await call.root(), None
    with suppress(Refusal):
        failed = await applying.what_to_retry(call.engine, stack)
        retry = {"action": failed} if isinstance(failed, Action) else {"revision": failed}
    return reply(await explaining.why(call.engine, stack) | {"retry": retry})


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
    entry = await applying.entry_of(call.engine, stack, int(call.path["number"]))
    against = entry.number - 1 if against is None else against
    entries = [await applying.entry_of(call.engine, stack, against), entry] if against else [entry]
    blueprints = [await call.engine.blueprint(stack, each.revision) for each in entries]

    def compare() -> str:
        old, new = [{}, *shown_side_by_side(blueprints)][-2:]
        return "\n".join(_differences(old, new, against, entry.number))

    return reply({"revision": _view(entry) | {"against": against, "diff": await call.digest(compare, large=True)}})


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
