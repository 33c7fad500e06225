"""What a user can ask of a stack. Each checks the request, stores the new status and its tasks, and returns."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from stoker.engine import coordinator
from stoker.engine.binding.host import why_cut_off
from stoker.engine.context import Engine
from stoker.engine.coordinator import Build, Start
from stoker.engine.language import Blueprint
from stoker.engine.planning.planner import Node
from stoker.engine.reporting import sinks
from stoker.engine.requests.preconditions import require_idle, require_room, require_updatable, reread
from stoker.engine.review import guards
from stoker.engine.review.validation import validate
from stoker.engine.store import history, snapshots
from stoker.engine.store.sinks import subscribe
from stoker.engine.store.trees import Trees
from stoker.schemas.errors import NotSupported, Refusal
from stoker.schemas.goal import Goal, Identity
from stoker.schemas.records import Caller, Flag, Stack
from stoker.schemas.status import Action, Status
from stoker.schemas.values import Json, JsonMap
from stoker.schemas.work import Fate, TaskKind

STACK_NAME = re.compile(r"[a-zA-Z][a-zA-Z0-9_.-]{0,254}")


@dataclass(frozen=True, slots=True)
class Options:
    timeout_mins: int | None = None
    disable_rollback: bool = True
    tags: Sequence[str] = ()
    converge: bool = False
    credential: JsonMap | None = None  # one that outlives the request
    permit: Callable[[str], None] | None = None  # refuses the types that the caller may not use
    username: str | None = None  # for the history, as is the note
    note: str = ""
    approved: Sequence[int] | None = None  # under a plan, the only incarnations that may be destroyed


async def create_stack(
    engine: Engine, caller: Caller, name: str, goal: Goal, options: Options, adopted: JsonMap | None = None
) -> Stack:
    identity = name_stack(caller.project, name)
    blueprint = await check_goal(engine, caller, goal, identity, options, adopting=adopted is not None)
    build = await coordinator.prepare_build(engine, blueprint)
    stack = coordinator.new_stack(identity, caller.username, datetime.now(UTC))
    async with engine.locked(stack.id) as trees:
        await require_room(engine, trees, caller.project)
        action, payload = (Action.CREATE, None) if adopted is None else (Action.ADOPT, adopted.get)
        await start(engine, trees, stack, action, options, build, payload=payload)
    return stack


async def update_stack(engine: Engine, caller: Caller, stack: Stack, goal: Goal, options: Options) -> None:
    require_updatable(stack)
    blueprint = await check_goal(engine, caller, goal, stack.identity, options, await engine.blueprint(stack))
    await guards.check_update(engine, caller, stack, blueprint, options.converge)
    build = await coordinator.prepare_build(engine, blueprint)
    async with engine.locked(stack.root_id) as trees:
        stack = await reread(trees, stack)
        require_updatable(stack)
        await start(engine, trees, stack, Action.UPDATE, options, build)


async def delete_stack(engine: Engine, stack: Stack, options: Options) -> None:
    async with engine.locked(stack.root_id) as trees:
        stack = await reread(trees, stack)
        # An abandon that did not finish has handed the objects over all the same.
        flags = stack.flags & {Flag.ABANDON} if stack.status is not Status.COMPLETE else ()
        parts = await snapshots.begin_deleting(trees.connection, stack.id, None)
        also = [Node(TaskKind.UNSAVE, name, part_id) for part_id, name in parts if not flags]
        await start(engine, trees, stack, Action.DELETE, options, flags=flags, also=also)


async def run_action(engine: Engine, stack: Stack, action: Action, options: Options) -> None:
    async with engine.locked(stack.root_id) as trees:
        stack = await reread(trees, stack)
        require_idle(stack)
        await start(engine, trees, stack, action, options)


async def cancel(engine: Engine, stack: Stack, rollback: bool) -> None:
    async with engine.locked(stack.root_id) as trees:
        stack = await reread(trees, stack)
        cancellable = (Action.UPDATE,) if rollback else (Action.UPDATE, Action.CREATE)
        if stack.status is not Status.IN_PROGRESS or stack.action not in cancellable:
            raise NotSupported(f"Cancelling update when stack is {stack.action}_{stack.status} is not supported.")
        reason = f"Stack {stack.action} cancelled"
        await coordinator.stop(engine, trees, stack, reason, Fate.CANCELLED, rollback and not stack.owner)


def name_stack(project: str, name: str) -> Identity:
    if not STACK_NAME.fullmatch(name):
        rule = "must start with a letter, go on with letters, digits, _, . or -, and have at most 255 characters"
        raise Refusal(f"Invalid stack name {name[:300]}: it {rule}.", "StackValidationFailed")
    return coordinator.new_identity(project, name)


async def check_goal(
    engine: Engine,
    caller: Caller,
    goal: Goal,
    identity: Identity,
    options: Options,
    previous: Blueprint | None = None,
    *,
    adopting: bool = False,
) -> Blueprint:
    cloud = engine.clouds.open(caller.credential)
    await sinks.check(goal, cloud)
    cut_off = partial(why_cut_off, engine, cloud)
    return await validate(
        goal,
        identity,
        engine.settings,
        cloud,
        previous=previous,
        adopting=adopting,
        permit=options.permit,
        cut_off=cut_off,
    )


async def start(
    engine: Engine,
    trees: Trees,
    stack: Stack,
    action: Action,
    options: Options,
    build: Build | None = None,
    *,
    flags: Collection[Flag] = (),
    payload: Callable[[str], Json] | None = None,
    also: Sequence[Node] = (),
) -> None:
    flags = {*flags, Flag.OBSERVE} if options.converge else set(flags)
    if options.approved is not None:
        flags.add(Flag.PLANNED)
    if action is Action.DELETE:
        await guards.check_delete(trees, stack)
    if not stack.owner:
        revision = build.revision if build else None
        await history.record(trees, stack, action, revision, options.username, options.note, options.approved)
    if build:
        flags.add(Flag.TIDY)
        stack.timeout_mins, stack.disable_rollback = options.timeout_mins, options.disable_rollback
        stack.tags = list(options.tags)
        if (queues := sinks.sinks_of(build.blueprint.goal)) or action is Action.UPDATE:
            await subscribe(trees.connection, engine.database.vault, stack.id, queues)
    credential_id = await trees.save_credential(options.credential) if options.credential else stack.credential_id
    request = Start(stack, action, flags, credential_id, build, stack.timeout_mins, payload=payload, also=also)
    await coordinator.begin(engine, trees, [request])
