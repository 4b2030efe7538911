"""Some of a table's columns as blocks of uncorrelated features, for linear models of a whole graph."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import block_diag, csr_matrix

from snapviz.data.prepare.indicators import expand, moments_of, widths_of
from snapviz.data.table import Table
from snapviz.search.audit.parts import Parts, covariances
from snapviz.stats.features import standardised
from snapviz.stats.least_squares import LeastSquares


class Features:
    """A number has one. A category's span its levels, the one most related to the other columns first.

    Its codes would not do: their order is that of the levels' names, and a line through them leaves much out.
    """

    def __init__(self, table: Table, names: Sequence[str]) -> None:
        whole, spans = moments_of(table)
        self._table, self._listed = table, [term for name in names for term in spans[name]]
        self.correlation, self._turns = whole[np.ix_(self._listed, self._listed)], list[csr_matrix]()
        self.width = np.ones(len(names), np.int64)
        if len(self._listed) > len(names):
            parts = [LeastSquares(whole[np.ix_(spans[name], spans[name])]).whitener.T for name in names]
            self.width[:] = [len(part) for part in parts]
            self._turn(parts)
            blocks = np.split(self.correlation, self.width.cumsum()[:-1])
            self._turn([np.linalg.eigh(block @ block.T)[1].T[::-1] for block in blocks])
        self.spans = [range(*ends) for ends in pairwise([0, *self.width.cumsum().tolist()])]

    def _turn(self, parts: list[np.ndarray]) -> None:
        self._turns.append(turn := block_diag(parts, "csr"))
        self.correlation = turn @ (turn @ self.correlation).T

    def covariances(self, parts: Parts) -> np.ndarray:
        """Return the features' covariance matrix in each part of the rows."""
        return covariances(self.correlation, self._on, parts.used)

    @cached_property
    def _standard(self) -> np.ndarray:
        return standardised(expand(self._table.values, widths_of(self._table.levels))[:, self._listed])

    def _on(self, rows: np.ndarray) -> np.ndarray:
        features = self._standard[rows]
        for turn in self._turns:
            features = features @ turn.T
        return features
