"""The one least squares that Python code uses, and the one meaning of "numerically zero"."""

import numpy as np

# A share of a column's variance this small is rounding error: the other columns explain all of it.
ROUNDING = 1e-13
CHUNK_ROWS = 4096  # handled at a time, so that a long table is never copied whole


class LeastSquares:
    """Regression on standardised predictors, given by their mean cross-products.

    A combination of them whose variance is under `floor` is left out, so copies do no harm.

    >>> LeastSquares(np.array([[1, 0.5], [0.5, 1]])).slopes(np.array([2, 2.5])).round(9)
    array([1., 2.])
    """

    def __init__(self, products: np.ndarray, floor: float = ROUNDING) -> None:
        sizes, directions = np.linalg.eigh(products)
        kept = sizes > floor
        self.rank = int(kept.sum())
        self.whitener = directions[:, kept] / np.sqrt(sizes[kept])  # makes the predictors uncorrelated
        self._idle = directions[:, ~kept]

    @classmethod
    def on(cls, predictors: np.ndarray, floor: float = ROUNDING) -> "LeastSquares":
        return cls(predictors.T @ predictors / len(predictors), floor)

    @property
    def precision(self) -> np.ndarray:
        """The inverse of the cross-products."""
        return self.whitener @ self.whitener.T

    @property
    def collinear(self) -> np.ndarray:
        """The positions of the predictors that are fixed by the others."""
        return np.flatnonzero((np.abs(self._idle) > 1e-4).any(axis=1))

    def slopes(self, cross: np.ndarray) -> np.ndarray:
        """Given the predictors' mean products with one response, or with each of several."""
        return self.whitener @ (self.whitener.T @ cross)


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
