"""Which tasks a traversal has, and in what order. Pure."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, TypeAlias, TypeVar

from stoker.engine.language import Blueprint
from stoker.engine.planning import graph
from stoker.engine.planning.desired import implicit_requirements
from stoker.schemas.records import Stack
from stoker.schemas.status import Action
from stoker.schemas.work import Placed, Task, TaskKind

K = TypeVar("K")


class Node(NamedTuple):
    kind: TaskKind
    name: str
    resource_id: int | None = None


Plan: TypeAlias = Mapping[Node, Collection[Node]]
"""Each task, with those that must have finished cleanly before it."""


def plan_build(blueprint: Blueprint, among: Collection[str] | None = None) -> Plan:
    """With `among`, the other names stay in the goal and get no task."""
    names = blueprint.names if among is None else list(filter(blueprint.enabled, among))
    explicit = {name: blueprint.requires(name) for name in names}
    if among is not None:
        explicit = {name: explicit.keys() & needed for name, needed in explicit.items()}
    requires = graph.with_soft_edges(explicit, implicit_requirements(blueprint, names))
    return _over({name: Node(TaskKind.CONVERGE, name) for name in names}, requires)


def plan_clean_up(rows: Sequence[Placed], everything: bool) -> Plan:
    """Remove what the goal no longer names, each incarnation before those that it was built on.

    One that stays still takes part if it has leftovers below it, or if the order of two removals runs through it.
    """
    built_on = _built_on(rows)
    users = graph.invert(built_on)
    doomed = {row.id for row in rows if everything or not row.current}
    work = doomed | {row.id for row in rows if row.untidy_child}
    involved = graph.reachable(built_on, work) & graph.reachable(users, work)
    nodes = {
        row.id: Node(TaskKind.REMOVE if row.id in doomed else TaskKind.TIDY, row.name, row.id)
        for row in rows
        if row.id in involved
    }
    return _over(nodes, users)


def plan_action(rows: Sequence[Placed], action: Action) -> Plan:
    current = [row for row in rows if row.current]
    nodes = {row.id: Node(TaskKind.ACT, row.name, row.id) for row in current}
    if action is Action.CHECK:  # it changes nothing, so it needs no order
        return dict.fromkeys(nodes.values(), ())
    built_on = _built_on(current)
    return _over(nodes, graph.invert(built_on) if action is Action.SUSPEND else built_on)


def tasks_of(plan: Plan, stack: Stack, ids: Iterator[int], now: datetime) -> list[Task]:
    """The plan's tasks and, last, the one that closes the traversal and gives it its id."""
    closing = Task(next(ids), stack.root_id, stack.id, "", TaskKind.CLOSE)
    closing.traversal = closing.id
    tasks = {
        node: Task(next(ids), stack.root_id, stack.id, node.name, node.kind, closing.id, node.resource_id)
        for node in plan
    }
    for node, earlier in plan.items():
        task = tasks[node]
        task.unmet, task.due_at = len(earlier), None if earlier else now
        for other in earlier:
            tasks[other].dependents.append(task.id)
        if node.kind is TaskKind.CONVERGE:
            task.requires = [other.name for other in earlier]
    for task in tasks.values():
        if not task.dependents:
            task.dependents.append(closing.id)
            closing.unmet += 1
    closing.due_at = stack.deadline if closing.unmet else now
    return [*tasks.values(), closing]


def _built_on(rows: Sequence[Placed]) -> Mapping[int, Collection[int]]:
    ids = {row.id for row in rows}
    hard = {row.id: ids.intersection(row.built_on) for row in rows}
    return graph.with_soft_edges(hard, {row.id: ids.intersection(row.was_on) for row in rows if row.was_on})


def _over(nodes: Mapping[K, Node], after: Mapping[K, Collection[K]]) -> Plan:
    return {node: [nodes[each] for each in after[key] if each in nodes] for key, node in nodes.items()}
