"""A kernel test by random features, for dependence that is not linear.

It follows RCoT (Strobl, Zhang and Visweswaran 2019): regress features of x and of y on features of the given
columns, and ask whether what is left covaries. Its time grows in step with the rows.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from snapviz.data.table import Table
from snapviz.independence.base import MARGINAL_STAGE, IndependenceTest, Outcome, PValue
from snapviz.progress import Progress
from snapviz.stats.features import standardised
from snapviz.stats.least_squares import LeastSquares

FREQUENCIES = 2  # each gives x or y a sine and a cosine
WIDTH = 1 + 2 * FREQUENCIES
GIVEN_FEATURES = (30, 80, 120)  # for one given column, for two, and for more
ROWS_PER_FEATURE = 8
FEWEST_ROWS = 30
COLUMNS_AT_ONCE = 64
FAINTEST = 1e-9  # random features nearly repeat each other; combinations with less variance are left out
KEPT_BYTES = 200_000_000  # of bases, and a quarter as much of tested columns' features, during one search
LEAST_LEFT = 1e-5  # of a column's spread: single precision cannot tell less from nothing


class KernelState(NamedTuple):
    values: np.ndarray  # columns × rows
    levels: np.ndarray  # 0 for a continuous column
    seed: int


class _Memory:
    """Arrays that a search asks for again and again. When it is full, it starts afresh."""

    def __init__(self, room: int) -> None:
        self._kept: dict[tuple[int, ...], np.ndarray] = {}
        self._bytes, self._room = 0, room

    def recall(self, key: tuple[int, ...], make: Callable[[], np.ndarray]) -> np.ndarray:
        if (found := self._kept.get(key)) is None:
            found = make()
            if self._bytes + found.nbytes > self._room:
                self._kept, self._bytes = {}, 0
            self._kept[key], self._bytes = found, self._bytes + found.nbytes
        return found


class _Tests:
    """The tests of one search. Each is milliseconds of matrix products, so nothing here is compiled."""

    def __init__(self, state: KernelState) -> None:
        self._state, self._bases, self._sides = state, _Memory(KEPT_BYTES), _Memory(KEPT_BYTES // 4)

    def __call__(self, x: int, y: int, given: np.ndarray) -> float:
        return self.outcome(x, y, given).p

    def basis(self, given: np.ndarray) -> np.ndarray:
        return self._bases.recall(tuple(given), lambda: _basis(self._state, given))

    def outcome(self, x: int, y: int, given: np.ndarray) -> Outcome:
        rows = self._state.values.shape[1]
        if rows < FEWEST_ROWS * (1 + len(given)):
            return Outcome(math.nan)
        fx, fy = (self._sides.recall((v, *given), partial(self._side, v, given)) for v in sorted((x, y)))
        spare = rows - len(self.basis(given))
        if spare < rows / 2 or min(np.vdot(fx, fx), np.vdot(fy, fy)) < 1e-8 * fx.size:
            return Outcome(math.nan)
        statistic = spare * float(np.square(fx @ fy.T / rows).sum())
        if len(given):
            powers = _trace_powers((fx[:, None] * fy).reshape(-1, rows))
        else:
            powers = _trace_powers(fx) * _trace_powers(fy)
        return Outcome(float(_tail(statistic, powers)), statistic, "RCoT")

    def _side(self, column: int, given: np.ndarray) -> np.ndarray:
        # A shift by any function of the given columns keeps independence as it is, and leaves less to fit.
        state, basis = self._state, self.basis(given)
        return _unexplained(_features(state, column, _unexplained(state.values[column], basis)), basis)


def _basis(state: KernelState, given: np.ndarray) -> np.ndarray:
    """Return uncorrelated vectors of unit variance that span the given columns' features."""
    known = _given_features(state, given)
    return (LeastSquares.on(known.T, FAINTEST).whitener.T @ known).astype(np.float32) if len(given) else known


def _unexplained(vectors: np.ndarray, basis: np.ndarray) -> np.ndarray:
    centred = (vectors - vectors.mean(axis=-1, keepdims=True)).astype(basis.dtype)
    return centred - centred @ basis.T / basis.shape[1] @ basis


def _ranks(vector: np.ndarray) -> np.ndarray:
    """Standardised mid-ranks, on which one kernel width suits any distribution."""
    _, place, ties = np.unique(vector, return_inverse=True, return_counts=True)
    return standardised((np.cumsum(ties) - ties / 2)[place])


