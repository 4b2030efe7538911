"""How far a witness bounds an effect, whatever is hidden (after Entner, Hoyer and Spirtes 2013).

A witness moves the treatment, and is tied to the outcome only through it. That a test of independence passes
says little if the witness is weak, so it is used as an instrument, and the width of the interval decides.
All is linear, from correlations, and in standard deviations.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from snapviz.data.prepare.indicators import moments_of, terms_of
from snapviz.data.table import Table
from snapviz.effects.identify.confounded import ConfoundedQuery
from snapviz.graph.knowledge import Knowledge
from snapviz.graph.mag import district
from snapviz.graph.mixed import Graph
from snapviz.graph.reach import OPEN
from snapviz.stats.least_squares import ROUNDING, LeastSquares, slopes_among

Z = 1.96
ROOM = 0.25  # standard deviations: a strong witness leaves an effect no more room than this, either way


class Bound(NamedTuple):
    witnesses: tuple[str, ...]  # the strongest first
    value: float
    low: float
    high: float
    adjusted: float  # the slope if nothing is hidden

    def confirms(self, value: float) -> bool:
        """Real effects are often smaller than `ROOM`, so a quarter of this one must be left too."""
        return all(abs(end - value) <= min(ROOM, 0.75 * abs(value)) for end in (self.low, self.high))

    @property
    def denies(self) -> bool:
        """Whether it is narrow, within three standard errors of zero, and leaves out what adjusting gives."""
        near = abs(self.value) * Z < 3 * (self.high - self.value)
        return near and self.low >= -ROOM and self.high <= ROOM and not self.low <= self.adjusted <= self.high


class Witnesses:
    """`graph` is the best ADMG, and `pag` its class. Treatments and outcomes must each be one number."""

    def __init__(self, table: Table, graph: Graph, pag: Graph, knowledge: Knowledge) -> None:
        self._table, self._graph, self._pag, self._knowledge = table, graph, pag, knowledge

    def forward(self, x: str, y: str) -> Bound | None:
        """Bound an effect that the PAG identifies by adjustment."""
        given, graph = self._query(x, y).optimal_set, self._graph
        if given is None:
            return None
        near = graph.neighbours(x).union(*map(graph.neighbours, graph.neighbours(x) & given))
        tied = graph.reachable(OPEN, y, given=given | {x}) | given | self._pag.possible_descendants(x)
        return Pair(self._table, x, y, given).bound((near & graph.reachable(OPEN, x, given=given)) - tied)

    def first_step(self, x: str, y: str) -> str | None:
        """The one node through which an effect that the PAG identifies must pass first."""
        query = self._query(x, y)
        return (
            next(iter(query.first_edges))[1]
            if query.optimal_set is not None and len(query.first_edges) == 1
            else None
        )

    def backward(self, x: str, y: str) -> Bound | None:
        """Bound the effect of x on y where the graph has none: by x's other causes, or by y's witnesses."""
        graph = self._graph
        joined = district(graph, y, graph.ancestors(y))
        given = joined.union(*map(graph.parents, joined)) - {y}
        moved = graph.ancestors(x) & graph.descendants([x, y])
        near = frozenset().union(*(graph.parents(node) | graph.spouses(node) for node in moved))
        free = near - given - graph.reachable(OPEN, y, given=given)
        bounds = [] if x in given else [Pair(self._table, x, y, given).bound(free)]
        if forward := self.forward(y, x):
            bounds.append(Pair(self._table, y, x, self._query(y, x).optimal_set or ()).feedback(forward))
        return min(filter(None, bounds), key=lambda bound: bound.high - bound.low, default=None)

    def _query(self, x: str, y: str) -> ConfoundedQuery:
        known = vars(self).setdefault("_queries", {})
        if (x, y) not in known:
            known[x, y] = ConfoundedQuery(self._pag, x, y, self._knowledge)
        return known[x, y]


class Pair:
    """Two columns, each of which is one number, given some others."""

    def __init__(self, table: Table, x: str, y: str, given: Iterable[str]) -> None:
        self._table, self._given = table, terms_of(table, given)
        self._ends = terms_of(table, [x]) + terms_of(table, [y])
        self._rows = max(table.rows - len(self._given) - 2, 1)

    def margin(self) -> float:
        """Half the width of the interval of the slope of y on x."""
        (xx, xy), (_, yy) = self._left([])
        return Z * math.sqrt(max(yy / xx - (xy / xx) ** 2, 0) / self._rows)

    def bound(self, witnesses: Iterable[str]) -> Bound | None:
        """The effect of x on y, by two-stage least squares. None if the witnesses do not move x."""
        names = sorted(witnesses)
        left = self._left(names)
        (xx, xy), (_, yy) = left[:2, :2]
        moved, followed = LeastSquares(left[2:, 2:]).slopes(left[2:, 0]) @ left[2:, :2]
        if moved <= ROUNDING:
            return None
        value = followed / moved
        margin = Z * math.sqrt(max(yy - 2 * value * xy + value**2 * xx, 0) / moved / self._rows)
        strength = dict(
            zip(terms_of(self._table, names), left[2:, 0] ** 2 / left.diagonal()[2:], strict=True)
        )
        names.sort(key=lambda name: -round(sum(map(strength.__getitem__, terms_of(self._table, [name]))), 9))
        return Bound(tuple(names), value, value - margin, value + margin, xy / xx)

    def feedback(self, bound: Bound) -> Bound:
        """The effect of y on x that the bound leaves room for. What x leaves of y is then the instrument."""
        (xx, xy), (_, yy) = self._left([])
        value, *ends = ((xy - b * xx) / max(yy - b * xy, ROUNDING) for b in bound[1:4])
        return Bound(bound.witnesses, value, min(ends), max(ends), xy / yy)

    def _left(self, more: list[str]) -> np.ndarray:
        """The covariance of x, y and these."""
        terms, count = self._given + self._ends + terms_of(self._table, more), len(self._given)
        whole = moments_of(self._table)[0][np.ix_(terms, terms)]
        slopes = slopes_among(whole, list(range(count)), slice(count, None))
        return whole[count:, count:] - whole[count:, :count] @ slopes + ROUNDING * np.eye(len(terms) - count)
