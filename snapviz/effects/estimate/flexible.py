"""The default estimator on a table's columns: doubly robust, with terms that the data choose."""

from collections.abc import Iterator, Sequence

import numpy as np

from snapviz.data.table import Table
from snapviz.effects.estimate.sample import outcome_block
from snapviz.errors import SnapvizError
from snapviz.stats.doubly_robust import Effects, NotEstimableError, doubly_robust
from snapviz.stats.doubly_robust.weighting import Population
from snapviz.stats.fit import Fit, Form, Term
from snapviz.words import listed


def flexibly(
    table: Table, treatments: Sequence[str], outcome: str, covariates: Sequence[str], among: Population
) -> Fit:
    """Each of several treatments is held fixed, like a covariate, while another changes."""
    given = {*treatments, *covariates}
    return Fit.joined([_fit(table, x, outcome, sorted(given - {x}), among) for x in treatments])


def _fit(table: Table, treatment: str, outcome: str, covariates: list[str], among: Population) -> Fit:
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
            among,
            None if observed is None else observed[:, ends].all(axis=1).astype(float),
        )
    except NotEstimableError as error:
        given = f", adjusting for {listed(covariates, quote=True)}" if covariates else ""
        raise SnapvizError(
            f"Cannot estimate the effect of '{treatment}' on '{outcome}'{given}. {error}"
        ) from None
    return Fit(
        found.estimates,
        found.errors**2,
        np.repeat(found.degrees_of_freedom, found.estimates.shape[1]),
        int(found.used.sum()),
        tuple(dict.fromkeys(_terms(found, covariates, levels))),
        found.influence.reshape(table.rows, -1),
        found.weighting,
    )


def _terms(found: Effects, names: list[str], levels: list[int]) -> Iterator[Term]:
    """Yield what the data chose, and then the columns themselves."""
    yield from (Term(Form.GROUPS, (names[j],)) for j in found.grouped if not levels[j])
    for product in found.outcome_terms + found.treatment_terms:
        columns = sorted({factor.column for factor in product})
        own = tuple(names[j] for j in columns if j < len(names))
        if own and len(own) < len(columns):
            yield Term(Form.VARYING, own)
        elif len(own) > 1:
            yield Term(Form.PLAIN, own)
        elif own and not levels[columns[0]] and (len(product) > 1 or product[0].shape != "line"):
            yield Term(Form.CURVE, own)
    lines = list(range(len(names)))
    if found.components:
        yield Term(Form.COMPONENTS, ())
        lines = sorted({factor.column for product in found.terms for factor in product} & set(lines))
    yield from (Term(Form.PLAIN, (names[j],)) for j in lines)
