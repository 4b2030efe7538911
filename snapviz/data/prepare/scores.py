"""The standard scores that stand for each column while gaps are filled. A gap starts at zero."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from snapviz.data.prepare.indicators import widths_of
from snapviz.data.table import Levels
from snapviz.stats.least_squares import CHUNK_ROWS, ROUNDING
from snapviz.stats.levels import FEW_FEATURES, Coded, contrasts, mean_products

# For all wide categories together. A row's draw takes time as the cube of the scores that it lacks.
MOST_SCORES = 40


class Scores:
    """An amount has one score. A category has some for each level, and its gaps are a last level."""

    def __init__(self, values: np.ndarray, levels: Sequence[Levels]) -> None:
        self._values, self.categories = values, dict[int, Coded]()
        self.means, self.scales = np.empty((2, len(levels)))
        for j, (column, names, width) in enumerate(zip(values.T, levels, widths_of(levels), strict=True)):
            present = column.compress(~np.isnan(column))
            self.means[j], self.scales[j] = present.mean(), present.std() or 1
            if names:
                codes, count = np.fmin(column, len(names)).astype(np.intp), len(names)
                shares = np.bincount(codes, minlength=count)[:count] / len(present)
                own = contrasts(shares) if width == count - 1 else self._standard(np.arange(count), j)
                self.categories[j] = Coded(codes, np.vstack([own, np.zeros(width)]))
        wide = {j: each for j, each in self.categories.items() if each.width > FEW_FEATURES}
        if sum(each.width for each in wide.values()) > MOST_SCORES:
            self.categories |= self._strongest(wide)
        self.widths = np.array([self.categories[j].width if n else 1 for j, n in enumerate(levels)])

    def matrix(self, order: Literal["C", "F"]) -> np.ndarray:
        """Return rows × scores."""
        matrix = np.empty((len(self._values), self.widths.sum()), order=order)
        for start in range(0, len(matrix), CHUNK_ROWS):
            rows = slice(start, start + CHUNK_ROWS)
            blocks = (
                self.categories[j].spread(rows) if j in self.categories else self._standard(column, j)
                for j, column in enumerate(self._values[rows].T)
            )
            matrix[rows] = np.vstack([block.T for block in blocks]).T  # to write each across the rows is slow
        return matrix

    def _standard(self, values: np.ndarray, j: int) -> np.ndarray:
        return np.where(np.isnan(values), 0, (values - self.means[j]) / self.scales[j])[:, None]

    def _strongest(self, wide: dict[int, Coded]) -> dict[int, Coded]:
        """Keep those contrasts among the levels that say most about other columns, and one at least."""
        amounts = [self._standard(z, j) for j, z in enumerate(self._values.T) if j not in self.categories]
        numbers = np.vstack([np.empty((0, len(self._values))), *(each.T for each in amounts)]).T
        among, across = mean_products(list(self.categories.values()), numbers)
        widths = [each.width for each in self.categories.values()]
        owners = np.repeat(list(self.categories), widths)
        among /= np.sqrt(np.repeat(widths, widths))  # a category counts as one column
        found = {}
        for j in wide:
            related = np.hstack([among[np.ix_(owners == j, owners != j)], across[owners == j]])
            found[j] = np.linalg.eigh(related @ related.T)
        least = max(np.sort(np.concatenate([sizes for sizes, _ in found.values()]))[-MOST_SCORES], ROUNDING)
        return {
            j: wide[j]._replace(features=wide[j].features @ directions[:, -max(1, (sizes >= least).sum()) :])
            for j, (sizes, directions) in found.items()
        }
