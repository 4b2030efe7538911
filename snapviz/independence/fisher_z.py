"""Fisher's z test of zero partial correlation, for continuous columns."""

import math
from typing import NamedTuple

import numpy as np

from snapviz.data.table import Table
from snapviz.independence.base import IndependenceTest, Outcome
from snapviz.jit.kernels import jitable, kernel
from snapviz.progress import Progress
from snapviz.stats.features import standardised
from snapviz.stats.least_squares import ROUNDING, regress

KNOTS = 1024
LAST_KNOT_Z = 6.0


class FisherZState(NamedTuple):
    correlation: np.ndarray
    rows: int


@jitable
def fisher_z_p(state: FisherZState, x: int, y: int, given: np.ndarray) -> float:
    r = partial_correlation(state.correlation, min(x, y), max(x, y), given)
    return correlation_p(r, state.rows - len(given) - 3)


@jitable
def correlation_p(r: float, spare_rows: int) -> float:
    if spare_rows < 1:
        return math.nan
    if abs(r) >= 1.0:
        return 0.0
    return math.erfc(math.sqrt(spare_rows / 8) * math.log((1.0 + abs(r)) / (1.0 - abs(r))))


@jitable
def partial_correlation(c: np.ndarray, x: int, y: int, given: np.ndarray) -> float:
    """Take each given column out of the others in turn. Orders 1 and 2 are written out, to allocate nothing.

    The result is NaN if the given columns fully explain x or y.
    """
    xx, yy, xy = c[x, x], c[y, y], c[x, y]
    if len(given) > 2:
        xx, yy, xy = _eliminate(c, x, y, given)
    elif len(given) > 0:
        a = given[0]
        xa, ya = c[x, a], c[y, a]
        xx, yy, xy = xx - xa * xa, yy - ya * ya, xy - xa * ya
        if len(given) == 2:
            b = given[1]
            ab = c[a, b]
            bb, xb, yb = 1.0 - ab * ab, c[x, b] - xa * ab, c[y, b] - ya * ab
            if bb > ROUNDING:
                xx, yy, xy = xx - xb * xb / bb, yy - yb * yb / bb, xy - xb * yb / bb
    if xx > ROUNDING and yy > ROUNDING:
        return xy / math.sqrt(xx * yy)
    return math.nan


@jitable
def _eliminate(c: np.ndarray, x: int, y: int, given: np.ndarray) -> tuple[float, float, float]:
    """Return the variances and covariance of x and y that the given columns leave."""
    k = len(given)
    left = np.empty((k + 2, k + 2))
    for i in range(k + 2):
        row = given[i] if i < k else (x if i == k else y)
        for j in range(i + 1):
            left[i, j] = c[row, given[j] if j < k else (x if j == k else y)]
    for pivot in range(k):
        if left[pivot, pivot] > ROUNDING:
            for i in range(pivot + 1, k + 2):
                slope = left[i, pivot] / left[pivot, pivot]
                for j in range(pivot + 1, i + 1):
                    left[i, j] -= slope * left[j, pivot]
    return left[k, k], left[k + 1, k + 1], left[k + 1, k]


@kernel
def _fill_marginal(
    correlation: np.ndarray, spare_rows: int, step: float, cubics: np.ndarray, out: np.ndarray
) -> None:
    per_step = 1.0 / step
    for i in range(len(out)):
        for j in range(len(out)):
            place = abs(correlation[i, j]) * per_step
            if place < KNOTS:
                knot = int(place)
                t = place - knot
                out[i, j] = cubics[knot, 0] + t * (
                    cubics[knot, 1] + t * (cubics[knot, 2] + t * cubics[knot, 3])
                )
            else:
                out[i, j] = correlation_p(correlation[i, j], spare_rows)


def marginal_p(state: FisherZState) -> np.ndarray:
    """Return every order-0 p-value, to eight digits or more.

    All pairs share one curve from |r| to p. Reading it from a table of Hermite cubics is ten times
    quicker than a logarithm and an error function for each of millions of pairs.
    """
    spare_rows = state.rows - 3
    if spare_rows < 1:
        return np.full(state.correlation.shape, np.nan)
    step = min(0.8, math.tanh(LAST_KNOT_Z / math.sqrt(spare_rows))) / KNOTS
    r = step * np.arange(KNOTS + 1)
    z = math.sqrt(spare_rows) * np.arctanh(r)
    p = np.array(list(map(math.erfc, (z / math.sqrt(2)).tolist())))
    slope = -step * math.sqrt(2 * spare_rows / math.pi) * np.exp(-z * z / 2) / (1 - r * r)
    rise, start, end = np.diff(p), slope[:-1], slope[1:]
    cubics = np.column_stack([p[:-1], start, 3 * rise - 2 * start - end, start + end - 2 * rise])
    out = np.empty(state.correlation.shape)
    _fill_marginal(state.correlation, spare_rows, step, cubics, out)
    return out


class FisherZ(IndependenceTest):
    name = "fisher-z"
    p_value = staticmethod(fisher_z_p)
    cost = 1.0

    def __init__(self, table: Table) -> None:
        self.names = table.names
        self.state = FisherZState(np.ascontiguousarray(table.correlation), int(table.rows))
        self._values = table.values

    def _all_pairs(self, progress: Progress) -> np.ndarray:
        return marginal_p(self.state)

    def _outcome(self, x: int, y: int, given: np.ndarray) -> Outcome:
        r = float(np.clip(partial_correlation(self.state.correlation, min(x, y), max(x, y), given), -1, 1))
        with np.errstate(divide="ignore", invalid="ignore"):
            z = float(np.sqrt(self.state.rows - len(given) - 3) * np.arctanh(r))
        pair = self._values[:, [x, y]]
        left = regress(standardised(self._values[:, given]), pair - pair.mean(axis=0))[1]
        p = fisher_z_p(self.state, x, y, given)
        return Outcome(p, z, "z", residuals=(left[:, 0], left[:, 1]), partial_correlation=r)
