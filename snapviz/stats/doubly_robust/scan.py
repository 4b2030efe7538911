"""Scoring every knot of every column at once, from sums of the residuals over bins of rows."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.sparse import csc_array
from scipy.special import chdtri

from snapviz.stats.doubly_robust.terms import Dictionary, Factor, Product, times
from snapviz.stats.least_squares import ROUNDING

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
    """The covariates in bins, with the line, steps, hinges and levels as functions of a bin."""

    def __init__(self, dictionary: Dictionary) -> None:
        self.dictionary, self.columns = dictionary, dictionary.free
        count, width = len(dictionary.values[-1]), len(self.columns)
        self.size = size = int(np.clip(count // ROWS_A_BIN, 4, MOST_BINS))
        values = np.array([dictionary.values[j] for j in self.columns]).reshape(width, count)
        self.order, self.sorted = np.argsort(values, axis=1), np.empty_like(values)
        self.distinct, self.ranks = np.empty(width, int), dict[int, np.ndarray]()
        # Bins are narrower at the ends, where curves move fastest. Equal values share a bin.
        places = (np.arccos(1 - (2 * np.arange(count) + 1) / count) / np.pi * size).astype(int)
        cells = np.empty((width, count), np.int32)
        counts, totals, kinds = np.zeros((3, width, size))
        for at, (order, ordered) in enumerate(zip(self.order, self.sorted, strict=True)):
            ordered[:] = values[at][order]
            starts = np.append(0, 1 + np.flatnonzero(ordered[1:] > ordered[:-1]))
            ties, ranks = np.diff(starts, append=count), np.arange(len(starts))
            bins = ranks if len(starts) <= size else places[starts]
            self.distinct[at], cells[at][order] = len(starts), np.repeat(bins + at * size, ties)
            counts[at], kinds[at] = np.bincount(bins, ties, size), np.bincount(bins, minlength=size)
            totals[at] = np.bincount(bins, ties * ordered[starts], size)
            if 2 < len(starts) <= MOST_GROUPS:
                self.ranks[at] = np.empty(count, int)
                self.ranks[at][order] = np.repeat(ranks, ties)
        # A column's fullest bin lists no members, since it holds what the others leave.
        self.fullest = np.arange(width), counts.argmax(axis=1)
        listed = cells != np.ravel_multi_index(self.fullest, counts.shape)[:, None]
        ends = np.append(0, listed.sum(axis=0).cumsum())
        layout = np.ones(ends[-1]), cells.T.ravel().compress(listed.T.ravel()), ends.astype(np.int32)
        self.members = csc_array(layout, shape=(width * size, count))

        self.knots = np.take_along_axis(self.sorted, counts.cumsum(axis=1).astype(int) - 1, axis=1)
        middles, shares = totals / counts.clip(1), counts[:, None] / count
        steps = np.broadcast_to(np.triu(np.ones((size, size)), 1), (width, size, size))
        hinges = steps * (middles[:, None] - self.knots[:, :, None])
        levels = np.eye(size) * (kinds == 1)[:, None]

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
        design = np.ascontiguousarray(self.dictionary.design(parents))
        sums, scores = self._scores(design, pulls, noise)
        merit = np.maximum(scores[:, 0] / bars[0], (scores[:, 0] + scores[:, 1:].max(axis=1)) / bars[1])
        merit[np.isin(self.columns, barred)] = 0
        least = np.sort(merit, axis=None)[-SHORTLIST:][0] * TIED
        terms = []
        for at, parent in np.argwhere(merit >= max(least, ENOUGH)).tolist():
            column, kinds = self.columns[at], scores[at, 1:, parent].reshape(3, -1)
            # Knots with no row of the parent between them tie, and the first is taken.
            step, hinge, level = (kinds >= kinds.max(axis=1, keepdims=True) * TIED).argmax(axis=1)
            edge = self._edge(at, step, design[:, parent], pulls, np.sign(sums[at, : step + 1, parent].sum()))
            bend = float(self.knots[at, hinge])
            factors = [Factor(column), Factor(column, "above", edge), Factor(column, "below", edge)]
            if self.distinct[at] > 2:
                factors += [Factor(column, "rises", bend), Factor(column, "falls", bend)]
                factors += [Factor(column, "equals", float(self.knots[at, level]))] * bool(kinds[2, level])
            terms += [times(parents[parent], factor) for factor in factors]
        return terms

    def _scores(self, design: np.ndarray, pulls: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the pulls' sums by column, bin and parent, and the z² by column, shape and parent."""
        sums = self._binned(design * pulls[:, None])
        spreads = self._binned(np.einsum("ij,ij,i->ij", design, design, noise))
        spreads += ROUNDING * spreads.sum(axis=1, keepdims=True)  # which a difference of sums may have lost
        return sums, (self.shapes @ sums) ** 2 / (self.squares @ spreads + np.finfo(float).tiny)

    def _binned(self, items: np.ndarray) -> np.ndarray:
        sums = (self.members @ items).reshape(len(self.columns), self.size, -1)
        sums[self.fullest] = np.ones(len(items)) @ items - sums.sum(axis=1)
        return sums

    def _edge(self, at: int, step: int, parent: np.ndarray, pulls: np.ndarray, sign: float) -> float:
        """Move a step to the best value in the bins on either side. The parent's pulls below have `sign`."""
        values, knots = self.sorted[at], self.knots[at]
        if self.distinct[at] <= self.size:
            return float(knots[step])
        near = knots[[max(step - 1, 0), min(step + 1, self.size - 1)]]
        first, last = values.searchsorted(near, "right") - 1
        values, rows = values[first : last + 1], self.order[at, first : last + 1]
        sums = (parent[rows] * pulls[rows]).cumsum()
        ends = np.append(np.flatnonzero(values[1:] > values[:-1]), last - first)
        return float(values[ends[np.argmax(sums[ends] * sign)]])

    def groups(
        self, pulls: np.ndarray, noise: np.ndarray, clusters: np.ndarray | None, room: float
    ) -> list[int]:
        """Return the columns whose values differ as groups do, in a way that no line or step mostly explains.

        Each value's robust z² is added up. Groups that fix the treatment are never offered.
        """
        most = min(len(pulls) / ROWS_A_GROUP, room)
        treatment, found = self.dictionary.values[-1], []
        scores = cache(lambda: self._scores(np.ones((len(pulls), 1)), pulls, noise)[1])
        for at, ranks in self.ranks.items():
            if (count := self.distinct[at]) > most:
                continue
            sums, spread = np.bincount(ranks, pulls), np.bincount(ranks, noise)
            if clusters is not None:
                cells, inverse = np.unique(clusters * count + ranks, return_inverse=True)
                spread = np.maximum(spread, np.bincount(cells % count, np.bincount(inverse, pulls) ** 2))
            statistic = (sums**2 / (spread + np.finfo(float).tiny)).sum()
            if statistic < chdtri(count - 1, FALSE_GROUPS / len(self.columns)):
                continue
            singles = scores()[at, :, 0]
            varies = np.diff(treatment[self.order[at]])[np.diff(self.sorted[at]) == 0].any()
            if varies and statistic - count > 2 * (singles[0] + singles[1:].max()):
                found.append(at)
        return [self.columns[at] for at in found] if self.distinct[found].sum() <= room else []
