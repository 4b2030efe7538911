"""Whether two columns are among many that share a few unmeasured factors, as survey items do.

Factors are fitted to the columns that are most related to the two, leaving those two out. They count as
shared if, for each of the two, they score better than any choice of the columns themselves, as they do not
where the common cause is measured. The more that those columns say beyond the factors, as measured causes do,
the larger that lead must be.
"""

import math
from typing import NamedTuple

import numpy as np

from snapviz.data.table import Table
from snapviz.graph.mixed import Graph
from snapviz.search.audit.linear import on_all_rows
from snapviz.search.audit.scorer import Scorer
from snapviz.search.audit.scores import family_worth, markov_blanket
from snapviz.stats.least_squares import ROUNDING, LeastSquares
from snapviz.stats.levels import mean_products

FEWEST_ITEMS, MOST_ITEMS, MOST_FACTORS = 3, 30, 6
RELIABLE = 1 / 3  # the least share of a factor's variance that the items must show
STEPS = 5  # of the fit, which starts close
MISFIT_EDGES = 5  # the lead that is needed if the items explain as much again as the factors do


class Factors(NamedTuple):
    items: tuple[str, ...]  # the most related first
    # For each of the two, the other's slope on it given the factors, and the slope's standard error.
    # They are in standard deviations, and 0 if the factors leave nothing of it.
    slopes: dict[str, tuple[float, float]]


def shared_factors(table: Table, dag: Graph, x: str, y: str) -> Factors | None:
    """`dag` is the best graph without hidden causes. The order of the two does not matter."""
    # A column whose edges all surely point away from it may be a factor, but does not measure one.
    if any(not dag.parents(end) and not dag.cpdag().siblings(end) for end in (x, y)):
        return None
    scorer, rows, ends = Scorer(table), table.rows, [table.index(x), table.index(y)]
    groups = set(filter(table.is_nominal, table.names))
    related = np.abs(table.correlation[ends]).max(axis=0).round(9)
    related[[*ends, *map(table.index, groups)]] = 0
    nearest = np.argsort(-related, kind="stable")[: min(MOST_ITEMS, scorer.most_parents)]
    items = nearest[rows * related[nearest] ** 2 > scorer.edge_penalty].tolist()
    if len(items) < FEWEST_ITEMS or groups & {x, y}:
        return None
    groups &= dag.neighbours(x) | dag.neighbours(y)
    size, (scales, whole) = len(items), _within(table, [*items, *ends], sorted(groups))
    among, cross = whole[:size, :size], whole[:size, size:]
    if (solver := LeastSquares(among)).rank < size:
        return None
    explained, best, most = (solver.slopes(cross) * cross).sum(axis=0), None, 0.0
    for count in range(1, min(MOST_FACTORS, (size + 1) // 2) + 1):
        loadings = _loadings(among, 1 / solver.precision.diagonal(), count)
        weights = solver.slopes(loadings)
        if np.linalg.eigvalsh(weights.T @ loadings)[0] < RELIABLE:
            break
        sharpness = LeastSquares(weights.T @ loadings)
        scores = weights @ sharpness.whitener  # uncorrelated, and with unit variance
        carried, spare = ((scores.T @ cross) ** 2).sum(axis=0), size - count
        chance = (1 - explained) * (spare + 2 * math.sqrt(2 * spare)) / (rows - size)
        own = sharpness.slopes(weights.T @ cross)  # the two columns' loadings
        left = whole[size:, size:] - own.T @ own
        misfit = max(((explained - carried - chance) / carried.clip(ROUNDING)).max(), 1e-6)
        if left.diagonal().min() <= 0:
            continue
        needed = max(most, MISFIT_EDGES * misfit * scorer.edge_penalty)
        gain = _gain(whole, scores, size, scorer)
        if gain > needed and (gain := min(gain, _gain(whole, scores, size + 1, scorer))) > needed:
            spread = left.diagonal() + (own * (sharpness.slopes(own) - own)).sum(axis=0)
            error = math.sqrt(spread.clip(0).prod() / (rows - size))
            units = scales[[-1, -2]] / scales[-2:] / left.diagonal() * (left.diagonal() > 2 * error)
            slopes = {end: (left[0, 1] * unit, error * unit) for end, unit in zip((x, y), units, strict=True)}
            best, most = Factors(tuple(table.names[i] for i in items), slopes), gain
    return best


def _within(table: Table, columns: list[int], groups: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The columns' scales and correlations within recorded groups, which would pass for factors."""
    if not groups:
        return np.ones(len(columns)), table.correlation[np.ix_(columns, columns)]
    among, across = mean_products(
        [table.coded(name) for name in groups], table.values[:, columns], table.means[columns]
    )
    explained = LeastSquares(among).whitener.T @ across / table.scales[columns]
    left = table.correlation[np.ix_(columns, columns)] - explained.T @ explained
    scales = np.sqrt(left.diagonal().clip(ROUNDING))
    return scales, left / np.outer(scales, scales)


def _loadings(correlation: np.ndarray, unique: np.ndarray, count: int) -> np.ndarray:
    """Lawley's steps towards maximum likelihood, from each column's unique variance."""
    for _ in range(STEPS):
        scale = np.sqrt(unique)
        sizes, axes = np.linalg.eigh(correlation / np.outer(scale, scale))
        loadings = scale[:, None] * axes[:, -count:] * np.sqrt((sizes[-count:] - 1).clip(0))
        unique = (1 - (loadings**2).sum(axis=1)).clip(math.sqrt(ROUNDING))
    return loadings


def _gain(whole: np.ndarray, scores: np.ndarray, end: int, scorer: Scorer) -> float:
    """How much better a column is predicted if the items' common parts may be chosen, beside the columns.

    Each costs an edge. A free blend of the factors would be a cheap way to join a few measured neighbours.
    """
    along, size = scores.T @ whole[: len(scores)], len(whole)
    common = along[:, : len(scores)] / np.linalg.norm(along[:, : len(scores)], axis=0).clip(ROUNDING)
    both = np.block([[whole, along.T @ common], [common.T @ along, common.T @ common]])
    score = on_all_rows(both, scorer.table.rows, scorer.edge_penalty, len(both))
    # Where columns nearly cancel, only going back from all of them finds the best choice.
    others = np.delete(np.arange(size), end)
    needed = others[np.array(family_worth(score, end, others.tolist())[1]) > 0].tolist()
    plain = on_all_rows(whole, scorer.table.rows, scorer.edge_penalty, size)
    choices = markov_blanket(score, end, size, len(both)), markov_blanket(plain, end, size, size), needed
    best, *without = (family_worth(score, end, list(choice))[0] for choice in choices)
    return best - max(without)
