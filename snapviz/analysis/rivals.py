"""Intervals that also cover the graphs that score nearly as well as the best.

The interval is a profile over graphs: a rival that loses a share s of the window adds its own interval,
shrunk by sqrt(1 - s). So a tie counts in full, and a rival at the edge of the window adds only its estimate.
The directions that beliefs rejected are rivals too, with the window of a 95% interval.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from snapviz.data.table import Table
from snapviz.effects.identify.query import Query
from snapviz.effects.rows import Alternative, EffectRow, If, Reading
from snapviz.errors import SnapvizError
from snapviz.graph.beliefs import SURE, cost, leads
from snapviz.graph.edges import Edge
from snapviz.graph.knowledge import Knowledge
from snapviz.graph.mixed import Graph
from snapviz.search.audit.dag_search import WINDOW
from snapviz.search.audit.features import Features
from snapviz.search.audit.parts import Parts
from snapviz.search.audit.rounds import equivalence_class
from snapviz.stats.doubly_robust.weighting import Population
from snapviz.stats.least_squares import slopes_among
from snapviz.trace.record import AuditRecord, Rival
from snapviz.words import listed, number

NO_EFFECT = 1e-8  # in standard deviations


class Rivals:
    def __init__(self, table: Table, audit: AuditRecord, knowledge: Knowledge) -> None:
        self._table, self._audit, self._knowledge = table, audit, knowledge
        self._screens: dict[tuple[str, ...], _Screen] = {}
        self._classes: dict[int, Graph] = {}

    def covered(
        self,
        rows: list[EffectRow],
        treatments: Sequence[str],
        outcome: str,
        answer: Callable[[Graph], list[EffectRow]],
    ) -> list[EffectRow]:
        """Stretch the best graph's rows over what `answer` gives on the rivals that differ most."""
        audit, cut = self._audit, tuple(sorted(treatments)) if len(treatments) > 1 else ()
        if not audit.rivals:
            return rows
        if cut not in self._screens:
            self._screens[cut] = _Screen(self._table, audit, cut)
        for index in sorted({i for x in treatments for i in self._screens[cut].extremes(x, outcome)}):
            graph = self._class_of(index)
            difference = _difference(audit.without_beliefs(SURE), graph, [*treatments, outcome])
            with suppress(SnapvizError):  # too few rows, say, for this graph's set: it has no answer
                pairs = zip(rows, answer(graph), strict=True)
                rows = [_widen(*pair, _share(audit.rivals[index]), difference) for pair in pairs]
        return rows

    def _class_of(self, index: int) -> Graph:
        if index not in self._classes:
            audit, changed = self._audit, self._audit.rivals[index].parents
            edges = [(edge.parent, edge.child) for edge in audit.support if edge.child not in changed]
            edges += [(parent, child) for child, parents in changed.items() for parent in parents]
            graph = equivalence_class(
                Graph(audit.rounds[-1].graph.nodes, edges), self._knowledge, audit.experiments
            )
            sure = [edge for edge, lead in leads(graph, self._knowledge.beliefs).items() if lead > SURE]
            self._classes[index] = graph.orient(sure) if sure else graph
        return self._classes[index]

    def if_beliefs_fail(
        self,
        rows: list[EffectRow],
        treatments: Sequence[str],
        outcome: str,
        answer: Callable[[Graph], list[EffectRow]],
    ) -> list[EffectRow]:
        """Stretch the rows over the answers that only beliefs reject, and tell the likeliest that differs."""
        if not self._audit.believed:
            return rows
        graph, beliefs = self._audit.without_beliefs(), self._knowledge.beliefs
        graph = graph.subgraph(graph.possible_ancestors([*self._audit.rounds[-1].ancestors]))
        if Query(graph, treatments, outcome).identified:
            return rows
        lead = {(edge.child, edge.parent): edge.gain for edge in self._audit.believed}
        price = cache(cost(graph, beliefs))
        rows = list(rows)
        for i, other in enumerate(answer(graph)):
            for option in sorted(other.alternatives, key=lambda option: price(option.orientation)):
                if turned := lead.keys() & set(graph.orient(option.orientation).directed):
                    edge = max(
                        sorted(turned.intersection(option.orientation) or turned), key=lead.__getitem__
                    )
                    rows[i] = _unless(rows[i], option, price(option.orientation), edge, other.among)
        return rows


def _unless(row: EffectRow, option: Alternative, loss: float, edge: Edge, among: Population) -> EffectRow:
    """Cover the answer that holds if, against the beliefs, `edge` points this way."""
    assert option.estimate is not None and option.ci_low is not None and option.ci_high is not None
    reading = Reading(If.BELIEF, edge, option.estimate, option.ci_low, option.ci_high, among)
    value, (low, high) = reading.estimate, row.unstretched
    if loss < SURE:
        share = math.sqrt(1 - loss / SURE)
        row = row.stretched(
            value - share * (value - reading.ci_low), value + share * (reading.ci_high - value)
        )
    if low <= value <= high or row.reading(If.BELIEF):
        return row
    if (rival := row.reading(If.RIVAL)) and reading.ci_low <= rival.estimate <= reading.ci_high:
        # A rival's class leaves the believed directions open too, so this is the same doubt.
        row = replace(row, readings=tuple(each for each in row.readings if each is not rival), doubt=None)
    doubt = f"It rests on beliefs: with {edge[0]} → {edge[1]}, which fits as well, it is {number(value)}."
    return replace(row, readings=(*row.readings, reading), doubt=f"{row.doubt or ''} {doubt}".strip())


def _widen(row: EffectRow, other: EffectRow, share: float, difference: str) -> EffectRow:
    """Stretch `row` over the rival's answer, and say so if that lies outside the best graph's interval."""
    assert other.ci_low is not None and other.ci_high is not None
    least, most = min(other.possible), max(other.possible)
    reach = least - share * (least - other.ci_low), most + share * (other.ci_high - most)
    low, high = row.unstretched
    if row.reading(If.RIVAL) or max(low - least, most - high) <= 0:
        return row.stretched(*reach)
    value = least if low - least > most - high else most
    doubt = row.doubt or f"A graph that fits nearly as well{difference} gives {number(value)}."
    return replace(row.stretched(*reach, Reading(If.RIVAL, (), value, *reach, other.among)), doubt=doubt)


def _share(rival: Rival) -> float:
    return math.sqrt(max(0.0, 1 - rival.loss / WINDOW))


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
    A category is adjusted for in full, but passes effects on only by its first feature.
    """

    def __init__(self, table: Table, audit: AuditRecord, cut: tuple[str, ...]) -> None:
        self._table, self._shares = table, np.array([_share(rival) for rival in audit.rivals])
        self._place = {name: i for i, name in enumerate(audit.rounds[-1].graph.nodes)}
        self._parts, size = Parts(table), len(self._place)
        self._features = Features(table, audit.rounds[-1].graph.nodes)
        self._covariances = self._features.covariances(self._parts)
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
        spans, places = self._features.spans, [self._place[parent] for parent in parents]
        given = [spans[i][0] for i in places] + [other for i in places for other in spans[i][1:]]
        covariance = self._covariances[self._parts.of[self._table.index(child)]]
        weights = np.zeros(len(spans))
        weights[places] = slopes_among(covariance, given, spans[self._place[child]][0])[: len(places)]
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
