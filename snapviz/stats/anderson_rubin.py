"""Tests on instruments that hold however weak they are, and whatever the errors' variances.

If b is the effect, the instruments are unrelated to outcome - b x treatment. The values that this test
does not refuse are Anderson and Rubin's (1949) confidence set, here in the robust form of Stock and
Wright (2000).
"""

from typing import NamedTuple

import numpy as np
import scipy  # which loads `optimize` on first use
from scipy.linalg import eigvals
from scipy.special import chdtri

from snapviz.stats.least_squares import LeastSquares

LEVEL = 0.05
FURTHEST = 1e6  # standard deviations: a limit beyond this is none


class Moments(NamedTuple):
    """The instruments' products with some standardised columns, and the covariance of those products."""

    sums: np.ndarray  # columns x instruments
    covariance: np.ndarray  # columns x instruments x columns x instruments

    def of(self, mixes: np.ndarray) -> "Moments":
        """Return the moments of other columns, each a sum of these as a row of `mixes` says."""
        return Moments(mixes @ self.sums, np.einsum("ca,aibj,db->cidj", mixes, self.covariance, mixes))

    def statistic(self, mix: np.ndarray) -> float:
        """Test that the instruments are unrelated to this sum of the columns. It is a chi-squared."""
        sums, spread = mix @ self.sums, np.einsum("a,aibj,b->ij", mix, self.covariance, mix)
        size = spread.diagonal().max()
        if size <= 0:  # there is no noise
            return np.inf if sums.any() else 0.0
        return float(sums @ LeastSquares(spread / size).slopes(sums / size))

    def least(self) -> tuple[float, np.ndarray]:
        """Return the lowest statistic of any sum of the columns, and that sum."""
        start = np.linalg.svd(self.sums)[0][:, -1]
        if len(start) == 1 or len(start) > self.sums.shape[1]:
            return self.statistic(start), start
        found = scipy.optimize.minimize(self.statistic, start)
        return float(found.fun), found.x


def critical_value(moments: Moments) -> float:
    """Each other treatment takes a degree of freedom (Guggenberger, Kleibergen, Mavroeidis and Chen 2012)."""
    columns, instruments = moments.sums.shape
    return float(chdtri(instruments - columns + 2, LEVEL))


def limits(moments: Moments) -> np.ndarray:
    """Return treatments x the lowest and highest effect that is not refused. The last column is the outcome.

    They are infinite if the instruments may not move the treatments at all, and NaN if all are refused.
    """
    count, bar = len(moments.sums) - 1, critical_value(moments)
    if moments.of(np.eye(count, count + 1)).least()[0] <= bar:
        return np.tile([-np.inf, np.inf], (count, 1))
    if count == 1:
        return _crossings(moments, bar)
    lowest, mix = moments.least()
    if lowest >= bar:
        return np.full((count, 2), np.nan)

    def end(treatment: int, step: float) -> float:
        def excess(effect: float) -> float:
            mixes = np.eye(count + 1)
            mixes[-1, treatment] = -effect
            return moments.of(np.delete(mixes, treatment, axis=0)).least()[0] - bar

        inside = -mix[treatment] / mix[-1]
        while abs(step) < FURTHEST and excess(inside + step) < 0:
            inside, step = inside + step, 4 * step
        if abs(step) >= FURTHEST:
            return step * np.inf
        return float(scipy.optimize.brentq(excess, inside, inside + step, xtol=1e-6))

    return np.array([[end(treatment, step) for step in (-0.1, 0.1)] for treatment in range(count)])


def _crossings(moments: Moments, bar: float) -> np.ndarray:
    """The statistic meets the bar where a matrix, quadratic in b, is singular: an eigenvalue problem."""
    form = bar * moments.covariance - np.multiply.outer(moments.sums, moments.sums)
    form /= np.abs(form).max()
    square, linear, constant = form[0, :, 0], form[0, :, 1] + form[1, :, 0], form[1, :, 1]
    one, zero = np.eye(len(square)), np.zeros_like(square)
    roots = eigvals(np.block([[zero, one], [-constant, linear]]), np.block([[one, zero], [zero, square]]))
    real = [b.real for b in roots if np.isfinite(b) and abs(b.imag) <= 1e-6 * (1 + abs(b))]
    real = [b for b in real if moments.statistic(np.array([-b, 1])) <= 1.001 * bar]
    return np.array([[min(real, default=np.nan), max(real, default=np.nan)]])
