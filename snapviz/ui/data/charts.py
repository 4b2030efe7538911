"""How each column's values are spread, and a heat map of correlations. Filled-in values are left out."""

import math
from collections.abc import Sequence

import numpy as np
import streamlit as st

from snapviz.data.table import Table
from snapviz.stats.features import standardised
from snapviz.stats.least_squares import scales_and_correlation
from snapviz.ui.charts import BLUE, GREEN, RED, chart_text, new_chart, show_chart
from snapviz.ui.widgets import choose_page, literal
from snapviz.words import counted, listed, number, short_names

ACROSS, ON_A_PAGE = 4, 12
MOST_BINS, OUTLINE_BINS = 40, 16

MOST_LINES = 40
MOST_WITH_NUMBERS = 20
SAMPLE_ROWS = 5000  # enough to rank categories by
# The middle is nearly clear, so that it suits light and dark.
SCALE = [(0, BLUE), (0.5, "rgba(135, 147, 161, 0.08)"), (1, RED)]


def show_distributions(table: Table, targets: tuple[str, ...]) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        sought = st.text_input(
            "Find columns",
            placeholder="Find columns",
            label_visibility="collapsed",
            icon=":material/search:",
            key="data-sought",
            width=260,
        )
        names = [name for name in table.names if sought.strip().casefold() in name.casefold()]
        st.caption(f"{counted(len(names), 'column')}, targets first. Heights count rows.", width="stretch")
        page = choose_page(len(names), ON_A_PAGE, "data-distributions")
    names = sorted(names, key=lambda name: name not in targets)[page]
    titles = short_names([table.label(name) for name in names], 30)
    for start in range(0, len(names), ACROSS):
        for column, name in zip(st.columns(ACROSS), names[start : start + ACROSS], strict=False):
            with column:
                show_distribution(table, name, height=195, title=titles[table.label(name)])


def show_distribution(table: Table, name: str, height: int, title: str = "") -> None:
    figure = new_chart(title=title)
    if levels := table.levels[table.index(name)]:
        places = list(range(len(levels)))
        figure.add_bar(
            x=places,
            y=_level_counts(table, name),
            marker_color=GREEN,
            customdata=list(map(chart_text, levels)),
            hovertemplate="%{customdata}: %{y:,} rows<extra></extra>",
        )
        figure.update_xaxes(tickvals=places, ticktext=_ticks(levels, 14))
    else:
        counts, edges = _histogram(_seen(table, name), MOST_BINS)
        figure.add_bar(
            x=(edges[:-1] + edges[1:]) / 2,
            y=counts,
            marker_color=BLUE,
            hovertemplate="Around %{x:.4~g}: %{y:,} rows<extra></extra>",
        )
    figure.update_layout(
        bargap=0.3 if levels else 0.06, margin_t=34 if title else 4, showlegend=False, dragmode=False
    )
    figure.update_yaxes(nticks=4)
    show_chart(
        figure, f"Distribution of {name}. {summary(table, name)}", height, f"spread-{table.index(name)}"
    )


def summary(table: Table, name: str) -> str:
    if levels := table.levels[table.index(name)]:
        return f"{counted(len(levels), 'level')}: {listed(levels, quote=True)}. The first is the reference."
    values = _seen(table, name)
    low, middle, high, mean = (number(value) for value in (*np.quantile(values, [0, 0.5, 1]), values.mean()))
    return (
        f"{'In logarithms, from' if name in table.logged else 'From'} {low} to {high}, with median {middle}, "
        f"mean {mean} and standard deviation {number(values.std(ddof=1))}."
    )


