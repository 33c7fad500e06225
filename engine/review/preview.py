"""What a goal would do to a tree of stacks, by the same decision that the workers make. It changes nothing."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from graphlib import TopologicalSorter
from typing import NamedTuple, TypeAlias, TypeVar

from stoker.engine import coordinator
from stoker.engine.binding.handles import Handles, handler_of
from stoker.engine.binding.observation import kept_ids, observe_rows, with_ids
from stoker.engine.binding.reader import Reader, in_use
from stoker.engine.binding.standing import standing_members
from stoker.engine.binding.tree import Tree
from stoker.engine.context import Engine
from stoker.engine.language import Blueprint, Peers, bind, scrub
from stoker.engine.language.expressions import MapOf
from stoker.engine.language.properties import current_name
from stoker.engine.planning import planner
from stoker.engine.planning.decision import Decision, Observations, Verdict, decide, decide_external, veto
from stoker.engine.planning.desired import Desired, child_goal, desire
from stoker.resources.composite import Composite, Member, Outline
from stoker.resources.outcomes import Failed, NotYet
from stoker.schemas.errors import Invalid, OverLimit, Refusal
from stoker.schemas.goal import Identity
from stoker.schemas.records import Caller, Incarnation, Stack, State
from stoker.schemas.values import UNKNOWN, Evaluated, JsonMap, Path, is_known, leaves, select

T = TypeVar("T")
Recogniser: TypeAlias = Callable[[Handles, Desired, Sequence[Incarnation]], Awaitable[None]]
"""May complete the rows of a name before they are judged."""

BETWEEN_BREATHS = 100  # resources, after which other requests get a turn


@dataclass(slots=True)
class Change:
    """What becomes of one resource, or of one old incarnation."""

    stack: Stack
    name: str
    path: str
    decision: Decision | None  # None: it is deleted
    row: Incarnation | None  # what there is now
    desired: Desired | None = None
    requires: list[str] = field(default_factory=list)
    below: list["Change"] = field(default_factory=list)  # in its nested stack, old or new
    opaque: bool = False  # what its nested stack will hold is not known yet
    live: JsonMap = field(default_factory=dict)  # properties of `row`, as the cloud has them
    cause: "Change | None" = None  # the change that brings this one about
    certain: bool = True  # False: a value that is not known yet may turn out to be the old one
    veto: str | None = None  # why the update would fail here
    surely_vetoed: bool = False  # whatever the unknown values turn out to be


class Source(NamedTuple):
    """A changing resource that went into a value."""

    change: Change
    surely_new: bool  # what was taken is the id of an object that is certain to be made


async def preview(
    engine: Engine, caller: Caller, blueprint: Blueprint, stack: Stack | None = None, drift: bool = False
) -> list[Change]:
    stack = stack or coordinator.new_stack(blueprint.identity, caller.username, datetime.now(UTC))
    return await preview_tree(engine, caller, blueprint, await Tree.read(engine, caller.credential, stack), drift)


async def preview_tree(
    engine: Engine, caller: Caller, blueprint: Blueprint, tree: Tree, drift: bool, recognise: Recogniser | None = None
) -> list[Change]:
    return await _Future(engine, caller.credential, tree, drift, recognise).changes(tree.top, blueprint)


class _Future(Reader):
    """A reader of the tree as it would be. Each decision leaves a row that says what will be known of the resource."""

    def __init__(
        self, engine: Engine, credential: JsonMap | None, present: Tree, drift: bool, recognise: Recogniser | None
    ) -> None:
        super().__init__(engine, credential)
        self._present, self._recognise = present, recognise
        self._cloud, self._drift = engine.clouds.open(credential, scope=id(self)), drift
        self._blueprints: dict[str, Blueprint] = {}
        self._changing: dict[tuple[str, str], Change] = {}
        self._sources: dict[tuple[str | None, str | None], dict[str, list[Source]]] = {}  # of changed properties
        self._read: list[Source] = []  # by the latest evaluation
        self._size = self._decided = 0

    async def changes(self, stack: Stack, blueprint: Blueprint) -> list[Change]:
        self._stacks[stack.id], self._blueprints[stack.id] = stack, blueprint
        plan = planner.plan_build(blueprint)
        self._size += len(plan)
        if self._size > (most := self._engine.settings.max_resources):
            raise OverLimit(f"Maximum resources per stack exceeded: the limit is {most} (STOKER_MAX_RESOURCES).")
        rows = await self._present.everything(stack.id)
        changes: dict[str, Change] = {}
        for node in TopologicalSorter(plan).static_order():
            below = [row for each in plan[node] for row in self._rows[stack.id, each.name]]
            changes[node.name] = await self._change(stack, blueprint, node.name, rows.get(node.name, []), below)
            changes[node.name].requires = [each.name for each in plan[node]]
            self._decided += 1
            if not self._decided % BETWEEN_BREATHS:
                await asyncio.sleep(0)
        accounted = {change.row.id for change in changes.values() if change.row}
        left_over = [row for each in rows.values() for row in each if row.id not in accounted and row.physical_id]
        return [*(changes[name] for name in blueprint.names), *[await self._deletion(stack, row) for row in left_over]]

    async def _change(
        self, stack: Stack, blueprint: Blueprint, name: str, rows: list[Incarnation], below: list[Incarnation]
    ) -> Change:
        desired = await self.evaluate(stack, lambda peers: desire(blueprint, name, peers))
        decision, live = await self._decide(stack, desired, rows, below)
        change = Change(stack, name, self._present.path(stack.id, name), decision, decision.row, desired, live=live)
        kept = decision.row if decision.verdict in (Verdict.NOTHING, Verdict.UPDATE) else None
        if kept and decision.verdict is Verdict.NOTHING:
            self._rows[stack.id, name] = [kept]
            return change

        if decision.row and decision.changed:
            await self._trace(change, blueprint, desired, decision)
        self._look_for_veto(change, blueprint, desired, decision)
        future = Incarnation(0, stack.id, name, desired.type, stack.created_at, current=True, physical_id=UNKNOWN.value)
        future.state = State(desired.kind, reference=desired.external_id or UNKNOWN)
        if kept and kept.physical_id:
            future = replace(kept, state=replace(kept.state, attributes={}, data=deepcopy(kept.state.data)))
        future.updated_at = datetime.max.replace(tzinfo=UTC)  # later than anything that has happened
        future.state.attempted, future.state.hidden = desired.properties, sorted(desired.hidden)
        self._rows[stack.id, name], self._changing[stack.id, name] = [future], change
        if decision.row and not kept:
            change.below = (await self._deletion(stack, decision.row)).below
        if isinstance(desired.handler, Composite):
            await self._descend(change, blueprint, desired, desired.handler, future)
        return change

    async def _decide(
        self, stack: Stack, desired: Desired, rows: list[Incarnation], below: list[Incarnation]
    ) -> tuple[Decision, JsonMap]:
        """With the properties that the chosen incarnation was seen to have."""
        handles = Handles(self._engine, stack, self._cloud)
        if self._recognise:
            await self._recognise(handles, desired, rows)
        if desired.external_id:
            return decide_external(desired, in_use(rows)), {}
        seen: Observations = {}
        try:
            properties = await with_ids(self._cloud, desired, rows) if rows else desired.properties
            seen = await observe_rows(handles, desired, rows, self._drift)
        except NotYet:
            pass  # the update would wait for the object, and then go on as if it were healthy
        except Failed:
            properties = desired.properties | kept_ids(desired, rows)  # a new name may be of what this goal makes
        decision = decide(desired, properties, rows, seen, below)
        return decision, (decision.row and seen.get(decision.row.id)) or {}

    async def _trace(self, change: Change, blueprint: Blueprint, desired: Desired, decision: Decision) -> None:
        """Evaluate each changed property on its own, to see which other changes it draws on."""
        stack, given = change.stack, blueprint.template.definition(change.name).properties
        sources = self._sources[stack.id, change.name] = {}
        from_owner = self._sources.get((stack.parent_id, stack.owner), {})
        expressions = given.items if isinstance(given, MapOf) else given if isinstance(given, dict) else {}
        for key, expression in expressions.items():
            if (name := current_name(desired.handler.properties, key) or key) in decision.changed:
                self._read = sources[name] = []
                with suppress(Invalid):
                    await self.evaluate(stack, partial(blueprint.evaluate, expression, path=()))
                self._read = []
                # An owner hands a value down as a parameter or, if it is a group, writes it into the template.
                written = select(blueprint.goal.template.data, ("resources", change.name, "properties", key))
                words = list(leaves(written))
                sources[name] += [
                    each for up in from_owner if up in words or UNKNOWN in words for each in from_owner[up]
                ]
        decisive = sorted(decision.forced_by or decision.changed)
        found = [each for name in decisive for each in sources.get(name, ())]
        source = max(found, key=lambda each: each.surely_new, default=None)
        change.cause = source.change if source else None
        known = any(is_known(desired.properties.get(name)) for name in decisive)
        needs_no_change = decision.verdict is Verdict.REPLACE and not decision.forced_by
        change.certain = known or needs_no_change or bool(source and source.surely_new)

    def _look_for_veto(self, change: Change, blueprint: Blueprint, desired: Desired, decision: Decision) -> None:
        """It is sure if it holds for the least that may happen too."""
        if not decision.row:
            return
        sources, restricted = self._sources.get((change.stack.id, change.name), {}), blueprint.restricted(change.name)
        surely_changed = frozenset(
            name
            for name in decision.changed
            if is_known(desired.properties.get(name)) or any(each.surely_new for each in sources.get(name, ()))
        )
        if desired.external_id is UNKNOWN:
            change.certain = not decision.row.state.external
        least = Decision(decision.verdict if change.certain else Verdict.UPDATE, decision.row, surely_changed)
        change.veto = veto(desired, decision, restricted)
        change.surely_vetoed = bool(change.veto and veto(desired, least, restricted))
        if decision.verdict is Verdict.UPDATE and surely_changed:
            try:
                old = decision.row.state.applied | change.live
                desired.handler.check_change(old, {name: desired.properties.get(name) for name in surely_changed})
            except Failed as error:
                change.veto, change.surely_vetoed = scrub(str(error), desired.secrets), True

    def _note(self, stack: Stack, name: str, path: Path | None) -> None:
        if (change := self._changing.get((stack.id, name))) and change.decision and change.desired:
            new = change.decision.verdict is not Verdict.UPDATE
            if new or (path is not None and not isinstance(change.desired.handler, Composite)):
                # An id that the template chooses, such as a key pair's name, may pass to the successor.
                renamed = not (change.row and change.row.physical_id in leaves(change.desired.properties))
                self._read.append(Source(change, new and path is None and change.certain and renamed))

    async def _descend(
        self, change: Change, blueprint: Blueprint, desired: Desired, handler: Composite, future: Incarnation
    ) -> None:
        nested = await self._present.nested(future)
        members = await standing_members(nested, future, blueprint) if nested and handler.needs_members else ()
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
        self._present.add_stack(child)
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
        change = Change(stack, row.name, self._present.path(stack.id, row.name), None, row)
        if row.state.deletion_policy != "Retain" and (nested := await self._present.nested(row)):
            rows = await self._present.everything(nested.stack.id)
            change.below = [await self._deletion(nested.stack, each) for named in rows.values() for each in named]
        return change

    # What a reader is asked.

    async def evaluate(self, stack: Stack, expression: Callable[[Peers], T]) -> T:
        return await super().evaluate(stack, lambda peers: expression(_Noting(peers, partial(self._note, stack))))

    async def value(self, stack: Stack, name: str, path: Path | None) -> Evaluated:
        self._note(stack, name, path)
        return await super().value(stack, name, path)

    async def blueprint(self, stack: Stack) -> Blueprint:
        return self._blueprints[stack.id]

    async def members(self, stack: Stack) -> list[Member]:
        names = self._blueprints[stack.id].names
        return await self._members(stack, {name: self._rows[stack.id, name][0] for name in names})

    async def _attribute(self, stack: Stack, row: Incarnation, path: Path) -> Evaluated:
        change = self._changing.get((stack.id, row.name))
        desired = change.desired if change else None
        if desired is None or row.child_id or (not path and not isinstance(handler_of(row), Composite)):
            return await super()._attribute(stack, row, path)
        value = desired.handler.foresee(desired.properties, str(path[0])) if path else UNKNOWN
        return Evaluated(select(value, path[1:]), bool(desired.hidden))


class _Noting:
    """Peers that tell what they are asked."""

    def __init__(self, peers: Peers, note: Callable[[str, Path | None], None]) -> None:
        self._peers, self._note = peers, note

    def reference(self, name: str) -> Evaluated:
        self._note(name, None)
        return self._peers.reference(name)

    def attribute(self, name: str, path: Path) -> Evaluated:
        self._note(name, path)
        return self._peers.attribute(name, path)
