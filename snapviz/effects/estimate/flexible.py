"""The default estimator on a table's columns: doubly robust, with terms that the data choose."""

from collections.abc import Iterator, Sequence

import numpy as np

from snapviz.data.dependence import absorbable, cluster_of, earlier_rows, within
from snapviz.data.design import Grouping
from snapviz.data.table import Table
from snapviz.effects.estimate.sample import block, outcome_block
from snapviz.errors import SnapvizError
from snapviz.stats.doubly_robust import Effects, NotEstimableError, doubly_robust
from snapviz.stats.doubly_robust.weighting import Population
from snapviz.stats.features import indicators
from snapviz.stats.fit import Fit, Form, Term
from snapviz.stats.least_squares import ROUNDING
from snapviz.words import listed


def flexibly(
    table: Table, treatments: Sequence[str], outcome: str, covariates: Sequence[str], among: Population
) -> Fit:
    """Each of several treatments is held fixed, like a covariate, while another changes."""
    given = {*treatments, *covariates}
    return Fit.joined([_fit(table, x, outcome, sorted(given - {x}), among) for x in treatments])


class _Problem:
    """The arrays for one treatment, with columns added for the table's design."""

    def __init__(self, table: Table, treatment: str, outcome: str, covariates: list[str]) -> None:
        self.table, self.treatment, self.covariates = table, treatment, covariates
        columns, ends = [table.index(z) for z in covariates], [table.index(treatment), table.index(outcome)]
        self.outcomes, self.values = outcome_block(table, outcome), table.values[:, columns]
        self.levels = [len(table.levels[i] or ()) for i in columns]
        self.observed = None if table.observed is None else table.observed[:, columns]
        self.weights, self.terms = np.ones(table.rows), list[Term]()
        if table.design.weights is not None:
            self.weights = table.design.weights.copy()
            self.terms.append(Term(Form.WEIGHTS, ()))
        if table.observed is not None:
            self.weights *= table.observed[:, ends].all(axis=1)
        if (before := earlier_rows(table.design)) is not None:
            self._add_lags(before)
        if groups := absorbable(table, [treatment]):
            self._absorb(groups)
        if cluster := cluster_of(table.design):
            self.terms.append(Term(Form.CLUSTERED, (cluster.name,)))
        self.clusters = cluster.codes if cluster else None

    def _add_lags(self, before: np.ndarray) -> None:
        """Given its own past, the treatment's change is news, which the outcome's drift cannot echo."""
        ends = np.hstack([block(self.table, self.treatment), self.outcomes])
        others = [
            count <= 2 and z not in self.table.exogenous
            for z, count in zip(self.covariates, self.levels, strict=True)
        ]
        self.weights *= (before >= 0) & (before[before] >= 0)
        self._add(np.hstack([ends[before], ends[before[before]], self.values[before][:, others]]))
        self.terms.append(Term(Form.LAGS, ()))

    def _absorb(self, groups: list[Grouping]) -> None:
        """Adjusting for the groups' means of all else is a level for each group (Mundlak 1978).

        It needs no column for each group, and leaves a categorical treatment its propensity.
        """
        parts = [
            indicators(column, count) if count else column[:, None]
            for column, count in zip(self.values.T, self.levels, strict=True)
        ]
        columns = np.hstack([block(self.table, self.treatment), *parts])
        left = within(groups, columns, self.weights)
        self._add((columns - left)[:, left.var(axis=0) > ROUNDING * columns.var(axis=0)])
        self.outcomes = within(groups, self.outcomes, self.weights)
        self.terms += [Term(Form.GROUPS, (group.name,)) for group in groups]

    def _add(self, columns: np.ndarray) -> None:
        # What varies only by rounding, as the means of a balanced design do, would pass for a covariate.
        columns = columns[:, columns.var(axis=0) > ROUNDING * (columns**2).mean(axis=0)]
        self.values, self.levels = np.hstack([self.values, columns]), self.levels + [0] * columns.shape[1]
        if self.observed is not None:
            self.observed = np.hstack([self.observed, np.ones(columns.shape, bool)])


def _fit(table: Table, treatment: str, outcome: str, covariates: list[str], among: Population) -> Fit:
    groups = {group.name for group in table.design.groups}.difference(table.names)
    covariates = [z for z in covariates if z not in groups]  # a user's graph may name them
    problem, index = _Problem(table, treatment, outcome, covariates), table.index(treatment)
    try:
        found = doubly_robust(
            problem.outcomes,
            table.values[:, index],
            len(table.levels[index] or ()),
            problem.values,
            problem.levels,
            problem.observed,
            among,
            problem.weights,
            problem.clusters,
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
        tuple(dict.fromkeys([*problem.terms, *_terms(found, covariates, problem.levels)])),
        found.influence.reshape(table.rows, -1),
        found.weighting,
    )


def _terms(found: Effects, names: list[str], levels: list[int]) -> Iterator[Term]:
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
