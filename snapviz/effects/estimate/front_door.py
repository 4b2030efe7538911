"""The front door (Pearl 1995): what the treatment does to the mediators, times what they do to the outcome.

The second leg holds the treatment fixed, which blocks the hidden cause. It may differ with the treatment,
and is then averaged over the treatment as observed. Both legs may differ between the strata of categorical
covariates, and categorical mediators are crossed, so with categories alone this is the front-door formula
on the observed frequencies. Amounts enter as lines. The interval is by the delta method.
"""

from collections.abc import Iterable

import numpy as np

from snapviz.data.table import Table
from snapviz.effects.estimate.partial import Partial, products, shapes_for
from snapviz.effects.estimate.sample import outcome_block
from snapviz.effects.identify.estimands import FrontDoor
from snapviz.errors import SnapvizError
from snapviz.stats.features import indicators
from snapviz.stats.fit import Fit, Learner
from snapviz.stats.least_squares import solve
from snapviz.words import listed

ROWS_A_TERM = 30  # categories are crossed while the second leg has so many rows for each of its terms
MOST_TERMS = 200
# A ridge on products, worth this share of a row: where a cell is empty, the other cells' slope stands in.
NUDGE = 1e-6


def front_door(table: Table, estimand: FrontDoor, learner: Learner) -> Fit:
    (treatment,), outcome, names = estimand.treatments, estimand.outcome, sorted(estimand.mediators)
    shapes = shapes_for(table, treatment, outcome, estimand.covariates, learner)
    rows = Partial(table, [treatment, *names], outcome, shapes)
    x, m = rows.block(treatment), np.hstack(list(map(rows.block, names)))
    _check_legs(estimand, rows.left(x), rows.left(m))
    room = min(rows.count // ROWS_A_TERM, MOST_TERMS) // (x.shape[1] + 1)
    m = np.hstack([m, _cells(rows, names, room - m.shape[1], fewest=2)])
    strata = _cells(rows, {name for term in shapes for name in term.columns}, room // (m.shape[1] + 1))

    def with_one(columns: np.ndarray) -> np.ndarray:
        return np.column_stack([np.ones(rows.count), columns - rows.weights @ columns / rows.count])

    first = with_one(strata)
    second = products(with_one(x), first)
    shift, to_mediators = _leg(rows, first, x, m)
    gain, to_outcome = _leg(rows, second, m, outcome_block(table, outcome)[rows.used])
    shares = rows.weights / rows.count
    each = np.einsum("ilm,imo->ilo", shift, gain)
    values = np.tensordot(shares, each, 1)
    (levers, noise), (pulls, errors) = to_mediators, to_outcome
    influence = shares[:, None, None] * (each - values)
    means = np.einsum("iq,imo->qmo", first * shares[:, None], gain, optimize=True)
    influence += np.einsum("ilq,qmo,im->ilo", levers, means, noise, optimize=True)
    means = np.einsum("iq,ilm->qlm", second * shares[:, None], shift, optimize=True)
    influence += np.einsum("imq,qlm,io->ilo", pulls, means, errors, optimize=True)
    variances, freedom = rows.errors(
        influence.reshape(rows.count, -1), second.shape[1] * (m.shape[1] + 1) - 1
    )
    return Fit(values.ravel(), variances, freedom, rows.count, rows.terms)


def _leg(
    rows: Partial, modifiers: np.ndarray, causes: np.ndarray, effects: np.ndarray
) -> tuple[np.ndarray, tuple[np.ndarray, np.ndarray]]:
    """Regress with slopes that vary with the modifiers, of which the first is constant.

    Return rows x causes x effects of slopes, and each row's pull on the coefficients with its residuals.
    """
    width = modifiers.shape[1]
    centred = causes - rows.weights @ causes / rows.count
    design, effects = rows.left(np.hstack([modifiers, products(centred, modifiers)])), rows.left(effects)
    is_product = np.r_[np.zeros(width), np.tile(np.arange(width) > 0, causes.shape[1])]
    coefficients, root = solve(design, effects, NUDGE * is_product * (design**2).mean(axis=0))
    slopes = np.einsum("iq,cqe->ice", modifiers, coefficients[width:].reshape(causes.shape[1], width, -1))
    levers = (design @ root @ root[width:].T).reshape(rows.count, -1, width)
    return slopes, (levers, effects - design @ coefficients)


def _cells(rows: Partial, names: Iterable[str], most: int, fewest: int = 1) -> np.ndarray:
    """Cross as many of the categories as give at most so many cells. No columns unless `fewest` do."""
    table, codes, crossed = rows.table, np.zeros(rows.count, int), 0
    for name in sorted(filter(table.is_categorical, names)):
        own = table.values[rows.used, table.index(name)]
        kinds, finer = np.unique(codes * (own.max() + 1) + own, return_inverse=True)
        if len(kinds) <= most:
            codes, crossed = finer, crossed + 1
    return indicators(codes, codes.max() + 1 if crossed >= fewest else 1)


def _check_legs(estimand: FrontDoor, x: np.ndarray, m: np.ndarray) -> None:
    treatment, names = estimand.treatments[0], listed(sorted(estimand.mediators), quote=True)
    own, theirs, both = (solve(part, x).root.shape[1] for part in (x, m, np.hstack([x, m])))
    if own < x.shape[1] or both < own + theirs:
        raise SnapvizError(
            f"The front door needs '{treatment}' and {names} each to vary on its own, and in these rows one "
            "is fixed by the other, or by the covariates."
        )
