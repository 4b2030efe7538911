"""One effect in depth: the marked graph, the data, the estimators side by side, and the g-formula."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from snapviz.data.design import Design
from snapviz.data.table import Table
from snapviz.effects.estimate.estimator import DOUBLY_ROBUST
from snapviz.effects.identify import sequential
from snapviz.effects.identify.estimands import SAFE_SET
from snapviz.effects.identify.query import Query
from snapviz.effects.methods import compare_methods, variance_ratio
from snapviz.effects.rows import Alternative, EffectRow, If
from snapviz.errors import SnapvizError
from snapviz.explain.sentences import WHOSE
from snapviz.export.tables import readable_effects
from snapviz.findings.curve import bend
from snapviz.ui.effects.figures import show_data, show_roles
from snapviz.ui.effects.pairs import effects_csv, show_forest, show_pairs
from snapviz.ui.effects.question import Effect
from snapviz.ui.findings.views import show_curve
from snapviz.ui.frames import show_table
from snapviz.ui.widgets import download, literal
from snapviz.words import listed

MOST_ALTERNATIVES = 8
THE_ANSWER = "The answer"
METHOD_NAMES = {
    SAFE_SET: "Safe set",
    "optimal": "Optimal set",
    "parents": "Parent set",
    "minimal": "Minimal set",
    "g-regression": "G-regression",
    "g-formula": "Plug-in g-formula",
}


def show_detail(effect: Effect) -> None:
    table, row, query = effect.basis.table, effect.row, effect.query
    plotted = table is not None and (row.adjustment_set is not None or row.status == "no_path")
    places = st.columns([6, 5], gap="large") if plotted or row.alternatives else [st.container()]
    with places[0]:
        show_roles(effect)
    with places[-1]:
        if (study := effect.study) and bend(study):  # a line through the points would hide it
            show_curve(study, "effect-curve")
        elif row.alternatives:
            _show_alternatives(effect)
        elif plotted and table is not None:
            show_data(effect, table)
    if row.instrument:
        _show_beside_adjusting(effect)
    elif query is not None and row.status == "identified":
        _show_methods(effect, query)
    if query is not None and query.status == "identified" and query.formula and not row.instrument:
        st.markdown("##### The g-formula")
        st.code(str(query.formula), language=None, wrap_lines=True)
        st.caption("The outcome under the intervention, from what can be observed. Σ sums or integrates.")
        if row.held_fixed and not query.valid_set_exists and (plan := query.sequential_back_door):
            st.caption(literal(f"The treatments can be taken in turn, by {sequential.NAME}: {plan}."))
    if len(effect.rows) > 1:
        st.markdown(
            "##### Each treatment, with the others held fixed" if row.held_fixed else "##### Each contrast"
        )
        show_pairs(effect.rows, table, "contrasts")
    csv = partial(effects_csv, effect.rows, effect.rows, table)
    download("This effect (CSV)", csv, "effect.csv", "text/csv", key="effect-csv")


def estimates_table(
    first: str, labels: Sequence[str], rows: Sequence[EffectRow], by: bool = True
) -> pd.DataFrame:
    """Return a line for each of several estimates of one effect. `by` adds their estimators."""
    frame = readable_effects(rows).filter(["Effect", "95% interval"])
    frame.insert(0, first, labels)
    frame.insert(1, "Adjusting for", [_adjustment(row) for row in rows])
    if by:
        frame.insert(1, "By", [row.model or "" for row in rows])
    return frame


def _adjustment(row: EffectRow) -> str:
    if row.status == "no_path":
        return "no causal path"
    return "–" if row.adjustment_set is None else listed(row.adjustment_set)


def as_estimated(row: EffectRow) -> EffectRow:
    """Return the row with its own interval, to set beside estimates that cover no other reading."""
    low, high = row.own_interval or (row.ci_low, row.ci_high)
    return replace(row, ci_low=low, ci_high=high, doubt=None, readings=())


def _show_beside_adjusting(effect: Effect) -> None:
    row = effect.row
    if not (plain := row.reading(If.ADJUSTED)):
        return
    other = replace(as_estimated(row), possible=(plain.estimate,), among=plain.among, instrument=None)
    rows = [as_estimated(row), replace(other, ci_low=plain.ci_low, ci_high=plain.ci_high)]
    labels = ["With the instrument", "Adjusting alone"]
    st.markdown("##### Ways to estimate it")
    left, right = st.columns([6, 5], gap="large")
    with left:
        show_table(estimates_table("Method", labels, rows, by=False).drop(columns="Adjusting for"))
        st.caption(
            "They can differ if a hidden cause misleads the adjustment, if the instrument is invalid, or if "
            "those whom it moves respond otherwise than the rest."
        )
    if row.ci_low is not None:
        with right:
            show_forest(labels, rows, effect.axis_text, "methods")


def _show_methods(effect: Effect, query: Query) -> None:
    basis, answer = effect.basis, effect.row
    rows = [c.row for c in compare_methods(basis.table, query, basis.learner) if effect.matching(c.row)]
    labels = [METHOD_NAMES[row.method] for row in rows]
    if answer.model == DOUBLY_ROBUST:
        rows, labels = [as_estimated(answer), *rows], [THE_ANSWER, *labels]
        if all(row.adjustment_set != answer.adjustment_set for row in rows[1:]):
            with suppress(SnapvizError):  # least squares needs more rows than columns
                rows.insert(1, effect.adjusting(answer.adjustment_set or (), basis.learner))
                labels.insert(1, "The same set")
    if not rows:
        return
    frame = estimates_table("Method", labels, rows)
    if not (no_ratios := _why_no_ratios(basis.table, rows)):
        ratios = (variance_ratio(row, rows[0]) for row in rows)
        frame["Variance ratio"] = ["" if ratio is None else f"{ratio:.2f}" for ratio in ratios]
    st.markdown("##### Ways to estimate it")
    if basis.table is None:
        show_table(frame)
        return
    left, right = st.columns([6, 5], gap="large")
    with left:
        show_table(frame)
        crossed = any(basis.table.is_categorical(name) for row in rows for name in row.adjustment_set or ())
        notes = _notes_on_methods(answer, query, labels[0] == THE_ANSWER, crossed, no_ratios)
        st.caption(" ".join(notes))
    with right:
        show_forest(labels, rows, effect.axis_text, "methods")


def _why_no_ratios(table: Table | None, rows: Sequence[EffectRow]) -> str:
    """Say why these variances cannot be compared, in Markdown. Empty if they can."""
    design = table.design if table else Design()
    ignored = [f"the groups of {literal(group.name)}" for group in design.groups]
    ignored += ["the sampling weights"] * (design.weights is not None)
    ignored += ["the order in time"] * bool(design.time and design.time.dependent)
    if ignored:
        allowed = ", which the answer allows for" * (rows[0].model == DOUBLY_ROBUST)
        return (
            f"There are no variance ratios, because the classical methods ignore {listed(ignored)}{allowed}. "
            "Their intervals may be too narrow."
        )
    if len({row.among for row in rows}) > 1:
        return "Those are different effects, so there are no variance ratios."
    return ""


def _notes_on_methods(
    answer: EffectRow, query: Query, listed_first: bool, crossed: bool, no_ratios: str
) -> Iterator[str]:
    if listed_first:
        yield (
            f"The answer is doubly robust, on the {METHOD_NAMES[answer.method].lower()}. The rest are "
            "classical: they adjust by least squares, or add up the graph's paths."
        )
    if crossed:
        yield (
            "Least squares here crosses the categories into strata and averages the effect over them, so it "
            "can be far from the coefficient of one plain regression."
        )
    if answer.among in WHOSE:
        yield f"The answer averages over {WHOSE[answer.among]}, and the rest over everyone."
    elif crossed:
        yield "Every line averages over everyone."
    if no_ratios:
        yield no_ratios
    elif query.valid_set_exists or listed_first:
        yield "A variance ratio of 2 needs twice the rows to be as precise as the first line."
    if not (query.valid_set_exists or listed_first):
        yield "No set is valid for these treatments together, so the effect is added up path by path."
    if answer.is_stretched:
        yield "None of these intervals allows for other graphs or timings, as the one under All pairs does."


def _show_alternatives(effect: Effect) -> None:
    row = effect.row
    options = sorted(row.alternatives, key=lambda option: option.estimate or 0)
    if len(options) > MOST_ALTERNATIVES:
        half = MOST_ALTERNATIVES // 2
        st.caption(f"The {half} lowest and highest of {len(options):,} ways to direct the edges.")
        options = options[:half] + options[-half:]
    labels, rows = [option.label for option in options], [_as_row(row, option) for option in options]
    if row.possible:
        show_forest(labels, rows, effect.axis_text, "alternatives")
    show_table(estimates_table("If", labels, rows, by=False))


def _as_row(row: EffectRow, option: Alternative) -> EffectRow:
    return replace(
        row,
        status="no_path" if option.method == "graph" else "identified",
        possible=() if option.estimate is None else (option.estimate,),
        ci_low=option.ci_low,
        ci_high=option.ci_high,
        adjustment_set=option.adjustment_set,
        doubt=None,
        readings=(),
    )
