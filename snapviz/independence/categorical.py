"""The G² and χ² tests, for categorical columns, and the counting of rows in cells that they rest on."""

import math
from typing import NamedTuple

import numpy as np

from snapviz.data.table import Table
from snapviz.independence.base import MARGINAL_STAGE, IndependenceTest, Outcome
from snapviz.independence.numerics import chi_square_p
from snapviz.jit.intrinsics import popcount
from snapviz.jit.kernels import jitable, kernel
from snapviz.progress import Progress

# Beyond this, one pass over the rows is quicker than one over the bits for each cell.
MOST_CELLS_BY_BITS = 256
ROWS_PER_CELL = 5  # on average; a table with fewer is too sparse to test


class Categories(NamedTuple):
    """A table's categorical columns, packed twice: as small codes, and as one bit a row for each level."""

    levels: np.ndarray  # how many each column has; 0 for a continuous one
    first: np.ndarray  # where each column's levels start, with all columns' levels in a row
    codes: np.ndarray  # columns × rows
    bits: np.ndarray  # all levels × words of 64 rows


class CategoricalState(NamedTuple):
    data: Categories
    pearson: bool  # χ² rather than G²


def pack(table: Table) -> Categories:
    levels = np.array([len(names or ()) for names in table.levels], dtype=np.int64)
    first = np.concatenate([[0], np.cumsum(levels)])
    codes = np.zeros((len(levels), table.rows), dtype=np.uint16)
    bits = np.zeros((first[-1], -(-table.rows // 64) * 8), dtype=np.uint8)
    for column in np.flatnonzero(levels):
        codes[column] = table.values[:, column]
        packed = np.packbits(codes[column] == np.arange(levels[column], dtype=np.uint16)[:, None], axis=1)
        bits[first[column] : first[column + 1], : packed.shape[1]] = packed
    return Categories(levels, first, codes, bits.view(np.uint64))


@jitable
def cell_count(data: Categories, x: int, y: int, given: np.ndarray) -> float:
    """Return the size of the table, as a float so that it cannot overflow."""
    cells = float(data.levels[x] * data.levels[y])
    for column in given:
        cells *= data.levels[column]
    return cells


@jitable
def count_table(data: Categories, x: int, y: int, given: np.ndarray) -> np.ndarray:
    """Return counts by stratum, level of x and level of y. The last given column varies fastest."""
    cells, x_levels, y_levels = int(cell_count(data, x, y, given)), data.levels[x], data.levels[y]
    counts = np.zeros((cells // (x_levels * y_levels), x_levels, y_levels), dtype=np.int64)
    if cells <= MOST_CELLS_BY_BITS:
        _count_by_bits(data, x, y, given, counts)
    else:
        _count_by_rows(data, x, y, given, counts)
    return counts


@jitable
def _count_by_bits(data: Categories, x: int, y: int, given: np.ndarray, counts: np.ndarray) -> None:
    bits, words = data.bits, data.bits.shape[1]
    inside = np.empty(words, dtype=np.uint64)
    for stratum in range(len(counts)):
        for word in range(words):
            inside[word] = ~np.uint64(0)
        rest = stratum
        for place in range(len(given) - 1, -1, -1):
            column = given[place]
            level = data.first[column] + rest % data.levels[column]
            rest //= data.levels[column]
            for word in range(words):
                inside[word] &= bits[level, word]
        for i in range(counts.shape[1]):
            for j in range(counts.shape[2]):
                a, b, total = data.first[x] + i, data.first[y] + j, 0
                for word in range(words):
                    total += popcount(inside[word] & bits[a, word] & bits[b, word])
                counts[stratum, i, j] = total


@jitable
def _count_by_rows(data: Categories, x: int, y: int, given: np.ndarray, counts: np.ndarray) -> None:
    codes, rows = data.codes, data.codes.shape[1]
    stratum = np.zeros(rows, dtype=np.uint32)
    for column in given:
        levels = data.levels[column]
        for row in range(rows):
            stratum[row] = stratum[row] * levels + codes[column, row]
    for row in range(rows):
        counts[stratum[row], codes[x, row], codes[y, row]] += 1


@jitable
def categorical_p(state: CategoricalState, x: int, y: int, given: np.ndarray) -> float:
    if state.data.codes.shape[1] < ROWS_PER_CELL * cell_count(state.data, x, y, given):
        return math.nan
    statistic, df = table_statistic(count_table(state.data, min(x, y), max(x, y), given), state.pearson)
    return chi_square_p(statistic, float(df)) if df > 0 else math.nan


@jitable
def table_statistic(counts: np.ndarray, pearson: bool) -> tuple[float, int]:
    """Sum the statistic over the strata. Empty rows and columns add no degrees of freedom."""
    strata, height, width = counts.shape
    across, down = np.empty(height), np.empty(width)
    statistic, df = 0.0, 0
    for s in range(strata):
        total, used_rows, used_columns = 0.0, 0, 0
        for i in range(height):
            across[i] = 0.0
            for j in range(width):
                across[i] += counts[s, i, j]
            total += across[i]
            used_rows += 1 if across[i] > 0 else 0
        for j in range(width):
            down[j] = 0.0
            for i in range(height):
                down[j] += counts[s, i, j]
            used_columns += 1 if down[j] > 0 else 0
        if total == 0:
            continue
        df += (used_rows - 1) * (used_columns - 1)
        for i in range(height):
            for j in range(width):
                seen, expected = counts[s, i, j], across[i] * down[j] / total
                if pearson and expected > 0:
                    statistic += (seen - expected) * (seen - expected) / expected
                elif not pearson and seen > 0:
                    statistic += 2 * seen * math.log(seen / expected)
    return statistic, df


@kernel
def _fill_row(state: CategoricalState, x: int, out: np.ndarray) -> None:
    nothing = np.empty(0, dtype=np.int64)
    for y in range(x):
        if state.data.levels[y] > 0:
            out[x, y] = out[y, x] = categorical_p(state, x, y, nothing)


def fill_marginal(state: CategoricalState, out: np.ndarray, progress: Progress) -> None:
    """Write the order-0 p-value of each pair of categorical columns into `out`."""
    for x in np.flatnonzero(state.data.levels).tolist():
        if x % 16 == 15:
            progress.update(MARGINAL_STAGE, (x / len(out)) ** 2)
        _fill_row(state, x, out)


class Categorical(IndependenceTest):
    p_value = staticmethod(categorical_p)

    def __init__(self, table: Table, pearson: bool = False) -> None:
        self.name = "chi2" if pearson else "g2"
        self.names = table.names
        self.state = CategoricalState(pack(table), pearson)
        cells = float(np.mean(self.state.data.levels)) ** 4
        self.cost = 1.5 + table.rows * min(cells / 300_000, 0.0015)
        self._levels = [levels or () for levels in table.levels]

    def _all_pairs(self, progress: Progress) -> np.ndarray:
        out = np.empty((len(self.names), len(self.names)))
        fill_marginal(self.state, out, progress)
        return out

    def _outcome(self, x: int, y: int, given: np.ndarray) -> Outcome:
        """Only the strata that have rows are counted."""
        data = self.state.data
        codes, stratum_of = np.unique(data.codes[given].T, axis=0, return_inverse=True)
        counts = np.zeros((len(codes), data.levels[x], data.levels[y]), dtype=np.int64)
        np.add.at(counts, (stratum_of, data.codes[x], data.codes[y]), 1)
        statistic, df = table_statistic(counts, self.state.pearson)
        strata = tuple(
            tuple(self._levels[column][code] for column, code in zip(given, stratum, strict=True))
            for stratum in codes
        )
        p, symbol = categorical_p(self.state, x, y, given), "χ²" if self.state.pearson else "G²"
        return Outcome(p, float(statistic), symbol, df, counts=counts, strata=strata)
