"""The evidence that like was compared with like: each arm's propensities, and the covariates' balance."""

from collections.abc import Iterator

import plotly.graph_objects as go
import streamlit as st

from snapviz.checks.overlap import BALANCED, Overlap
from snapviz.checks.readings import open_timings
from snapviz.effects.rows import EffectRow, If
from snapviz.explain.sentences import WHOSE
from snapviz.ui.charts import BLUE, GREY, ORANGE, chart_text, new_chart, show_chart
from snapviz.ui.widgets import literal
from snapviz.words import listed, percent

MOST_COVARIATES = 10
LINE_HEIGHT, FRAME_HEIGHT = 19, 100


def show_overlap(overlap: Overlap, row: EffectRow, asked: str) -> None:
    count = len(overlap.balance)
    worth = listed(
        f"{rows:,.0f} rows where {row.treatment} is {level}" for level, rows in overlap.effective_rows.items()
    )
    verdict, *rest = _findings(overlap, row, asked)
    rest.append(f"The weighted groups are worth {worth}.")
    st.markdown(f"**{literal(verdict)}** {literal(' '.join(rest))}")
    show_chart(_propensities(overlap, row), "Propensities in each group", 190, "propensities")
    height = FRAME_HEIGHT + LINE_HEIGHT * min(count, MOST_COVARIATES)
    show_chart(_balance(overlap), "Balance before and after weighting", height, "balance")
    some = f" These are the {MOST_COVARIATES} least alike of {count:,}." * (count > MOST_COVARIATES)
    st.caption(f"Gaps are in standard deviations. The outcome's model can bridge those in the band.{some}")


def _findings(overlap: Overlap, row: EffectRow, asked: str) -> Iterator[str]:
    """Whatever speaks against the comparison comes first."""
    if apart := overlap.unbalanced:
        yield f"Even after weighting, the groups differ in {listed(apart)}."
    elif overlap.poor:
        yield f"{percent(overlap.unmatched)} of the rows have no match, so their effect is extrapolated."
    if overlap.among != asked:
        yield f"Too many rows have no match to average over {WHOSE.get(asked, 'everyone')}."
    if left_out := open_timings(row, (If.BEFORE,)):
        yield f"The groups may still differ in {listed(left_out)}, taken to have come after {row.treatment}."
    if not overlap.poor:
        yield "After weighting, the groups are alike in all that was adjusted for."
    yield f"The average is over {WHOSE.get(overlap.among, 'everyone')}."


def _propensities(overlap: Overlap, row: EffectRow) -> go.Figure:
    bins, (first, *others) = overlap.propensities, overlap.effective_rows
    figure = new_chart("Chance of treatment (propensity)", "Share of group")
    arms = {"untreated": (first, ORANGE, "/"), "treated": (" or ".join(others), BLUE, "")}
    for arm, (levels, colour, pattern) in arms.items():
        figure.add_bar(
            x=(bins.low + bins.high) / 2,
            y=bins[arm] / bins[arm].sum(),
            customdata=bins[arm],
            name=chart_text(f"{arm}: {row.treatment} is {levels}"),
            marker={"color": colour, "pattern": {"shape": pattern, "fillmode": "overlay", "size": 5}},
            hovertemplate="%{customdata:,} rows<extra></extra>",
        )
    figure.update_xaxes(range=[0, 1], tickformat=".0%").update_yaxes(tickformat=".0%")
    return figure.update_layout(margin_t=4)


def _balance(overlap: Overlap) -> go.Figure:
    """Those that stay unbalanced are always shown."""
    balance = overlap.balance
    order = balance.covariate.isin(overlap.unbalanced).sort_values(ascending=False, kind="stable").index
    shown = balance.loc[order[:MOST_COVARIATES]]
    figure = new_chart("Gap between the groups (balance)")
    for when, colour, symbol in ("before", GREY, "circle-open"), ("after", BLUE, "diamond"):
        figure.add_scatter(
            x=shown[when],
            y=list(map(chart_text, shown.covariate)),
            mode="markers",
            name=f"{when} weighting",
            marker={"color": colour, "symbol": symbol, "size": 9, "line_width": 2 * (when == "before")},
            hovertemplate="%{x:.2f}",
        )
    figure.add_vrect(-BALANCED, BALANCED, fillcolor=GREY, opacity=0.15, line_width=0, layer="below")
    figure.update_xaxes(zeroline=True, zerolinecolor=GREY)
    figure.update_yaxes(type="category", range=[len(shown) - 0.4, -0.6], dtick=1)
    return figure.update_layout(margin_t=4)
