"""Allowing for a table's design: absorbing groups, and conditioning on the rows that came before."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from snapviz.data.design import Design, Grouping
from snapviz.data.limits import MIN_GROUPS, MIN_ROWS
from snapviz.data.table import Table
from snapviz.stats.features import standardised
from snapviz.stats.least_squares import regress

# A column varies within groups if they leave it as much variation as this many typical rows have.
VARYING_ROWS = 5
# Crossed groupings are taken out in turn until a sweep moves nothing by this many standard deviations.
SETTLED, MOST_SWEEPS = 1e-7, 200
ROWS_A_LAG = 10  # with fewer, a column is regressed on its own past alone

_independent: WeakKeyDictionary[Table, dict[tuple[str, ...], Table | None]] = WeakKeyDictionary()


def varies_within(group: Grouping, columns: np.ndarray) -> np.ndarray:
    return (group.within(columns) ** 2).sum(axis=0) > VARYING_ROWS * columns.var(axis=0)


def absorbable(table: Table, names: Iterable[str]) -> list[Grouping]:
    """Return the groupings within which all these columns vary, unless they are columns themselves."""
    groups = [group for group in table.design.groups if group.name not in table.names]
    columns = table.values[:, [table.index(name) for name in names]] if groups else table.values[:, :0]
    return [group for group in groups if varies_within(group, columns).all()]


def cluster_of(design: Design) -> Grouping | None:
    """The grouping by which errors are clustered and rows are resampled."""
    series = design.time.series if design.time and design.time.dependent else None
    return next(iter(design.groups), series if series and series.count >= MIN_GROUPS else None)


def within(groups: Sequence[Grouping], columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return what a level for each group of each grouping leaves of the columns (Gaure 2013)."""
    left, scales = columns, columns.std(axis=0)
    for _ in range(MOST_SWEEPS if len(groups) > 1 else 1):
        start = left
        for group in groups:
            left = group.within(left, weights)
        if (np.abs(left - start) <= SETTLED * scales).all():
            break
    return left


def earlier_rows(design: Design) -> np.ndarray | None:
    """Return the row just before each, or -1. None unless rows depend on it.

    With many series, clustering allows for any dependence, and costs no row. A gap of over twice the usual
    one starts a series afresh.
    """
    time = design.time
    if time is None or not time.dependent or (time.series and time.series.count >= MIN_GROUPS):
        return None
    before = time.previous()
    gaps = time.steps - time.steps[before]
    return (
        np.where(gaps <= max(1, 2 * np.median(gaps[before >= 0])), before, -1)
        if (before >= 0).any()
        else None
    )


def independent_rows(table: Table, targets: Iterable[str]) -> Table:
    """Return the table for the search: the same columns, in rows that are independent of each other.

    What groups share, and what the row before predicts, is taken out of amounts and of yes/no columns,
    which so become amounts. Linear relations among the columns stay as they were.
    """
    groups, time = absorbable(table, targets), table.design.time
    if not groups and not (time and time.dependent):
        return table
    known, key = _independent.setdefault(table, {}), tuple(group.name for group in groups)
    if key not in known:
        known[key] = _independent_rows(table, groups)
    return known[key] or table


def _independent_rows(table: Table, groups: list[Grouping]) -> Table | None:
    """None if too few rows are left. Kept under its own key, the table itself would never be freed."""
    # What holds within one condition must not leak into another's rows by a mean or a slope that they share.
    tried = table.design.experiments
    conditions = tried.codes if tried else np.zeros(table.rows, int)
    if tried:
        groups = [Grouping.of(group.name, group.codes * len(tried.sets) + conditions) for group in groups]
    changing = np.array([len(levels or ()) <= 2 for levels in table.levels])
    for group in groups:
        changing &= varies_within(group, table.values)
    values, rows, time = table.values.copy(order="F"), np.arange(table.rows), table.design.time
    values[:, changing] = within(groups, values[:, changing], np.ones(table.rows))
    if time and time.dependent:
        # A calendar is fixed by its own past, and stays as it is.
        moving = changing & ~np.isin(table.names, table.exogenous)
        before = time.previous()
        rows, changing, past = np.flatnonzero(before >= 0), changing if groups else moving, values[:, moving]
        for condition in np.unique(conditions[rows]):
            own = rows[conditions[rows] == condition]
            values[np.ix_(own, moving)] = _innovations(past[own], past[before[own]])
    if groups:
        finest = max(groups, key=lambda group: group.count)
        kept, values[np.ix_(rows, changing)] = _deviations(finest.codes[rows], values[np.ix_(rows, changing)])
        rows = rows[kept]
    if len(rows) < MIN_ROWS:
        return None
    levels = tuple(
        None if changed else levels for changed, levels in zip(changing, table.levels, strict=True)
    )
    return replace(table, values=values, levels=levels, design=Design(experiments=tried)).take(rows)


def _innovations(now: np.ndarray, past: np.ndarray) -> np.ndarray:
    """A vector autoregression's residuals have the graph of one moment (Swanson and Granger 1997)."""
    now, past = now - now.mean(axis=0), standardised(past)
    if ROWS_A_LAG * past.shape[1] <= len(past):
        return regress(past, now)[1]
    return now - past * (past * now).mean(axis=0)


def _deviations(codes: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's deviation from the earlier rows of its group (Helmert), and which rows have one.

    They have the same cross-products as deviations from the group's mean, but are independent.
    """
    order = np.argsort(codes, kind="stable")
    starts = np.searchsorted(codes[order], codes[order])
    counts = (np.arange(len(codes)) - starts)[:, None]
    sums = np.cumsum(columns[order], axis=0) - columns[order]
    deviations, kept = np.empty_like(columns), np.empty(len(codes), bool)
    deviations[order] = (columns[order] - (sums - sums[starts]) / counts.clip(1)) * np.sqrt(
        counts / (counts + 1)
    )
    kept[order] = counts[:, 0] > 0
    return kept, deviations
