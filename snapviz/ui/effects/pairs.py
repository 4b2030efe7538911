"""Several effects at once: a forest plot, a table with readings, and the CSV."""

import textwrap
from collections.abc import Callable, Sequence

import plotly.graph_objects as go
import streamlit as st

from snapviz.api.run import Run
from snapviz.checks.readings import interval_note
from snapviz.data.table import Table
from snapviz.effects.rows import EffectRow, If, standardised, to_frame
from snapviz.explain.sentences import WHOSE, sentence, untold_doubt
from snapviz.export.tables import readable_effects, to_csv
from snapviz.ui.charts import BLUE, GREY, ORANGE, PINK, RED, chart_text, new_chart, show_chart
from snapviz.ui.frames import show_table
from snapviz.ui.widgets import download
from snapviz.words import number, short_names

ROWS_A_PAGE = 20
IN_THE_READING = ["Status", "Adjusting for", "Contrast", "Of", "On"]

LABEL_WIDTH, ROW_HEIGHT, FRAME_HEIGHT = 46, 34, 120
LOOKS = {
    "identified": ("effect, with 95% interval", BLUE, "circle"),
    "no_path": ("no causal path", GREY, "square"),
    "not_identified": ("possible values", ORANGE, "diamond"),
    "conflict": ("edges conflict", RED, "triangle-up"),
    "invalid_set": ("set not valid", RED, "triangle-up"),
}


def show_pairs(rows: Sequence[EffectRow], table: Table | None, key: str, run: Run | None = None) -> None:
    """With the `run`, a reading also tells the shape of an effect that is not straight."""
    if not rows:
        st.info("A pair needs a cause and an outcome. Choose both in the sidebar.")
        return
    rows = sorted(rows, key=lambda row: (row.status == "no_path", row.status == "no_path" and not row.doubt))
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        standard = st.toggle(
            "Standardised units",
            key=f"{key}-standardised",
            persist_state="session",
            disabled=table is None,
            help="Measure continuous variables in standard deviations (SD), so that effects can be "
            "compared. The readings stay in the data's units.",
        )
        shown = _chosen_page(len(rows), key)
        scaled = [standardised(row, table) for row in rows] if standard and table else rows
        name = "effects.csv" if scaled is rows else "effects-standardised.csv"
        download("CSV", lambda: effects_csv(rows, scaled, table), name, "text/csv", key=f"{key}-csv")
    labels = [_label(row) for row in scaled[shown]]
    if table is not None:
        axis = (
            "Effect, in standard deviations or in probability" if standard else "Effect, in the data's units"
        )
        short = short_names(name for row in rows for name in (row.treatment, row.outcome))
        ticks = [_label(row, short.__getitem__) for row in scaled[shown]]
        show_forest(ticks, scaled[shown], axis, f"{key}-forest", unadjusted=True)
    frame = readable_effects(scaled[shown]).drop(columns=IN_THE_READING, errors="ignore")
    frame.insert(0, "Pair", labels)
    told = [run.with_shape(row, sentence(row, table)) if run else sentence(row, table) for row in rows[shown]]
    frame["Reading"] = [
        f"{text} {untold_doubt(row)}".strip() for text, row in zip(told, rows[shown], strict=True)
    ]
    show_table(frame)
    if note := interval_note(rows[shown]):
        st.caption(note)


def effects_csv(rows: Sequence[EffectRow], scaled: Sequence[EffectRow], table: Table | None) -> str:
    """Return the numbers of `scaled`, with readings in the data's units."""
    units = (
        "the data's own" if scaled is rows else "standardised: continuous variables in standard deviations"
    )
    frame = to_frame(scaled).assign(reading=[sentence(row, table) for row in rows])
    frame.insert(3, "units", units)
    return to_csv(frame)


def _label(row: EffectRow, named: Callable[[str], str] = str) -> str:
    contrast = row.contrast.removeprefix("per unit").removeprefix("per SD").removeprefix(", ")
    return f"{named(row.treatment)} on {named(row.outcome)}" + (f": {contrast}" if contrast else "")


