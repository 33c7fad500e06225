"""Begins and ends traversals. It runs under the root's lock, in the transaction of whatever caused the change."""

import copy
import math
import uuid
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from stoker.engine.context import Engine
from stoker.engine.language import Blueprint, bind
from stoker.engine.planning import planner
from stoker.engine.store import loans
from stoker.engine.store.documents import Unsaved
from stoker.engine.store.rows import clean
from stoker.engine.store.trees import Trees, Unstarted
from stoker.engine.threads import aside_if_large
from stoker.schemas.goal import Document, Goal, Identity
from stoker.schemas.records import Flag, Stack
from stoker.schemas.status import Action, Status
from stoker.schemas.values import Json
from stoker.schemas.work import Event, Fate, Placed, Task

STACK_TYPE = "OS::Heat::Stack"
BUILDS = {Action.CREATE, Action.UPDATE, Action.ROLLBACK, Action.ADOPT, Action.RESTORE}


@dataclass(frozen=True, slots=True)
class Build:
    """A goal, with all that can be worked out before the lock is taken."""

    blueprint: Blueprint
    revision: str
    documents: Unsaved
    plan: planner.Plan


@dataclass(frozen=True, slots=True)
class Start:
    """A request for a traversal."""

    stack: Stack  # a new one, or as last read
    action: Action
    flags: set[Flag]
    credential_id: int | None
    build: Build | None = None
    timeout_mins: int | None = None
    not_after: datetime | None = None  # the deadline of the traversal above
    payload: Callable[[str], Json] | None = None  # for each task, by the name of its resource
    also: Sequence[planner.Node] = ()  # tasks besides those of the resources
    among: Sequence[str] | None = None  # of a batch: the only names that it looks at. Its closing task keeps them


async def prepare_build(engine: Engine, blueprint: Blueprint, among: Collection[str] | None = None) -> Build:
    revision, documents = engine.documents.prepare(
        blueprint.identity.project, blueprint.goal, blueprint.identity.depth > 0
    )
    engine.remember(revision, blueprint)
    plan = await aside_if_large(len(among or blueprint.names), partial(planner.plan_build, blueprint, among))
    return Build(blueprint, revision, documents, plan)


def new_identity(project: str, name: str, depth: int = 0) -> Identity:
    return Identity(project, name, str(uuid.uuid4()), depth)


def new_stack(identity: Identity, username: str | None, now: datetime, owner: tuple[Stack, str] | None = None) -> Stack:
    ancestors = [*owner[0].ancestors, owner[0].id] if owner else []
    return Stack(
        id=identity.id,
        project=identity.project,
        name=identity.name,
        root_id=ancestors[0] if ancestors else identity.id,
        ancestors=ancestors,
        owner=owner[1] if owner else None,
        username=username,
        deadline=now,
        created_at=now,
    )


async def begin(engine: Engine, trees: Trees, starts: Sequence[Start]) -> None:
    """Start traversals, each in place of whatever runs in or below its stack."""
    await trees.load(start.stack.id for start in starts if start.stack.action is not Action.INIT)
    pairs = [(start, trees.stacks.get(start.stack.id, start.stack)) for start in starts]
    for _, stack in pairs:
        if stack.deleted_at:
            _wake_owner(trees, stack)
    pairs = [(start, stack) for start, stack in pairs if not stack.deleted_at]
    await _halt(trees, [stack for start, stack in pairs if _supersedes(start, stack)], Fate.SUPERSEDED)
    placed = await trees.placed({stack.id: start.among for start, stack in pairs if stack.action is not Action.INIT})
    known = sum(map(len, placed.values()))
    plans = await aside_if_large(known, lambda: [_plan(start, placed.get(stack.id, [])) for start, stack in pairs])
    ids = iter(await trees.ids(sum(len(plan) + 1 for plan in plans)))

    for (start, stack), plan in zip(pairs, plans, strict=True):
        size = stack.size
        _enter(trees, stack, start, engine.settings.timeout_mins)
        if stack.size > size and trees.stacks[stack.root_id].tree_size > (most := engine.settings.max_resources):
            _resize(trees, stack, size)  # what was never made must not count against the update that mends this
            _end(trees, stack, Status.FAILED, f"Maximum resources per stack exceeded: a tree may hold {most}.")
            continue
        *tasks, closing = await aside_if_large(len(plan), partial(planner.tasks_of, plan, stack, ids, trees.now))
        stack.traversal, closing.payload = closing.id, start.among
        trees.changes.tasks += [*tasks, closing]
        if start.payload:
            for task in tasks:
                task.payload = start.payload(task.name)
        if start.build:
            rows = placed.get(stack.id, [])
            await aside_if_large(len(plan), partial(_align_rows, trees, start.build.blueprint, tasks, rows))


