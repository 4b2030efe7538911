"""Effects on a search's graph, with intervals that also cover the graphs that score nearly as well.

The interval is a profile over graphs: a rival that loses a share s of the window adds its own interval,
shrunk by sqrt(1 - s). So a tie counts in full, and a rival at the edge of the window adds only its estimate.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from snapviz.data.table import Table
from snapviz.effects.rows import EffectRow, effect_rows
from snapviz.errors import SnapvizError
from snapviz.explain.fate import final_graph
from snapviz.graph.mixed import Graph
from snapviz.search.audit.dag_search import WINDOW
from snapviz.search.audit.rounds import equivalence_class
from snapviz.stats.fit import Learner
from snapviz.stats.least_squares import slopes_among
from snapviz.trace.record import AuditRecord, Rival, Trace
from snapviz.words import listed, number

SIZEABLE = 0.35  # where an edge needs a larger correlation than this to pay, its absence says little
NO_EFFECT = 1e-8  # in standard deviations


class Answers:
    def __init__(self, table: Table | None, trace: Trace, learner: Learner) -> None:
        self._table, self._trace, self._learner = table, trace, learner
        self._screens: dict[tuple[str, ...], _Screen] = {}
        self._classes: dict[int, Graph] = {}

    @cached_property
    def graph(self) -> Graph:
        """The graph on the variables that are kept."""
        return final_graph(self._trace)

    def rows(self, treatments: Sequence[str], outcome: str, method: str = "optimal") -> list[EffectRow]:
        table, audit, learner = self._table, self._trace.audit, self._learner
        rows = effect_rows(table, self.graph, treatments, outcome, method, learner)
        if table is None or audit is None:
            return rows
        # Adjustment is as noisy for a rival's faint path as for a strong one. G-regression is not.
        precise = "g-regression" if audit.score == "linear" and method == "optimal" else method
        widened = rows
        for graph, share, subject in self._others(table, audit, treatments, outcome):
            try:
                others = effect_rows(table, graph, treatments, outcome, precise, learner)
            except SnapvizError:  # too few rows, say, for this graph's adjustment set: it has no answer
                continue
            widened = [_widen(*triple, share, subject) for triple in zip(rows, widened, others, strict=True)]
        return widened

    def _others(
        self, table: Table, audit: AuditRecord, treatments: Sequence[str], outcome: str
    ) -> Iterator[tuple[Graph, float, str]]:
        """Yield the graphs to cover, each with the share of its interval that counts and words for it."""
        best = audit.rounds[-1].graph
        if audit.rivals:
            cut = tuple(sorted(treatments)) if len(treatments) > 1 else ()
            if cut not in self._screens:
                self._screens[cut] = _Screen(table, audit, cut)
            for index in sorted({i for x in treatments for i in self._screens[cut].extremes(x, outcome)}):
                graph = self._class_of(audit, index)
                difference = _difference(best, graph, [*treatments, outcome])
                yield graph, _share(audit.rivals[index]), f"A graph that fits nearly as well{difference}"
        if 1 - math.exp(-audit.penalty / table.rows) > SIZEABLE**2:
            for x in treatments:
                unrelated = outcome not in best.possible_descendants(x) | best.possible_ancestors(x)
                if unrelated and not self._trace.knowledge.forbids(x, outcome):
                    dag = best.any_dag()
                    subject = (
                        f"With only {table.rows} rows a sizeable effect can be missed: adding {x} → {outcome}"
                    )
                    yield Graph(dag.nodes, [*dag.directed, (x, outcome)]), 1.0, subject

    def _class_of(self, audit: AuditRecord, index: int) -> Graph:
        if index not in self._classes:
            changed = audit.rivals[index].parents
            edges = [(edge.parent, edge.child) for edge in audit.support if edge.child not in changed]
            edges += [(parent, child) for child, parents in changed.items() for parent in parents]
            dag = Graph(audit.rounds[-1].graph.nodes, edges)
            self._classes[index] = equivalence_class(dag, self._trace.knowledge)
        return self._classes[index]


def _share(rival: Rival) -> float:
    return math.sqrt(max(0.0, 1 - rival.loss / WINDOW))


def _widen(best: EffectRow, row: EffectRow, other: EffectRow, share: float, subject: str) -> EffectRow:
    """Stretch `row` over the rival's answer, and say so if that lies outside the best graph's interval."""
    assert best.ci_low is not None and best.ci_high is not None
    assert row.ci_low is not None and row.ci_high is not None
    assert other.ci_low is not None and other.ci_high is not None
    least, most = min(other.possible), max(other.possible)
    low = min(row.ci_low, least - share * (least - other.ci_low))
    high = max(row.ci_high, most + share * (other.ci_high - most))
    doubt = row.doubt
    if doubt is None and max(best.ci_low - least, most - best.ci_high) > 0:
        value = least if best.ci_low - least > most - best.ci_high else most
        doubt = f"{subject} gives {number(value)}."
    return replace(row, ci_low=low, ci_high=high, doubt=doubt)


def _difference(best: Graph, rival: Graph, ends: list[str]) -> str:
    """Name the rival's changes that lie nearest the query, as a clause."""
    pairs = [{frozenset(edge) for edge in graph.directed + graph.undirected} for graph in (best, rival)]
    turned = (set(rival.directed) - set(best.directed)) | (set(rival.undirected) - set(best.undirected))
    changes: list[tuple[Sequence[str], str]] = [(edge, rival.path_text(edge)) for edge in turned]
    changes += [(tuple(pair), f"no edge {' – '.join(sorted(pair))}") for pair in pairs[0] - pairs[1]]
    changes.sort(key=lambda change: (-len(set(ends).intersection(change[0])), change[1]))
    return f", with {listed([text for _, text in changes], most=2)}," if changes else ""