def _features(state: KernelState, column: int, residual: np.ndarray) -> np.ndarray:
    """Return a tested column's features: waves of its residual's ranks, or scores for its levels."""
    random = np.random.default_rng([state.seed, column, 0])
    values, levels = state.values[column], state.levels[column]
    if levels:
        scores = np.linalg.qr(random.normal(size=(max(levels, WIDTH), WIDTH)))[0][:levels]
        features = scores.T[:, values.astype(int)]
    elif residual.std(dtype=float) <= LEAST_LEFT * values.std():
        return np.zeros((WIDTH, len(values)))
    else:
        ranks = _ranks(residual)
        angles = np.outer(np.arange(FREQUENCIES) + random.uniform(1, 2, FREQUENCIES), ranks).astype(
            np.float32
        )
        features = np.vstack([ranks, np.cos(angles), np.sin(angles)])
    return features


def _given_features(state: KernelState, given: np.ndarray) -> np.ndarray:
    """Return a constant, each column itself, and random Fourier features of them all together."""
    rows = state.values.shape[1]
    plain = [np.ones((1, rows))]
    if not len(given):
        return plain[0]
    waves = min(GIVEN_FEATURES[min(len(given), len(GIVEN_FEATURES)) - 1], rows // ROWS_PER_FEATURE)
    angles = np.zeros((waves, rows), dtype=np.float32)
    for column in sorted(given):
        random = np.random.default_rng([state.seed, column, 1])
        values, levels = state.values[column], state.levels[column]
        if levels:
            plain.append(values == np.arange(1, levels)[:, None])
            angles += random.uniform(0, 2 * np.pi, (waves, levels)).astype(np.float32)[:, values.astype(int)]
        else:
            scaled = standardised(values)
            plain.append(scaled[None])
            # Ranks resolve where the rows are dense, and the values themselves resolve the tails.
            blend = ((scaled + _ranks(values)) / 2).astype(np.float32)
            angles += random.normal(0, 2 / len(given), (waves, 1)).astype(np.float32) * blend
    angles += np.random.default_rng(state.seed).uniform(0, 2 * np.pi, (waves, 1)).astype(np.float32)
    return np.vstack([*plain, np.cos(angles)])


def _trace_powers(features: np.ndarray) -> np.ndarray:
    """Return the sums of their covariance's eigenvalues, of the squares and of the cubes."""
    covariance = (features @ features.T).astype(float) / features.shape[1]
    square = covariance @ covariance
    return np.array([np.trace(covariance), np.trace(square), np.sum(square * covariance)])


def _tail(statistic: float | np.ndarray, powers: np.ndarray) -> np.ndarray:
    """Match three moments of a weighted sum of χ² variables (Hall, Buckley and Eagleson)."""
    from scipy.special import chdtrc

    with np.errstate(divide="ignore", invalid="ignore"):
        df = powers[1] ** 3 / powers[2] ** 2
        return chdtrc(df, np.maximum(0, df + (statistic - powers[0]) * np.sqrt(df / powers[1])))


class Kernel(IndependenceTest):
    name = "kernel"

    def __init__(self, table: Table, seed: int) -> None:
        self.names = table.names
        levels = np.array([len(names or ()) for names in table.levels], dtype=np.int64)
        self.state = KernelState(np.ascontiguousarray(table.values.T), levels, int(seed) % 2**63)
        self.cost = 300 + table.rows / 2

    def for_search(self) -> PValue:
        return _Tests(self.state)

    def _all_pairs(self, progress: Progress) -> np.ndarray:
        """Given nothing, the null's weights are products of each column's own eigenvalues."""
        state = self.state
        columns, rows = state.values.shape
        if rows < FEWEST_ROWS:
            return np.full((columns, columns), np.nan)
        features, powers = np.empty((columns, WIDTH, rows)), np.empty((3, columns))
        for column, values in enumerate(state.values):
            progress.update(MARGINAL_STAGE, column / columns / 2)
            features[column] = _features(state, column, values)
            features[column] -= features[column].mean(axis=1, keepdims=True)
            powers[:, column] = _trace_powers(features[column])
        out = np.zeros((columns, columns))
        for start in range(0, columns, COLUMNS_AT_ONCE):
            progress.update(MARGINAL_STAGE, 0.5 + start / columns / 2)
            block = slice(start, start + COLUMNS_AT_ONCE)
            cross = features[block].reshape(-1, rows) @ features[start:].reshape(-1, rows).T / rows
            statistic = (rows - 1) * np.square(cross).reshape(-1, WIDTH, columns - start, WIDTH).sum(
                axis=(1, 3)
            )
            out[block, start:] = _tail(statistic, powers[:, block, None] * powers[:, None, start:])
        out = np.triu(out, 1)
        return out + out.T

    def _outcome(self, x: int, y: int, given: np.ndarray) -> Outcome:
        tests = _Tests(self.state)
        if math.isnan((outcome := tests.outcome(x, y, given)).p):
            return outcome
        left = _unexplained(self.state.values[[x, y]], tests.basis(given))
        return replace(outcome, residuals=(left[0], left[1]))
