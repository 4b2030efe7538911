"""A likelihood-ratio test for tables with both kinds of column, in which a category is one variable.

Where only continuous columns take part it is Fisher-z, and where only categories do it is G².
"""

import math
from typing import NamedTuple

import numpy as np

from snapviz.data.table import Table
from snapviz.independence.base import MARGINAL_STAGE, IndependenceTest, Outcome
from snapviz.independence.categorical import (
    Categorical,
    CategoricalState,
    Categories,
    categorical_p,
    fill_marginal,
)
from snapviz.independence.fisher_z import FisherZ, FisherZState, fisher_z_p, marginal_p
from snapviz.independence.numerics import add_scaled, centre, chi_square_p, dot, take_out
from snapviz.jit.kernels import jitable
from snapviz.progress import Progress
from snapviz.stats.least_squares import regress

ROWS_AT_ONCE = 8192
LEVELS_AT_ONCE = 512
ROWS_PER_TERM = 15  # for a cell to be a group by itself
ROWS_PER_DF = 5  # for there to be a test at all
KNOTS = (-1.2, -0.4, 0.4, 1.2)  # in standard deviations
MOST_CURVES = 3


class Columns(NamedTuple):
    values: np.ndarray  # columns × rows
    scales: np.ndarray
    categories: Categories


class Layout(NamedTuple):
    """Where the working matrix's vectors start: after the given continuous columns come curves, x and y."""

    curves: int
    x: int
    y: int
    end: int


class MixedState(NamedTuple):
    continuous: FisherZState
    categorical: CategoricalState
    columns: Columns


@jitable
def mixed_p(state: MixedState, x: int, y: int, given: np.ndarray) -> float:
    categories = _count_categories(state.categorical.data.levels, x, y, given)
    if categories == 0:
        return fisher_z_p(state.continuous, x, y, given)
    if categories == len(given) + 2:
        return categorical_p(state.categorical, x, y, given)
    statistic, df = stratified_statistic(state.columns, x, y, given)
    return chi_square_p(statistic, float(df)) if df > 0 else math.nan


@jitable
def _count_categories(levels: np.ndarray, x: int, y: int, given: np.ndarray) -> int:
    count = min(levels[x], 1) + min(levels[y], 1)
    for column in given:
        count += min(levels[column], 1)
    return count


