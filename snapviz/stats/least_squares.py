"""The one least squares that Python code uses, and the one meaning of "numerically zero"."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dpstrf, dtrtri
from scipy.sparse import csc_array

# A share of a column's variance this small is rounding error: the other columns explain all of it.
ROUNDING = 1e-13
CHUNK_ROWS = 4096  # handled at a time, so that a long table is never copied whole
STRIP = 32  # columns of a triangle that are multiplied at a time


class LeastSquares:
    """Regression on standardised predictors, given by their mean cross-products.

    A predictor is left out if the others leave no more of its variance than rounding would, which grows
    with their number, or than `floor`. Which of several copies goes is arbitrary, but fitted values are not.

    >>> LeastSquares(np.array([[1, 0.5], [0.5, 1]])).slopes(np.array([2, 2.5])).round(9)
    array([1., 2.])
    """

    def __init__(self, products: np.ndarray, floor: float | None = None) -> None:
        size = len(products)
        self._products, self.rank, self.whitener = products, 0, np.zeros((size, 0))
        floor = ROUNDING * size if floor is None else floor
        if products.diagonal().max(initial=0) > floor:
            factor, order, self.rank, _ = dpstrf(products, tol=floor)
            self.whitener = np.zeros((size, self.rank))  # makes the predictors uncorrelated
            self.whitener[order[: self.rank] - 1] = np.triu(dtrtri(factor[: self.rank, : self.rank])[0])

    @classmethod
    def on(cls, predictors: np.ndarray, floor: float | None = None) -> "LeastSquares":
        return cls(predictors.T @ predictors / len(predictors), floor)

    @property
    def precision(self) -> np.ndarray:
        """The inverse of the cross-products."""
        return self.whitener @ self.whitener.T

    @property
    def collinear(self) -> np.ndarray:
        """The positions of the predictors that are fixed by the others."""
        idle = ~self.whitener.any(axis=1)
        return np.flatnonzero(idle | (np.abs(self.slopes(self._products[:, idle])) > 1e-4).any(axis=1))

    def slopes(self, cross: np.ndarray) -> np.ndarray:
        """Given the predictors' mean products with one response, or with each of several."""
        return self.whitener @ (self.whitener.T @ cross)


class Solution(NamedTuple):
    """Coefficients, and a root of the inverse of X'X + penalties with a column for each rank."""

    coefficients: np.ndarray
    root: np.ndarray


def solve(design: np.ndarray, responses: np.ndarray, penalties: np.ndarray | float = 0.0) -> Solution:
    """Regress responses on a design in any units.

    To weight a row, multiply both by the root of its weight. `penalties` make it a ridge regression.
    """
    return solve_sums(design.T @ design, design.T @ responses, penalties)


def solve_sums(squares: np.ndarray, products: np.ndarray, penalties: np.ndarray | float = 0.0) -> Solution:
    """Like `solve`, from X'X and X'y."""
    squares = squares.copy()
    squares.flat[:: len(squares) + 1] += penalties
    sizes = np.sqrt(squares.diagonal())
    sizes[sizes == 0] = 1
    root = LeastSquares(squares / sizes / sizes[:, None]).whitener / sizes[:, None]
    return Solution(root @ (root.T @ products), root)


def leverages(design: np.ndarray, root: np.ndarray) -> np.ndarray:
    """Return each row's sum of squares in `design @ root`. A root is a shuffled triangle: half the work.

    SciPy has a product for triangles, but its threads would fight NumPy's, which have just been at work.
    """
    kept = np.flatnonzero(root.any(axis=1))
    order = kept[np.argsort((root[kept] != 0).argmax(axis=1))]
    triangle, sums = root[order], np.zeros(len(design))
    for start in range(0, len(design), CHUNK_ROWS):
        rows = slice(start, start + CHUNK_ROWS)
        columns = design[rows].T[order]
        for end in range(STRIP, len(order) + STRIP, STRIP):
            basis = triangle[:end, end - STRIP : end].T @ columns[:end]
            sums[rows] += np.einsum("ij,ij->j", basis, basis)
    return sums


def sums_by(labels: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """Add up the rows that share each of `count` labels."""
    size = len(labels)
    return csc_array((np.ones(size), labels, np.arange(size + 1)), shape=(count, size)) @ rows


def summed(rows: np.ndarray, clusters: np.ndarray | None) -> np.ndarray:
    """Return a row for each independent unit: a cluster, or else a row."""
    return rows if clusters is None else sums_by(clusters, rows, clusters.max() + 1)


def regress(predictors: np.ndarray, responses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the slopes and the residuals, on rows. A second pass wins back what cross-products lose."""
    solver = LeastSquares.on(predictors)
    slopes = solver.slopes(predictors.T @ responses / len(predictors))
    slopes += solver.slopes(predictors.T @ (responses - predictors @ slopes) / len(predictors))
    return slopes, responses - predictors @ slopes


def slopes_among(covariance: np.ndarray, given: list[int], responses: int | slice | list[int]) -> np.ndarray:
    """Regress some columns of a correlation matrix, or of one as well scaled, on the `given` ones."""
    return LeastSquares(covariance[np.ix_(given, given)]).slopes(covariance[:, responses][given])


def scales_and_correlation(values: np.ndarray, means: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns' standard deviations and their correlation matrix, in one pass over the rows."""
    centred = values[:CHUNK_ROWS] - means
    products = centred.T @ centred
    for start in range(CHUNK_ROWS, len(values), CHUNK_ROWS):
        centred = values[start : start + CHUNK_ROWS] - means
        products += centred.T @ centred
    norms = np.sqrt(products.diagonal())
    # The mean of a constant column is not exact, which leaves it a trace of variance.
    varies = norms > 1e-14 * np.abs(means) * np.sqrt(len(values))
    inverse = np.divide(1, norms, out=np.zeros_like(norms), where=varies)
    for start in range(0, len(products), 32):
        block = products[start : start + 32]
        block *= np.outer(inverse[start : start + 32], inverse)
        np.clip(block, -1, 1, out=block)
    np.fill_diagonal(products, 1)
    return np.where(varies, norms / np.sqrt(len(values)), 1.0), products
