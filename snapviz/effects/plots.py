"""The data behind one estimate, with the covariates taken out, for plotting."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from snapviz.data.table import Table
from snapviz.effects.estimate.adjustment import adjusted, partial_residuals
from snapviz.effects.estimate.sample import contrasts, observed_part, outcome_block
from snapviz.effects.rows import EffectRow
from snapviz.stats.fit import Learner

MOST_POINTS = 1500


GROUPS = 20


class Cloud(NamedTuple):
    """The points of a partial-regression plot, and the number of rows that they stand for."""

    x: np.ndarray
    y: np.ndarray
    rows: int


class LevelMeans(NamedTuple):
    """The outcome's mean, or the share of one of its levels, at each level of the treatment."""

    levels: tuple[str, ...]
    observed: np.ndarray
    adjusted: np.ndarray


def cloud(table: Table, row: EffectRow, covariates: Sequence[str], learner: Learner = Learner.LINES) -> Cloud:
    """Return the residuals of a continuous treatment and the outcome, thinned at random if there are many.

    Those of a categorical outcome lie in bands that show nothing, so they are averaged in groups.
    """
    xs, ys = partial_residuals(table, row.treatment, row.outcome, covariates, learner)
    x, y, rows = xs[:, 0], ys[:, _outcome_column(table, row)], len(xs)
    if row.outcome_level is not None:
        groups = np.array_split(np.argsort(x, kind="stable"), min(GROUPS, rows))
        return Cloud(np.array([x[g].mean() for g in groups]), np.array([y[g].mean() for g in groups]), rows)
    shown = np.random.default_rng(0).permutation(rows)[:MOST_POINTS]
    return Cloud(x[shown], y[shown], rows)


def level_means(
    table: Table, row: EffectRow, covariates: Sequence[str], learner: Learner = Learner.LINES
) -> LevelMeans:
    """For a categorical treatment. The adjusted means differ by the effects, and keep the overall mean."""
    part = observed_part(table, [row.treatment, row.outcome, *covariates])
    column, index = _outcome_column(table, row), part.index(row.treatment)
    codes, ys = part.values[:, index].astype(int), outcome_block(part, row.outcome)
    sizes, y = np.bincount(codes), ys[:, column]
    estimates = adjusted(table, [row.treatment], row.outcome, covariates, learner).estimates
    effects = np.array([0, *(estimate.value for estimate in estimates[column :: ys.shape[1]])])
    shifted = effects + y.mean() - np.average(effects, weights=sizes)
    return LevelMeans(part.levels[index] or (), np.bincount(codes, y) / sizes, shifted)


def _outcome_column(table: Table, row: EffectRow) -> int:
    return [c.outcome_level for c in contrasts(table, [row.treatment], row.outcome)].index(row.outcome_level)
