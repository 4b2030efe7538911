"""How far to trust a run: the model check, and stability over random halves of the rows."""

from weakref import ref

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from snapviz.analysis.result import check_model
from snapviz.analysis.stability import FIRM, RESAMPLES, STATUSES, Stability, stability
from snapviz.api.run import Run
from snapviz.data.notices import Topic
from snapviz.experiments import tables
from snapviz.export.tables import STATUS_WORDS
from snapviz.graph.mixed import Graph
from snapviz.parallel import SHARED
from snapviz.ui.card.marks import show_check
from snapviz.ui.charts import BLUE, GREY, ORANGE, RED, chart_text, new_chart, show_chart
from snapviz.ui.effects.basis import Choices
from snapviz.ui.frames import show_frame
from snapviz.ui.jobs import Job, in_background
from snapviz.ui.player import show_graph
from snapviz.ui.widgets import choose_effect, literal, show_warnings
from snapviz.words import percent

SMALL_COLUMNS, SMALL_CELLS = 60, 200_000  # up to here, resampling starts by itself
OFTEN = 0.3  # an edge that the run lacks is drawn if this share of the halves have it
STATUS_LOOKS = dict(zip(STATUSES, [(BLUE, ""), (GREY, "."), (ORANGE, "/"), (RED, "x")], strict=True))


def show_model_check(run: Run) -> None:
    if run.table is None:
        st.caption("The oracle uses no rows, so there is nothing to check the graph against.")
        return
    show_check(check_model(run))


def show_stability(run: Run, page: Choices) -> None:
    if run.table is None:
        st.caption("The oracle uses no rows, so another sample would change nothing.")
        return
    small = len(run.table.names) <= SMALL_COLUMNS and run.table.values.size <= SMALL_CELLS
    if not (small and run.trace.test != "kernel") and st.session_state.get("resampled") != ref(run):
        st.button(
            f"Repeat the run on {RESAMPLES} random halves of the rows",
            on_click=lambda: st.session_state.update(resampled=ref(run)),
            icon=":material/replay:",
        )
        return
    index = _chosen_effect(run, page)

    def work(job: Job[Stability]) -> Stability:
        return stability(
            run, runner=SHARED, progress=job.report, cancel=job.cancel, partial=job.partial.append
        )

    if result := in_background("stability", run, work, lambda drafts: _draw(index, drafts[-1], draft=True)):
        _draw(index, result, draft=False)


def _chosen_effect(run: Run, page: Choices) -> int | None:
    """Start on the page's question, if the run answers it."""
    asked = [row for row in run.rows if ([row.treatment], row.outcome) == (page.treatments, page.outcome)]
    if not asked:
        st.caption("Stability covers the effects of one target on another, so not the question above.")
    return choose_effect("Stability of", run, asked[0] if asked else None)


def _draw(index: int | None, result: Stability, draft: bool) -> None:
    show_warnings(notice for notice in result.notices if notice.kind is Topic.FAILURE or not draft)
    reading = literal(result.headline if index is None or not result.resamples else result.reading(index))
    st.markdown(reading if draft else f"**{reading}**")
    if not result.resamples:
        return
    left, right = st.columns([3, 2], gap="medium")
    with left:
        _show_frequencies(result)
    if index is not None:
        with right:
            show_chart(_statuses(result, index), "Statuses of the effect", 130, "stability-status")
            if (share := result.same_sign(index)) >= 0:  # NaN if no half identifies it
                st.caption(f"Of the halves that identify it, {percent(share)} give it the same sign.")
            show_chart(_estimates(result, index), "Estimates from the halves", 290, "stability-spread")
    st.caption(
        "Percentages on the graph say how often an edge appears, in any direction; the table of edges has "
        "those that do not fit. Half the rows find fewer weak edges than all of them do, so expect low "
        "shares for those."
    )
    if not draft:
        views = {"Effects": tables.stable_effects, "Variables": tables.stable_nodes}
        views["Edges and their directions"] = tables.stable_edges
        for tab, table in zip(st.tabs(list(views)), views.values(), strict=True):
            with tab:
                show_frame(table(result), hide_index=True)


def _show_frequencies(result: Stability) -> None:
    """Draw the run's graph, and with it the edges that the halves often add."""
    graph, edges, nodes = result.run.graph, result.edges, result.nodes
    extra = edges[edges.in_run.isna() & (edges.present >= OFTEN)]
    pairs = list(zip(extra.a, extra.b, strict=True))
    arrows = [pair for pair, clear in zip(pairs, extra.forward > extra.present / 2, strict=True) if clear]
    drawn = Graph(
        {*graph.nodes, *extra.a, *extra.b},
        [*graph.directed, *arrows],
        {*graph.undirected, *pairs}.difference(arrows),
        graph.bidirected,
    )
    show_graph(
        drawn,
        "stability-graph",
        result.run.settings.targets,
        node_marks={
            f"kept in under {FIRM:.0%}": nodes.node[nodes.in_run & (nodes.kept < FIRM)],
            "kept only in halves": nodes.node[~nodes.in_run],
        },
        edge_marks={"only in halves": pairs},
        weights=dict(zip(zip(edges.a, edges.b, strict=True), edges.present, strict=True)),
        height=440,
    )


def _statuses(result: Stability, index: int) -> go.Figure:
    figure = new_chart()
    for status, (colour, pattern) in STATUS_LOOKS.items():
        if share := result.effects[status].iloc[index]:
            marker = {"color": colour, "pattern": {"shape": pattern, "fillmode": "overlay", "solidity": 0.15}}
            name = chart_text(f"{STATUS_WORDS[status]}, {percent(share)}")
            figure.add_bar(x=[share], y=[0], orientation="h", name=name, marker=marker, hoverinfo="skip")
    figure.update_xaxes(range=[0, 1], tickformat=".0%").update_yaxes(visible=False)
    return figure.update_layout(barmode="stack", showlegend=True, legend_traceorder="normal")


def _estimates(result: Stability, index: int) -> go.Figure:
    row, (values, weights) = result.run.rows[index], result.estimates(index)
    counts, edges = np.histogram(values, 30, weights=weights)
    figure = new_chart(f"Effect of {row.treatment} on {row.outcome}", "Halves")
    figure.add_bar(
        x=(edges[1:] + edges[:-1]) / 2,
        y=counts,
        marker_color=BLUE,
        name="in the halves",
        hovertemplate="%{y:.3~g} near %{x:.3~g}<extra></extra>",
    )
    figure.add_scatter(
        x=[x for value in row.possible for x in (value, value, None)],
        y=[0, counts.max() * 1.08, None] * len(row.possible),
        mode="lines",
        line={"color": ORANGE, "dash": "dash", "width": 2},
        name="with all rows",
        hoverinfo="x",
    )
    return figure.update_layout(bargap=0.08)
