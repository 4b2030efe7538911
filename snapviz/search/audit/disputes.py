"""Where the data dispute the background knowledge, judged by single changes to the best DAG."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from snapviz.data.notices import Notice, Topic
from snapviz.graph.knowledge import Knowledge
from snapviz.graph.mixed import Graph
from snapviz.search.audit.residuals import Residuals
from snapviz.search.audit.scorer import Scorer
from snapviz.search.audit.scores import addition_gains, family_worth
from snapviz.trace.record import Support
from snapviz.words import listed

STRONG = 14.0  # a difference in score of odds of 1,000 to 1
LEVEL = 0.05
NO_SIGN = 3.84  # a smaller χ² has p > LEVEL
MOST_TURNED = 30  # edges, the strongest first
MOST_NAMED = 5


def disputes(scorer: Scorer, dag: Graph, support: Sequence[Support], knowledge: Knowledge) -> list[Notice]:
    """Return a notice for the forbidden edges that the data call for, and one for required ones they lack."""
    changes = _Changes(scorer, dag)
    found = [*changes.joining(knowledge), *changes.turning(support, knowledge)]
    found.sort(key=lambda change: (-round(change[0], 4), change[1]))
    wanted = list(dict.fromkeys(text for gain, text in found if gain > STRONG))[:MOST_NAMED]
    idle = [
        f"'{edge.parent}' → '{edge.child}'"
        for edge in support
        if knowledge.requires(edge.parent, edge.child) and not _shows(scorer, dag, edge)
    ]
    notices = []
    if wanted:
        notices.append(
            f"The data dispute the background knowledge: they are fitted far better with {listed(wanted)}, "
            "which it forbids. The result obeys the knowledge. Check that it is right; a hidden common "
            "cause, or a relation that is far from linear, can look the same."
        )
    if idle:
        notices.append(
            f"The data show no clear sign of {listed(idle, most=3)}, which the background knowledge "
            "requires. The result obeys the knowledge."
        )
    return [Notice(Topic.DISPUTE, (), text) for text in notices]


def _shows(scorer: Scorer, dag: Graph, edge: Support) -> bool:
    """Say whether the data show an edge. One of many parameters can be clear, and yet far from paying."""
    if edge.gain + scorer.edge_penalty >= NO_SIGN:
        return True
    own = Residuals(scorer.table, dag, scorer.bends).without([edge.child])
    others = dag.parents(edge.child) - {edge.parent}
    return own.relation(own.block(edge.parent), own.block(edge.child), others).p < LEVEL


class _Changes:
    """Forbidden changes to a DAG that keep it acyclic, each as its gain in score and words for it."""

    def __init__(self, scorer: Scorer, dag: Graph) -> None:
        self._dag, self._most = dag, scorer.most_parents
        self._index = {name: i for i, name in enumerate(dag.nodes)}
        self._score = scorer.on(np.array([scorer.table.index(name) for name in dag.nodes]))

    def joining(self, knowledge: Knowledge) -> Iterator[tuple[float, str]]:
        """Add an edge where none may be. One that may point the other way is in the DAG already."""
        names, forbidden = self._dag.nodes, knowledge.forbidden_matrix(self._dag.nodes)
        apart = forbidden & forbidden.T
        for node in np.flatnonzero(apart.any(axis=0)).tolist():
            parents = self._indices(self._dag.parents(names[node]))
            gains = addition_gains(self._score, node, parents, len(names)) * apart[node]
            later = self._dag.descendants(names[node]) if gains.any() else frozenset()
            for other in np.flatnonzero(gains).tolist():
                if names[other] not in later:
                    a, b = sorted((names[node], names[other]))
                    yield gains[other], f"an edge between '{a}' and '{b}'"

    def turning(self, support: Sequence[Support], knowledge: Knowledge) -> Iterator[tuple[float, str]]:
        """Reverse an edge, and let both ends choose again among the parents of either."""
        dag = self._dag
        fixed = [edge for edge in support if knowledge.forbids(edge.child, edge.parent)]
        for edge in sorted(fixed, key=lambda edge: -round(edge.gain, 4))[:MOST_TURNED]:
            a, b = edge.parent, edge.child
            shared = (dag.parents(a) | dag.parents(b)) - {a}
            if len(shared) < self._most and shared.isdisjoint(dag.descendants(a)):
                turned = self._shrunk(b, shared) + self._shrunk(a, shared | {b})
                gain = turned - self._shrunk(a, dag.parents(a)) - self._shrunk(b, dag.parents(b))
                if gain > STRONG:  # the choosing again, and not the turning, may be what gains
                    kept = self._shrunk(a, shared) + self._shrunk(b, shared | {a})
                    yield min(gain, turned - kept), f"'{b}' → '{a}'"

    def _shrunk(self, node: str, candidates: Collection[str]) -> float:
        """The node's score once the parents that do not pay are dropped, the worse half of them at a time."""
        parents = self._indices(candidates)
        while True:
            value, worth = family_worth(self._score, self._index[node], parents)
            idle = sorted((gain, parent) for gain, parent in zip(worth, parents, strict=True) if gain < 0)
            if not idle:
                return value
            parents = sorted(set(parents) - {parent for _, parent in idle[: (len(idle) + 1) // 2]})

    def _indices(self, names: Collection[str]) -> list[int]:
        return sorted(self._index[name] for name in names)
