"""How strong would a hidden common cause have to be to erase an effect?

One that explains a share a of what the covariates leave of the treatment, and b of what they and the
treatment leave of the outcome, moves the estimate by at most exposure x sqrt(a b / (1 - a)). For least
squares that is Cinelli and Hazlett (2020), and exact. Chernozhukov, Cinelli, Newey, Sharma and Syrgkanis
(2022) show it for any estimate that is a weighted sum of outcomes, with a as the share of the weights'
variance that is missing. The exposure is then the length of the weights times that of the residuals.

Exact, given the fit: the default estimator's exposure, with its curves, propensities, weights and groups.
Clustering widens the interval, and rightly leaves the exposure alone.
Approximate: the classical methods' exposure is se x sqrt(df), which is exact only with classical errors.
The interval is the row's own, rescaled as a classical one would be. Benchmarks are partial R² in a weighted
regression on the fit's terms, so for a categorical treatment they stand in for shares of the weights'
variance; in a very large table they come from a sample of the rows.
"""

import math
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import scipy  # which loads `optimize` on first use
from scipy.special import fdtrc

from snapviz.checks.memory import once_a_row
from snapviz.data.table import Table
from snapviz.effects.estimate.adjustment import adjusted
from snapviz.effects.estimate.estimator import DOUBLY_ROBUST, FRONT_DOOR, INSTRUMENT
from snapviz.effects.estimate.partial import Partial, shapes_in
from snapviz.effects.estimate.sample import Contrast, block, contrasts, outcome_block
from snapviz.effects.rows import Alternative, EffectRow
from snapviz.errors import SnapvizError
from snapviz.stats.doubly_robust import Effects
from snapviz.stats.fit import Form, Learner, Term
from snapviz.stats.least_squares import ROUNDING, LeastSquares

MOST_BENCHMARKS = 3
RELATED = 0.05  # a covariate is a confounder if it predicts both the treatment and the outcome at this level
# Benchmarks read all rows, unless there are more rows and more cells than this.
MOST_ROWS, MOST_CELLS = 20_000, 2_000_000


@dataclass(frozen=True)
class Benchmark:
    """An observed confounder, and its partial R² with the treatment and, given that, with the outcome."""

    name: str
    with_treatment: float
    with_outcome: float

    @property
    def most_times(self) -> float:
        """A hidden cause so many times as strong would explain all that is left of the treatment."""
        return (1 - self.with_treatment) / self.with_treatment

    def times(self, k: float) -> tuple[float, float]:
        """Return a and b for a hidden cause that is k times as strong, for k under `most_times`."""
        r, q = self.with_treatment, self.with_outcome
        # Given the treatment, two of its causes are related, which hides some of the benchmark's strength.
        u = k * r**2 / ((1 - k * r) * (1 - r))
        return k / self.most_times, min(1.0, (k**0.5 + u**0.5) ** 2 / (1 - u) * q / (1 - q))


