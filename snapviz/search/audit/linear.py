"""The score for continuous columns: linear regression, from the correlation matrix alone."""

import math
from typing import NamedTuple

import numpy as np

from snapviz.jit.kernels import inlined, tight
from snapviz.stats.least_squares import ROUNDING


class LinearScore(NamedTuple):
    correlation: np.ndarray  # a matrix for each part of the rows
    rows: np.ndarray  # in each part
    part: np.ndarray  # on which each node is scored
    edge_penalty: float
    family: np.ndarray  # scratch
    work: np.ndarray  # scratch: (most parents + 3) x columns


def on_all_rows(correlation: np.ndarray, rows: int, edge_penalty: float, most_parents: int) -> LinearScore:
    room, size = most_parents + 3, len(correlation)
    scratch = np.empty(room, np.int64), np.empty((room, max(room, size)))
    matrices = np.ascontiguousarray(correlation)[None]
    return LinearScore(matrices, np.array([rows]), np.zeros(size, np.int64), edge_penalty, *scratch)


@tight
def log_determinant(
    gram: np.ndarray, features: np.ndarray, given: int, work: np.ndarray, known: int
) -> float:
    """Of the covariance that the features have left after regression on the first `given`.

    The Cholesky factor goes in the upper triangle of `work`, with reciprocals on the diagonal. Its first
    `known` columns are there already.
    """
    total, end = 0.0, len(features)
    for j in range(end):
        start = max(j, known)
        row, source, later = work[j, start:end], gram[features[j]], features[start:]
        for i in range(len(row)):
            row[i] = source[later[i]]
        for h in range(0, j - 3, 4):  # four at a time, which spares most of the loads and stores
            a, b = work[h, start:end], work[h + 1, start:end]
            c, d = work[h + 2, start:end], work[h + 3, start:end]
            wa, wb, wc, wd = work[h, j], work[h + 1, j], work[h + 2, j], work[h + 3, j]
            for i in range(len(row)):
                row[i] -= wa * a[i] + wb * b[i] + wc * c[i] + wd * d[i]
        for h in range(j - j % 4, j):
            a, wa = work[h, start:end], work[h, j]
            for i in range(len(row)):
                row[i] -= wa * a[i]
        scale = work[j, j] if j < known else 1 / math.sqrt(row[0]) if row[0] > ROUNDING else 0.0
        for i in range(len(row)):
            row[i] *= scale
        work[j, j] = scale
        if j >= given:
            total += -2 * math.log(scale) if scale else math.log(ROUNDING)
    return total


@inlined
def crowding(rows: int, predictors: int) -> float:
    """The factor by which chance fits gain more as rows run out. Penalties rise by the same."""
    return rows / max(rows - predictors - 2, 1)


@inlined
def _penalty(score: LinearScore, rows: int, parents: int) -> float:
    """The price of one more parent."""
    return score.edge_penalty * crowding(rows, parents)


@tight
def _log_variance(score: LinearScore, node: int, parents: np.ndarray) -> float:
    """Of the node given its parents. `score.work` is left holding the family's Cholesky factor."""
    family = score.family[: len(parents) + 1]
    for i in range(len(parents)):
        family[i] = parents[i]
    family[len(parents)] = node
    return log_determinant(score.correlation[score.part[node]], family, len(parents), score.work, 0)


def linear_local(score: LinearScore, node: int, parents: np.ndarray) -> float:
    rows = score.rows[score.part[node]]
    value = -rows * _log_variance(score, node, parents)
    for count in range(len(parents)):
        value -= _penalty(score, rows, count)
    return value


def linear_worth(score: LinearScore, node: int, parents: np.ndarray, worth: np.ndarray) -> None:
    """Read each parent's slope and its precision off one column of the inverse Cholesky factor."""
    size, work, rows = len(parents), score.work, score.rows[score.part[node]]
    left, inverse = math.exp(_log_variance(score, node, parents)), work[len(work) - 1]
    for i in range(size):
        slope = spread = 0.0
        for j in range(i, size):
            entry = 1.0 if j == i else 0.0
            for h in range(i, j):
                entry -= work[h, j] * inverse[h]
            inverse[j] = entry * work[j, j]
            slope += inverse[j] * work[j, size]
            spread += inverse[j] * inverse[j]
        explained = slope * slope / spread if spread > 0 else 0.0
        worth[i] = rows * math.log(1 + explained / left) - _penalty(score, rows, size - 1)


def linear_additions(
    score: LinearScore, node: int, parents: np.ndarray, floor: float, gains: np.ndarray
) -> None:
    """Partial out the parents from all columns at once, and take a log only where it can matter."""
    columns, work = len(gains), score.work
    correlation, rows = score.correlation[score.part[node]], score.rows[score.part[node]]
    variance, covariance = work[len(work) - 1], work[len(work) - 2]
    for u in range(columns):
        variance[u] = 1.0
        covariance[u] = correlation[node, u]
    for j in range(len(parents)):
        parent, row = parents[j], work[j]
        scale = 1 / math.sqrt(variance[parent]) if variance[parent] > ROUNDING else 0.0
        for u in range(columns):
            row[u] = correlation[parent, u] * scale
        for i in range(j):
            weight, earlier = work[i, parent] * scale, work[i]
            for u in range(columns):
                row[u] -= weight * earlier[u]
        weight = row[node]
        for u in range(columns):
            variance[u] -= row[u] * row[u]
            covariance[u] -= weight * row[u]
    penalty, own = _penalty(score, rows, len(parents)), variance[node]
    least = max(0.0, 1 - math.exp(-(penalty + floor) / rows)) * own
    for u in range(columns):
        gains[u] = -math.inf
        square = covariance[u] * covariance[u]
        if square >= least * variance[u] and variance[u] > ROUNDING and own > ROUNDING:
            gains[u] = -rows * math.log(max(own - square / variance[u], ROUNDING) / own) - penalty
