"""The rows of a mixed table, and their sums in each combination of some categories' levels."""

from typing import NamedTuple

import numpy as np

from snapviz.jit.kernels import tight
from snapviz.search.audit.blocks import MOST_FEATURES

MOST_STRATA = 64  # beyond this, categories only add up
LANES = 8  # rows are summed in so many copies of the strata, so that no addition waits for the one before
KEPT_SUMS = 8191
COUNT = -1  # in place of a feature


class Rows(NamedTuple):
    codes: np.ndarray  # all columns × rows; only the categorical ones are filled in
    levels: np.ndarray  # of each column
    standard: np.ndarray  # features × rows
    used: np.ndarray  # parts × rows
    counts: np.ndarray  # of each part's rows
    gram: np.ndarray  # the features' covariances in each part
    # What is kept from one fit for the next:
    factor: np.ndarray  # the last Cholesky factor
    factored: np.ndarray  # its features, each labelled with the part, up to a -1
    stratum: np.ndarray  # of each row, with its lane
    sums: np.ndarray  # [slot, stratum]
    keys: np.ndarray  # of what is in each slot, and lastly of `stratum`
    lanes: np.ndarray  # scratch


def make_rows(
    codes: np.ndarray, levels: np.ndarray, standard: np.ndarray, used: np.ndarray, gram: np.ndarray
) -> Rows:
    room = 2 * MOST_FEATURES + 8
    return Rows(
        codes,
        levels,
        standard,
        used,
        used.sum(axis=1).clip(1),
        gram,
        factor=np.empty((room, room)),
        factored=np.full(room, -1),
        stratum=np.empty(codes.shape[1], np.uint16),
        sums=np.empty((KEPT_SUMS, MOST_STRATA + 1)),
        keys=np.zeros(KEPT_SUMS + 1, np.int64),
        lanes=np.empty(LANES * (MOST_STRATA + 1)),
    )


@tight
def sum_by_stratum(
    rows: Rows, columns: np.ndarray, part: int, key: int, feature: int, out: np.ndarray
) -> None:
    """Fill `out` with a feature's sum in each stratum, and lastly in the rows outside the part.

    `key` is random, and stands for the set of columns and the part.
    """
    slot, cells = (key + feature) % KEPT_SUMS, len(out)
    if rows.keys[slot] != key + feature:
        if rows.keys[KEPT_SUMS] != key:
            _stratify(rows, columns, part, cells)
        rows.keys[slot], rows.keys[KEPT_SUMS] = key + feature, key
        lanes, stratum, values = rows.lanes, rows.stratum, rows.standard[max(feature, 0)]
        for cell in range(LANES * cells):
            lanes[cell] = 0.0
        for row in range(len(stratum)):
            lanes[stratum[row]] += 1.0 if feature == COUNT else values[row]
        for cell in range(cells):
            total = 0.0
            for lane in range(LANES):
                total += lanes[lane * cells + cell]
            rows.sums[slot, cell] = total
    for cell in range(cells):
        out[cell] = rows.sums[slot, cell]


@tight
def _stratify(rows: Rows, columns: np.ndarray, part: int, cells: int) -> None:
    """Number the strata alike in whatever order the columns come."""
    stratum, used = rows.stratum, rows.used[part]
    for row in range(len(stratum)):
        stratum[row] = row % LANES * cells
    for column in columns:
        codes, stride = rows.codes[column], 1
        for other in columns:
            stride *= rows.levels[other] if other < column else 1
        for row in range(len(stratum)):
            stratum[row] += stride * codes[row]
    for row in range(len(stratum) if rows.counts[part] < len(stratum) else 0):
        stratum[row] = stratum[row] if used[row] else cells - 1
