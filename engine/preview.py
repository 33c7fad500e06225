"""What a goal would do to a tree of stacks, by the same decision that the workers make. It changes nothing."""

from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from graphlib import TopologicalSorter

from stoker.engine import coordinator, planner
from stoker.engine.context import Engine
from stoker.engine.decision import Decision, Observations, Verdict, decide
from stoker.engine.desired import Desired, child_goal, desire
from stoker.engine.handles import Handles, handler_of
from stoker.engine.language import Blueprint, bind
from stoker.engine.observation import observe_rows, with_ids
from stoker.engine.reader import Reader
from stoker.resources.composite import Composite, Member, Outline
from stoker.resources.outcomes import Failed, NotYet
from stoker.schemas.errors import OverLimit, Refusal
from stoker.schemas.goal import Identity
from stoker.schemas.records import Caller, Incarnation, Stack, State
from stoker.schemas.values import UNKNOWN, Evaluated, JsonMap, Path, select


@dataclass(slots=True)
class Change:
    """What becomes of one resource, or of one old incarnation."""

    stack: Stack
    name: str
    decision: Decision | None  # None: it is deleted
    row: Incarnation | None  # what there is now
    desired: Desired | None = None
    requires: list[str] = field(default_factory=list)
    below: list["Change"] = field(default_factory=list)  # in its nested stack, old or new
    opaque: bool = False  # what its nested stack will hold is not known yet


async def preview(
    engine: Engine, caller: Caller, blueprint: Blueprint, stack: Stack | None = None, drift: bool = False
) -> list[Change]:
    stack = stack or coordinator.new_stack(blueprint.identity, caller.username, datetime.now(UTC))
    return await _Future(engine, caller.credential, drift).changes(stack, blueprint)


