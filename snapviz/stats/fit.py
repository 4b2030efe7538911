"""What an estimator hands back, and the ways in which it may let covariates enter."""

from dataclasses import dataclass
from enum import StrEnum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit


class Learner(StrEnum):
    LINES = auto()
    SPLINES = auto()
    FLEXIBLE = auto()  # doubly robust, with curves and products where the data show them


class Form(StrEnum):
    LINE = auto()
    LEVELS = auto()
    CURVE = auto()
    PRODUCT = auto()
    VARYING = auto()  # the effect may differ along these columns


class Term(NamedTuple):
    form: Form
    columns: tuple[str, ...]

    def __str__(self) -> str:
        names = " × ".join(self.columns)
        words = {Form.CURVE: "a curve in {}", Form.VARYING: "an effect that varies with {}"}
        return words.get(self.form, "{}").format(names)


class Weighting(NamedTuple):
    """How the arms of a categorical treatment were made alike, on the rows that were `used`."""

    used: np.ndarray
    propensities: np.ndarray  # rows x levels
    weights: np.ndarray


class Estimate(NamedTuple):
    """A value in the data's units, with its standard error and 95% interval."""

    value: float
    se: float
    ci_low: float
    ci_high: float


@dataclass(frozen=True, eq=False)
class Fit:
    """An estimate for each contrast.

    `influence` is rows x contrasts, and its squares add up to the variances. An estimator that reads only
    correlations or counts has none.
    """

    values: np.ndarray
    variances: np.ndarray
    degrees_of_freedom: float | np.ndarray
    rows: int
    terms: tuple[Term, ...] = ()
    influence: np.ndarray | None = None
    among: str = "all"  # whose average effect: "all", "treated", "untreated" or "overlap"
    weighting: Weighting | None = None

    @cached_property
    def estimates(self) -> list[Estimate]:
        values, errors = self.values.ravel(), np.sqrt(self.variances).ravel()
        margins = stdtrit(self.degrees_of_freedom, 0.975) * errors
        return list(
            map(Estimate._make, np.array([values, errors, values - margins, values + margins]).T.tolist())
        )

    @classmethod
    def zero(cls, contrasts: int) -> "Fit":
        return cls(np.zeros(contrasts), np.zeros(contrasts), np.inf, 0)

    @classmethod
    def joined(cls, fits: "list[Fit]") -> "Fit":
        """Put fits on the same rows one after another."""
        influences = [fit.influence for fit in fits if fit.influence is not None]
        return cls(
            np.concatenate([fit.values.ravel() for fit in fits]),
            np.concatenate([fit.variances.ravel() for fit in fits]),
            np.concatenate([np.broadcast_to(fit.degrees_of_freedom, fit.values.size) for fit in fits]),
            fits[0].rows,
            tuple(dict.fromkeys(term for fit in fits for term in fit.terms)),
            np.hstack(influences) if len(influences) == len(fits) else None,
            fits[0].among,
            fits[0].weighting,
        )
