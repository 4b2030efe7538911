"""Scoring every knot of every column at once, from sums of the residuals over bins of rows."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csc_array
from scipy.special import chdtri

from snapviz.stats.doubly_robust.terms import Dictionary, Factor, Product, times

# Knots lie between bins. More bins cost time and find little, since a step is then placed exactly.
MOST_BINS, ROWS_A_BIN = 32, 8
# So many pairs of a parent and a column are passed on at a time to be tested exactly.
SHORTLIST = 24
# The scan ignores most of the model, so its z² is too low, and this share of the bar is enough.
ENOUGH = 0.6
# Numbers may be codes for groups if each value has so many rows on average, and no design gets too wide.
ROWS_A_GROUP, MOST_GROUPS = 5, 500
# The chance that noise makes groups of any column.
FALSE_GROUPS = 0.01
# Scores this close are equal, so that rounding does not choose between them.
TIED = 1 - 1e-6
# A term that the model leaves less than this share of is too nearly a copy to test.
NOVEL = 1e-6


class Scan:
    """Some rows of the covariates in bins, with the line, steps, hinges and levels as functions of a bin."""

    def __init__(self, dictionary: Dictionary, rows: np.ndarray) -> None:
        self.dictionary, self.rows, self.columns = dictionary, rows, dictionary.varying
        count, width = len(rows), len(self.columns)
        self.size = size = int(np.clip(count // ROWS_A_BIN, 4, MOST_BINS))
        values = np.array([dictionary.values[j][rows] for j in self.columns]).reshape(width, count)
        self.order = np.argsort(values, axis=1)
        self.sorted = np.take_along_axis(values, self.order, axis=1)
        starts = np.diff(self.sorted, axis=1, prepend=-np.inf) > 0
        ranks = starts.cumsum(axis=1) - 1
        self.distinct = ranks[:, -1] + 1
        # Bins are narrower at the ends, where curves move fastest. Equal values share a bin.
        places = (np.arccos(1 - (2 * np.arange(count) + 1) / count) / np.pi * size).astype(int)
        bins = np.where(self.distinct[:, None] <= size, ranks, np.maximum.accumulate(places * starts, axis=1))
        bins += size * np.arange(width)[:, None]
        self.ranks, cells = np.empty_like(ranks), np.empty_like(bins)
        np.put_along_axis(self.ranks, self.order, ranks, axis=1)
        np.put_along_axis(cells, self.order, bins, axis=1)
        layout = np.ones(cells.size), cells.T.ravel(), width * np.arange(count + 1)
        self.members = csc_array(layout, shape=(width * size, count))

        def totals(items: np.ndarray) -> np.ndarray:
            return np.bincount(bins.ravel(), items.ravel(), width * size).reshape(width, size)

        counts = totals(np.ones_like(values))
        self.knots = np.take_along_axis(self.sorted, counts.cumsum(axis=1).astype(int) - 1, axis=1)
        middles, shares = totals(self.sorted) / counts.clip(1), counts[:, None] / count
        steps = np.broadcast_to(np.triu(np.ones((size, size)), 1), (width, size, size))
        hinges = steps * (middles[:, None] - self.knots[:, :, None])
        levels = np.eye(size) * (totals(starts) == 1)[:, None]

        def unit(shapes: np.ndarray, line: np.ndarray | float = 0.0) -> np.ndarray:
            """Centre and scale shapes, less their part along the line. Those with nothing left are zero."""
            shapes = shapes - (shapes * shares).sum(axis=2, keepdims=True)
            before = (shapes**2 * shares).sum(axis=2, keepdims=True)
            shapes -= line * (shapes * line * shares).sum(axis=2, keepdims=True)
            after = (shapes**2 * shares).sum(axis=2, keepdims=True)
            real = (after > NOVEL * before) & (counts[:, : shapes.shape[1], None] > 0)
            return shapes / np.sqrt(np.where(real, after, np.inf))

        line = unit(middles[:, None] - middles[:, :1, None])
        self.shapes = np.concatenate([line, *(unit(kind, line) for kind in (steps, hinges, levels))], axis=1)
        self.squares = self.shapes**2

    def shortlist(
        self,
        parents: Sequence[Product],
        pulls: np.ndarray,
        noise: np.ndarray,
        bars: np.ndarray,
        barred: Sequence[int],
    ) -> list[Product]:
        """Return the likeliest products of a parent and one more factor.

        `pulls` are the weighted residuals and `noise` their variances. `bars` holds the z² that each
        parent must beat with a line, and then with a knot. No factor is of a `barred` column.
        """
        shape = len(self.columns), self.size, len(parents)
        design = np.ascontiguousarray(self.dictionary.design(parents, self.rows))
        pulls = design * pulls[:, None]
        sums, noise = ((self.members @ items).reshape(shape) for items in (pulls, design**2 * noise[:, None]))
        scores = (self.shapes @ sums) ** 2 / (self.squares @ noise + np.finfo(float).tiny)
        merit = np.maximum(scores[:, 0] / bars[0], (scores[:, 0] + scores[:, 1:].max(axis=1)) / bars[1])
        merit[np.isin(self.columns, barred)] = 0
        least = np.sort(merit, axis=None)[-SHORTLIST:][0] * TIED
        terms = []
        for at, parent in np.argwhere(merit >= max(least, ENOUGH)).tolist():
            column, kinds = self.columns[at], scores[at, 1:, parent].reshape(3, -1)
            # Knots with no row of the parent between them tie, and the first is taken.
            step, hinge, level = (kinds >= kinds.max(axis=1, keepdims=True) * TIED).argmax(axis=1)
            edge, bend = self._edge(at, step, pulls[:, parent]), float(self.knots[at, hinge])
            factors = [Factor(column), Factor(column, "above", edge), Factor(column, "below", edge)]
            if self.distinct[at] > 2:
                factors += [Factor(column, "rises", bend), Factor(column, "falls", bend)]
            if kinds[2, level]:
                factors.append(Factor(column, "equals", float(self.knots[at, level])))
            terms += [times(parents[parent], factor) for factor in factors]
        return terms

    def _edge(self, at: int, step: int, pulls: np.ndarray) -> float:
        """Move a step to the best value in the bins on either side of it."""
        values, knots = self.sorted[at], self.knots[at]
        if self.distinct[at] <= self.size:
            return float(knots[step])
        near = knots[[max(step - 1, 0), step, min(step + 1, self.size - 1)]]
        first, middle, last = np.searchsorted(values, near, "right") - 1
        sums = pulls[self.order[at]].cumsum()
        ends = first + np.flatnonzero(np.diff(values[first : last + 2], append=np.inf)[: last + 1 - first])
        return float(values[ends[np.argmax(sums[ends] * np.sign(sums[middle]))]])

    def groups(
        self, pulls: np.ndarray, noise: np.ndarray, clusters: np.ndarray | None, room: float
    ) -> list[int]:
        """Return the columns whose values differ as groups do, in a way that no line or step mostly explains.

        Each value's robust z² is added up. Groups that fix the treatment are never offered.
        """
        most = min(len(pulls) / ROWS_A_GROUP, MOST_GROUPS, room)
        treatment, found = self.dictionary.values[-1][self.rows], []
        for at in np.flatnonzero((self.distinct > 2) & (self.distinct <= most)):
            ranks, count = self.ranks[at], self.distinct[at]
            sums, spread = np.bincount(ranks, pulls), np.bincount(ranks, noise)
            if clusters is not None:
                cells, inverse = np.unique(clusters * count + ranks, return_inverse=True)
                spread = np.maximum(spread, np.bincount(cells % count, np.bincount(inverse, pulls) ** 2))
            statistic = (sums**2 / (spread + np.finfo(float).tiny)).sum()
            if statistic < chdtri(count - 1, FALSE_GROUPS / len(self.columns)):
                continue
            members = self.members[at * self.size : (at + 1) * self.size]
            singles = (self.shapes[at] @ (members @ pulls)) ** 2
            singles /= self.squares[at] @ (members @ noise) + np.finfo(float).tiny
            varies = np.diff(treatment[self.order[at]])[np.diff(self.sorted[at]) == 0].any()
            if varies and statistic - count > 2 * (singles[0] + singles[1:].max()):
                found.append(int(at))
        return [self.columns[at] for at in found] if self.distinct[found].sum() <= room else []
