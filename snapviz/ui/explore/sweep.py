"""How survivors, tests and effects change with k and α."""

from dataclasses import dataclass, replace
from itertools import product

import plotly.graph_objects as go
import streamlit as st

from snapviz.analysis.settings import Settings
from snapviz.api.opening import Dataset
from snapviz.api.run import Run, run_with
from snapviz.effects.rows import EffectRow
from snapviz.ui.charts import new_chart, series, show_chart, show_legend
from snapviz.ui.jobs import Job, in_background
from snapviz.ui.widgets import choose_effect, order_choices, order_text
from snapviz.ui.workspace import Workspace

ALPHAS = (0.001, 0.01, 0.05, 0.1)
TITLES = ("Variables that survive SNAP", "Tests run", "The effect, with 95% intervals")


@dataclass(frozen=True)
class Grid:
    orders: tuple[int | None, ...]
    alphas: tuple[float, ...]


@dataclass(frozen=True)
class Point:
    """The little that is kept of one run."""

    k: int | None
    alpha: float
    survivors: int
    tests: int
    effects: tuple[EffectRow, ...]


def show_sweep(workspace: Workspace, run: Run) -> None:
    dataset, settings = workspace.dataset, workspace.settings
    grid = Grid(order_choices(settings.k), tuple(sorted({settings.alpha, *(ALPHAS if run.table else ())})))
    effect = choose_effect("Effect of", run)

    def draw(points: list[Point]) -> None:
        with st.container(key="tiles-sweep", horizontal=True):
            for title, figure in zip(TITLES, _figures(points, grid, effect), strict=False):
                with st.container():
                    show_chart(figure, f"{title}, by k and α", 320, key=f"sweep-{title}")
        if len(grid.alphas) > 1:
            show_legend({f"α = {alpha:g}": series(index) for index, alpha in enumerate(grid.alphas)})

    key = workspace.token, replace(settings, k=0, alpha=ALPHAS[0]), grid
    if points := in_background(
        "sweep", key, lambda job: _sweep(dataset, settings, grid, job), draw, resumes=True
    ):
        draw(points)
        advice = " Turn off the audit, under More, to see how far the published answers move."
        st.caption(
            "An answer that holds across k and α does not hang on one borderline test."
            + advice * run.settings.audit
        )


def _sweep(dataset: Dataset, settings: Settings, grid: Grid, job: Job[list[Point]]) -> list[Point]:
    cells = list(product(grid.orders, grid.alphas))
    run = None
    for k, alpha in cells[len(job.partial) :]:
        job.progress.update(f"k = {order_text(k)}, α = {alpha:g}", len(job.partial) / len(cells))
        run = run_with(dataset.source, replace(settings, k=k, alpha=alpha), cancel=job.cancel, earlier=run)
        job.partial.append(Point(k, alpha, len(run.trace.survivors), run.trace.tests, run.rows))
    return job.partial


def _figures(points: list[Point], grid: Grid, effect: int | None) -> list[go.Figure]:
    figures = [new_chart(title=title) for title in (TITLES[:2] if effect is None else TITLES)]
    for index, alpha in enumerate(grid.alphas):
        line = [point for point in points if point.alpha == alpha]
        aside = (index - (len(grid.alphas) - 1) / 2) * 0.14  # so that equal values do not hide each other
        xs = [grid.orders.index(point.k) + aside for point in line]
        style = series(index) | {"name": f"α = {alpha:g}", "hovertemplate": "%{y:,.6~r}"}
        figures[0].add_scatter(x=xs, y=[point.survivors for point in line], **style)
        figures[1].add_scatter(x=xs, y=[point.tests for point in line], **style)
        if effect is not None:
            _add_effects(figures[2], xs, [point.effects[effect] for point in line], style)
    ticks = [f"k = {order_text(k)}" for k in grid.orders]
    for figure in figures:
        figure.update_xaxes(
            tickvals=list(range(len(ticks))), ticktext=ticks, range=[-0.5, len(ticks) - 0.5], zeroline=False
        )
        figure.update_yaxes(rangemode="tozero").update_layout(showlegend=False)
    return figures


def _add_effects(figure: go.Figure, xs: list[float], rows: list[EffectRow], style: dict) -> None:
    """Draw each interval as a line, and each value that the graph allows as a mark."""
    placed = list(zip(xs, rows, strict=True))
    intervals = [(x, end) for x, row in placed for end in (row.ci_low, row.ci_high, None)]
    values = [(x, value) for x, row in placed for value in row.possible]
    solid = style | {"line": style["line"] | {"dash": "solid"}}
    for mode, pairs in ("lines", intervals), ("markers", values):
        figure.add_scatter(x=[x for x, _ in pairs], y=[y for _, y in pairs], mode=mode, **solid)
