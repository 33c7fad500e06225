"""The one decision: leave a resource alone, update it or replace it. Previews and workers both ask it. Pure."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import TypeAlias

from stoker.engine.planning.desired import Desired
from stoker.schemas.records import Incarnation
from stoker.schemas.status import Action, Status
from stoker.schemas.values import Json, JsonMap

Observations: TypeAlias = Mapping[int, JsonMap | None]
"""By incarnation: the properties that its object was just seen to have, or None if it is broken or gone."""


class Verdict(IntEnum):
    """In order of preference."""

    NOTHING = 0
    UPDATE = 1
    REPLACE = 2
    CREATE = 3


@dataclass(frozen=True, slots=True)
class Decision:
    verdict: Verdict
    row: Incarnation | None = None  # the one to keep or update, or the one that is replaced
    changed: frozenset[str] = frozenset()
    forced_by: frozenset[str] = frozenset()  # the properties that demand a replacement


def decide(
    desired: Desired,
    properties: JsonMap,
    rows: Sequence[Incarnation],
    seen: Observations,
    below: Sequence[Incarnation] = (),
) -> Decision:
    """`properties` have ids for names; `rows` are all surviving incarnations of the name, and `below` what it needs."""
    options = [_judge(desired, properties, row, seen, below) for row in rows if row.physical_id or row.state.pending]
    return min(options, key=_preference, default=Decision(Verdict.CREATE))


def decide_external(desired: Desired, row: Incarnation | None) -> Decision:
    """For an object that the stack only names, where an update is no more than another look."""
    if row and row.state.external and row.physical_id == desired.external_id:
        return Decision(Verdict.NOTHING if row.status is Status.COMPLETE else Verdict.UPDATE, row)
    return Decision(Verdict.REPLACE, row) if row and row.state.configured and row.current else Decision(Verdict.CREATE)


def veto(desired: Desired, decision: Decision, restricted: Collection[str]) -> str | None:
    """Why the decision may not be carried out. `restricted` is what the environment forbids for this resource."""
    schema, replaced = desired.handler.properties, decision.verdict is Verdict.REPLACE
    if desired.external_id:
        return f"Update to resource {desired.name} with external_id is not supported." if replaced else None
    if fixed := sorted(name for name in decision.changed if name in schema and schema[name].immutable):
        return f"Update to properties {', '.join(fixed)} of {desired.name} is not supported."
    deed = "replace" if replaced else "update" if decision.changed else None
    return f"{deed} is restricted for resource." if deed in restricted else None


def needs_observing(desired: Desired, row: Incarnation) -> bool:
    """A FAILED mark says nothing about the object, so the decision wants a fresh look at it."""
    doubtful = row.status is Status.FAILED or not (row.state.configured or row.state.pending)
    return doubtful and not desired.handler.always_updates and is_reusable(desired, row)


def is_reusable(desired: Desired, row: Incarnation) -> bool:
    state = row.state
    if state.kind != desired.kind or state.unhealthy or state.external:
        return False
    return row.action is not Action.DELETE if state.pending else row.physical_id is not None


def differing(old: JsonMap, new: JsonMap) -> frozenset[str]:
    return frozenset(name for name in old.keys() | new.keys() if not _same(old.get(name, ...), new.get(name, ...)))


def _judge(
    desired: Desired, properties: JsonMap, row: Incarnation, seen: Observations, below: Sequence[Incarnation]
) -> Decision:
    state, live = row.state, seen.get(row.id, {})
    # An unfinished create made the object from what it attempted.
    old = {**(state.applied if state.configured else state.properties), **(live or {})}
    changed = differing(old, properties)
    if live is None or not is_reusable(desired, row):
        return Decision(Verdict.REPLACE, row, changed)
    if forced_by := frozenset(desired.handler.replaced_by(changed, old, properties)):
        return Decision(Verdict.REPLACE, row, changed, forced_by)
    changed = changed.union(state.uncertain)
    settled = row.status is Status.COMPLETE and state.configured and not (state.released or state.suspended)
    same = not (changed or differing(state.metadata, desired.metadata) or state.update_policy != desired.update_policy)
    since = row.updated_at or row.created_at
    behind = desired.handler.follows_updates and any(each.updated_at and each.updated_at > since for each in below)
    if settled and same and not (behind or desired.handler.always_updates):
        return Decision(Verdict.NOTHING, row)
    return Decision(Verdict.UPDATE, row, changed)


def _preference(decision: Decision) -> tuple[bool, bool, bool]:
    """One that can stay, before all one that matches already, and among equals the one in use."""
    replaced = decision.verdict is Verdict.REPLACE
    return replaced, not replaced and bool(decision.changed), not (decision.row and decision.row.current)


def _same(old: Json, new: Json) -> bool:
    """Equal, where true is not 1."""
    if old != new:
        return False
    if isinstance(old, dict):
        return all(_same(item, new[key]) for key, item in old.items())
    if isinstance(old, list):
        return all(map(_same, old, new))
    return isinstance(old, bool) == isinstance(new, bool)
