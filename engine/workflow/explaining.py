"""Why a stack failed or is still running, and how its resources hang together."""

import re
from collections.abc import Collection, Mapping

from stoker.engine.binding.tree import Tree
from stoker.engine.context import Engine
from stoker.engine.planning import graph, paths, planner
from stoker.engine.store import history
from stoker.engine.store.history import Happening
from stoker.engine.workflow.revisions import what_to_retry
from stoker.schemas.records import Stack
from stoker.schemas.status import Action, Status
from stoker.schemas.values import JsonMap

MOST_FAILURES = 2000
REQUEST_ID = re.compile(r"req-[0-9a-f-]{36}")
WAITS = {
    None: "a worker, or a call to the cloud",
    "cloud": "the cloud to finish",
    "timer": "time to pass",
    "signal": "a signal",
    "retry": "another try, after an error that may pass",
}


async def why(engine: Engine, stack: Stack) -> JsonMap:
    tree = await Tree.read(engine, None, stack)
    failures = await history.happenings(engine.database, stack.id, None, MOST_FAILURES, [Status.FAILED])
    failed = stack.status is Status.FAILED or stack.action is Action.ROLLBACK
    causes = _root_causes(failures) if failed else []
    tasks = [task for task in await history.unfinished(engine.database, stack.id) if task.stack_id in tree.stacks]
    return {
        "status": f"{stack.action}_{stack.status}",
        "reason": stack.reason,
        "causes": [_cause(each) for each in causes],
        "blocked": await _blocked(tree, causes) if stack.action is not Action.ROLLBACK else [],
        "waiting": [
            {
                "path": tree.path(task.stack_id, task.name),
                "for": WAITS.get(task.cause and task.cause.split()[0], f"the hook {task.cause} to be cleared"),
                "since": task.since,
            }
            for task in tasks
            if not task.queued and task.cause != "child"
        ],
        "queued": sum(task.queued for task in tasks),
        "deadline": stack.deadline if stack.traversal else None,
        "retry": await what_to_retry(engine, stack),
    }


async def outline(engine: Engine, stack: Stack) -> list[JsonMap]:
    tree = await Tree.read(engine, None, stack)
    requires = await _requirements(tree)
    return [
        {
            "path": path,
            "type": row.type,
            "id": row.physical_id,
            "status": f"{row.action}_{row.status}",
            "nested": row.child_id is not None,
            "requires": sorted(requires.get(path, ())),
        }
        for path, row in tree.walk()
    ]


def _root_causes(failures: list[Happening]) -> list[Happening]:
    """Not the stacks and owners that only pass a failure up, nor what was called off because of one."""
    own = [each for each in failures if not each.reason.endswith((" aborted", " cancelled"))] or failures
    above = {
        "/".join(each.path.split("/")[:depth]) for each in own for depth in range(each.path.count("/") + 1) if each.path
    }
    deepest: dict[str, Happening] = {}
    for each in own:
        if each.path not in above:
            deepest.setdefault(each.path, each)
    return list(deepest.values())


def _cause(failure: Happening) -> JsonMap:
    name, request = failure.path.rpartition("/")[2], REQUEST_ID.search(failure.reason)
    return {
        "path": failure.path,
        "type": failure.type,
        "id": failure.id,
        "action": failure.action,
        "reason": failure.reason.replace(f"resources.{name}: ", "", 1),
        "request_id": request and request[0],
        "time": failure.time,
    }


async def _blocked(tree: Tree, causes: list[Happening]) -> list[str]:
    """What had to come after a failed resource, or after one of its owners."""
    if not causes or tree.top.action is Action.CHECK:
        return []
    requires = await _requirements(tree)
    later = requires if tree.top.action in (Action.DELETE, Action.SUSPEND) else graph.invert(requires)
    failed = {path for path in later for cause in causes if paths.within(cause.path, path)}
    blocked = graph.reachable(later, failed) - failed
    return [path for path, _ in tree.walk() if path in blocked]


async def _requirements(tree: Tree) -> Mapping[str, Collection[str]]:
    """By path, within each stack, as the tasks of its goal are ordered."""
    requires: dict[str, list[str]] = {}
    in_use = [tree.top.id, *(row.child_id for _, row in tree.walk() if row.child_id in tree.stacks)]
    for stack_id in filter(None, in_use):
        for node, earlier in planner.plan_build(await tree.blueprint(tree.stacks[stack_id])).items():
            requires[tree.path(stack_id, node.name)] = [tree.path(stack_id, each.name) for each in earlier]
    return requires
