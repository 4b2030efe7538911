"""Regression in which a column enters as a block of features."""

import math
from typing import NamedTuple

import numpy as np

from snapviz.jit.kernels import tight
from snapviz.stats.least_squares import ROUNDING

MOST_FEATURES = 512  # among the predictors of one regression: ten categories of the most levels
OPTIMISM = 2.0  # the factor by which a rough gain may fall short of the exact one


class Blocks(NamedTuple):
    first: np.ndarray  # each column's first feature
    width: np.ndarray
    responses: np.ndarray  # how many of its features, from the first, its parents are to explain
    categorical: np.ndarray
    listed: np.ndarray  # the features of all columns, one after another
    place: np.ndarray  # where in `listed` each column's begin
    edge_penalty: float
    parameter_penalty: float
    more_parents: np.ndarray  # scratch
    features: np.ndarray  # scratch
    work: np.ndarray  # scratch
    factor: np.ndarray  # scratch: (most features + 2) × listed features


def blocks_of(
    first: np.ndarray, width: np.ndarray, edge_penalty: float, parameter_penalty: float, room: int
) -> Blocks:
    """Blocks that respond whole and are not taken for categories, with `room` for so many parents."""
    place, features = np.cumsum(width) - width, MOST_FEATURES + max(MOST_FEATURES, width.max(initial=0))
    return Blocks(
        first=first,
        width=width,
        responses=width,
        categorical=np.zeros(len(width), bool),
        listed=np.repeat(first - place, width) + np.arange(width.sum()),
        place=place,
        edge_penalty=edge_penalty,
        parameter_penalty=parameter_penalty,
        more_parents=np.empty(room, np.int64),
        features=np.empty(features, np.int64),
        work=np.empty((features, features)),
        factor=np.empty((features + 2, width.sum())),
    )


@tight
def list_features(blocks: Blocks, columns: np.ndarray, start: int) -> int:
    """Put the columns' features in `blocks.features` from `start` on, and return their number.

    Any beyond `MOST_FEATURES` are left out, so the score of so wide a set depends on the columns' order.
    """
    count = 0
    for column in columns:
        for feature in range(blocks.first[column], blocks.first[column] + blocks.width[column]):
            if count < MOST_FEATURES:
                blocks.features[start + count] = feature
                count += 1
    return count


@tight
def partial_out(blocks: Blocks, gram: np.ndarray, pivot: int, done: int) -> int:
    """Extend a Cholesky factor of `done` rows, over all listed features, by one of them; return its rows.

    The last row of `blocks.factor` holds the variance that each feature has left.
    """
    factor, listed, left = blocks.factor, blocks.listed, blocks.factor[len(blocks.factor) - 1]
    if left[pivot] <= ROUNDING or done == len(factor) - 2:
        return done
    scale, row, source = 1 / math.sqrt(left[pivot]), factor[done], gram[listed[pivot]]
    for f in range(len(listed)):
        row[f] = source[listed[f]] * scale
    for i in range(done):
        weight, earlier = factor[i, pivot] * scale, factor[i]
        for f in range(len(listed)):
            row[f] -= weight * earlier[f]
    for f in range(len(listed)):
        left[f] -= row[f] * row[f]
    return done + 1


@tight
def partial_out_all(blocks: Blocks, gram: np.ndarray, columns: np.ndarray) -> int:
    """Start a Cholesky factor afresh with these columns' features, and return its rows."""
    left, done = blocks.factor[len(blocks.factor) - 1], 0
    for f in range(len(left)):
        left[f] = gram[blocks.listed[f], blocks.listed[f]]
    for column in columns:
        for pivot in range(blocks.place[column], blocks.place[column] + blocks.width[column]):
            done = partial_out(blocks, gram, pivot, done)
    return done


@tight
def shared_information(
    blocks: Blocks, gram: np.ndarray, node: int, parents: np.ndarray, information: np.ndarray
) -> None:
    """Fill in -log(1 - R²) between the node and each column given the parents, from one Cholesky factor.

    It is exact for a column of one feature. A wider column's features are taken to stay uncorrelated.
    The node and its parents get -inf, and `blocks.more_parents` is made to start with the parents.
    """
    before, left = blocks.factor[len(blocks.factor) - 2], blocks.factor[len(blocks.factor) - 1]
    done = partial_out_all(blocks, gram, parents)
    for f in range(len(left)):
        before[f] = left[f]
    for pivot in range(blocks.place[node], blocks.place[node] + blocks.responses[node]):
        done = partial_out(blocks, gram, pivot, done)
    for u in range(len(information)):
        ratio = 1.0
        for f in range(blocks.place[u], blocks.place[u] + blocks.width[u]):
            if before[f] > ROUNDING:
                ratio = min(ratio * before[f] / max(left[f], ROUNDING), 1e200)
        information[u] = math.log(ratio)
    information[node] = -math.inf
    for i in range(len(parents)):
        blocks.more_parents[i], information[parents[i]] = parents[i], -math.inf