async def close(engine: Engine, trees: Trees, closing: Sequence[Task]) -> None:
    """End traversals whose closing tasks have fallen due, or send them on to their clean-up."""
    await trees.load(task.stack_id for task in closing)
    for task in closing:
        if task.unmet:
            await fail(engine, trees, task, "Timed out", Fate.EXPIRED)
    among = {task.stack_id: task.payload for task in closing if trees.stacks[task.stack_id].traversal == task.id}
    done = [trees.stacks[each] for each in among]
    built = {stack.id for stack in done if stack.action in BUILDS and Flag.CLEANING not in stack.flags}
    rebuilt = {each: among[each] for each in built if trees.stacks[each].action is not Action.CREATE}
    untidy = await trees.untidy(rebuilt)
    await loans.settle(trees.connection, [each for each in rebuilt if not trees.stacks[each].owner])
    clean_ups = []
    for stack in done:
        if stack.id in built:
            stack.untidy = stack.id in untidy
            if among[stack.id] is None:  # a batch has not reached the goal
                stack.good_revision = stack.revision
        elif Flag.CLEANING in stack.flags:
            stack.untidy = False
        if stack.id in built and stack.untidy and Flag.TIDY in stack.flags:
            stack.traversal = None
            flags = stack.flags | {Flag.CLEANING}
            clean_ups.append(
                Start(stack, stack.action, flags, stack.credential_id, not_after=stack.deadline, among=among[stack.id])
            )
        elif stack.action is Action.CHECK and (failures := await trees.failures(stack.id)):
            _end(trees, stack, Status.FAILED, f"Resource CHECK failed: {'; '.join(failures)}")
        else:
            _complete(trees, stack, whole=among[stack.id] is None)
    if clean_ups:
        await begin(engine, trees, clean_ups)


async def fail(engine: Engine, trees: Trees, task: Task, reason: str, fate: Fate = Fate.FAILED) -> None:
    """Fail the traversal of this task, unless it has ended already."""
    await trees.load([task.stack_id])
    stack = trees.stacks[task.stack_id]
    if stack.traversal == task.traversal:
        await stop(engine, trees, stack, reason, fate, roll_back=not stack.disable_rollback)


async def stop(engine: Engine, trees: Trees, stack: Stack, reason: str, fate: Fate, roll_back: bool) -> None:
    await _halt(trees, [stack], fate)
    _end(trees, stack, Status.FAILED, reason)
    # Once the clean-up has begun, the old objects may be gone and there is nothing to go back to.
    if roll_back and Flag.CLEANING not in stack.flags and (goal := await _way_back(engine, stack)):
        flags = {Flag.TIDY, Flag.ABANDON} if stack.action is Action.ADOPT else {Flag.TIDY}
        build = await prepare_build(engine, bind(goal, stack.identity))
        await begin(
            engine, trees, [Start(stack, Action.ROLLBACK, flags, stack.credential_id, build, stack.timeout_mins)]
        )


async def _way_back(engine: Engine, stack: Stack) -> Goal | None:
    if stack.action in (Action.CREATE, Action.ADOPT):
        return Goal(Document({"heat_template_version": "2015-04-30"}), Document({}), Document({}), {})
    if stack.action in (Action.UPDATE, Action.RESTORE) and stack.good_revision:
        return await engine.documents.goal(stack.good_revision)
    return None


