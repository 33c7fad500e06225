"""The stages of a resource whose object is a nested stack. The child wakes its owner when a traversal of it ends."""

import re
from dataclasses import replace
from datetime import UTC, datetime

from stoker.engine import coordinator
from stoker.engine.binding.handles import handler_of
from stoker.engine.binding.reader import NestedView
from stoker.engine.binding.standing import BEGUN, standing_members
from stoker.engine.coordinator import Build, Start
from stoker.engine.language import Blueprint, bind
from stoker.engine.lifecycle.step import Step
from stoker.engine.planning import planner
from stoker.engine.planning.desired import Desired, child_goal, type_of
from stoker.engine.planning.inheritance import inherits_alike
from stoker.resources.composite import Composite, Outline
from stoker.resources.outcomes import Cause, Failed, MustReplace, NotYet
from stoker.schemas.records import Flag, Incarnation, Stack
from stoker.schemas.status import Action, Status
from stoker.schemas.values import JsonMap, select
from stoker.schemas.work import TaskKind

HANDED_DOWN = {Flag.OBSERVE, Flag.ABANDON, Flag.PLANNED, Flag.TAKEOVER}


class FailedBelow(Failed):
    """The message starts with the path of the resource that failed in the nested stack."""


async def nest(step: Step, row: Incarnation) -> None:
    """Drive the child to its goal, batch by batch."""
    notes = _notes(row)
    if notes.get("running"):
        await outcome(step, row)
        if notes["last"]:
            return await settle(step, row, reached=True)
        notes["running"], notes["pause until"] = False, step.now + notes["pause"]
    if (pause := notes.get("pause until", 0) - step.now) > 0:
        raise NotYet("the pause between batches", Cause.TIMER, pause)

    step.start_something()
    nested = await step.reader.nested(row)
    if row.child_id and not nested:
        raise MustReplace
    start = await _next_batch(step, row, nested) if nested and "pause until" in notes else None
    waiting = start_child(step, start or await _new_goal(step, row, nested))
    notes["running"] = True
    raise waiting


async def _next_batch(step: Step, row: Incarnation, nested: NestedView) -> Start | None:
    """A rollout's goal is stored once, so a batch costs only what its own members do."""
    inner, begun = await nested.blueprint(), row.state.data[BEGUN]
    if begun >= len(inner.goal.batches) - 1:
        return None
    if _notes(row)["pause"] and await step.engine.reads.has_failures(nested.stack.id):
        return None  # a member that was marked unhealthy in the pause no longer counts as in service
    among = list(inner.goal.batches[begun])
    build = Build(inner, nested.stack.revision, {}, planner.plan_build(inner, among))
    row.state.data[BEGUN] += 1
    return Start(nested.stack, Action.UPDATE, {Flag.TIDY}, None, build, among=among)


async def _new_goal(step: Step, row: Incarnation, nested: NestedView | None) -> Start:
    notes, state = _notes(row), row.state
    blueprint = await step.engine.blueprint(step.stack)
    _, handler = type_of(blueprint, row.name)
    assert isinstance(handler, Composite)
    if "pause until" not in notes:
        await handler.prepare(step.draft(row))
    creating, most = row.action is not Action.UPDATE, step.engine.settings.max_resources
    outline = Outline(state.properties, state.update_policy, state.data, creating=creating, most_members=most)
    below = select(step.task.payload, ("resources",))  # what its resources adopt or restore
    if row.action is Action.ADOPT and isinstance(below, dict):
        outline = replace(outline, adopting=list(below))
    if nested and handler.needs_members:
        outline = replace(outline, members=await standing_members(nested, row, blueprint))
    goal = handler.goal(outline)
    child = (
        goal if step.task.payload and step.task.kind is TaskKind.CONVERGE else handler.rollout(outline, goal) or goal
    )

    stack = nested.stack if nested else _new_child(step, row)
    desired = Desired(
        name=row.name,
        type=row.type,
        kind=state.kind,
        handler=handler,
        properties=state.properties,
        hidden=frozenset(state.hidden),
        metadata=state.metadata,
        update_policy=state.update_policy,
        deletion_policy=state.deletion_policy,
        hidden_metadata=state.hidden_metadata,
    )
    inner = bind(replace(child_goal(blueprint, desired, child), batches=child.batches), stack.identity)
    among = list(child.batches[0]) if child.batches else None
    scales = step.task.kind is TaskKind.REFRESH and child is goal
    visited = await _newcomers(step, nested, inner) if nested and scales else among
    build = await coordinator.prepare_build(step.engine, inner, visited)
    # Batches and scaling make room at once. Anything else leaves its clean-up until the root has converged.
    tidy = child is not goal or step.task.kind is TaskKind.REFRESH
    notes.update(last=child is goal, pause=child.pause)
    state.data.pop(BEGUN, None)
    if child.batches:
        state.data[BEGUN] = 1
    row.physical_id = row.child_id = stack.id
    action, flags = Action.UPDATE if nested else row.action, {Flag.TIDY} if tidy else set()
    payload = below.get if isinstance(below, dict) else None
    return Start(stack, action, flags, None, build, child.timeout_mins, payload=payload, among=among)


