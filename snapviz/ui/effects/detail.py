"""One effect in depth: the marked graph, the data, the estimators side by side, and the g-formula."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
import streamlit as st

from snapviz.effects.identify.query import Query
from snapviz.effects.methods import compare_methods
from snapviz.effects.rows import Alternative, EffectRow
from snapviz.export.tables import readable_effects
from snapviz.ui.effects.figures import show_data, show_roles
from snapviz.ui.effects.pairs import show_forest, show_pairs, show_table
from snapviz.ui.effects.question import Effect
from snapviz.words import listed

MOST_ALTERNATIVES = 8
METHOD_NAMES = {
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
        if row.alternatives:
            _show_alternatives(effect)
        elif plotted and table is not None:
            show_data(effect, table)
    if query is not None and query.status == "identified":
        _show_methods(effect, query)
        st.markdown("##### The g-formula")
        st.code(str(query.formula), language=None, wrap_lines=True)
        st.caption("The outcome under the intervention, from what can be observed. Σ sums or integrates.")
    if len(effect.rows) > 1:
        st.markdown(
            "##### Each treatment, with the others held fixed" if row.held_fixed else "##### Each contrast"
        )
        show_pairs(effect.rows, table, "contrasts")


def estimates_table(first: str, labels: Sequence[str], rows: Sequence[EffectRow]) -> pd.DataFrame:
    """Return a line for each of several estimates of one effect."""
    frame = readable_effects(rows).filter(["Effect", "95% interval"])
    frame.insert(0, first, labels)
    frame.insert(1, "Adjusting for", [_adjustment(row) for row in rows])
    return frame


def _adjustment(row: EffectRow) -> str:
    if row.status == "no_path":
        return "no causal path"
    return "–" if row.adjustment_set is None else listed(row.adjustment_set)


def _show_methods(effect: Effect, query: Query) -> None:
    basis = effect.basis
    found = [c for c in compare_methods(basis.table, query, basis.learner) if effect.matching(c.row)]
    if not found:
        return
    rows, ratios = [c.row for c in found], [c.variance_ratio for c in found]
    labels = [METHOD_NAMES[row.method] for row in rows]
    frame = estimates_table("Method", labels, rows)
    frame["Variance ratio"] = ["" if ratio is None else f"{ratio:.2f}" for ratio in ratios]
    st.markdown("##### Ways to estimate it")
    if basis.table is None:
        show_table(frame)
        return
    left, right = st.columns([6, 5], gap="large")
    with left:
        show_table(frame)
        st.caption(
            "A variance ratio of 2 needs twice the rows to be as precise as the first method. "
            if query.valid_set_exists
            else "No set is valid for these treatments together, so the effect is added up path by path."
        )
        if (rows[0].ci_low, rows[0].ci_high) != (effect.row.ci_low, effect.row.ci_high):
            st.caption("These intervals take the graph as right. The answer's also allows for its rivals.")
    with right:
        show_forest(labels, rows, f"Effect on {effect.outcome_text}", "methods")


def _show_alternatives(effect: Effect) -> None:
    row = effect.row
    options = sorted(row.alternatives, key=lambda option: option.estimate or 0)
    if len(options) > MOST_ALTERNATIVES:
        half = MOST_ALTERNATIVES // 2
        st.caption(f"The {half} lowest and highest of {len(options):,} ways to direct the edges.")
        options = options[:half] + options[-half:]
    labels, rows = [option.label for option in options], [_as_row(row, option) for option in options]
    if row.possible:
        show_forest(labels, rows, f"Effect on {effect.outcome_text}", "alternatives")
    show_table(estimates_table("If", labels, rows))


def _as_row(row: EffectRow, option: Alternative) -> EffectRow:
    return replace(
        row,
        status="no_path" if option.method == "graph" else "identified",
        possible=() if option.estimate is None else (option.estimate,),
        ci_low=option.ci_low,
        ci_high=option.ci_high,
        adjustment_set=option.adjustment_set,
        doubt=None,
    )