async def _halt(trees: Trees, stacks: Sequence[Stack], fate: Fate) -> None:
    if stacks:
        for below in await trees.halt([stack.id for stack in stacks], fate):
            reason = "Timed out" if fate is Fate.EXPIRED else f"Stack {below.action} cancelled"
            _end(trees, below, Status.FAILED, reason)


def _supersedes(start: Start, stack: Stack) -> bool:
    """An idle root may have a group scaling below it, which gives way only to a new goal or a delete."""
    overrules = start.build is not None or start.action is Action.DELETE
    return stack.traversal is not None or (overrules and not stack.owner and stack.action is not Action.INIT)


def _plan(start: Start, rows: Sequence[Placed]) -> planner.Plan:
    if start.build:
        return start.build.plan
    if start.action is Action.DELETE or Flag.CLEANING in start.flags:
        removals = planner.plan_clean_up(rows, everything=start.action is Action.DELETE)
        return {**removals, **dict.fromkeys(start.also, ())}
    return planner.plan_action(rows, start.action)


def _enter(trees: Trees, stack: Stack, start: Start, default_timeout: float) -> None:
    trees.save(stack)
    stack.flags, stack.credential_id = start.flags, start.credential_id
    own_deadline = trees.now + timedelta(minutes=start.timeout_mins or default_timeout)
    stack.deadline = start.not_after or own_deadline
    if start.timeout_mins:
        stack.deadline = min(stack.deadline, own_deadline)
    if Flag.CLEANING in start.flags:  # the second half of an operation that has been announced
        return
    if start.build:
        trees.changes.documents.update(start.build.documents)
        stack.revision, stack.description = start.build.revision, clean(start.build.blueprint.description)
        _resize(trees, stack, len(start.build.blueprint.names))
        if stack.owner:
            stack.timeout_mins = max(1, math.ceil((stack.deadline - trees.now).total_seconds() / 60))
    if stack.action is Action.INIT:
        stack.created_at = trees.now
    else:
        stack.updated_at = trees.now
    stack.action = start.action
    _announce(trees, stack, Status.IN_PROGRESS, f"Stack {stack.action} started")


def _align_rows(trees: Trees, blueprint: Blueprint, tasks: Sequence[Task], rows: Sequence[Placed]) -> None:
    """Give each new name a row, and take those that the goal has dropped out of use."""
    had = {row.name for row in rows}
    trees.changes.dropped += [row.id for row in rows if row.current and not blueprint.enabled(row.name)]
    trees.changes.unstarted += [
        Unstarted(task.id, task.stack_id, task.name, blueprint.written_type(task.name))
        for task in tasks
        if task.name not in had
    ]


def _resize(trees: Trees, stack: Stack, size: int) -> None:
    if size != stack.size:
        root = trees.stacks[stack.root_id]
        root.tree_size, stack.size = root.tree_size + size - stack.size, size
        trees.save(root)


def _complete(trees: Trees, stack: Stack, whole: bool) -> None:
    if stack.action is Action.DELETE:
        stack.deleted_at = trees.now
        _resize(trees, stack, 0)
    elif whole and stack.action is not Action.CREATE and stack.flags & {Flag.TIDY, Flag.CLEANING}:
        trees.changes.tidied.append(stack.id)
    _end(trees, stack, Status.COMPLETE, f"Stack {stack.action} completed successfully")


def _end(trees: Trees, stack: Stack, status: Status, reason: str) -> None:
    stack.traversal = None
    trees.save(stack)
    _wake_owner(trees, stack)
    if status is Status.FAILED or Flag.QUIET not in stack.flags:
        _announce(trees, stack, status, reason)


def _announce(trees: Trees, stack: Stack, status: Status, reason: str) -> None:
    stack.status, stack.reason = status, clean(reason)
    trees.announced.append(copy.copy(stack))
    trees.tell(stack, Event(stack.name, STACK_TYPE, stack.id, stack.action, status, stack.reason))


def _wake_owner(trees: Trees, stack: Stack) -> None:
    if stack.parent_id and stack.owner:
        trees.changes.woken.add((stack.parent_id, stack.owner))
