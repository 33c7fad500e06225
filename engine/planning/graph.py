"""Directed graphs, as a map from each node to the nodes that it requires. Everything here takes linear time."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import TypeVar

K = TypeVar("K", bound=Hashable)


def find_cycle(requires: Mapping[K, Collection[K]]) -> list[K] | None:
    """A cycle, with its first node repeated at the end."""
    try:
        TopologicalSorter({node: edges for node, edges in requires.items() if edges}).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return None


def invert(requires: Mapping[K, Collection[K]]) -> dict[K, list[K]]:
    required_by: dict[K, list[K]] = {node: [] for node in requires}
    for node, edges in requires.items():
        for edge in edges:
            required_by[edge].append(node)
    return required_by


def reachable(requires: Mapping[K, Collection[K]], starts: Iterable[K], skip: Collection[K] = ()) -> set[K]:
    seen, waiting = set[K](), list(starts)
    while waiting:
        node = waiting.pop()
        if node not in seen and node not in skip:
            seen.add(node)
            waiting.extend(requires[node])
    return seen


def with_soft_edges(hard: Mapping[K, Collection[K]], soft: Mapping[K, Collection[K]]) -> Mapping[K, Collection[K]]:
    """Add to an acyclic graph each soft edge that lies on no cycle."""
    if not any(soft.values()):
        return hard
    component = _components({node: [*edges, *soft.get(node, ())] for node, edges in hard.items()})
    return {
        node: {*edges, *(edge for edge in soft.get(node, ()) if component[edge] != component[node])}
        for node, edges in hard.items()
    }


def _components(requires: Mapping[K, Collection[K]]) -> dict[K, K]:
    """For each node, one that stands for its strongly connected component (Kosaraju's algorithm)."""
    finished: list[K] = []
    seen: set[K] = set()
    waiting = [(node, False) for node in requires]
    while waiting:
        node, explored = waiting.pop()
        if explored:
            finished.append(node)
        elif node not in seen:
            seen.add(node)
            waiting.append((node, True))
            waiting.extend((edge, False) for edge in requires[node])
    required_by = invert(requires)
    component: dict[K, K] = {}
    for node in reversed(finished):
        component.update(dict.fromkeys(reachable(required_by, [node], skip=component), node))
    return component
