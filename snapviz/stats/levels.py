"""Categories in regressions, held as codes. Spread over the rows, 30 levels would take 29 times the room."""

from collections.abc import Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from scipy.sparse import block_diag, csr_array

from snapviz.stats.least_squares import CHUNK_ROWS

# With more features than this, it is quicker to count and add up by level than to multiply.
FEW_FEATURES = 4


class Coded(NamedTuple):
    """A category's block of features: row i has `features[codes[i]]`."""

    codes: np.ndarray
    features: np.ndarray  # levels × features

    @classmethod
    def uncorrelated(cls, column: np.ndarray, level_count: int) -> "Coded":
        codes = column.astype(np.intp)
        return cls(codes, contrasts(np.bincount(codes, minlength=level_count) / len(codes)))

    @property
    def width(self) -> int:
        return self.features.shape[1]

    def spread(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return rows × features."""
        return self.features.T.take(self.codes[rows], axis=1).T


def contrasts(shares: np.ndarray) -> np.ndarray:
    """Return levels × features that span the levels, and are uncorrelated with mean 0 and variance 1.

    They are Helmert's: each level against all that are more common, so that rough tests, which go feature by
    feature, do not depend on the levels' names. A level that never occurs gives a feature of zeros.
    """
    order = np.argsort(-shares, kind="stable")
    count, earlier, own = len(shares), np.cumsum(shares[order])[:-1], shares[order][1:]
    features = np.eye(count, count - 1, -1) * earlier - np.triu(np.ones((count, count - 1))) * own
    spread = np.sqrt(earlier * own * (earlier + own))
    return features[np.argsort(order)] / np.where(spread > 0, spread, np.inf)


def by_frequency(column: np.ndarray, numbers: Sequence[np.ndarray] = ()) -> np.ndarray:
    """Recode a category from its commonest level, for where codes serve as amounts and names must not count.

    Of equally common levels, the first is the one whose rows lie nearest the centre of `numbers`.

    >>> by_frequency(np.array([0, 2, 2, np.nan, 2, 1, 1]))
    array([ 2.,  0.,  0., nan,  0.,  1.,  1.])
    """
    seen, recoded = ~np.isnan(column), np.full(len(column), np.nan)
    counts = np.bincount(codes := column[seen].astype(np.intp))
    distances = np.zeros(len(counts))
    if len(np.unique(counts)) < len(counts):
        for z in numbers:
            distances += np.bincount(codes, (z[seen] - z.mean()) ** 2) / (z.var() or 1)
    recoded[seen] = np.argsort(np.lexsort((distances.round(6), -counts)))[codes]
    return recoded


def mean_products(
    categories: Sequence[Coded], numbers: np.ndarray, centre: np.ndarray | float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean products of the categories' features with each other, and with `numbers - centre`."""
    wide = [each for each in categories if each.width > FEW_FEATURES]
    narrow = [each for each in categories if each.width <= FEW_FEATURES]
    size, starts = sum(each.width for each in narrow), np.cumsum([0, *(len(each.features) for each in wide)])
    products = np.zeros((size, size + numbers.shape[1]))
    sums = np.zeros((starts[-1], products.shape[1]))
    for start in range(0, len(numbers), CHUNK_ROWS):
        rows = slice(start, start + CHUNK_ROWS)
        dense = np.hstack([*(each.spread(rows) for each in narrow), numbers[rows] - centre])
        products += dense[:, :size].T @ dense
        if wide:
            places = (np.column_stack([each.codes[rows] for each in wide]) + starts[:-1]).ravel()
            ends = np.arange(0, len(places) + 1, len(wide))
            marks = csr_array((np.ones(len(places)), places, ends), shape=(len(dense), starts[-1]))
            sums += marks.T @ dense
    among, across = products[:, :size], products[:, size:]
    if wide:
        features = block_diag([each.features for each in wide], "csr").T
        sums, counts = features @ sums, features @ (features @ _counts(wide, starts)).T
        among = np.block([[among, sums[:, :size].T], [sums[:, :size], counts]])
        across = np.vstack([across, sums[:, size:]])
    widths = np.array([each.width for each in categories], int)
    back = np.argsort(np.argsort(np.repeat(widths > FEW_FEATURES, widths), kind="stable"))
    among = among[np.ix_(back, back)]
    return (among + among.T) / (2 * len(numbers)), across[back] / len(numbers)


def _counts(categories: Sequence[Coded], starts: np.ndarray) -> np.ndarray:
    """Count the rows that have each pair of levels. `starts` says where each category's levels lie."""
    counts = np.empty((starts[-1], starts[-1]))
    placed = zip((each.codes for each in categories), map(slice, starts, starts[1:]), strict=True)
    for (first, down), (second, across) in combinations_with_replacement(placed, 2):
        cells = counts[down, across]
        cells[:] = np.bincount(first * cells.shape[1] + second, minlength=cells.size).reshape(cells.shape)
        counts[across, down] = cells.T
    return counts
