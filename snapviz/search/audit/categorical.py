"""The score for categorical columns: a free distribution for each combination of the parents' levels."""

import math
from typing import NamedTuple

import numpy as np

from snapviz.jit.intrinsics import popcount
from snapviz.jit.kernels import tight

MOST_CELLS = 2048  # combinations of a node's and its parents' levels


class CategoricalScore(NamedTuple):
    levels: np.ndarray  # of each column
    first: np.ndarray  # the row of `bits` that holds each column's first level
    bits: np.ndarray  # for each level, one bit a row
    used: np.ndarray  # for each part of the rows, one bit a row
    part: np.ndarray  # on which each node is scored
    n_log_n: np.ndarray  # for each count up to the number of rows
    edge_penalty: float
    parameter_penalty: float  # for each parameter of an edge beyond its first
    cells: np.ndarray  # scratch: for each cell, one bit a row
    counts: np.ndarray  # scratch: rows in each cell, then those of a stratum's cells that are yet to count


@tight
def _combinations(score: CategoricalScore, columns: np.ndarray) -> float:
    product = 1.0
    for column in columns:
        product *= score.levels[column]
    return product


@tight
def _fill_cells(score: CategoricalScore, node: int, parents: np.ndarray) -> tuple[int, float]:
    """Split the rows by the parents and then the node. Return the strata and twice the log-likelihood."""
    cells, bits, words = score.cells, score.bits, score.bits.shape[1]
    for word in range(words):
        cells[0, word] = score.used[score.part[node], word]
    count = 1
    for i in range(len(parents) + 1):
        column = parents[i] if i < len(parents) else node
        levels = score.levels[column]
        for cell in range(count * levels - 1, -1, -1):
            whole, level, part = cells[cell // levels], bits[score.first[column] + cell % levels], cells[cell]
            total = 0
            for word in range(words):
                inside = whole[word] & level[word]
                part[word] = inside
                total += popcount(inside)
            score.counts[0, cell] = total
        count *= levels
    levels, fit = score.levels[node], 0.0
    for stratum in range(count // levels):
        rows = 0
        for cell in range(stratum * levels, (stratum + 1) * levels):
            fit += score.n_log_n[score.counts[0, cell]]
            rows += score.counts[0, cell]
        fit -= score.n_log_n[rows]
    return count // levels, 2 * fit


@tight
def categorical_fit(score: CategoricalScore, node: int, parents: np.ndarray) -> float:
    """Twice the log-likelihood, less the price of the parameters. Too large a table explains nothing."""
    strata = _combinations(score, parents)
    usable = len(parents) if strata * score.levels[node] <= MOST_CELLS else 0
    fit = _fill_cells(score, node, parents[:usable])[1]
    return fit - score.parameter_penalty * strata * (score.levels[node] - 1)


def categorical_local(score: CategoricalScore, node: int, parents: np.ndarray) -> float:
    return categorical_fit(score, node, parents) - (score.edge_penalty - score.parameter_penalty) * len(
        parents
    )


def categorical_additions(
    score: CategoricalScore, node: int, parents: np.ndarray, floor: float, gains: np.ndarray
) -> None:
    """Split the rows once, and count each candidate's levels within those cells."""
    levels, left = score.levels[node], score.counts[1]
    fits = _combinations(score, parents) * levels <= MOST_CELLS
    strata, before = _fill_cells(score, node, parents) if fits else (MOST_CELLS, 0.0)
    for u in range(len(gains)):
        parameters = strata * (levels - 1) * (score.levels[u] - 1)
        penalty = score.edge_penalty + score.parameter_penalty * (parameters - 1)
        gains[u] = -math.inf
        if strata * levels * score.levels[u] > MOST_CELLS or -before - penalty <= floor:
            continue
        fit = 0.0
        for stratum in range(strata):
            for i in range(levels):
                left[i] = score.counts[0, stratum * levels + i]
            for level in range(score.levels[u]):
                rows, bits = 0, score.bits[score.first[u] + level]
                for i in range(levels):
                    count = left[i]  # the last level has whatever the others leave
                    if count > 0 and level < score.levels[u] - 1:
                        count, cell = 0, score.cells[stratum * levels + i]
                        for word in range(len(bits)):
                            count += popcount(cell[word] & bits[word])
                    left[i] -= count
                    rows += count
                    fit += score.n_log_n[count]
                fit -= score.n_log_n[rows]
        gains[u] = 2 * fit - before - penalty
