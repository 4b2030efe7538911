"""MB-by-MB (Wang, Zhou, Zhao and Geng 2014): the edges at the targets, one Markov blanket at a time.

PC on a node and its blanket gets right the edges at that node, and the colliders in which it is a parent.
The search moves on along undirected edges until none leads from a target to a node that it has not visited.
"""

from collections.abc import Sequence
from itertools import combinations, count
from typing import Any

import numpy as np

from snapviz.graph.edges import Edge
from snapviz.graph.knowledge import Knowledge
from snapviz.graph.mixed import Graph
from snapviz.graph.reach import COMPONENT
from snapviz.independence.base import IndependenceTest
from snapviz.jit.kernels import kernel
from snapviz.search.skeleton import Skeleton
from snapviz.search.tester import Log, Tester, ask

STAGE = "MB-by-MB"


class MbByMb:
    """One search among `nodes`. It raises `OverBudget` at the tester's limit."""

    def __init__(self, test: IndependenceTest, nodes: Sequence[str], tester: Tester) -> None:
        self._names, self._tester = test.names, tester
        self._place = {name: i for i, name in enumerate(test.names)}
        self._nodes = [self._place[name] for name in sorted(nodes)]
        self._marginal = test.marginal(tester.progress)
        self._marginal_pairs: set[tuple[int, ...]] = set()
        self._neighbours: dict[str, set[str]] = {}  # of the nodes that have been visited
        self._arrows: dict[frozenset[str], Edge] = {}  # from colliders; the first direction found stands

    def around(self, targets: Sequence[str]) -> Graph:
        """Return every edge at the targets, and those further off that were settled on the way."""
        waiting = sorted(targets)
        while waiting:
            self._visit(self._place[waiting[0]])
            graph = self._graph(targets)
            loose = graph.reachable(COMPONENT, targets)
            waiting = list(dict.fromkeys([*waiting, *sorted(loose)]))
            waiting = [node for node in waiting if node in loose and node not in self._neighbours]
        undirected = [edge for edge in graph.undirected if edge[0] in loose]
        nodes = {*targets, *(node for edge in (*graph.directed, *undirected) for node in edge)}
        return Graph(nodes, graph.directed, undirected)

    def questions(self) -> set[tuple[int, ...]]:
        """Return the distinct tests, each as its pair and then its conditioning set."""
        rows = self._tester.log.questions[: self._tester.rows].tolist()
        return self._marginal_pairs | {tuple(node for node in row if node >= 0) for row in rows}

    def _visit(self, x: int) -> None:
        nodes = sorted([x, *self._blanket(x)])
        names = [self._names[node] for node in nodes]
        self._marginal_pairs.update(combinations(nodes, 2))
        local = Skeleton(np.array(nodes, np.int64), names, self._marginal, Knowledge(), self._tester)
        for order in count(1):
            if not local.has_sets_of(order):
                break
            local.thin(order, STAGE)
        pairs, rows = local.sepsets()
        sepsets = {
            frozenset(pair): [node for node in given if node >= 0]
            for pair, given in zip(pairs.tolist(), self._tester.log.questions[rows, 2:].tolist(), strict=True)
        }
        here, adjacent = nodes.index(x), local.adjacent
        near = np.flatnonzero(adjacent[here]).tolist()
        self._neighbours[names[here]] = {names[i] for i in near}
        triples = [(a, here, b) for a, b in combinations(near, 2)]
        triples += [(here, z, b) for z in near for b in np.flatnonzero(adjacent[z]).tolist() if b != here]
        for a, z, b in triples:
            given = sepsets.get(frozenset((a, b)), [])
            if adjacent[a, b] or nodes[z] in given:
                continue
            # Away from x, PC may leave an edge that is only due to nodes outside the blanket: test it again.
            if a != here or self._first_related(nodes[z], [nodes[b]], given) is not None:
                for end in (a, b):
                    self._arrows.setdefault(frozenset((names[end], names[z])), (names[end], names[z]))

    def _blanket(self, x: int) -> list[int]:
        """Grow-shrink: add nodes, the most related first, while any depends on x; then drop the needless."""
        waiting = sorted((y for y in self._nodes if y != x), key=self._marginal[x].tolist().__getitem__)
        blanket: list[int] = []
        while (y := self._first_related(x, waiting, blanket)) is not None:
            blanket.append(y)
            place = waiting.index(y)
            waiting = waiting[place + 1 :] + waiting[:place]
        for y in blanket[::-1]:
            if self._first_related(x, [y], [other for other in blanket if other != y]) is None:
                blanket.remove(y)
        return blanket

    def _first_related(self, x: int, others: list[int], given: list[int]) -> int | None:
        """Return the first of `others` that depends on x given these."""
        tester = self._tester
        if not given:
            self._marginal_pairs.update((min(x, y), max(x, y)) for y in others)
            return next((y for y in others if self._marginal[x, y] < tester.alpha), None)
        arrays, position = (np.array(others, np.int64), np.array(sorted(given), np.int64)), 0
        while 0 <= position < len(others):
            tester.progress.update(STAGE, len(self._neighbours) / len(self._nodes))
            position = tester.run_chunk(_ask_until_related, len(given), x, *arrays, position)
        return others[~position] if position < 0 else None

    def _graph(self, targets: Sequence[str]) -> Graph:
        """Join the pieces. An edge stands unless a visit to either end missed it."""
        seen = self._neighbours
        pairs = {frozenset((a, b)) for a in seen for b in seen[a]} | self._arrows.keys()
        pairs = {pair for pair in pairs if all(pair - {a} <= seen[a] for a in pair if a in seen)}
        nodes = {*targets, *(node for pair in pairs for node in pair)}
        directed = [self._arrows[pair] for pair in pairs if pair in self._arrows]
        undirected = [sorted(pair) for pair in pairs if pair not in self._arrows]
        known = Graph(nodes, directed, undirected)
        # Two unvisited nodes may yet be adjacent. An unknown edge keeps Meek's rules from assuming not.
        unknown = {
            pair
            for node in nodes
            if known.siblings(node)
            for pair in combinations(sorted(known.neighbours(node).difference(seen)), 2)
            if not known.adjacent(*pair)
        }
        steps = Graph(nodes, directed, undirected, unknown=unknown).meek()[1]
        return known.with_directed((step.tail, step.head) for step in steps)


@kernel
def _ask_until_related(
    state: Any,
    log: Log,
    alpha: float,
    quota: int,
    x: int,
    others: np.ndarray,
    given: np.ndarray,
    position: int,
) -> tuple[int, int]:
    """Return how far it has come, or ~i, which is negative, if `others[i]` depends on x."""
    while position < len(others) and quota > 0:
        quota -= 1
        if log.p[ask(state, log, x, others[position], given)] < alpha:
            return ~position, quota
        position += 1
    return position, quota
