"""How survivors, tests and effects change with k and α."""

from dataclasses import dataclass, replace
from itertools import product

import plotly.graph_objects as go
import streamlit as st

from snapviz.analysis.settings import Settings
from snapviz.api.opening import Dataset
from snapviz.api.run import Run, run_with
from snapviz.effects.rows import EffectRow
from snapviz.ui.charts import new_chart, series, show_chart
from snapviz.ui.jobs import Job, in_background
from snapviz.ui.sidebar import order_choices, order_text
from snapviz.ui.widgets import choose_effect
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

    def draw(points: list[Point], stage: str = "partial") -> None:
        figure = _figure(points, grid, effect)
        show_chart(figure, "Survivors, tests and effects by k and α", 360, key=f"sweep-{stage}-{len(points)}")

    key = workspace.token, replace(settings, k=0, alpha=ALPHAS[0]), grid
    if points := in_background("sweep", key, lambda job: _sweep(dataset, settings, grid, job), draw):
        draw(points, "finished")
        advice = " Turn off the audit, under More, to see how far the published answers move."
        st.caption(
            "An answer that holds across k and α does not hang on one borderline test."
            + advice * run.settings.audit
        )


def _sweep(dataset: Dataset, settings: Settings, grid: Grid, job: Job[list[Point]]) -> list[Point]:
    cells = list(product(grid.orders, grid.alphas))
    for done, (k, alpha) in enumerate(cells):
        job.progress.update(f"k = {order_text(k)}, α = {alpha:g}", done / len(cells))
        run = run_with(dataset.source, replace(settings, k=k, alpha=alpha), cancel=job.cancel)
        job.partial.append(Point(k, alpha, len(run.trace.survivors), run.trace.tests, run.rows))
    return job.partial


def _figure(points: list[Point], grid: Grid, effect: int | None) -> go.Figure:
    titles = TITLES[:2] if effect is None else TITLES
    figure = new_chart().set_subplots(1, len(titles), subplot_titles=titles, horizontal_spacing=0.07)
    for index, alpha in enumerate(grid.alphas):
        line = [point for point in points if point.alpha == alpha]
        aside = (index - (len(grid.alphas) - 1) / 2) * 0.14  # so that equal values do not hide each other
        xs = [grid.orders.index(point.k) + aside for point in line]
        style = series(index) | {"name": f"α = {alpha:g}", "legendgroup": alpha, "row": 1}
        style["hovertemplate"] = "%{y:,.6~r}"
        figure.add_scatter(x=xs, y=[point.survivors for point in line], col=1, **style)
        style["showlegend"] = False
        figure.add_scatter(x=xs, y=[point.tests for point in line], col=2, **style)
        if effect is not None:
            _add_effects(figure, xs, [point.effects[effect] for point in line], style | {"col": 3})
    ticks = [f"k = {order_text(k)}" for k in grid.orders]
    figure.update_xaxes(
        tickvals=list(range(len(ticks))), ticktext=ticks, range=[-0.5, len(ticks) - 0.5], zeroline=False
    )
    figure.update_yaxes(rangemode="tozero").update_annotations(font={"size": 15, "weight": 600})
    return figure.update_layout(showlegend=len(grid.alphas) > 1)


def _add_effects(figure: go.Figure, xs: list[float], rows: list[EffectRow], style: dict) -> None:
    """Draw each interval as a line, and each value that the graph allows as a mark."""
    placed = list(zip(xs, rows, strict=True))
    intervals = [(x, end) for x, row in placed for end in (row.ci_low, row.ci_high, None)]
    values = [(x, value) for x, row in placed for value in row.possible]
    solid = style | {"line": style["line"] | {"dash": "solid"}}
    for mode, pairs in ("lines", intervals), ("markers", values):
        figure.add_scatter(x=[x for x, _ in pairs], y=[y for _, y in pairs], mode=mode, **solid)