@dataclass(frozen=True)
class Sensitivity:
    estimate: float
    margin: float  # from the estimate to its interval's end on the side of zero
    exposure: float
    benchmarks: tuple[Benchmark, ...] = ()  # the strongest first
    risk: float | None = None  # for a yes/no outcome, midway between the two chances that are compared
    step: float = 1.0  # the change in the treatment that a ratio of chances is for

    @property
    def clear(self) -> bool:
        """Whether the interval leaves out zero."""
        return abs(self.estimate) > self.margin

    def bias(self, a: float, b: float) -> float:
        return self.exposure * math.sqrt(a * b / (1 - a))

    def left(self, a: float, b: float, interval: bool = False) -> float:
        """The size of the effect that is left at worst, or the near end of its interval then."""
        return abs(self.estimate) - self.bias(a, b) - interval * self.margin * math.sqrt((1 - b) / (1 - a))

    def robustness(self, interval: bool = False) -> float:
        """No hidden cause with a and b both under this brings the estimate, or its interval, to zero."""
        f, bar = abs(self.estimate) / self.exposure, interval * self.margin / self.exposure
        if f <= bar:
            return 0.0
        if f * bar > 1:  # the worst b is then under a, since a high b narrows the interval
            return (f**2 - bar**2) / (1 + f**2)
        return 2 / (1 + math.sqrt(1 + 4 / (f - bar) ** 2))

    def multiple(self, benchmark: Benchmark, interval: bool = False) -> float:
        """A hidden cause must be so many times as strong to bring the estimate, or its interval, to zero."""

        def left(k: float) -> float:
            return self.left(*benchmark.times(k), interval)

        if left(0) <= 0:
            return 0.0
        most = benchmark.most_times * (1 - 1e-6)
        return most if left(most) > 0 else float(scipy.optimize.brentq(left, 0, most))

    @property
    def needs_all(self) -> bool:
        """Whether the strongest benchmark's multiple erases the effect only by leaving no noise at all."""
        return any(each.times(self.multiple(each))[1] == 1 for each in self.benchmarks[:1])

    def risk_ratio(self, interval: bool = False) -> float | None:
        """The larger of the two chances over the smaller, at the estimate or at its interval's near end."""
        half = max(0.0, self.left(0, 0, interval)) * self.step / 2
        return (self.risk + half) / (self.risk - half) if self.risk and self.risk > half else None

    def e_value(self, interval: bool = False) -> float | None:
        """A hidden cause must go with both ends by this ratio of chances (VanderWeele and Ding 2017)."""
        ratio = self.risk_ratio(interval)
        return ratio and ratio + math.sqrt(ratio * (ratio - 1))

    def to_dict(self) -> dict[str, Any]:
        return {
            "robustness_value": self.robustness(),
            "robustness_value_interval": self.robustness(interval=True),
            "e_value": self.e_value(),
            "e_value_interval": self.e_value(interval=True),
            "benchmarks": [
                asdict(each) | {"times": self.multiple(each), "times_interval": self.multiple(each, True)}
                for each in self.benchmarks
            ],
        }


@once_a_row
def sensitivity_of(row: EffectRow, table: Table) -> Sensitivity | None:
    """Return None unless the row has an estimate that assumes no hidden cause.

    Of an effect that is not identified, take the value nearest zero among those with a causal path.
    """
    told = _told(row)
    if told is None or told.method in (INSTRUMENT, FRONT_DOOR):
        return None
    if told.estimate is None or told.ci_low is None or told.ci_high is None or not told.se or not row.rows:
        return None
    x, y, given = row.treatment, row.outcome, sorted({*(told.adjustment_set or ()), *row.held_fixed})
    place = contrasts(table, [x], y).index(Contrast(x, row.contrast, row.level, row.outcome_level))
    found, terms = None, tuple(Term(Form.PLAIN, (name,)) for name in given if name in table.names)
    if row.model == DOUBLY_ROBUST and told.adjustment_set is not None:
        fit = adjusted(table, [x], y, given, Learner.FLEXIBLE, row.among)
        found, terms = fit.effects, fit.terms
    outcomes = outcome_block(table, y)
    level, outcome = divmod(place, outcomes.shape[1])
    benchmarks: tuple[Benchmark, ...] = ()
    with suppress(SnapvizError):  # there may be too few rows for them
        benchmarks = _benchmarks(table, row, shapes_in(table, terms), found is not None, level, outcome)
    if found:
        exposure = float(found.exposure[level, outcome])
    else:
        parameters = 1 + sum(block(table, name).shape[1] for name in {x, *given}.intersection(table.names))
        exposure = told.se * math.sqrt(max(row.rows - parameters, 1))
    if not exposure > 0:
        return None
    margin = told.estimate - told.ci_low if told.estimate > 0 else told.ci_high - told.estimate
    chance = row.outcome_level is not None
    risk = _risk(table, row, told.estimate, found, level, outcomes[:, outcome]) if chance else None
    step = 1.0 if row.level is not None else float(table.scales[table.index(x)])
    return Sensitivity(told.estimate, margin, exposure, benchmarks, risk, step)


