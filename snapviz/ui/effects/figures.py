"""The pictures of one effect: the graph with each part's role marked, and the data behind the estimate."""

from collections.abc import Iterable, Mapping
from itertools import pairwise

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from snapviz.data.table import Table
from snapviz.effects.estimate.estimator import DOUBLY_ROBUST
from snapviz.effects.identify.query import Verdict
from snapviz.effects.plots import cloud, level_means
from snapviz.effects.rows import If
from snapviz.explain.sentences import WHOSE
from snapviz.findings.contrast import arm_means
from snapviz.graph.edges import Edge
from snapviz.ui.charts import BLUE, GREY, ORANGE, chart_text, new_chart, show_chart
from snapviz.ui.effects.question import Effect
from snapviz.ui.player import show_graph
from snapviz.ui.widgets import literal
from snapviz.words import counted, listed, number

MOST_NODES = 20  # a larger graph is cut down to the variables that have a role
MOST_WITH_ROLES = 30  # and beyond this, to those next to the question
GRAPH_HEIGHT = 400
CONFOUNDING, NOT_CAUSAL = "confounding path", "path that is not causal"

HEIGHT = 370
SUPPOSED = {If.FIRST: "effect if the cause came first", If.EDGE: "effect if an edge was missed"}


def show_roles(effect: Effect) -> None:
    edges = {}
    if query := effect.query:
        taken = set(map(frozenset, query.causal_edges))
        confounding = tuple(edge for edge in query.confounding_edges if frozenset(edge) not in taken)
        name = CONFOUNDING if query.possibly_causal else NOT_CAUSAL
        edges = {name: confounding, "deciding edge": query.deciding_edges}
    used = effect.row.instrument
    given = used.covariates if used else effect.row.adjustment_set or ()
    _show(effect, "effect-graph", set(given).intersection(effect.basis.graph.nodes), edges)
    if unseen := sorted(set(given).difference(effect.basis.graph.nodes)):
        st.caption(literal(f"Dropped from the graph, but adjusted for too: {listed(unseen, most=12)}."))
    if query and query.status == "no_path" and effect.row.status == "identified":
        st.caption(
            "The graph has no causal path here, but it can miss a weak one, so the effect is estimated."
        )


def show_verdict(effect: Effect, covariates: Iterable[str], verdict: Verdict) -> None:
    _show(effect, "set-graph", covariates, {"path to blame": tuple(pairwise(verdict.path or ()))})


def _show(effect: Effect, key: str, given: Iterable[str], edges: Mapping[str, tuple[Edge, ...]]) -> None:
    query, graph = effect.query, effect.basis.graph
    ends = {*effect.treatments, effect.row.outcome}
    mediators = query.causal_nodes - ends if query else frozenset()
    forbidden = (query and query.forbidden) or frozenset()
    maybe = "possible " if query and query.offending_path else ""
    instruments = set(used.names if (used := effect.row.instrument) else ()).intersection(graph.nodes)
    nodes = {
        f"{maybe}mediator (forbidden)": mediators,
        "adjusted for": set(given),
        "forbidden": forbidden - mediators - ends,
        "instrument": instruments,
    }
    edges = {f"{maybe}causal path": query.causal_edges if query else (), **edges}
    if len(graph.nodes) > MOST_NODES:
        on_edges = {name: {node for edge in marked for node in edge} for name, marked in edges.items()}
        # In a dense graph nearly everything is adjusted for, and lies on some back-door path.
        many = [set(given), on_edges.pop(CONFOUNDING, set()) | on_edges.pop(NOT_CAUSAL, set())]
        shown = ends.union(mediators, instruments, *on_edges.values(), *map(graph.neighbours, ends))
        for more in many:
            shown |= more if len(shown | more) <= MOST_WITH_ROLES else set()
        graph = graph.subgraph(shown)
    show_graph(
        graph,
        key,
        (effect.row.treatment, effect.row.outcome, *effect.row.held_fixed),
        nodes,
        edges,
        height=GRAPH_HEIGHT,
    )
    if graph is not effect.basis.graph:
        st.caption(
            f"The {len(graph.nodes):,} of {len(effect.basis.graph.nodes):,} variables nearest the question."
        )


