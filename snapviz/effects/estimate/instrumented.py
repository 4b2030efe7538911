"""Two-stage least squares: the effect of that part of the treatment which the instruments move."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from snapviz.data.table import Table
from snapviz.effects.estimate.partial import Partial, products, shapes_for, shapes_in
from snapviz.effects.estimate.sample import outcome_block
from snapviz.effects.identify.estimands import Instrumented
from snapviz.errors import SnapvizError
from snapviz.stats.anderson_rubin import Moments, limits
from snapviz.stats.fit import Estimate, Fit, Learner, Term, with_intervals
from snapviz.stats.least_squares import ROUNDING, solve
from snapviz.words import counted, listed

SHAPE_LEVEL = 0.01
EXACT = 1 / ROUNDING  # the F of instruments that fix the treatment, since JSON has no infinity


@dataclass(frozen=True, eq=False, kw_only=True)
class InstrumentedFit(Fit):
    """Its intervals are Anderson and Rubin's, and so may be infinite.

    With instruments to spare that set shrinks, and then vanishes, as they disagree, which would pass for
    precision. So there the interval also covers the usual one.
    """

    limits: np.ndarray  # contrasts x 2; NaN if the set is empty
    first_stage_f: float  # robust; with several levels, for the mix of them that is moved least
    agreement: np.ndarray | None  # for each contrast, the p-value of Hansen's test

    @cached_property
    def estimates(self) -> list[Estimate]:
        usual = with_intervals(self.values, np.sqrt(self.variances), self.degrees_of_freedom)
        return [
            own._replace(ci_low=low, ci_high=high)
            if self.agreement is None and low <= high
            else own._replace(ci_low=min(own.ci_low, low), ci_high=max(own.ci_high, high))
            for own, (low, high) in zip(usual, self.limits.tolist(), strict=True)
        ]


def two_stage(table: Table, estimand: Instrumented, learner: Learner) -> InstrumentedFit:
    """Estimate each contrast of one treatment. Each level of an instrument but its first counts as one."""
    (treatment,), outcome, names = estimand.treatments, estimand.outcome, sorted(estimand.instruments)
    rows = _rows(table, estimand, learner)
    x, y = rows.left(rows.block(treatment)), rows.left(outcome_block(table, outcome)[rows.used])
    z = rows.left(np.hstack(list(map(rows.block, names))))
    z = z @ solve(z, x).root  # orthonormal
    (levels, count), spare = (x.shape[1], z.shape[1]), rows.spare(z.shape[1])
    _check_enough(estimand, rows, x, count)

    moved = z @ (z.T @ x)
    slopes, root = solve(moved, y)
    if root.shape[1] < levels or ((moved**2).sum(axis=0) <= ROUNDING * (x**2).sum(axis=0)).any():
        raise SnapvizError(
            f"'{treatment}' does not move with {listed(names, quote=True)} at all. Choose another instrument."
        )
    influence = products(moved @ root @ root.T, y - x @ slopes)
    variances, freedom = rows.errors(influence, levels)

    def moments(columns: np.ndarray, noise: np.ndarray) -> Moments:
        scores = rows.summed(products(noise, z))
        shape = columns.shape[1], count
        return Moments(columns.T @ z, (scores.T @ scores * rows.count / spare).reshape(*shape, *shape))

    sizes = np.linalg.norm(x, axis=0)
    strength = moments(x / sizes, (x - moved) / sizes).least()[0] / (count - levels + 1)
    ends, agreement = np.empty((*slopes.shape, 2)), np.empty(slopes.shape)
    for i, column in enumerate(y.T):
        size = np.linalg.norm(column) or 1.0
        both = np.column_stack([x / sizes, column / size])
        tested = moments(both, both)  # noise as the hypothesis has it keeps the level with few clusters
        ends[:, i] = limits(tested) * (size / sizes)[:, None]
        agreement[:, i] = chdtrc(count - levels, tested.least()[0])
    return InstrumentedFit(
        slopes.ravel(),
        variances,
        freedom,
        rows.count,
        rows.terms,
        limits=ends.reshape(-1, 2),
        first_stage_f=min(strength, EXACT),
        agreement=agreement.ravel() if count > levels else None,
    )


def _rows(table: Table, estimand: Instrumented, learner: Learner) -> Partial:
    """Of the curves and products that the flexible learner finds, take those that predict an instrument.

    Lines leave no bias if they explain the instruments (Blandhol, Bonney, Mogstad and Torgovitsky 2022).
    """
    (x,), y, names = estimand.treatments, estimand.outcome, sorted(estimand.instruments)
    shapes = shapes_for(table, x, y, estimand.covariates, learner)
    if learner is not Learner.FLEXIBLE:
        return Partial(table, [x, *names], y, shapes)
    kept = {name for term in shapes for name in term.columns}
    lines = Partial(table, [x, *names], y, shapes_for(table, x, y, kept, Learner.LINES))
    z = lines.left(np.hstack(list(map(lines.block, names))))

    def predicts(term: Term) -> bool:
        columns = lines.left(lines.shaped(term))
        basis = columns @ solve(columns, z).root
        shares = ((basis.T @ z) ** 2).sum(axis=0) / (z**2).sum(axis=0).clip(np.finfo(float).tiny)
        return bool(chdtrc(basis.shape[1], lines.spare(0) * shares.max()) < SHAPE_LEVEL / z.shape[1])

    more = [term for term in shapes if term not in lines.shapes and predicts(term)]
    return Partial(table, [x, *names], y, shapes_in(table, lines.shapes + more)) if more else lines


def _check_enough(estimand: Instrumented, rows: Partial, x: np.ndarray, instruments: int) -> None:
    treatment, names = estimand.treatments[0], listed(sorted(estimand.instruments), quote=True)
    given = f", given {listed(sorted(estimand.covariates), quote=True)}" * bool(estimand.covariates)
    if not x.any(axis=0).all():
        raise SnapvizError(f"'{treatment}' does not vary in these rows{given}, so it shows no effect.")
    if not instruments:
        raise SnapvizError(
            f"Nothing varies in {names}{given}, so there is no instrument. Leave out the column that "
            "repeats it, or choose another."
        )
    if instruments < x.shape[1]:
        raise SnapvizError(
            f"'{treatment}' has {x.shape[1] + 1} levels, which takes {x.shape[1]} instruments, or one with "
            f"as many levels, and there is the worth of {instruments} in {names}. Add one, or set the "
            "treatment's type to continuous."
        )
    if rows.clusters and rows.clusters.count <= instruments:
        raise SnapvizError(
            f"'{rows.clusters.name}' has {counted(rows.clusters.count, 'group')}, too few to judge "
            f"{counted(instruments, 'instrument')} by. Use fewer instruments, or one with fewer levels."
        )
