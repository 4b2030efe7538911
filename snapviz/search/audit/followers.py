"""Placing the columns that the audit never worked on."""

from collections.abc import Iterable

import numpy as np

from snapviz.data.table import Table
from snapviz.graph.mixed import Graph
from snapviz.jit.kernels import running
from snapviz.search.audit.residuals import all_bends
from snapviz.search.audit.scorer import Scorer
from snapviz.search.audit.scores import addition_gains
from snapviz.trace.record import Trace


def followers(table: Table, trace: Trace, nodes: Iterable[str]) -> frozenset[str]:
    """Return the columns outside the last working set that are related to a node beyond its Markov blanket.

    The blanket is that of the audit's best DAG. Without an audit there is none, and nothing is returned.
    """
    if trace.audit is None or not trace.audit.rounds:
        return frozenset()
    working = trace.audit.rounds[-1].graph.nodes
    outside, nodes = frozenset(table.names).difference(working), sorted(nodes)
    if not outside or not nodes:
        return frozenset()
    dag = Graph(working, [(edge.parent, edge.child) for edge in trace.audit.support])
    scorer = Scorer(table, trace.audit.score == "non-linear")
    scorer = scorer.with_bends({name: all_bends(table, name) for name in trace.audit.curved})
    score, related = scorer.on(), np.zeros(len(table.names), bool)
    with running("small"):
        for node in nodes:
            blanket = [table.index(name) for name in _blanket(dag, node)[: scorer.most_parents]]
            related |= addition_gains(score, table.index(node), blanket, len(table.names)) > 0
    return outside.intersection(table.names[column] for column in np.flatnonzero(related))


def _blanket(dag: Graph, node: str) -> list[str]:
    """The nearest come first, since a score has room for only so many."""
    children = sorted(dag.children(node))
    spouses = sorted({parent for child in children for parent in dag.parents(child)} - {node})
    return list(dict.fromkeys([*sorted(dag.parents(node)), *children, *spouses]))
