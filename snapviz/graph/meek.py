"""Directing undirected edges: Meek's (1995) four rules, and Dor and Tarsi's (1992) choice of one DAG."""

from collections import deque
from collections.abc import Iterable
from heapq import heappop, heappush
from itertools import combinations
from typing import NamedTuple, Protocol

from snapviz.graph.edges import Edge, unordered


class Neighbourhoods(Protocol):
    """What the rules ask of a graph."""

    @property
    def nodes(self) -> tuple[str, ...]: ...
    @property
    def undirected(self) -> tuple[Edge, ...]: ...
    def parents(self, node: str) -> frozenset[str]: ...
    def children(self, node: str) -> frozenset[str]: ...
    def siblings(self, node: str) -> frozenset[str]: ...
    def neighbours(self, node: str) -> frozenset[str]: ...


class MeekStep(NamedTuple):
    """The edge tail -- head became tail -> head. The witnesses are, by rule:

    1. (w,): w -> tail, and w is not adjacent to head.
    2. (w,): tail -> w -> head.
    3. (v, w): tail -- v -> head and tail -- w -> head, and v is not adjacent to w.
    4. (v, w): tail -- v -> w -> head, and v is not adjacent to head.
    """

    rule: int
    tail: str
    head: str
    witnesses: tuple[str, ...]


class Orienter:
    """A working copy of a graph, in which undirected edges are directed one at a time."""

    def __init__(self, graph: Neighbourhoods) -> None:
        loose = {node for edge in graph.undirected for node in edge}
        self.graph = graph
        self.siblings = {node: set(graph.siblings(node)) for node in loose}
        self.parents = {node: set(graph.parents(node)) for node in loose}
        self.children = {node: set(graph.children(node)) for node in loose}
        self.directed: list[Edge] = []

    def direct(self, tail: str, head: str) -> list[Edge]:
        """Direct one edge, and return the undirected edges to which a rule may now apply."""
        self.siblings[tail].remove(head)
        self.siblings[head].remove(tail)
        self.parents[head].add(tail)
        self.children[tail].add(head)
        self.directed.append((tail, head))
        near = [(end, other) for end in (tail, head) for other in self.siblings[end]]
        near += [(a, b) for a in self.siblings[tail] for b in self.siblings[a] & self.children[head]]
        return sorted(set(map(unordered, near)))

    def settle(self, edges: Iterable[Edge]) -> list[MeekStep]:
        """Apply the rules to these edges, and to all that this affects, until none applies."""
        queue = deque(edges)
        queued = set(queue)
        steps = []
        while queue:
            a, b = edge = queue.popleft()
            queued.remove(edge)
            if b in self.siblings[a] and (step := self._forced(a, b) or self._forced(b, a)):
                steps.append(step)
                fresh = [edge for edge in self.direct(step.tail, step.head) if edge not in queued]
                queue.extend(fresh)
                queued.update(fresh)
        return steps

    def _forced(self, tail: str, head: str) -> MeekStep | None:
        neighbours = self.graph.neighbours
        if found := self.parents[tail] - neighbours(head):
            return MeekStep(1, tail, head, (min(found),))
        if found := self.children[tail] & self.parents[head]:
            return MeekStep(2, tail, head, (min(found),))
        for v, w in combinations(sorted(self.siblings[tail] & self.parents[head]), 2):
            if w not in neighbours(v):
                return MeekStep(3, tail, head, (v, w))
        if middles := self.parents[head] & neighbours(tail):
            for v in sorted(self.siblings[tail] - neighbours(head) - {head}):
                if found := self.children[v] & middles:
                    return MeekStep(4, tail, head, (v, min(found)))
        return None


def extension(graph: Neighbourhoods) -> tuple[list[Edge], list[str]]:
    """Direct the undirected edges with no cycle and no new collider, by taking away one sink at a time.

    Return the directions chosen and the nodes that could not be taken away: none, if a DAG agrees.
    """
    neighbours = {node: set(graph.neighbours(node)) for node in graph.nodes}
    chosen: list[Edge] = []
    waiting = list(graph.nodes)
    queued = set(waiting)
    while waiting:
        node = heappop(waiting)
        queued.remove(node)
        around = neighbours[node]
        if not around.isdisjoint(graph.children(node)):
            continue
        siblings = around & graph.siblings(node)
        if all(len(around & neighbours[sibling]) == len(around) - 1 for sibling in siblings):
            chosen += [(sibling, node) for sibling in siblings]
            for other in neighbours.pop(node):
                neighbours[other].remove(node)
                if other not in queued:
                    queued.add(other)
                    heappush(waiting, other)
    return sorted(chosen), sorted(neighbours)