class Mixed(IndependenceTest):
    name = "mixed"
    p_value = staticmethod(mixed_p)

    def __init__(self, table: Table) -> None:
        self.names = table.names
        self._continuous, self._categorical = FisherZ(table), Categorical(table)
        columns = Columns(np.ascontiguousarray(table.values.T), table.scales, self._categorical.state.data)
        self.state = MixedState(self._continuous.state, self._categorical.state, columns)
        self.cost = 2 + table.rows / 100
        # The mean of a constant column is not exact, and what it left would seem to be fully explained.
        first = table.values[0]
        self._means = np.where(np.isclose(table.means, first, rtol=1e-14, atol=0), first, table.means)

    def _all_pairs(self, progress: Progress) -> np.ndarray:
        out = marginal_p(self.state.continuous)
        fill_marginal(self.state.categorical, out, progress)
        levels = self.state.categorical.data.levels
        continuous, categorical = np.flatnonzero(levels == 0), np.flatnonzero(levels)
        batch = np.cumsum(levels[categorical]) // LEVELS_AT_ONCE
        for number in np.unique(batch):
            progress.update(MARGINAL_STAGE, number / (batch[-1] + 1))
            columns = categorical[batch == number]
            p = self._compare_means(columns, continuous)
            out[np.ix_(columns, continuous)], out[np.ix_(continuous, columns)] = p, p.T
        return out

    def _compare_means(self, categorical: np.ndarray, continuous: np.ndarray) -> np.ndarray:
        """Test each category against each continuous column, with the sums by level from a matrix product."""
        from scipy.special import chdtrc

        values, scales, data = self.state.columns
        rows, levels = values.shape[1], data.levels[categorical]
        starts = np.cumsum(levels) - levels
        column, code = np.repeat(categorical, levels), np.arange(levels.sum()) - np.repeat(starts, levels)
        sums, sizes, squares = np.zeros((len(code), len(continuous))), np.zeros((len(code), 1)), 0.0
        for start in range(0, rows, ROWS_AT_ONCE):
            block = slice(start, start + ROWS_AT_ONCE)
            indicators = (data.codes[column, block] == code[:, None]).astype(float)
            centred = values[continuous, block] - self._means[continuous, None]
            centred /= scales[continuous, None]
            sums += indicators @ centred.T
            sizes += indicators.sum(axis=1, keepdims=True)
            squares += np.einsum("ij,ij->i", centred, centred)
        df = np.add.reduceat(np.minimum(sizes, 1), starts) - 1
        with np.errstate(invalid="ignore"):
            explained = np.add.reduceat(sums**2 / np.maximum(sizes, 1), starts) / squares
        statistic = -(rows - df / 2 - 2) * np.log(np.maximum(1 - explained, 1e-300))
        return np.where((df > 0) & (rows - 1 >= ROWS_PER_DF * (df + 1)), chdtrc(df, statistic), np.nan)

    def _outcome(self, x: int, y: int, given: np.ndarray) -> Outcome:
        categories = _count_categories(self.state.categorical.data.levels, x, y, given)
        if categories == 0:
            return self._continuous._outcome(x, y, given)
        if categories == len(given) + 2:
            return self._categorical._outcome(x, y, given)
        statistic, df = stratified_statistic(self.state.columns, x, y, given)
        p = mixed_p(self.state, x, y, given)
        return Outcome(p, float(statistic), "χ²", int(df), self._residuals(x, y, given))

    def _residuals(self, x: int, y: int, given: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Take out each cell's means, and common slopes. A category is shown by its codes."""
        values, scales, data = self.state.columns
        is_category = data.levels[given] > 0
        slopes = given[~is_category]
        cell = np.unique(data.codes[given[is_category]].T, axis=0, return_inverse=True)[1]
        columns = [values[x], values[y], *(values[slopes] / scales[slopes, None])]
        centred = np.column_stack([v - (np.bincount(cell, v) / np.bincount(cell))[cell] for v in columns])
        left = regress(centred[:, 2:], centred[:, :2])[1]
        return left[:, 0], left[:, 1]


@jitable
def stratified_statistic(data: Columns, x: int, y: int, given: np.ndarray) -> tuple[float, int]:
    """Return the statistic and its degrees of freedom, which are 0 if the rows are too few to test."""
    levels = data.categories.levels
    if (levels[x], x) > (levels[y], y):
        x, y = y, x
    slopes = 0
    for column in given:
        slopes += 1 if levels[column] == 0 else 0
    x_width, y_width = max(1, levels[x] - 1), max(1, levels[y] - 1)
    x_start = slopes + (len(KNOTS) * min(slopes, x_width, MOST_CURVES) if levels[x] > 0 else 0)
    layout = Layout(slopes, x_start, x_start + x_width, x_start + x_width + y_width)

    order, bounds, large = sort_into_cells(
        data.categories, given, ROWS_PER_TERM * (slopes + 1 + x_width * y_width)
    )
    matrix = np.zeros((layout.end, len(order)))
    place = 0
    for column in given:
        if levels[column] == 0:
            _load(data, column, order, matrix[place : place + 1])
            place += 1
    _load(data, x, order, matrix[layout.x : layout.y])
    _load(data, y, order, matrix[layout.y : layout.end])

    cells = len(bounds) - 1
    statistic, df, spare = 0.0, 0, 0
    for first in range(min(large + 1, cells)):
        group = bounds[first : first + 2 if first < large else cells + 1]
        group_statistic, group_df, group_spare = _test_group(matrix, layout, group, levels[x] > 0)
        statistic, df, spare = statistic + group_statistic, df + group_df, spare + group_spare
    return statistic, (df if spare >= ROWS_PER_DF * (df + 1) else 0)


@jitable
def sort_into_cells(data: Categories, given: np.ndarray, enough: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the rows cell by cell, each cell's start, and how many (the first) have `enough` rows."""
    rows = data.codes.shape[1]
    cell, cells = np.zeros(rows, dtype=np.int64), 1
    for column in given:
        levels = data.levels[column]
        if levels > 0:  # split each cell, numbering only the parts that have rows
            numbers = np.zeros(cells * levels, dtype=np.int64)
            cells = 0
            for row in range(rows):
                part = cell[row] * levels + data.codes[column, row]
                if numbers[part] == 0:
                    cells += 1
                    numbers[part] = cells
                cell[row] = numbers[part] - 1
    sizes, free = np.zeros(cells, dtype=np.int64), np.zeros(cells, dtype=np.int64)
    for row in range(rows):
        sizes[cell[row]] += 1
    bounds, placed, large = np.zeros(cells + 1, dtype=np.int64), 0, 0
    for sweep in range(2):
        large = placed
        for c in range(cells):
            if (sizes[c] >= enough) == (sweep == 0):
                free[c] = bounds[placed]
                bounds[placed + 1] = bounds[placed] + sizes[c]
                placed += 1
    order = np.zeros(rows, dtype=np.int64)
    for row in range(rows):
        order[free[cell[row]]] = row
        free[cell[row]] += 1
    return order, bounds, large


@jitable
def _load(data: Columns, column: int, order: np.ndarray, block: np.ndarray) -> None:
    """Write the column in standard units, or an indicator for each of its levels but the first."""
    if data.categories.levels[column] == 0:
        values = data.values[column]
        scale = 1 / data.scales[column]
        for i in range(len(order)):
            block[0, i] = (values[order[i]] - values[0]) * scale
    else:
        codes = data.categories.codes[column]
        for level in range(len(block)):
            for i in range(len(order)):
                block[level, i] = 1.0 if codes[order[i]] == level + 1 else 0.0


@jitable
def _test_group(
    matrix: np.ndarray, layout: Layout, bounds: np.ndarray, categories: bool
) -> tuple[float, int, int]:
    """Return one group's statistic, its degrees of freedom, and the rows to spare after the regression."""
    start, stop, cells = bounds[0], bounds[-1], len(bounds) - 1
    _centre_cells(matrix, bounds)
    spare = stop - start - cells
    if layout.x > layout.curves:
        _add_curves(matrix, layout, start, stop)
        _centre_cells(matrix[layout.curves : layout.x], bounds)
    spare -= take_out(matrix, layout.x, start, stop)
    x_rank = take_out(matrix[layout.x : layout.y], layout.y - layout.x, start, stop)
    y_rank = take_out(matrix[layout.y :], layout.end - layout.y, start, stop)
    if x_rank * y_rank == 0 or spare < x_rank + y_rank + 2:
        return 0.0, 0, 0
    shared = 0.0  # the sum of squared canonical correlations; with a continuous x, its R²
    for i in range(layout.x, layout.y):
        for j in range(layout.y, layout.end):
            r = dot(matrix[i, start:stop], matrix[j, start:stop])
            shared += r * r
    if categories:  # the score form, as Pearson's χ² is of G²: indicators are far from Gaussian
        statistic = spare * shared
    else:  # the likelihood ratio, with Bartlett's correction
        statistic = -(spare - y_rank / 2 - 1) * math.log(max(1 - shared, 1e-300))
    if categories or cells > 1:
        statistic /= max(1.0, spare * _joint_spread(matrix, layout, bounds) / (x_rank * y_rank))
    return statistic, x_rank * y_rank, spare


@jitable
def _centre_cells(matrix: np.ndarray, bounds: np.ndarray) -> None:
    for vector in range(len(matrix)):
        for cell in range(len(bounds) - 1):
            centre(matrix[vector, bounds[cell] : bounds[cell + 1]])


@jitable
def _add_curves(matrix: np.ndarray, layout: Layout, start: int, stop: int) -> None:
    """Add hinges along the directions that predict x, since a category's probabilities are not linear.

    Without them, two categories with a strong continuous common cause would stay dependent given it.
    """
    take_out(matrix[: layout.curves], layout.curves, start, stop)
    for curve in range((layout.x - layout.curves) // len(KNOTS)):
        indicator, fitted = matrix[layout.y - 1 - curve, start:stop], np.zeros(stop - start)
        for slope in range(layout.curves):
            add_scaled(fitted, dot(matrix[slope, start:stop], indicator), matrix[slope, start:stop])
        spread = math.sqrt(dot(fitted, fitted) / len(fitted)) + 1e-12
        for k in range(len(KNOTS)):
            hinge = matrix[layout.curves + curve * len(KNOTS) + k, start:stop]
            for row in range(len(hinge)):
                hinge[row] = max(0.0, fitted[row] / spread - KNOTS[k])


@jitable
def _joint_spread(matrix: np.ndarray, layout: Layout, bounds: np.ndarray) -> float:
    """Sum the products of x's and y's squared residuals, for Rao and Scott's first-order correction.

    The statistic is too large by this factor when x and y are both most variable in the same rows.
    """
    start, stop = bounds[0], bounds[-1]
    squares = np.zeros((2, stop - start))
    for i in range(layout.x, layout.end):
        vector, total = matrix[i, start:stop], squares[0 if i < layout.y else 1]
        for row in range(len(total)):
            total[row] += vector[row] * vector[row]
    # Centring a cell of m rows leaves its residuals (m - 1) / m of their variance.
    free, shrunk = 0.0, 0.0
    for cell in range(len(bounds) - 1):
        m = bounds[cell + 1] - bounds[cell]
        free, shrunk = free + m - 1, shrunk + (m - 1) * (m - 1) / m
    return dot(squares[0], squares[1]) * free / shrunk
