"""What an estimator hands back, and the ways in which it may let covariates enter."""

from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from snapviz.stats.doubly_robust import Effects
from snapviz.stats.doubly_robust.weighting import Population


class Learner(StrEnum):
    LINES = auto()
    SPLINES = auto()
    FLEXIBLE = auto()  # doubly robust, with curves and products where the data show them


class Form(Enum):
    """How columns enter, with the words for it."""

    PLAIN = "{}"  # a line, an indicator for each level, or the product of several columns
    CURVE = "a curve in {}"
    GROUPS = "a level for each value of {}"
    CLUSTERED = "errors clustered by {}"
    LAGS = "the values in the rows just before"
    WEIGHTS = "sampling weights"
    VARYING = "an effect that varies with {}"
    COMPONENTS = "the columns' principal components"


class Term(NamedTuple):
    form: Form
    columns: tuple[str, ...]

    def __str__(self) -> str:
        return self.form.value.format(" × ".join(self.columns))


class Estimate(NamedTuple):
    """A value in the data's units, with its standard error and 95% interval."""

    value: float
    se: float
    ci_low: float
    ci_high: float


def with_intervals(
    values: np.ndarray, errors: np.ndarray, freedom: float | np.ndarray, miss: float = 0.05
) -> list[Estimate]:
    margins = stdtrit(freedom, 1 - miss / 2) * errors
    return list(
        map(Estimate._make, np.array([values, errors, values - margins, values + margins]).T.tolist())
    )


@dataclass(frozen=True, eq=False)
class Fit:
    """An estimate for each contrast."""

    values: np.ndarray
    variances: np.ndarray
    degrees_of_freedom: float | np.ndarray
    rows: int
    terms: tuple[Term, ...] = ()
    populations: tuple[Population, ...] = ()  # for each contrast, whose average it is; by default, all rows'
    effects: Effects | None = None  # all that the doubly robust estimator found, for one treatment

    def among(self, contrast: int = 0) -> Population:
        return self.populations[contrast] if self.populations else "all"

    @cached_property
    def estimates(self) -> list[Estimate]:
        return with_intervals(self.values.ravel(), np.sqrt(self.variances).ravel(), self.degrees_of_freedom)

    @classmethod
    def zero(cls, contrasts: int) -> "Fit":
        return cls(np.zeros(contrasts), np.zeros(contrasts), np.inf, 0)

    @classmethod
    def joined(cls, fits: "list[Fit]") -> "Fit":
        """Put the fits of several treatments one after another."""
        return cls(
            np.concatenate([fit.values.ravel() for fit in fits]),
            np.concatenate([fit.variances.ravel() for fit in fits]),
            np.concatenate([np.broadcast_to(fit.degrees_of_freedom, fit.values.size) for fit in fits]),
            min(fit.rows for fit in fits),
            tuple(dict.fromkeys(term for fit in fits for term in fit.terms)),
            tuple(fit.among(contrast) for fit in fits for contrast in range(fit.values.size)),
            fits[0].effects if len(fits) == 1 else None,
        )