class _Screen:
    """Finds the rivals worth estimating in full, by the effects that each implies if all is linear.

    Each rival changes a few columns of the best DAG's weights, so Woodbury's identity gives all at once.
    """

    def __init__(self, table: Table, audit: AuditRecord, cut: tuple[str, ...]) -> None:
        self._table, self._shares = table, np.array([_share(rival) for rival in audit.rivals])
        self._place = {name: i for i, name in enumerate(audit.rounds[-1].graph.nodes)}
        size = len(self._place)
        best: dict[str, list[str]] = {}
        for edge in audit.support:
            best.setdefault(edge.child, []).append(edge.parent)
        weights = np.zeros((size, size))
        for child, parents in best.items():
            if child not in cut:
                weights[:, self._place[child]] = self._weights(child, parents)
        self._total = np.linalg.inv(np.eye(size) - weights)

        # Family 0 changes nothing, and pads the rivals to one length.
        families: dict[tuple[str, tuple[str, ...]], int] = {}
        self._changes = np.zeros((len(audit.rivals), max(len(r.parents) for r in audit.rivals)), int)
        for row, rival in zip(self._changes, audit.rivals, strict=True):
            for i, family in enumerate(rival.parents.items()):
                row[i] = 0 if family[0] in cut else families.setdefault(family, len(families) + 1)
        children = np.array([0, *(self._place[child] for child, _ in families)])
        shifts = np.array([weights[:, 0], *(self._weights(*family) for family in families)]).T
        self._gain = self._total @ (shifts - weights[:, children])
        self._children = children[self._changes]
        feedback = self._gain[self._children[:, :, None], self._changes[:, None, :]]
        self._inverse = np.linalg.inv(np.eye(self._changes.shape[1]) - feedback)

    def _weights(self, child: str, parents: Sequence[str]) -> np.ndarray:
        weights, columns = np.zeros(len(self._place)), [self._table.index(parent) for parent in parents]
        slopes = slopes_among(self._table.correlation, columns, self._table.index(child))
        weights[[self._place[p] for p in parents]] = slopes
        return weights

    def extremes(self, treatment: str, outcome: str) -> list[int]:
        """Return the rivals whose intervals would reach lowest and highest, if their effect differs."""
        x, y = self._place[treatment], self._place[outcome]
        ends = self._gain[x][self._changes], self._inverse, self._total[self._children, y]
        change = np.einsum("ri,rij,rj->r", *ends)
        differs = np.flatnonzero(np.abs(change) > NO_EFFECT)
        if len(differs) == 0:
            return []
        effect = (self._total[x, y] + change[differs]).round(7)
        margin = (effect != 0) * self._shares[differs].round(5) / math.sqrt(self._table.rows)
        return [int(differs[np.argmin(effect - margin)]), int(differs[np.argmax(effect + margin)])]
