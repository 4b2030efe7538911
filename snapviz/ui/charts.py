"""The look that all charts share."""

import html
import textwrap
from collections.abc import Mapping
from contextlib import nullcontext
from typing import Any

import plotly.graph_objects as go
import streamlit as st
from plotly.colors import hex_to_rgb

# Okabe and Ito's colours, which stay apart under colour blindness and show on light and dark.
BLUE, ORANGE, GREEN, PINK, SKY, RED = "#2b83c6", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"
GREY = "#8793a1"
COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, RED, GREY)
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "star", "triangle-down")
LABEL_LETTERS = 24  # longer labels at the side leave no room for the plot on a phone
AXIS_LETTERS = 32  # as many as fit on a phone, or beside a chart of the usual height
GLYPHS = "●■◆▲✖★▼"
DASHES = ("solid", "dash", "dot", "dashdot", "longdash", "longdashdot", "solid")


def chart_text(text: object) -> str:
    """Return what makes Plotly show `text` as it is, in titles, ticks, legends and hover labels.

    An axis of names also needs `type="category"`, or names that look like numbers become numbers.

    >>> chart_text("<b>age</b> %{x}")
    '&lt;b&gt;age&lt;/b&gt; &#37;{x}'
    """
    return html.escape(str(text), quote=False).replace("%", "&#37;").replace("$", "&#36;")


def series(index: int) -> dict[str, Any]:
    """Return the `line` and `marker` of a chart's nth scatter series, so that shape repeats colour."""
    index %= len(COLOURS)
    return {
        "line": {"color": COLOURS[index], "dash": DASHES[index], "width": 2},
        "marker": {"color": COLOURS[index], "symbol": SYMBOLS[index], "size": 8},
    }


def translucent(colour: str, opacity: float) -> str:
    """
    >>> translucent("#ff8000", 0.5)
    'rgba(255, 128, 0, 0.5)'
    """
    return f"rgba{(*hex_to_rgb(colour), opacity)}"


def show_legend(styles: Mapping[str, dict[str, Any]]) -> None:
    """One legend for several charts, of names and their `series`. As text, it wraps on a narrow screen."""
    entries = (
        f'<span><span style="color: {style["line"]["color"]}">'
        f"{GLYPHS[SYMBOLS.index(style['marker']['symbol'])]}</span> {html.escape(name)}</span>"
        for name, style in styles.items()
    )
    st.html(f'<div class="legend">{" ".join(entries)}</div>')


def new_chart(x: str = "", y: str = "", title: str = "") -> go.Figure:
    """Return an empty figure with these axis titles. They may hold users' text."""
    return go.Figure(
        layout={
            "meta": {"title": title},
            "xaxis": {"title": {"text": _wrapped(x)}, "automargin": True},
            "yaxis": {"title": {"text": _wrapped(y)}, "automargin": True},
            "colorway": COLOURS,
            "margin": {"l": 8, "r": 8, "t": 8 if title else 28, "b": 8},
            "legend": {
                "orientation": "h",
                "x": 0,
                "y": 0,
                "xref": "container",
                "yref": "container",
                "yanchor": "bottom",
            },
        }
    )


def _wrapped(title: str) -> str:
    return "<br>".join(map(chart_text, textwrap.wrap(title, AXIS_LETTERS)))


def show_chart(figure: go.Figure, alt: str, height: int = 320, key: str | None = None) -> None:
    """Draw a figure. `alt` says what it shows to someone who cannot see it."""
    if title := (figure.layout.meta or {}).get("title"):  # Plotly would cut it off, where text wraps
        st.html(f'<div class="chart-title">{html.escape(title)}</div>')
    with st.container(key=f"wide-{key or alt}") if _is_wide(figure) else nullcontext():
        st.plotly_chart(figure, height=height, key=key, alt=alt, config={"displayModeBar": False})


def _is_wide(figure: go.Figure) -> bool:
    labels = figure.layout.yaxis.ticktext
    longest = max((len(str(label)) for label in (() if labels is None else labels)), default=0)
    return longest > LABEL_LETTERS and figure.data[0].type != "heatmap"