class _Future(Reader):
    """A reader of the tree as it would be. Each decision leaves a row that says what will be known of the resource."""

    def __init__(self, engine: Engine, credential: JsonMap | None, drift: bool) -> None:
        super().__init__(engine, credential)
        self._present = Reader(engine, credential)
        self._cloud, self._drift = engine.clouds.open(credential, scope=id(self)), drift
        self._blueprints: dict[str, Blueprint] = {}
        self._changing: dict[tuple[str, str], Desired] = {}
        self._size = 0

    async def changes(self, stack: Stack, blueprint: Blueprint) -> list[Change]:
        self._stacks[stack.id], self._blueprints[stack.id] = stack, blueprint
        plan = planner.plan_build(blueprint)
        self._size += len(plan)
        if self._size > (most := self._engine.settings.max_resources):
            raise OverLimit(f"Maximum resources per stack exceeded: the limit is {most} (STOKER_MAX_RESOURCES).")
        rows = await self._present.everything(stack.id) if stack.revision else {}
        changes: dict[str, Change] = {}
        for node in TopologicalSorter(plan).static_order():
            changes[node.name] = await self._change(stack, blueprint, node.name, rows.get(node.name, []))
            changes[node.name].requires = [each.name for each in plan[node]]
        accounted = {change.row.id for change in changes.values() if change.row}
        left_over = [row for each in rows.values() for row in each if row.id not in accounted and row.physical_id]
        return [*(changes[name] for name in blueprint.names), *[await self._deletion(stack, row) for row in left_over]]

    async def _change(self, stack: Stack, blueprint: Blueprint, name: str, rows: list[Incarnation]) -> Change:
        desired = await self.evaluate(stack, lambda peers: desire(blueprint, name, peers))
        decision = await self._decide(stack, desired, rows)
        change = Change(stack, name, decision, decision.row, desired)
        kept = decision.row if decision.verdict in (Verdict.NOTHING, Verdict.UPDATE) else None
        if kept and decision.verdict is Verdict.NOTHING:
            self._rows[stack.id, name] = [kept]
            return change

        future = Incarnation(0, stack.id, name, desired.type, stack.created_at, current=True, physical_id=UNKNOWN.value)
        future.state = State(desired.kind, reference=desired.external_id or UNKNOWN)
        if kept and kept.physical_id:
            future = replace(kept, state=replace(kept.state, attributes={}, data=deepcopy(kept.state.data)))
        future.state.attempted, future.state.hidden = desired.properties, sorted(desired.hidden)
        self._rows[stack.id, name], self._changing[stack.id, name] = [future], desired
        if decision.row and not kept:
            change.below = (await self._deletion(stack, decision.row)).below
        if isinstance(desired.handler, Composite):
            await self._descend(change, blueprint, desired, desired.handler, future)
        return change

    async def _decide(self, stack: Stack, desired: Desired, rows: list[Incarnation]) -> Decision:
        if desired.external_id:
            same = [row for row in rows if row.state.external and row.physical_id == desired.external_id]
            return Decision(Verdict.NOTHING, same[0]) if same else Decision(Verdict.CREATE)
        seen: Observations = {}
        try:
            properties = await with_ids(self._cloud, desired, rows) if rows else desired.properties
            seen = await observe_rows(Handles(self._engine, stack, self._cloud), desired, rows, self._drift)
        except NotYet:
            pass  # the update would wait for the object, and then go on as if it were healthy
        except Failed:
            properties = desired.properties  # the name may be that of something that this goal makes
        return decide(desired, properties, rows, seen)

    async def _descend(
        self, change: Change, blueprint: Blueprint, desired: Desired, handler: Composite, future: Incarnation
    ) -> None:
        nested = await self._present.nested(future)
        members = await nested.members() if nested and handler.needs_members else ()
        outline = Outline(desired.properties, desired.update_policy, future.state.data, members, nested is None)
        outline = replace(outline, most_members=self._engine.settings.max_resources)
        if not handler.foreseeable(outline):
            change.opaque, future.child_id = True, None
            return
        try:
            goal = child_goal(blueprint, desired, handler.goal(outline))
        except Failed as error:
            raise Refusal(f"resources.{change.name}: {error}", "StackValidationFailed") from error
        child = nested.stack if nested else self._new_child(change.stack, change.name)
        future.child_id = child.id
        change.below += await self.changes(child, bind(goal, child.identity))
        if nested and (view := await self.nested(future)):
            _, resource = await self.existing(change.stack, future)
            future.state.reference = await handler.read_reference(resource, view)

    def _new_child(self, parent: Stack, owner: str) -> Stack:
        depth = len(parent.ancestors) + 1
        if depth > (most := self._engine.settings.max_nesting):
            raise OverLimit(f"Recursion depth exceeds {most} (STOKER_MAX_NESTING).")
        identity = Identity(parent.project, f"{parent.name}-{owner}", f"new-{len(self._stacks)}", depth)
        return coordinator.new_stack(identity, parent.username, parent.created_at, (parent, owner))

    async def _deletion(self, stack: Stack, row: Incarnation) -> Change:
        change = Change(stack, row.name, None, row)
        if row.state.deletion_policy != "Retain" and (nested := await self._present.nested(row)):
            rows = await self._present.everything(nested.stack.id)
            change.below = [await self._deletion(nested.stack, each) for named in rows.values() for each in named]
        return change

    # What a reader is asked.

    async def blueprint(self, stack: Stack) -> Blueprint:
        return self._blueprints[stack.id]

    async def members(self, stack: Stack) -> list[Member]:
        names = self._blueprints[stack.id].names
        return await self._members(stack, {name: self._rows[stack.id, name][0] for name in names})

    async def _attribute(self, stack: Stack, row: Incarnation, path: Path) -> Evaluated:
        desired = self._changing.get((stack.id, row.name))
        if desired is None or row.child_id or (not path and not isinstance(handler_of(row), Composite)):
            return await super()._attribute(stack, row, path)
        value = desired.handler.foresee(desired.properties, str(path[0])) if path else UNKNOWN
        return Evaluated(select(value, path[1:]), bool(desired.hidden))