def outline(table: Table, name: str) -> list[int]:
    """Return a few counts that sketch the distribution."""
    if table.is_categorical(name):
        return _level_counts(table, name).tolist()
    return _histogram(_seen(table, name)[:: max(1, table.rows // 5000)], OUTLINE_BINS)[0].tolist()


def _ticks(texts: Sequence[str], most: int) -> list[str]:
    short = short_names(texts, most)
    return [chart_text(short[text]) for text in texts]


def _seen(table: Table, name: str) -> np.ndarray:
    position = table.index(name)
    values = table.values[:, position]
    return values if table.observed is None else values[table.observed[:, position]]


def _level_counts(table: Table, name: str) -> np.ndarray:
    return np.bincount(_seen(table, name).astype(int), minlength=len(table.levels[table.index(name)] or ()))


def _histogram(values: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers get bins of a whole width, or some bins would hold more of them than others."""
    bins = min(most, math.ceil(len(values) ** 0.5))
    low, high = values.min(), values.max()
    if (values == np.rint(values)).all() and max(-low, high) < 2**50:
        width = math.ceil((high - low + 1) / bins)
        return np.histogram(values, np.arange(low - 0.5, high + width, width))
    return np.histogram(values, np.linspace(low, high, bins + 1))


def show_correlations(table: Table, targets: tuple[str, ...]) -> None:
    centre = [name for name in targets if name in table.names]
    if sum(_lines(levels) for levels in table.levels) > MOST_LINES:
        centre = st.multiselect(
            "Show the columns closest to",
            table.names,
            centre,
            select_all=False,
            placeholder="Choose columns",
            wrap=True,
        )
    names = closest_columns(table, centre)
    labels, matrix = correlations(table, names)
    places = list(range(len(labels)))
    figure = new_chart()
    figure.add_heatmap(
        z=matrix.round(2),
        zmin=-1,
        zmax=1,
        colorscale=SCALE,
        xgap=1,
        ygap=1,
        texttemplate="%{z:.2f}" if len(labels) <= MOST_WITH_NUMBERS else None,
        textfont={"size": 11, "color": "#e5ebf2" if st.context.theme.type == "dark" else "#18222e"},
        customdata=[[f"{chart_text(a)}<br>{chart_text(b)}" for b in labels] for a in labels],
        hovertemplate="%{customdata}<br>r = %{z:.2f}<extra></extra>",
        colorbar={"orientation": "h", "thickness": 8, "len": 0.6, "outlinewidth": 0, "tickvals": [-1, 0, 1]},
    )
    ticks = _ticks(labels, 26)
    axis = {"tickvals": places, "ticktext": ticks, "showgrid": False, "zeroline": False, "tickfont_size": 11}
    figure.update_xaxes(**axis, tickangle=-45).update_yaxes(**axis, autorange="reversed")
    figure.update_layout(margin_t=4, showlegend=False, dragmode=False)
    height = min(max(200 + 36 * len(labels), 360), 680)
    chosen = f"closest to {literal(listed(centre))}" if centre else "that correlate most with the rest"
    st.caption(
        (
            f"The {len(names)} of {len(table.names):,} columns {chosen}. "
            if len(names) < len(table.names)
            else ""
        )
        + "Columns that move together lie together, in the same order across as down. Correlation is not an "
        "effect: a common cause can make one, or hide one."
    )
    show_chart(figure, f"Correlations among {listed(names)}", height, "correlations")


def closest_columns(table: Table, centre: Sequence[str]) -> list[str]:
    """Return `centre` and the columns that correlate most with any of it, as many as fit the map."""
    positions = [table.index(name) for name in centre]
    if positions:
        closeness = np.abs(table.correlation[positions]).max(axis=0)
        # The codes of three levels or more have no order, so their correlations say nothing.
        several = {i for i, levels in enumerate(table.levels) if _lines(levels) > 1}
        rows = slice(None, None, max(1, table.rows // SAMPLE_ROWS))
        around = standardised(np.hstack([_block(table, i, rows) for i in positions]))
        for i in range(len(table.names)) if several.intersection(positions) else several:
            closeness[i] = np.abs(around.T @ standardised(_block(table, i, rows))).max() / len(around)
        closeness[positions] = 2
    else:
        closeness = np.einsum("ij,ij->i", table.correlation, table.correlation)
    ranked = np.argsort(-closeness, kind="stable")
    fitting = np.cumsum([_lines(table.levels[i]) for i in ranked]) <= MOST_LINES
    return [table.names[i] for i in ranked[: max(1, fitting.sum())]]


def correlations(table: Table, names: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """Return labels and their matrix, alike ones together. A category has a line for each level."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    labels, blocks = [], []
    for name in sorted(names):
        levels = table.levels[table.index(name)]
        shown = levels[-_lines(levels) :] if levels else ()
        labels += [f"{name} = {level}" for level in shown] or [table.label(name)]
        blocks.append(_block(table, table.index(name), slice(None)))
    values = np.hstack(blocks)
    matrix = scales_and_correlation(values, values.mean(axis=0))[1]
    if len(labels) < 3:
        return labels, matrix
    distances = 1 - np.abs(matrix[np.triu_indices(len(labels), 1)])
    order = leaves_list(linkage(distances, "average", optimal_ordering=True))
    return [labels[i] for i in order], matrix[np.ix_(order, order)]


def _lines(levels: tuple[str, ...] | None) -> int:
    return len(levels) if levels and len(levels) > 2 else 1


def _block(table: Table, position: int, rows: slice) -> np.ndarray:
    column, lines = table.values[rows, position, None], _lines(table.levels[position])
    return column if lines == 1 else (column == np.arange(lines)).astype(float)