def _chosen_page(count: int, key: str) -> slice:
    start = 0
    if count > ROWS_A_PAGE:
        start = st.selectbox(
            "Effects shown",
            range(0, count, ROWS_A_PAGE),
            format_func=lambda first: f"{first + 1} to {min(first + ROWS_A_PAGE, count)} of {count:,}",
            key=f"{key}-page-{count}",
            label_visibility="collapsed",
            width=180,
        )
    return slice(start, start + ROWS_A_PAGE)


def show_forest(
    labels: Sequence[str], rows: Sequence[EffectRow], axis: str, key: str, unadjusted: bool = False
) -> None:
    """Draw a line for each row, which must have numbers."""
    figure = new_chart(axis)
    kinds = [(row.status, bool(row.doubt) and row.status != "invalid_set") for row in rows]
    for kind in dict.fromkeys(kinds):
        _add_rows(figure, {i: row for i, row in enumerate(rows) if kinds[i] == kind}, *kind)
    _add_readings(figure, rows)
    if unadjusted:
        figure.add_scatter(
            x=[row.unadjusted for row in rows],
            y=[place + 0.25 for place in range(len(rows))],
            mode="markers",
            name="unadjusted",
            marker={"symbol": "x-thin", "size": 8, "line": {"color": GREY, "width": 2}},
            hovertemplate="unadjusted: %{x:.3~g}<extra></extra>",
        )
        figure.update_xaxes(rangemode="tozero")
    labels = [
        label + (f", among {WHOSE[row.among]}" if row.among in WHOSE else "")
        for label, row in zip(labels, rows, strict=True)
    ]
    short = short_names(labels, 2 * LABEL_WIDTH - 10)
    ticks = ["<br>".join(map(chart_text, textwrap.wrap(short[label], LABEL_WIDTH))) for label in labels]
    figure.update_yaxes(
        tickvals=list(range(len(rows))), ticktext=ticks, range=[len(rows) - 0.4, -0.6], zeroline=False
    )
    figure.update_xaxes(showgrid=True, zeroline=True, zerolinecolor=GREY)
    figure.update_layout(showlegend=True, margin_t=8)
    show_chart(figure, f"Forest plot. {axis}", FRAME_HEIGHT + ROW_HEIGHT * len(rows), key)


def _add_readings(figure: go.Figure, rows: Sequence[EffectRow]) -> None:
    """Mark the other values that an interval was stretched to cover."""
    others = [
        (other, place)
        for place, row in enumerate(rows)
        for other in row.readings
        if other.supposing is not If.OPTIMAL
    ]
    if others:
        figure.add_scatter(
            x=[other.estimate for other, _ in others],
            y=[place for _, place in others],
            mode="markers",
            name="if the graph is read another way",
            marker={"symbol": "star-diamond", "size": 10, "color": PINK},
            hovertemplate="%{x:.3~g}<extra></extra>",
        )


def _add_rows(figure: go.Figure, rows: dict[int, EffectRow], status: str, in_doubt: bool) -> None:
    name, colour, symbol = LOOKS[status]
    figure.add_scatter(
        x=[x for row in rows.values() for x in (row.ci_low, row.ci_high, None)],
        y=[y for place in rows for y in (place, place, None)],
        mode="lines+markers",
        marker={"symbol": "line-ns", "size": 7, "line": {"color": colour, "width": 1.5}},
        line={"color": colour, "width": 2.5, "dash": "dot" if in_doubt else "solid"},
        showlegend=False,
        hoverinfo="skip",
    )
    points = [(value, place, row) for place, row in rows.items() for value in row.possible]
    figure.add_scatter(
        x=[value for value, _, _ in points],
        y=[place for _, place, _ in points],
        text=[
            f"{number(v)} ({number(row.ci_low or 0)} to {number(row.ci_high or 0)})" for v, _, row in points
        ],
        mode="markers",
        name=f"{name.split(',')[0]}, in doubt" if in_doubt else name,
        marker={
            "color": colour,
            "size": 9,
            "symbol": symbol + "-open" * in_doubt,
            "line_width": 2 * in_doubt,
        },
        hoverinfo="text",
    )
