"""The one least squares: weighted, penalised, and indifferent to columns that repeat others."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpstrf, dtrtri
from scipy.sparse import csc_array

# A column with less of its sum of squares left than this, given the others, is a copy of them.
COLLINEAR = 1e-10


class Solution(NamedTuple):
    """Coefficients, and a root of the inverse of X'WX + penalties with a column for each rank."""

    coefficients: np.ndarray
    root: np.ndarray


def least_squares(
    blocks: Iterable[tuple[np.ndarray, np.ndarray]], penalties: np.ndarray | float = 0.0
) -> Solution:
    """Regress targets on a design, given as blocks of rows so that a long one is never held whole.

    To weight a row, multiply both by the root of its weight. A column that repeats others gets the
    coefficient zero; which one does is arbitrary, but the fitted values are not.

    >>> least_squares([(np.array([[1.0, 0], [1, 1], [1, 2]]), np.array([1.0, 3, 5]))]).coefficients.round(9)
    array([1., 2.])
    """
    squares, products = map(sum, zip(*((x.T @ x, x.T @ y) for x, y in blocks), strict=True))
    squares.flat[:: len(squares) + 1] += penalties
    sizes = np.sqrt(squares.diagonal())
    sizes[sizes == 0] = 1
    factor, order, rank, _ = dpstrf(squares / sizes / sizes[:, None], tol=COLLINEAR)
    root, kept = np.zeros((len(sizes), rank)), order[:rank] - 1
    if rank:
        root[kept] = dtrtri(np.triu(factor[:rank, :rank]))[0] / sizes[kept, None]
    return Solution(root @ (root.T @ products), root)


def sums_by(labels: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """Add up the rows that share each of `count` labels."""
    size = len(labels)
    return csc_array((np.ones(size), labels, np.arange(size + 1)), shape=(count, size)) @ rows
