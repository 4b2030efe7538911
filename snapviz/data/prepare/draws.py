"""Filling gaps with draws from each row's conditional distribution, which keeps the covariances.

Means or predictions would not: the tests would find dependences that are not there. The model is Gaussian,
fitted by stochastic EM.
"""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from snapviz.data.prepare.indicators import expand, neighbourhoods
from snapviz.data.table import Levels
from snapviz.stats.least_squares import regress

# Keeps the covariance invertible when some columns are copies or combinations of others.
RIDGE = 1e-10
MAX_ROUNDS = 30
MAX_JOINT_COLUMNS = 300
# A long table is filled in random parts of at most this many rows, each enough to fit the model.
PART_ROWS = 50_000
# Rows are grouped by which of this many of the widest categories they lack.
MOST_WIDE = 6


def fill_gaps(values: np.ndarray, levels: Sequence[Levels]) -> None:
    """Replace each NaN in place. The same values always get the same draws."""
    rng = np.random.default_rng(0)
    if len(values) <= PART_ROWS:
        _fill(values, levels, rng)
        return
    for rows in map(np.sort, np.array_split(rng.permutation(len(values)), len(values) // PART_ROWS + 1)):
        part = values.T.take(rows, axis=1).T
        if np.isnan(part).any():
            _fill(part, levels, rng)
            values[rows] = part


def _fill(values: np.ndarray, levels: Sequence[Levels], rng: np.random.Generator) -> None:
    scores, owners = expand(values, levels)
    scores = values.copy(order="F") if scores is values else scores
    gaps = np.isnan(scores)
    means, scales = _standardise(scores, gaps)
    joint = len(owners) <= min(MAX_JOINT_COLUMNS, len(values) / 4)
    if joint and (sparse := gaps.mean(axis=0) > 0.5).any():
        _fill_locally(scores, gaps & sparse, rng)  # from zeros, EM would take hundreds of rounds
    expected = _fill_jointly(scores, gaps, owners, rng) if joint else _fill_locally(scores, gaps, rng)

    categorical = np.array([levels[owner] is not None for owner in owners])
    for column in np.unique(owners[categorical & gaps.any(axis=0)]):
        block, rows = np.flatnonzero(owners == column), np.flatnonzero(np.isnan(values[:, column]))
        cells = np.ix_(rows, block)
        codes = _draw_levels(expected[cells] * scales[block] + means[block], len(levels[column] or ()), rng)
        values[rows, column] = codes
        drawn = codes[:, None] == np.arange(1, len(block) + 1) if len(block) > 1 else codes[:, None]
        scores[cells] = (drawn - means[block]) / scales[block]
    if joint and gaps[:, categorical].any():
        # Numbers that are missing beside a category must agree with the level that it got.
        precision = _inverse(_covariance(scores, scores.T @ scores))
        _draw(scores, gaps & ~categorical, scores.mean(axis=0), precision, rng)
    for feature in np.flatnonzero(~categorical & gaps.any(axis=0)):
        missing = gaps[:, feature]
        values[missing, owners[feature]] = scores[missing, feature] * scales[feature] + means[feature]


def _standardise(matrix: np.ndarray, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn each column into scores in place, with zero for its gaps; return the means and scales."""
    means, scales = np.empty((2, matrix.shape[1]))
    for j, (column, missing) in enumerate(zip(matrix.T, gaps.T, strict=True)):
        rows = np.flatnonzero(missing)
        column[rows] = 0
        means[j] = column.sum() / (len(column) - len(rows))
        column -= means[j]
        column[rows] = 0
        scales[j] = np.sqrt(column @ column / (len(column) - len(rows))) or 1
        column /= scales[j]
    return means, scales


def _fill_jointly(
    scores: np.ndarray, gaps: np.ndarray, owners: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Fit and draw in turn until no column's residual variance still falls; return the expected values."""
    gappy = np.flatnonzero(gaps.any(axis=0))
    products = scores.T @ scores
    precision = _inverse(covariance := _covariance(scores, products))
    blocks = [np.flatnonzero(owners == owner) for owner in np.unique(owners[gappy])]
    wide = sorted((block for block in blocks if len(block) > 4), key=len)[-MOST_WIDE:]
    for _ in range(MAX_ROUNDS):
        if wide:
            expected = _draw_around(wide, scores, gaps, covariance, rng)
        else:
            expected = _draw(scores, gaps, scores.mean(axis=0), precision, rng)
        if len(gappy) > len(products) / 4:
            products = scores.T @ scores
        else:
            changed = scores[:, gappy].T @ scores
            products[gappy], products[:, gappy] = changed, changed.T
        before, precision = precision, _inverse(covariance := _covariance(scores, products))
        if (precision.diagonal() < 1.05 * before.diagonal()).all():
            break
    return expected


def _covariance(scores: np.ndarray, products: np.ndarray) -> np.ndarray:
    means = scores.mean(axis=0)
    return products / len(scores) - np.outer(means, means) + RIDGE * np.eye(len(means))


def _inverse(covariance: np.ndarray) -> np.ndarray:
    root = np.linalg.inv(np.linalg.cholesky(covariance))
    return root.T @ root


def _draw_around(
    wide: list[np.ndarray],
    scores: np.ndarray,
    gaps: np.ndarray,
    covariance: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Like `_draw`, but rows that lack the same wide categories share the costly part of the work."""
    expected, means = np.zeros(scores.shape), scores.mean(axis=0)
    lacking = gaps[:, [block[0] for block in wide]]
    patterns = lacking @ 2 ** np.arange(len(wide))
    for pattern in np.unique(patterns):
        rows = np.flatnonzero(patterns == pattern)
        last = np.array([feature for block in compress(wide, lacking[rows[0]]) for feature in block], int)
        first = np.delete(np.arange(len(means)), last)
        precision = _inverse(covariance[np.ix_(first, first)])
        part, part_gaps = scores[np.ix_(rows, first)], gaps[np.ix_(rows, first)]
        likely = _draw(part, part_gaps, means[first], precision, rng)
        likely = np.where(part_gaps, likely, part)
        slopes = precision @ covariance[np.ix_(first, last)]
        left = covariance[np.ix_(last, last)] - covariance[np.ix_(last, first)] @ slopes
        sizes, directions = np.linalg.eigh(left)
        noise = rng.normal(size=(len(rows), len(last))) @ (directions * np.sqrt(sizes.clip(0))).T
        back = np.argsort(np.r_[first, last])
        expected[rows] = np.hstack([likely, means[last] + (likely - means[first]) @ slopes])[:, back]
        scores[rows] = np.hstack([part, means[last] + (part - means[first]) @ slopes + noise])[:, back]
    return expected


def _draw(
    scores: np.ndarray, gaps: np.ndarray, means: np.ndarray, precision: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Redraw all the gaps of each row together, given the rest of the row; return the expected values."""
    expected = np.zeros(scores.shape, order="F")
    gappy = np.flatnonzero(gaps.any(axis=0))
    gaps = np.ascontiguousarray(gaps[:, gappy])
    pulls = scores @ precision[:, gappy]
    pulls -= means @ precision[:, gappy]
    counts = gaps.sum(axis=1)
    for count in np.unique(counts[counts > 0]):
        alike = np.flatnonzero(counts == count)
        for rows in np.array_split(alike, 1 + len(alike) * count * len(gappy) // 2_000_000):
            places = np.nonzero(gaps[rows])[1].reshape(len(rows), count)
            missing = gappy[places]
            block = precision[missing[:, :, None], missing[:, None, :]]
            pull = pulls[rows[:, None], places, None]
            noise = np.linalg.cholesky(block) @ rng.normal(size=pull.shape)
            shifts = np.linalg.solve(block, np.concatenate([pull, noise], axis=2))
            cells = (rows[:, None], missing)
            expected[cells] = scores[cells] - shifts[:, :, 0]
            scores[cells] = expected[cells] + shifts[:, :, 1]
    return expected


def _fill_locally(scores: np.ndarray, gaps: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """With too many columns for one model, draw each in turn from those that correlate most with it."""
    expected = np.zeros(scores.shape)
    unit = scores / np.linalg.norm(scores, axis=0)
    near = neighbourhoods(unit.T @ unit, len(scores) - gaps.sum(axis=0).max())
    for _ in range(5):
        for column in np.flatnonzero(gaps.any(axis=0)):
            missing, others = gaps[:, column], near[column][near[column] != column]
            predictors = np.column_stack([np.ones(len(scores)), scores[:, others]])
            weights, left = regress(predictors[~missing], scores[~missing, column])
            spread = np.linalg.norm(left) / np.sqrt(max(1, len(left) - len(weights)))
            expected[missing, column] = predictors[missing] @ weights
            scores[missing, column] = expected[missing, column] + rng.normal(0, spread, missing.sum())
    return expected


def _draw_levels(expected: np.ndarray, level_count: int, rng: np.random.Generator) -> np.ndarray:
    """Draw levels, taking the expected indicators as chances; an expected code is rounded at random."""
    if expected.shape[1] == 1:
        return np.clip(np.floor(expected[:, 0] + rng.random(len(expected))), 0, level_count - 1)
    chances = np.clip(np.column_stack([1 - expected.sum(axis=1), expected]), 0, None).cumsum(axis=1)
    return (rng.random((len(expected), 1)) * chances[:, -1:] > chances).sum(axis=1)