def _told(row: EffectRow) -> Alternative | None:
    if row.status == "identified":
        return Alternative((), row.method, row.adjustment_set, row.estimate, row.se, *row.unstretched)
    causal = [option for option in row.alternatives if option.se]
    return min(causal, key=lambda option: abs(option.estimate or 0), default=None)


def _risk(
    table: Table, row: EffectRow, estimate: float, found: Effects | None, level: int, y: np.ndarray
) -> float:
    arms = block(table, row.treatment)
    if found and found.weighting:
        return float(found.weighting.balancing_weights @ (y * (arms[:, level] + 1 - arms.sum(axis=1))) / 2)
    if row.level is None:
        return float(np.average(y, weights=table.design.weights if found else None))
    compared = arms[:, level] == arms.sum(axis=1)
    return float((y + estimate * (0.5 - arms[:, level]))[compared].mean())


def _benchmarks(
    table: Table, row: EffectRow, shapes: list[Term], designed: bool, level: int, outcome: int
) -> tuple[Benchmark, ...]:
    """A covariate counts with all its levels, bends and products. The strongest does most confounding."""
    if not shapes:
        return ()
    if not designed:  # the classical methods take rows to be equal and independent
        table = Table(table.names, table.values, table.levels, table.observed, ordered=table.ordered)
    share = max(MOST_ROWS, MOST_CELLS / len(shapes)) / table.rows
    rows = Partial(table, [row.treatment], row.outcome, shapes, share)
    (covariates, owners), arms = rows.covariates, rows.block(row.treatment)
    others, y = np.delete(arms, level, axis=1), outcome_block(table, row.outcome)[rows.used, outcome]
    ends = rows.centred(np.column_stack([others, arms[:, level], y]))
    ends /= np.sqrt((ends**2).mean(axis=0)).clip(np.finfo(float).tiny)
    across = covariates.T @ ends
    products = np.block([[covariates.T @ covariates, across], [across.T, ends.T @ ends]]) / rows.count
    spans: dict[str, list[int]] = {}
    for column, owner in enumerate(owners.tolist()):
        for name in shapes[owner].columns if owner >= 0 else ():
            spans.setdefault(name, []).append(column)
    with_x, with_y = (_shares(products[:end, :end], spans, rows.count) for end in (-1, None))
    found: dict[float, Benchmark] = {}  # by strength, so that of two copies only the first is named
    for name in sorted(with_x.keys() & with_y.keys()):
        each = Benchmark(name, with_x[name], with_y[name])
        found.setdefault(float(f"{each.with_outcome / (1 - each.with_outcome) / each.most_times:.6g}"), each)
    return tuple(found[strength] for strength in sorted(found, reverse=True)[:MOST_BENCHMARKS])


def _shares(products: np.ndarray, spans: dict[str, list[int]], rows: int) -> dict[str, float]:
    """Return the partial R² with the last column of each span that predicts it, all from one regression."""
    solver = LeastSquares(products[:-1, :-1])
    fitted = solver.whitener.T @ products[:-1, -1]
    left, spare, shares = max(1 - fitted @ fitted, ROUNDING), rows - solver.rank - 1, {}
    for name, span in spans.items() if spare > 0 else ():
        # Which of two copies the regression drops is arbitrary, so each stands for what they share.
        dropped = [column for column in span if not solver.whitener[column].any()]
        copies = (np.abs(solver.slopes(products[:-1, dropped])) > 1e-4).any(axis=1)
        own = solver.whitener[np.union1d(span, np.flatnonzero(copies))]
        own = own / np.linalg.norm(own, axis=1, keepdims=True).clip(ROUNDING)
        part = LeastSquares(own @ own.T)
        gain = float(((part.whitener.T @ (own @ fitted)) ** 2).sum())  # what leaving it out would lose
        if part.rank and fdtrc(part.rank, spare, gain / part.rank / left * spare) < RELATED:
            shares[name] = float(gain / (gain + left))
    return shares
