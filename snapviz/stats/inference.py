"""Several estimates with their covariance: intervals, a band that holds for all at once, and tests."""

from dataclasses import dataclass

import numpy as np
import scipy  # which loads `optimize` on first use
from scipy.special import fdtrc, ndtr, ndtri, stdtr

from snapviz.stats.fit import Estimate, with_intervals
from snapviz.stats.least_squares import LeastSquares, summed

TINY = np.finfo(float).tiny


@dataclass(frozen=True, eq=False)
class Joint:
    values: np.ndarray
    covariance: np.ndarray
    freedom: np.ndarray  # degrees of freedom, for each

    @classmethod
    def of(
        cls,
        values: np.ndarray,
        influence: np.ndarray,
        clusters: np.ndarray | None,
        levers: np.ndarray | None = None,
        freedom: float | np.ndarray = np.inf,
    ) -> "Joint":
        """From rows x estimates of influence. Given the `levers`, allow for how few rows carry each."""
        influence = summed(influence, clusters)
        if levers is not None:
            shares = summed(levers**2, clusters)
            shares /= shares.sum(axis=0) + TINY
            freedom = np.clip(1 / ((shares**2).sum(axis=0) + TINY) - 1, 1, freedom)  # Satterthwaite's count
            if clusters is not None:  # a cluster's residuals hide its own share of its noise
                influence = influence / np.sqrt((1 - shares).clip(0.1))
        return cls(values, influence.T @ influence, np.broadcast_to(freedom, len(values)))

    @property
    def errors(self) -> np.ndarray:
        return np.sqrt(self.covariance.diagonal().clip(0))

    def combined(self, weights: np.ndarray) -> "Joint":
        """Return a weighted sum for each row of `weights`. Its freedom is that of its noisy parts."""
        parts = weights**2 * self.errors**2 + TINY
        freedom = 1 / (parts / parts.sum(axis=1, keepdims=True) @ (1 / self.freedom))
        return Joint(weights @ self.values, weights @ self.covariance @ weights.T, freedom)

    def estimates(self, miss: float = 0.05) -> list[Estimate]:
        return with_intervals(self.values, self.errors, self.freedom, miss)

    def band(self, miss: float = 0.05) -> list[Estimate]:
        """Return intervals that, along a smooth curve, all hold but for a chance of `miss`."""
        return self.estimates(2 * ndtr(-scipy.optimize.brentq(lambda z: self._beyond(z) - miss, 0, 10)))

    @property
    def p_values(self) -> np.ndarray:
        return 2 * stdtr(self.freedom, -np.abs(self.values) / (self.errors + 1e-150))

    @property
    def p_anywhere(self) -> float:
        """Test that a smooth curve is zero throughout, by its clearest point."""
        return min(1.0, self._beyond(-ndtri(max(self.p_values.min(), TINY) / 2)))

    @property
    def p_equal(self) -> float:
        """Test that all are equal, by Wald's statistic with Welch's (1951) allowance for noisy variances."""
        gaps = self.combined(np.diff(np.eye(len(self.values)), axis=0))
        scales = gaps.errors + 1e-150
        whitened = LeastSquares(gaps.covariance / scales / scales[:, None]).whitener.T @ (
            gaps.values / scales
        )
        if not (rank := len(whitened)):
            return 1.0
        precisions = 1 / (self.errors**2 + 1e-150)
        doubt = np.sum((1 - precisions / precisions.sum()) ** 2 / self.freedom) / (rank * (rank + 2)) + 1e-12
        return float(fdtrc(rank, 1 / (3 * doubt), whitened @ whitened / rank / (1 + 2 * (rank - 1) * doubt)))

    def _beyond(self, z: float) -> float:
        """The chance that noise passes z somewhere, by Hotelling's tube formula or else by Bonferroni."""
        neighbours = self.covariance.diagonal(1) / (self.errors[1:] * self.errors[:-1] + TINY)
        length = np.arccos(neighbours.clip(-1, 1)).sum()
        return float(
            min(length / np.pi * np.exp(-(z**2) / 2) + 2 * ndtr(-z), 2 * len(self.values) * ndtr(-z))
        )
