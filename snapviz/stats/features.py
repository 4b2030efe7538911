"""The numeric blocks that stand for a column in a regression: indicators, splines and logarithms."""

import numpy as np

KNOT_QUANTILES = (0.2, 0.5, 0.8)

_SAMPLE_ROWS = 5000


def features(column: np.ndarray, level_count: int, curved: bool = False) -> np.ndarray:
    """Return a rows x d block whose columns have mean 0 and variance 1.

    A categorical column gives an indicator for each level but the first (all zero if a resample
    lacks that level). A continuous column gives itself, followed, if `curved`, by up to five
    terms of a cubic spline, orthogonal to it and to each other. The spline is free to bend in the
    tails: one held straight there leaves enough of a square unexplained to invent edges.
    """
    if level_count:
        return standardised(indicators(column, level_count))
    linear = standardised(column[:, None])
    if not curved:
        return linear
    knots = np.quantile(linear, KNOT_QUANTILES)
    terms = standardised(np.hstack([linear**2, linear**3, np.maximum(linear - knots, 0) ** 3]))
    basis, sizes, _ = np.linalg.svd(terms - linear @ (linear.T @ terms) / len(column), full_matrices=False)
    bends = basis[:, sizes > 1e-6 * np.sqrt(len(column))]
    return np.asfortranarray(np.hstack([linear, bends * np.sqrt(len(column))]))


def indicators(codes: np.ndarray, level_count: int) -> np.ndarray:
    """Return a 0/1 column for each level but the first."""
    return (np.arange(1, level_count)[:, None] == codes).T.astype(float)


def standardised(block: np.ndarray) -> np.ndarray:
    """Return a copy with each column's mean 0 and variance 1; a constant column becomes 0."""
    centred = block - block.mean(axis=0)
    return centred / np.where(np.ptp(block, axis=0) > 0, centred.std(axis=0), np.inf)


def logarithm(column: np.ndarray) -> np.ndarray:
    """Return log(value), or log(1 + value) if the column has zeros."""
    return np.log1p(column) if (column == 0).any() else np.log(column)


def is_skewed(column: np.ndarray) -> bool:
    """Has it a long right tail that a logarithm would mostly remove?"""
    sample = column[:: max(1, len(column) // _SAMPLE_ROWS)]
    if sample.min() < 0 or (before := _skewness(sample)) <= 1:
        return False
    return bool(column.min() >= 0 and abs(_skewness(logarithm(sample))) < before / 2)


def _skewness(column: np.ndarray) -> float:
    scores = standardised(column)
    return float(scores**2 @ scores) / len(scores)