def show_data(effect: Effect, table: Table) -> None:
    """For a row that has an adjustment set, or no causal path, in which case nothing is taken out."""
    row = effect.row
    given = (*(row.adjustment_set or ()), *row.held_fixed) if row.status != "no_path" else ()
    draw = _means if table.is_categorical(row.treatment) else _partial_regression
    figure, caption = draw(effect, table, given)
    show_chart(figure.update_layout(showlegend=True, margin_t=8), caption, HEIGHT, "effect-data")
    st.caption(caption)


def _partial_regression(effect: Effect, table: Table, given: tuple[str, ...]) -> tuple[go.Figure, str]:
    row = effect.row
    x, y, rows = cloud(table, row, given, effect.basis.learner)
    note = "adjusted" if given else "centred"
    figure = new_chart(f"{effect.treatment_text}, {note}", f"{effect.outcome_text}, {note}")
    grouped = table.is_categorical(row.outcome)
    marker = {"color": GREY, "size": 9 if grouped else 4, "opacity": 0.9 if grouped else 0.45}
    figure.add_scatter(x=x, y=y, mode="markers", marker=marker, showlegend=False, hoverinfo="skip")
    ends = np.array([x.min(), x.max()])
    other = row.reading(If.FIRST) or row.reading(If.EDGE)
    for name, slope, line in (
        (
            *((SUPPOSED[other.supposing], other.estimate) if other else ("effect", row.possible[0])),
            {"color": BLUE, "width": 3},
        ),
        ("unadjusted", row.unadjusted or 0, {"color": ORANGE, "width": 2, "dash": "dash"}),
    ):
        name = f"{name}, slope {number(slope)}"
        figure.add_scatter(x=ends, y=slope * ends, mode="lines", line=line, name=name, hoverinfo="skip")
    what = (
        "Partial regression: each axis shows what the covariates leave unexplained."
        if given
        else "The data as they are, around their means."
    )
    if given and row.model == DOUBLY_ROBUST:
        what += (
            " The effect's line is the answer, whose model is richer, so it need not fit these points best."
        )
    if grouped:
        what += f" Each point is the mean of about {counted(rows // len(x), 'row')}."
    elif len(x) < rows:
        what += f" {len(x):,} of {rows:,} rows are drawn, at random; the lines use all."
    return figure.update_xaxes(zeroline=False).update_yaxes(zeroline=False), what


def _means(effect: Effect, table: Table, given: tuple[str, ...]) -> tuple[go.Figure, str]:
    levels, observed, adjusted = level_means(table, effect.row, given, effect.basis.learner)
    if (study := effect.study) and not study.refusal:  # as under How much
        joint, weights = arm_means(study)
        adjusted = weights @ joint.values
    figure = new_chart(effect.treatment_text, effect.outcome_text)
    whose = WHOSE.get(effect.row.among)
    bars = {"as observed": (observed, GREY)}
    if given:
        bars[f"adjusted, among {whose}" if whose else "adjusted"] = adjusted, BLUE
    for name, (means, colour) in bars.items():
        figure.add_bar(
            x=list(map(chart_text, levels)),
            y=means,
            name=name,
            marker_color=colour,
            text=list(map(number, means)),
            textposition="outside",
            cliponaxis=False,
            hoverinfo="skip",
        )
    figure.update_xaxes(type="category").update_layout(bargap=0.45, bargroupgap=0.08)
    what = "The outcome's mean at each level of the treatment."
    if given:
        what += (
            f" The adjusted means are those that {whose or 'everyone'} would have, and differ by the effect."
        )
    return figure, what
