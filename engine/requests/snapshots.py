"""Snapshots: a stack's goal at one moment, with whatever its resources saved of their contents."""

from stoker.engine import coordinator
from stoker.engine.context import Engine
from stoker.engine.requests import operations
from stoker.engine.requests.operations import Options
from stoker.engine.requests.preconditions import require_idle, require_updatable, reread
from stoker.engine.review import guards
from stoker.engine.store import snapshots
from stoker.schemas.errors import NotFound, NotSupported, OverLimit
from stoker.schemas.records import Caller, Snapshot, Stack
from stoker.schemas.status import Action, Status
from stoker.schemas.values import JsonMap
from stoker.schemas.work import Task, TaskKind


async def take(engine: Engine, stack: Stack, name: str | None) -> Snapshot:
    if stack.owner:
        raise NotSupported("A snapshot of a nested stack is not supported: take one of its root.")
    async with engine.locked(stack.root_id) as trees:
        stack = await reread(trees, stack)
        require_idle(stack)
        if len(await snapshots.of_stack(trees.connection, stack.id)) >= (most := engine.settings.max_snapshots):
            raise OverLimit(f"The stack has as many snapshots as it may: {most} (STOKER_MAX_SNAPSHOTS).")
        snapshot = await snapshots.add(trees.connection, stack, name)
        place = {"snapshot": snapshot.id, "path": []}
        await operations.start(engine, trees, stack, Action.SNAPSHOT, Options(), payload=lambda _: place)
    return snapshot


async def find(engine: Engine, stack: Stack, snapshot_id: str) -> Snapshot:
    for snapshot in await snapshots.of_stack(engine.database.pool, stack.id):
        if snapshot.id == snapshot_id:
            return snapshot
    raise NotFound(f"Snapshot with id {snapshot_id} not found", "NotFound")


async def saved(engine: Engine, snapshot: Snapshot) -> JsonMap:
    """What was saved, as a tree: by name, each resource's "saved" data and the "resources" below it."""
    tree: JsonMap = {"resources": {}}
    for part in await snapshots.parts(engine.database, snapshot.id):
        node = tree
        for name in part.path:
            node = node["resources"].setdefault(name, {"resources": {}})
        node["saved"] = part.saved
    resources: JsonMap = tree["resources"]
    return resources


async def restore(engine: Engine, stack: Stack, snapshot: Snapshot, options: Options) -> None:
    if (snapshot.action, snapshot.status) != (Action.CREATE, Status.COMPLETE):
        raise NotSupported(f"Restoring a snapshot that is {snapshot.action}_{snapshot.status} is not supported.")
    build = await coordinator.prepare_build(engine, await engine.blueprint(stack, snapshot.revision))
    await guards.check_update(engine, Caller(stack.project, credential=options.credential), stack, build.blueprint)
    contents = await saved(engine, snapshot)
    async with engine.locked(stack.root_id) as trees:
        stack = await reread(trees, stack)
        require_updatable(stack)
        await operations.start(engine, trees, stack, Action.RESTORE, options, build, payload=contents.get)


async def delete(engine: Engine, stack: Stack, snapshot: Snapshot) -> None:
    async with engine.locked(stack.root_id) as trees:
        stack = await reread(trees, stack)
        if stack.action in (Action.SNAPSHOT, Action.RESTORE):
            require_idle(stack)
        trees.changes.tasks += [
            Task(0, stack.id, stack.id, name, TaskKind.UNSAVE, resource_id=part_id, due_at=trees.now)
            for part_id, name in await snapshots.begin_deleting(trees.connection, stack.id, snapshot.id)
        ]
