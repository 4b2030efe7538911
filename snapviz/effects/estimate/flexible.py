"""The default estimator on a table's columns: doubly robust, with terms that the data choose."""

from collections.abc import Sequence

import numpy as np

from snapviz.data.table import Table
from snapviz.effects.estimate.sample import outcome_block
from snapviz.errors import SnapvizError
from snapviz.stats.fit import Fit, Form, Term, Weighting
from snapviz.stats.robust.doubly_robust import NotEstimableError, doubly_robust
from snapviz.words import listed


def flexibly(
    table: Table, treatments: Sequence[str], outcome: str, covariates: Sequence[str], among: str | None
) -> Fit:
    """Each of several treatments is held fixed, like a covariate, while another changes."""
    given = {*treatments, *covariates}
    return Fit.joined([_fit(table, x, outcome, sorted(given - {x}), among) for x in treatments])


def _fit(table: Table, treatment: str, outcome: str, covariates: list[str], among: str | None) -> Fit:
    ends, columns = [table.index(treatment), table.index(outcome)], [table.index(z) for z in covariates]
    arms, *levels = (len(table.levels[i] or ()) for i in (ends[0], *columns))
    observed = table.observed
    try:
        found = doubly_robust(
            outcome_block(table, outcome),
            table.values[:, ends[0]],
            arms,
            table.values[:, columns],
            levels,
            None if observed is None else observed[:, columns],
            among or "all",
            None if observed is None else observed[:, ends].all(axis=1).astype(float),
        )
    except NotEstimableError as error:
        given = f", adjusting for {listed(covariates, quote=True)}" if covariates else ""
        raise SnapvizError(
            f"Cannot estimate the effect of '{treatment}' on '{outcome}'{given}. {error}"
        ) from None
    names = [*covariates, treatment]
    terms = [
        Term(Form.LEVELS if count else Form.LINE, (z,)) for z, count in zip(covariates, levels, strict=True)
    ]
    for term in found.outcome_terms + found.treatment_terms:
        own = tuple(dict.fromkeys(names[f.column] for f in term if names[f.column] != treatment))
        if len(own) < len({f.column for f in term}):
            terms.append(Term(Form.VARYING, own))
        elif len(own) > 1:
            terms.append(Term(Form.PRODUCT, own))
        elif not table.is_categorical(own[0]) and any(f.shape != "line" or len(term) > 1 for f in term):
            terms.append(Term(Form.CURVE, own))
    arms_ = found.overlap
    weighting = arms_ and Weighting(found.used, arms_.propensities, arms_.balancing_weights)
    width = found.estimates.shape[1]
    return Fit(
        found.estimates,
        found.errors**2,
        np.repeat(found.degrees_of_freedom, width),
        int(found.used.sum()),
        tuple(dict.fromkeys(t for t in terms if t.columns)),
        found.influence.reshape(table.rows, -1),
        arms_.among if arms_ else "all",
        weighting,
    )
