"""The default estimator on a table's columns: doubly robust, with terms that the data choose."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from snapviz.data.dependence import absorbable, cluster_of, earlier_rows, within
from snapviz.data.table import Table
from snapviz.effects.estimate.sample import block, outcome_block, without_groups
from snapviz.errors import SnapvizError
from snapviz.stats.doubly_robust import Effects, doubly_robust
from snapviz.stats.doubly_robust.learning import NotEstimableError
from snapviz.stats.doubly_robust.sample import Sample
from snapviz.stats.doubly_robust.weighting import Population
from snapviz.stats.features import indicators
from snapviz.stats.fit import Fit, Form, Term
from snapviz.stats.least_squares import ROUNDING
from snapviz.stats.levels import by_frequency
from snapviz.words import listed


def flexibly(
    table: Table, treatments: Sequence[str], outcome: str, covariates: Sequence[str], among: Population
) -> Fit:
    """Each of several treatments is held fixed, like a covariate, while another changes."""
    given = {*treatments, *covariates}
    return Fit.joined([_fit(table, x, outcome, sorted(given - {x}), among) for x in treatments])


def sample_of(
    table: Table, treatment: str, outcome: str, covariates: Sequence[str], rows: np.ndarray | None = None
) -> tuple[Sample, list[Term]]:
    """Return the arrays for one treatment, with columns added for the table's design, and terms that say so.

    If only some `rows` are wanted, the others still serve as their past.
    """
    columns, ends = [table.index(z) for z in covariates], [table.index(treatment), table.index(outcome)]
    design, terms = table.design, list[Term]()
    weights = np.ones(table.rows) if design.weights is None else design.weights.copy()
    if design.weights is not None:
        terms.append(Term(Form.WEIGHTS, ()))
    if table.observed is not None:
        weights *= table.observed[:, ends].all(axis=1)
    values, levels = table.values[:, columns], [len(table.levels[i] or ()) for i in columns]
    doses, outcomes = block(table, treatment), outcome_block(table, outcome)
    numbers = [z for z, n in zip(values.T, levels, strict=True) if not n]
    for name, codes in zip(covariates, values.T, strict=True):
        if table.is_nominal(name):
            codes[:] = by_frequency(codes, numbers)
    added = [np.empty((table.rows, 0))]
    if (before := earlier_rows(design)) is not None:
        # Given its own past, the treatment's change is news, which the outcome's drift cannot echo.
        both = np.hstack([doses, outcomes])
        others = [n <= 2 and z not in table.exogenous for z, n in zip(covariates, levels, strict=True)]
        weights *= (before >= 0) & (before[before] >= 0)
        added.append(_varying(np.hstack([both[before], both[before[before]], values[before][:, others]])))
        terms.append(Term(Form.LAGS, ()))
    if rows is not None:
        table, design = table.take(rows), design.take(rows)
        values, doses, outcomes, weights = values[rows], doses[rows], outcomes[rows], weights[rows]
        added = [part[rows] for part in added]
    if groups := absorbable(table, [treatment]):
        # Adjusting for the groups' means of all else is a level for each group (Mundlak 1978). It needs
        # no column for each group, and leaves a categorical treatment its propensity.
        parts = (indicators(z, n) if n else z[:, None] for z, n in zip(values.T, levels, strict=True))
        every = np.hstack([doses, *parts, *added])
        left = within(groups, every, weights)
        added.append(_varying((every - left)[:, left.var(axis=0) > ROUNDING * every.var(axis=0)]))
        terms += [Term(Form.GROUPS, (group.name,)) for group in groups]
    if cluster := cluster_of(design):
        terms.append(Term(Form.CLUSTERED, (cluster.name,)))
    straight = sum(part.shape[1] for part in added)  # curves in groups' means would fit single groups
    observed = None if table.observed is None else table.observed[:, columns]
    sample = Sample(
        outcomes,
        table.values[:, ends[0]],
        len(table.levels[ends[0]] or ()),
        np.hstack([values, *added]) if straight else values,
        levels + [0] * straight,
        None if observed is None else np.hstack([observed, np.ones((table.rows, straight), bool)]),
        weights,
        cluster.codes if cluster else None,
        straight,
        partial(within, groups) if groups else None,
    )
    return sample, terms


def _varying(columns: np.ndarray) -> np.ndarray:
    """What varies only by rounding, as the means of a balanced design do, would pass for a covariate."""
    return columns[:, columns.var(axis=0) > ROUNDING * (columns**2).mean(axis=0)]


def effects_in(sample: Sample, among: Population) -> Effects:
    return doubly_robust(
        sample.within(sample.outcomes),
        sample.treatment,
        sample.arms,
        sample.covariates,
        sample.levels,
        sample.observed,
        among,
        sample.weights,
        sample.clusters,
        sample.straight,
    )


def _fit(table: Table, treatment: str, outcome: str, covariates: list[str], among: Population) -> Fit:
    covariates = without_groups(table, covariates)
    sample, terms = sample_of(table, treatment, outcome, covariates)
    try:
        found = effects_in(sample, among)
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
        tuple(dict.fromkeys([*terms, *_terms(found, covariates, sample.levels)])),
        (found.weighting.among if found.weighting else "all",) * found.estimates.size,
        found,
    )


def _terms(found: Effects, names: list[str], levels: Sequence[int]) -> Iterator[Term]:
    """Yield what the data chose, and then the columns themselves."""
    yield from (Term(Form.GROUPS, (names[j],)) for j in found.grouped if j < len(names) and not levels[j])
    for product in found.outcome_terms + found.treatment_terms:
        columns = sorted({factor.column for factor in product})
        own = tuple(names[j] for j in columns if j < len(names))
        if own and len(levels) in columns:
            yield Term(Form.VARYING, own)
        elif len(own) > 1:
            yield Term(Form.PLAIN, own)
        elif (
            own
            and len(columns) == 1
            and not levels[columns[0]]
            and (len(product) > 1 or product[0].shape != "line")
        ):
            yield Term(Form.CURVE, own)
    lines = list(range(len(names)))
    if found.components:
        yield Term(Form.COMPONENTS, ())
        lines = sorted({factor.column for product in found.terms for factor in product} & set(lines))
    yield from (Term(Form.PLAIN, (names[j],)) for j in lines)
