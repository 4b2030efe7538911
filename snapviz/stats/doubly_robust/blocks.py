"""Rows of a design whose wide categories stay codes. A row has one of 30 levels, so 29 products are zero."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy.sparse import csc_array, csr_array

from snapviz.stats.doubly_robust.terms import Dictionary, Product
from snapviz.stats.least_squares import leverages

# Up to so many levels, to spread a category over the rows and multiply is quicker than to look it up.
FEW_LEVELS = 12


class Categories:
    """Those of some terms that are the levels of wide categories."""

    def __init__(self, dictionary: Dictionary, terms: Sequence[Product]) -> None:
        levels: dict[int, list[Product]] = defaultdict(list)
        for term in terms:
            if len(term) == 1 and term[0].shape == "equals":
                levels[term[0].column].append(term)
        wide = [sorted(own) for own in levels.values() if len(own) > FEW_LEVELS]
        self.terms = [term for own in wide for term in own]
        # For each category and row, the place of its level among the terms, and whether it has one.
        shape = len(wide), len(dictionary.values[-1])
        self.places, self.present, start = np.empty(shape, np.int32), np.empty(shape, bool), 0
        for own, places, present in zip(wide, self.places, self.present, strict=True):
            knots, values = np.array([term[0].knot for term in own]), dictionary.values[own[0][0].column]
            codes = pd.Index(knots).get_indexer(values)
            places[:], present[:] = start + codes.clip(0), codes >= 0
            start += len(own)


class Block:
    """The `dense` columns and then one for each of the categories' terms, times the rows' `roots`."""

    def __init__(
        self, dense: np.ndarray, categories: Categories, rows: np.ndarray | slice, roots: np.ndarray
    ) -> None:
        self._dense, self._width = dense if (roots == 1).all() else dense * roots[:, None], dense.shape[1]
        self._places, self._marks = categories.places[:, rows], categories.present[:, rows] * roots
        layout = self._marks.T.ravel(), self._places.T.ravel(), len(self._places) * np.arange(len(dense) + 1)
        self._sparse = csr_array(layout, shape=(len(dense), len(categories.terms)))

    def times(self, coefficients: np.ndarray) -> np.ndarray:
        """Return X B."""
        return (coefficients[: self._width].T @ self._dense.T).T + self._sparse @ coefficients[self._width :]

    def products(self, columns: np.ndarray) -> np.ndarray:
        """Return X'Y."""
        return np.vstack([self._dense.T @ columns, self._sparse.T @ columns])

    def squares(self) -> np.ndarray:
        """Return X'X."""
        dense, sparse = self._dense, self._sparse
        if not sparse.nnz:
            return dense.T @ dense
        across = sparse.T @ dense
        return np.block([[dense.T @ dense, across.T], [across, (sparse.T @ sparse).toarray()]])

    def sums_by(self, labels: np.ndarray, weights: np.ndarray, count: int) -> np.ndarray:
        """Add up the rows that share each of `count` labels, by weight."""
        members = csc_array((weights, labels, np.arange(len(labels) + 1)), shape=(count, len(labels)))
        return np.hstack([members @ self._dense, (members @ self._sparse).toarray()])

    def leverages(self, root: np.ndarray) -> np.ndarray:
        """Return each row's sum of squares in X `root`."""
        if not self._sparse.nnz:
            return leverages(self._dense, root)
        # The root is turned so that the dense columns load on its first few directions alone.
        turn, triangle = np.linalg.qr(root[: self._width].T)
        shared = root[self._width :] @ turn
        basis = self._sparse @ shared
        basis += self._dense @ triangle.T
        sums, own = np.einsum("ij,ij->i", basis, basis), root[self._width :] - shared @ turn.T
        pairs = own @ own.T
        for i, j in combinations_with_replacement(range(len(self._places)), 2):
            met = pairs.take(self._places[i] * len(pairs) + self._places[j])
            sums += (1 if i == j else 2) * met * self._marks[i] * self._marks[j]
        return sums
