"""A preview, told for a person: what changes, property by property, why, and what would be lost. Pure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias, get_args

from stoker.engine.binding.handles import handler_of
from stoker.engine.language import Blueprint
from stoker.engine.planning import paths
from stoker.engine.planning.decision import Verdict, differing
from stoker.engine.planning.desired import Desired
from stoker.engine.review.preview import Change
from stoker.resources.composite import Composite
from stoker.schemas.records import Incarnation
from stoker.schemas.status import Status
from stoker.schemas.values import MASK, UNKNOWN, Json, is_known

Deed: TypeAlias = Literal["create", "update", "replace", "delete", "forget", "none"]

DEEDS: dict[Verdict, Deed] = {
    Verdict.NOTHING: "none",
    Verdict.UPDATE: "update",
    Verdict.REPLACE: "replace",
    Verdict.CREATE: "create",
}
LONGEST_CHAIN = 8


@dataclass(frozen=True, slots=True)
class Difference:
    name: str
    before: Json
    after: Json
    unknown: bool = False  # all or part of `after`
    forces_replacement: bool = False

    @classmethod
    def of(cls, name: str, before: Json, after: Json, hidden: bool, forces: bool = False) -> "Difference":
        shown = [MASK if hidden and each not in (None, UNKNOWN) else _spelled_out(each) for each in (before, after)]
        return cls(name, shown[0], shown[1], not is_known(after), forces)


@dataclass(slots=True)
class Line:
    """What becomes of one resource."""

    path: str
    type: str
    action: Deed
    id: str | None
    certain: bool = True  # False: it depends on a value that is not known yet
    properties: list[Difference] = field(default_factory=list)
    chain: list[str] = field(default_factory=list)  # the resources that cause it, the first cause first
    note: str | None = None
    data_loss: str | None = None
    protected: bool = False  # so the plan cannot be carried out
    moved_from: str | None = None
    imported: bool = False


@dataclass(slots=True)
class Plan:
    resources: list[Line]  # without those to which nothing happens
    summary: dict[str, int]
    destroys: list[int]  # incarnations


def tell(changes: Sequence[Change], protected: Sequence[str], origins: dict[int, str | None] | None = None) -> Plan:
    """`origins` has the old path of each incarnation that is moved, and None for each that is imported."""
    plan = Plan([], dict.fromkeys(get_args(Deed), 0), [])
    for change in flattened(changes):
        line, row = _line(change), change.row
        if row and origins and row.id in origins:
            line.moved_from, line.imported = origins[row.id], origins[row.id] is None
        if row and (line.action in ("replace", "delete", "forget") or line.data_loss):
            plan.destroys.append(row.id)
            line.protected = row.was_made and paths.guarding(protected, change.path) is not None
        if line.action != "none" or line.moved_from or line.imported:
            plan.resources.append(line)
        if line.action != "none" or not (line.moved_from or line.imported):
            plan.summary[line.action] += 1
    return plan


def flattened(changes: Sequence[Change]) -> Iterator[Change]:
    for change in changes:
        yield change
        yield from flattened(change.below)


def parameter_differences(old: Blueprint, new: Blueprint) -> list[Difference]:
    before, after = ({name: each.value for name, each in side.values.items()} for side in (old, new))
    hidden = {name for side in (old, new) for name, each in side.values.items() if each.hidden}
    changed = sorted(differing(before, after))
    return [Difference.of(name, before.get(name), after.get(name), name in hidden) for name in changed]


def changed_outputs(old: Blueprint, new: Blueprint) -> list[str]:
    """Those whose definitions differ. Others may have new values because their resources do."""
    before, after = (side.goal.template.data for side in (old, new))
    return sorted(differing(*(each.get("outputs") or each.get("Outputs") or {} for each in (before, after))))


def _line(change: Change) -> Line:
    row, desired, decision = change.row, change.desired, change.decision
    if decision is None or desired is None:
        assert row
        return Line(
            change.path, row.type, "forget" if _outlives(row) else "delete", row.physical_id, data_loss=_loss(row)
        )
    line = Line(change.path, desired.type, DEEDS[decision.verdict], row.physical_id if row else None, change.certain)
    if row is None:
        line.properties = [
            Difference.of(name, None, value, name in desired.hidden)
            for name, value in desired.properties.items()
            if name not in desired.handler.properties or value != desired.handler.properties[name].default
        ]
        return line
    before, hidden = row.state.applied | row.state.spelled | change.live, {*desired.hidden, *row.state.hidden}
    line.properties = [
        Difference.of(name, before.get(name), desired.properties.get(name), name in hidden, name in decision.forced_by)
        for name in sorted(decision.changed | decision.forced_by)
    ] + _other_differences(row, desired)
    line.chain, line.note = _chain(change), _note(change, row, desired)
    if line.action == "replace":
        line.data_loss = _loss(row)
        return line
    line.data_loss = desired.handler.data_lost(desired.properties, decision.changed)
    if isinstance(desired.handler, Composite) or line.action == "none":  # an owner always runs, to reach its members
        line.action = "update" if line.properties or change.opaque or row.status is Status.FAILED else "none"
    return line


def _other_differences(row: Incarnation, desired: Desired) -> list[Difference]:
    before, after = (
        {f"({key})": getattr(side, key) for key in ("metadata", "update_policy", "deletion_policy")}
        for side in (row.state, desired)
    )
    hidden = row.state.hidden_metadata or desired.hidden_metadata
    return [
        Difference.of(name, before[name], after[name], hidden and name == "(metadata)")
        for name in sorted(differing(before, after))
    ]


def _note(change: Change, row: Incarnation, desired: Desired) -> str | None:
    """What its properties do not explain."""
    assert change.decision
    if change.veto:
        return f"If it comes to that, the update fails: {change.veto}"
    if change.opaque or (desired.handler.always_updates and not isinstance(desired.handler, Composite)):
        return "What happens inside it cannot be foreseen."
    if change.decision.verdict is not Verdict.REPLACE:
        return "Its last action failed." if row.status is Status.FAILED else None
    if row.state.kind != desired.kind:
        return f"Its type was {row.type}."
    if row.state.unhealthy:
        return "It is marked unhealthy."
    return None if change.decision.forced_by else "Its object is broken or gone."


def _chain(change: Change) -> list[str]:
    chain: list[str] = []
    while change.cause and len(chain) < LONGEST_CHAIN:
        change = change.cause
        chain.insert(0, change.path)
    return chain


def _outlives(row: Incarnation) -> bool:
    return row.state.external or row.state.deletion_policy == "Retain"


def _loss(row: Incarnation) -> str | None:
    spared = _outlives(row) or row.state.deletion_policy == "Snapshot" or not row.state.configured
    return None if spared else handler_of(row).data_lost(row.state.applied, None)


def _spelled_out(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _spelled_out(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_spelled_out(item) for item in value]
    return UNKNOWN.value if value is UNKNOWN else value
