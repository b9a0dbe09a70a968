"""Walks and loops in a directed graph, in linear time and without recursion."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TypeVar

Vertex = TypeVar("Vertex", bound=Hashable)


def reachable(starts: Iterable[Vertex], onward: Callable[[Vertex], Iterable[Vertex]]) -> list[Vertex]:
    """The starts and all that they lead to, each once, the nearest first."""
    found = list(dict.fromkeys(starts))
    seen = set(found)
    for vertex in found:
        for target in onward(vertex):
            if target not in seen:
                seen.add(target)
                found.append(target)
    return found


def cycles(edges: Mapping[Vertex, Sequence[Vertex]]) -> Iterator[list[Vertex]]:
    """Each largest set of vertices that all lead to one another (Kosaraju's algorithm)."""
    sources = defaultdict(list)
    for source, targets in edges.items():
        for target in targets:
            sources[target].append(source)
    taken: set[Vertex] = set()
    for root in reversed(finishing_order(edges)):
        if root in taken:
            continue
        members = reachable([root], lambda member: (each for each in sources[member] if each not in taken))
        taken.update(members)
        if len(members) > 1 or root in edges.get(root, ()):
            yield members


def finishing_order(edges: Mapping[Vertex, Sequence[Vertex]]) -> list[Vertex]:
    """Depth first, in the mapping's order. Reversed, only an edge that closes a loop points back."""
    finished: list[Vertex] = []
    seen: set[Vertex] = set()
    for root in edges:
        if root in seen:
            continue
        seen.add(root)
        path = [(root, iter(edges[root]))]
        while path:
            for target in path[-1][1]:
                if target not in seen:
                    seen.add(target)
                    path.append((target, iter(edges.get(target, ()))))
                    break
            else:
                finished.append(path.pop()[0])
    return finished
