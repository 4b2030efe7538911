"""All columns as one matrix for linear algebra, with categories spread into indicators."""

from collections.abc import Iterable, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from snapviz.data.table import Levels, Table
from snapviz.stats.features import indicators
from snapviz.stats.levels import Coded, mean_products

# Beyond this many indicators their correlation matrix costs too much, and categories stay as codes.
MAX_INDICATORS = 3000

_known: WeakKeyDictionary[Table, tuple[np.ndarray, dict[str, list[int]]]] = WeakKeyDictionary()


def widths_of(levels: Sequence[Levels]) -> np.ndarray:
    """Return how many columns of the matrix each column takes."""
    widths = np.array([len(names) - 1 if names else 1 for names in levels], dtype=int)
    return widths if widths[widths > 1].sum() <= MAX_INDICATORS else np.ones_like(widths)


def expand(values: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """Return the matrix for these columns. If each takes one column of it, that is `values` itself."""
    if (widths == 1).all():
        return values
    matrix = np.empty((len(values), widths.sum()), order="F")
    for column, width, end in zip(values.T, widths, widths.cumsum(), strict=True):
        matrix[:, end - width : end] = column[:, None] if width == 1 else indicators(column, width + 1)
    return matrix


def expanded_moments(table: Table) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the matrix's means, scales and correlations, computing only those that the table lacks."""
    widths = widths_of(table.levels)
    spread = np.flatnonzero(widths > 1)
    if not len(spread):
        return table.means, table.scales, table.correlation
    owners = np.repeat(np.arange(len(widths)), widths)
    new = np.flatnonzero(widths[owners] > 1)
    means, scales = table.means[owners], table.scales[owners]
    categories = []
    for i in spread:
        codes, own = table.values[:, i].astype(np.intp), owners == i
        means[own] = shares = np.bincount(codes, minlength=widths[i] + 1)[1:] / table.rows
        varies = (shares > 0) & (shares < 1)
        scales[own] = np.where(varies, np.sqrt(shares * (1 - shares)), 1)
        centred = np.eye(widths[i] + 1)[:, 1:] - shares
        categories.append(Coded(codes, centred / scales[own]))
    among, across = mean_products(categories, table.values, table.means)
    across = (across / table.scales)[:, owners]
    np.fill_diagonal(among, 1)
    correlation = table.correlation[np.ix_(owners, owners)]
    correlation[new], correlation[:, new] = across, across.T
    correlation[np.ix_(new, new)] = among
    return means, scales, correlation


def terms_of(table: Table, names: Iterable[str]) -> list[int]:
    spans = moments_of(table)[1]
    return sorted(term for name in names for term in spans[name])


def moments_of(table: Table) -> tuple[np.ndarray, dict[str, list[int]]]:
    """Return the correlations of all numbers and indicators, and which of them stand for each column."""
    if table not in _known:
        ends = widths_of(table.levels).cumsum().tolist()
        spans = {name: list(range(a, b)) for name, a, b in zip(table.names, [0, *ends], ends, strict=False)}
        _known[table] = expanded_moments(table)[2], spans
    return _known[table]


def neighbourhoods(correlation: np.ndarray, rows: int) -> np.ndarray:
    """Return, for each column, itself and the few that correlate most with it, in rising order."""
    size = min(len(correlation), 13, rows // 4 + 1)
    nearest = np.empty((len(correlation), size), dtype=int)
    for start in range(0, len(correlation), 64):
        distance = -np.abs(correlation[start : start + 64], dtype=np.float32)
        np.fill_diagonal(distance[:, start:], -2)
        nearest[start : start + 64] = np.argpartition(distance, size - 1, axis=1)[:, :size]
    return np.sort(nearest, axis=1)
