"""Any test of independence that the user cares to ask for, with its evidence."""

import math
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from snapviz.api.run import Run
from snapviz.data.table import Table
from snapviz.errors import SnapvizError
from snapviz.graph.mixed import Graph
from snapviz.independence.base import Outcome
from snapviz.independence.interface import TESTS
from snapviz.ui.charts import BLUE, ORANGE, new_chart, show_chart
from snapviz.ui.frames import show_frame
from snapviz.ui.jobs import in_background
from snapviz.ui.player import show_graph
from snapviz.ui.widgets import literal
from snapviz.ui.workspace import Workspace
from snapviz.words import listed, number, p_text

MOST_POINTS = 1500
MOST_STRATA = 200


def show_try_test(workspace: Workspace, run: Run) -> None:
    names = list(run.trace.names)
    if len(names) < 2:
        raise SnapvizError("A test needs two variables, and there is only one.")
    suggested = list(dict.fromkeys([*run.settings.targets, *names]))
    # The choices last as long as the variables do.
    keep: dict[str, Any] = {"persist_state": "session"}
    key = f"try-{hash(run.trace.names)}"
    choices, evidence = st.columns([2, 3], gap="large")
    with choices:
        x = st.selectbox("Is this variable", names, names.index(suggested[0]), key=f"{key}-x", **keep)
        y = st.selectbox("independent of this one", names, names.index(suggested[1]), key=f"{key}-y", **keep)
        given = st.multiselect(
            "holding these fixed (the conditioning set)?",
            names,
            placeholder="Nothing",
            select_all=False,
            wrap=True,
            key=f"{key}-given",
            **keep,
        )
        asked = workspace.key, x, y, frozenset(given)
        outcome = in_background("try", asked, lambda job: run.test.outcome(x, y, given))
        if outcome is None:
            return
        st.markdown(_verdict(run, outcome, x, y, given))
        if details := _details(outcome):
            st.caption(literal(f"{TESTS[run.trace.test]}. Here {details}."))
    with evidence:
        if isinstance(dag := workspace.dataset.source.data, Graph):
            _show_path(dag, outcome, x, y, given)
        elif outcome.counts is not None and run.table is not None:
            _show_counts(run.table, outcome.counts, outcome.strata, x, y, sorted(given))
        elif outcome.residuals is not None:
            _show_residuals(*outcome.residuals, x, y, given)


def _verdict(run: Run, outcome: Outcome, x: str, y: str, given: list[str]) -> str:
    alpha = run.settings.alpha
    independent = outcome.p >= alpha
    pair = f"{x} and {y}" + (f", given {listed(given)}," if given else "")
    if math.isnan(outcome.p):
        return "**No answer.** There are too few rows for this test, which never counts as independence."
    if run.table is None:
        verdict = "Yes" if independent else "No"
        reason = f"{pair} are " + (
            "d-separated: every path is blocked." if independent else "joined by an open path."
        )
    elif independent:
        verdict = f"It seems so ({p_text(outcome.p)})"
        reason = (
            f"At α = {alpha:g}, the test finds no sign that {pair} are related. SNAP would remove their edge."
        )
    else:
        verdict = f"No ({p_text(outcome.p)})"
        reason = f"At α = {alpha:g}, the test suggests that {pair} are related."
    return f"**{literal(verdict)}.** {literal(reason)}"


def _details(outcome: Outcome) -> str:
    figures = {outcome.symbol: outcome.statistic, "partial correlation": outcome.partial_correlation}
    parts = [f"{name} = {number(value)}" for name, value in figures.items() if value is not None]
    return ", ".join(parts + ([f"degrees of freedom = {outcome.df:,}"] if outcome.df else []))


def _show_residuals(across: np.ndarray, up: np.ndarray, x: str, y: str, given: list[str]) -> None:
    rest = ", less what the fixed variables explain" if given else ", less its mean"
    shown = np.random.default_rng(0).choice(len(across), min(len(across), MOST_POINTS), replace=False)
    figure = new_chart(x + rest, y + (" (residual)" if given else rest))
    marker = {"color": BLUE, "size": 5, "opacity": 0.45}
    figure.add_scatter(x=across[shown], y=up[shown], mode="markers", marker=marker, hoverinfo="skip")
    if across.std() > 0:
        ends = np.array([across[shown].min(), across[shown].max()])
        fitted = np.polynomial.Polynomial.fit(across, up, 1)(ends)
        figure.add_scatter(
            x=ends, y=fitted, mode="lines", line={"color": ORANGE, "width": 3}, hoverinfo="skip"
        )
    figure.update_layout(showlegend=False)
    show_chart(figure, f"Scatter plot of the residuals of {y} against {x}", 340)
    sample = f" {len(shown):,} of {len(across):,} rows are drawn." if len(shown) < len(across) else ""
    st.caption(f"Independent variables leave a shapeless cloud and a flat line.{sample}")


def _show_counts(
    table: Table, counts: np.ndarray, strata: tuple[tuple[str, ...], ...], x: str, y: str, given: list[str]
) -> None:
    x_levels, y_levels = (table.levels[table.index(name)] or () for name in (x, y))
    largest = sorted(np.argsort(-counts.sum(axis=(1, 2)), kind="stable")[:MOST_STRATA])
    rows = [
        [*(strata[stratum] if given else ()), level, cells.sum(), *(100 * cells / cells.sum())]
        for stratum in largest
        for level, cells in zip(x_levels, counts[stratum], strict=True)
        if cells.any()
    ]
    shares = [f"{y} = {level}" for level in y_levels]
    # Columns go by position, since a variable may itself be called "Rows".
    labels = [*given, x, "Rows"]
    config = {str(i): st.column_config.Column(label) for i, label in enumerate(labels)} | {
        str(i): st.column_config.ProgressColumn(label, format="%.1f%%", min_value=0, max_value=100)
        for i, label in enumerate(shares, len(labels))
    }
    show_frame(pd.DataFrame(rows, columns=list(config)), column_config=config, hide_index=True)
    within = f" within each group of {listed(given)}" if given else ""
    cut = f" The {MOST_STRATA} largest groups are shown." if len(counts) > MOST_STRATA else ""
    st.caption(literal(f"If they are independent, the shares of {y} do not change with {x}{within}.{cut}"))


def _show_path(dag: Graph, outcome: Outcome, x: str, y: str, given: list[str]) -> None:
    path = outcome.path or []
    around = dag.ancestors([x, y, *given])
    if path:
        st.text(f"Open path: {dag.path_text(path)}")
    show_graph(
        dag.subgraph(around if len(around) <= 40 else {x, y, *given, *path}),
        "try-graph",
        node_marks={"tested": [x, y], "held fixed": given},
        edge_marks={"open path": list(pairwise(path))},
        height=340,
    )
