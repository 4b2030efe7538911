"""The same question, answered in other ways that a careful analyst might have chosen.

Which choices are changed depends on the kind of table and never on the results, so none is picked for
agreeing.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from snapviz.analysis.result import Result
from snapviz.data.table import Table
from snapviz.data.unset import unset
from snapviz.effects.estimate.estimator import DOUBLY_ROBUST, INSTRUMENT, Estimator
from snapviz.effects.identify.estimands import Adjustment, Instrumented
from snapviz.effects.instruments import instrument_rows
from snapviz.effects.methods import single_rows
from snapviz.effects.rows import EffectRow, If, Reading
from snapviz.errors import SnapvizError
from snapviz.stats.doubly_robust.weighting import Population
from snapviz.stats.fit import Learner
from snapviz.words import counted, listed

CAPPED = 0.01  # the share of outcomes at each end
SUPPOSING = {
    If.BEFORE: "If {timing}",
    If.AFTER: "If {timing}",
    If.FIRST: "If {x} came first",
    If.EDGE: "If the graph has missed a direct edge",
    If.RIVAL: "By a graph that fits nearly as well",
    If.BELIEF: "If the beliefs are wrong about {columns}",
    If.HIDDEN: "If {columns} share a hidden cause",
    If.OPTIMAL: "Without {columns}, taken to affect only {x}",
    If.ADJUSTED: "By adjusting alone, with no instrument",
}


@dataclass(frozen=True)
class Specification:
    """It has no numbers if it could not be fitted, and no interval if that has no limits."""

    label: str
    estimate: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    among: Population = "all"
    reasonable: bool = True  # otherwise it is there only to show what adjusting did


@dataclass(frozen=True)
class _Recipe:
    table: Table
    covariates: frozenset[str]
    learner: Learner
    among: Population

    def fitted(self, label: str, row: EffectRow) -> Specification:
        xs, y = (row.treatment,), row.outcome
        with suppress(SnapvizError):
            if row.instrument:
                estimand = Instrumented(xs, y, INSTRUMENT, frozenset(row.instrument.names), self.covariates)
                rows = instrument_rows(self.table, estimand, self.learner)
            else:
                estimator = Estimator(self.table, self.learner, self.among)
                rows = single_rows(self.table, "", estimator.answer(Adjustment(xs, y, "", self.covariates)))
            found = next(other for other in rows if other.contrast == row.contrast)
            return Specification(label, found.estimate, found.ci_low, found.ci_high, found.among)
        return Specification(label, among=row.among)


def specifications(run: Result, row: EffectRow) -> list[Specification]:
    """Return other answers to a row's question: with one choice changed, and then with other graphs."""
    assert run.table is not None
    found, covariates = [], row.instrument.covariates if row.instrument else row.adjustment_set
    if row.status == "identified" and covariates is not None:
        flexible = row.model == DOUBLY_ROBUST or row.instrument is not None
        learner = Learner.FLEXIBLE if flexible else run.settings.learner
        own = _Recipe(unset(run.table, row.left_out), frozenset(covariates), learner, row.among)
        for label, recipe in _changed(own, row, run.kept):
            other = recipe.fitted(label, row)
            # A population that is out of reach is answered by another, which has its own line.
            if recipe.among in (own.among, other.among) or recipe.learner is not own.learner:
                found.append(other)
        if covariates:
            plain = replace(own, covariates=frozenset()).fitted("Adjusting for nothing", row)
            found.append(replace(plain, reasonable=row.treatment in run.trace.knowledge.exogenous))
    directed = [
        Specification(f"If {each.label}", each.estimate, each.ci_low, each.ci_high, row.among)
        for each in row.alternatives
    ]
    supposed = [_supposing(reading, row) for reading in row.readings]
    return sorted([*found, *directed, *supposed], key=lambda each: not each.reasonable)


def _changed(own: _Recipe, row: EffectRow, kept: tuple[str, ...]) -> Iterator[tuple[str, _Recipe]]:
    table, design, flexible = own.table, own.table.design, own.learner is Learner.FLEXIBLE
    if not flexible:
        yield "Doubly robust, with curves and products", replace(own, learner=Learner.FLEXIBLE)
    else:
        linked = design.groups or design.weights is not None or (design.time and design.time.dependent)
        label = "With straight lines only" if row.instrument else "Least squares, with straight lines"
        label += ", taking rows as equal and independent" * bool(linked)
        yield label, replace(own, learner=Learner.LINES, among="all")
    if (fewer := own.covariates.intersection(kept)) and fewer != own.covariates:
        label = f"Adjusting only for the {counted(len(fewer), 'column')} that the graph keeps"
        yield label, replace(own, covariates=fewer)
    if flexible and row.level is not None and own.covariates and not row.instrument:
        populations: tuple[Population, ...] = ("all", "treated", "overlap")
        for among in populations:
            if among != own.among:
                yield "The same model", replace(own, among=among)
    if flexible and design.weights is not None:
        unweighted = replace(table, design=replace(design, weights=None))
        yield "Without the sampling weights", replace(own, table=unweighted)
    if table.observed is not None:
        used = [i for i, name in enumerate(table.names) if name in own.covariates]
        if 0 < len(complete := np.flatnonzero(table.observed[:, used].all(axis=1))) < table.rows:
            yield (
                f"Only the {counted(len(complete), 'complete row')}",
                replace(own, table=table.take(complete)),
            )
    if not table.is_categorical(row.outcome):
        values, index = table.values.copy(order="F"), table.index(row.outcome)
        values[:, index] = values[:, index].clip(*np.quantile(values[:, index], [CAPPED, 1 - CAPPED]))
        if np.ptp(values[:, index]) and (values[:, index] != table.values[:, index]).any():
            label = f"Capping the highest and lowest {CAPPED:.0%} of outcomes"
            yield label, replace(own, table=replace(table, values=values, origin=None))


def _supposing(reading: Reading, row: EffectRow) -> Specification:
    x, columns = row.treatment, listed(reading.columns, most=3)
    label = SUPPOSING[reading.supposing].format(x=x, columns=columns, timing=reading.timing(x))
    return Specification(label, reading.estimate, reading.ci_low, reading.ci_high, reading.among)