async def _newcomers(step: Step, nested: NestedView, inner: Blueprint) -> list[str] | None:
    """All that a change of size has to visit, or None if the members that stay may need something too."""
    stack, before = nested.stack, await nested.blueprint()
    if stack.status is not Status.COMPLETE or not stack.at_goal or not inherits_alike(before.goal, inner.goal):
        return None
    old, new = before.template.resources, inner.template.resources
    added = [name for name in inner.names if name not in old]
    if any(old.get(name, each) != each for name, each in new.items()):
        return None
    if any(needed in old for name in added for needed in inner.requires(name)):
        return None
    return None if await step.engine.reads.needs_mending(stack.id, step.engine.settings.max_nesting) else added


async def settle(step: Step, row: Incarnation, reached: bool) -> None:
    if row.action in coordinator.BUILDS and isinstance(handler := handler_of(row), Composite):
        await handler.settle(step.draft(row), reached)


async def relay(step: Step, row: Incarnation) -> None:
    """Have the child do what its owner is doing: delete, suspend, resume, check or snapshot."""
    nested, notes = await step.reader.nested(row), _notes(row)
    if not nested and row.action is Action.DELETE:
        return None
    if notes.get("relayed") or not nested:
        return await outcome(step, row)
    notes["relayed"] = True
    place = notes.get("place")  # in a snapshot
    payload = (lambda _: {**place, "path": [*place["path"], row.name]}) if place else None
    raise start_child(step, Start(nested.stack, row.action, set(), None, payload=payload))


async def outcome(step: Step, row: Incarnation) -> None:
    """Return if the child's latest traversal is complete."""
    nested = await step.reader.nested(row)
    if nested is None:
        raise Failed("Its nested stack has been deleted.")
    if nested.stack.traversal:
        raise NotYet("its nested stack", Cause.CHILD)
    if nested.stack.status is Status.FAILED:
        below = re.fullmatch(r"Resource \w+ failed: (?:(\w+): )?(resources\..*)", nested.stack.reason, re.DOTALL)
        raise FailedBelow(below[2], label=below[1] or "") if below else Failed(nested.stack.reason)


def start_child(step: Step, start: Start) -> NotYet:
    """The child's traversal is committed together with the wait that this returns."""
    step.start_something()
    inherited = step.stack.flags & HANDED_DOWN if step.task.traversal else set()
    deadline = datetime.fromtimestamp(step.deadline, UTC)
    flags = start.flags | inherited
    step.report.child = replace(start, flags=flags, credential_id=step.stack.credential_id, not_after=deadline)
    return NotYet("its nested stack", Cause.CHILD)


def _new_child(step: Step, row: Incarnation) -> Stack:
    parent, most = step.stack, step.engine.settings.max_nesting
    if len(parent.ancestors) >= most:
        raise Failed(f"Recursion depth exceeds {most}.")
    name = step.draft(row).physical_name
    identity = coordinator.new_identity(parent.project, name[:40] + name[40:][-215:], len(parent.ancestors) + 1)
    if row.action is Action.ADOPT and Flag.TAKEOVER in parent.flags and step.task.payload["id"]:
        identity = replace(identity, id=step.task.payload["id"], name=step.task.payload["name"])
    return coordinator.new_stack(identity, parent.username, step.claim.now, (parent, row.name))


def _notes(row: Incarnation) -> JsonMap:
    assert row.state.pending
    return row.state.pending.notes
