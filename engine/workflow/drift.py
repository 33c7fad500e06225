"""The cloud against what was applied. To repair is to update with `converge`, which looks at the same properties."""

import asyncio
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from typing import Literal

from stoker.engine.binding.tree import Tree
from stoker.engine.context import Engine
from stoker.engine.planning import paths
from stoker.engine.planning.decision import differing
from stoker.engine.requests.preconditions import require_idle
from stoker.engine.review.plan import Difference
from stoker.engine.store import drift_watches
from stoker.engine.store.rows import clean
from stoker.resources.cloud import Refused
from stoker.resources.outcomes import Failed, Gone, NotYet, Transient
from stoker.schemas.records import Incarnation, Stack
from stoker.schemas.status import Action, Status
from stoker.schemas.values import JsonMap
from stoker.schemas.work import Event

AT_ONCE = 200


@dataclass(slots=True)
class Finding:
    path: str
    type: str
    id: str | None
    state: Literal["changed", "gone", "broken", "unchecked"] = "changed"
    reason: str | None = None
    properties: list[JsonMap] = field(default_factory=list)


async def check(engine: Engine, credential: JsonMap | None, stack: Stack, ignore: Sequence[str] = ()) -> JsonMap:
    require_idle(stack)
    tree = await Tree.read(engine, credential, stack)
    ignore = [*ignore, *(await drift_watches.watch_of(engine.database, stack.id)).ignore]
    rows = [(path, row) for path, row in tree.walk() if _has_object(row)]
    findings: list[Finding] = []
    for start in range(0, len(rows), AT_ONCE):
        looks = (_look(tree, path, row, ignore) for path, row in rows[start : start + AT_ONCE])
        findings += filter(None, await asyncio.gather(*looks))
    return {
        "checked_at": datetime.now(UTC).isoformat(timespec="seconds"),
        "checked": len(rows),
        "drifted": any(finding.state != "unchecked" for finding in findings),
        "resources": [asdict(finding) for finding in findings],
    }


async def check_due(engine: Engine) -> None:
    """Run the scheduled checks. What one finds for the first time becomes an event of that resource."""
    while root_id := await drift_watches.take_due(engine.database):
        stack = await engine.reads.stacks.one(root_id)
        if stack is None or stack.deleted_at or stack.traversal:
            continue
        report = await check(engine, await engine.reads.credential(stack.credential_id), stack)
        last = (await drift_watches.watch_of(engine.database, root_id)).last_report or {"resources": []}
        known = {(each["path"], each["state"]) for each in last["resources"]}
        async with engine.locked(root_id) as trees:
            if trees.stacks[root_id] != stack:
                continue  # an operation began meanwhile, and its work is no drift
            for each in report["resources"]:
                if each["state"] != "unchecked" and (each["path"], each["state"]) not in known:
                    reason = clean(f"Drift: {each['path']} is {each['state']}.")
                    name = each["path"].partition("/")[0]
                    trees.tell(stack, Event(name, each["type"], each["id"], Action.CHECK, Status.FAILED, reason))
        await drift_watches.keep_report(engine.database, root_id, report)


def _has_object(row: Incarnation) -> bool:
    return row.state.configured and not (row.child_id or row.state.external or row.state.pending)


async def _look(tree: Tree, path: str, row: Incarnation, ignore: Sequence[str]) -> Finding | None:
    finding, state = Finding(path, row.type, row.physical_id), row.state
    try:
        handler, resource = await tree.existing(tree.stacks[row.stack_id], row)
        if not state.suspended:
            await handler.observe(resource)
        live = paths.heeded(await handler.live_properties(resource), path, ignore)
    except Gone:
        finding.state = "gone"
    except (Failed, NotYet) as error:
        finding.state = "unchecked" if isinstance(error, Transient | NotYet | Refused) else "broken"
        finding.reason = None if state.hidden else str(error)
    else:
        for name in sorted(differing(state.applied, state.applied | live)):
            shown = Difference.of(name, state.applied.get(name), live[name], name in state.hidden)
            finding.properties.append({"name": name, "expected": shown.before, "actual": shown.after})
        return finding if finding.properties else None
    return finding
