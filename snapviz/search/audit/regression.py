"""The score by regression alone: on straight lines, or on blocks of features where there are curves.

A column whose whole block is both predictor and response keeps equivalent DAGs tied, so a curve directs no
edge. One that responds only by its line gives an additive model (CAM, Bühlmann et al. 2014).
"""

import math
from typing import NamedTuple

import numpy as np

from snapviz.jit.kernels import inlined, tight
from snapviz.search.audit.blocks import OPTIMISM, Blocks, list_features, shared_information
from snapviz.search.audit.linear import (
    LinearScore,
    crowding,
    linear_additions,
    linear_local,
    linear_worth,
    log_determinant,
)


class RegressionScore(NamedTuple):
    """One type for both cases, so that finding a curve never means compiling the search again."""

    straight: bool  # every column is one feature, so `lines` serves
    lines: LinearScore
    blocks: Blocks
    gram: np.ndarray  # the correlations of all features


def regression_local(score: RegressionScore, node: int, parents: np.ndarray) -> float:
    return linear_local(score.lines, node, parents) if score.straight else _local(score, node, parents)


def regression_additions(
    score: RegressionScore, node: int, parents: np.ndarray, floor: float, gains: np.ndarray
) -> None:
    if score.straight:
        linear_additions(score.lines, node, parents, floor, gains)
        return
    blocks, count = score.blocks, len(parents)
    shared_information(blocks, score.gram, node, parents, gains)
    more, before = blocks.more_parents[: count + 1], _local(score, node, parents)
    given = list_features(blocks, parents, 0)
    for u in range(len(gains)):
        price = _price(score, node, count + 1, given + blocks.width[u]) - _price(score, node, count, given)
        if blocks.width[u] == 1:
            gains[u] = score.lines.rows * gains[u] - price
        elif OPTIMISM * score.lines.rows * gains[u] - price > floor:
            more[count] = u
            gains[u] = _local(score, node, more) - before
        else:
            gains[u] = -math.inf


def regression_worth(score: RegressionScore, node: int, parents: np.ndarray, worth: np.ndarray) -> None:
    if score.straight:
        linear_worth(score.lines, node, parents, worth)
        return
    whole, last = _local(score, node, parents), len(parents) - 1
    for i in range(len(parents)):
        parents[i], parents[last] = parents[last], parents[i]
        worth[i] = whole - _local(score, node, parents[:last])
        parents[i], parents[last] = parents[last], parents[i]


@tight
def _local(score: RegressionScore, node: int, parents: np.ndarray) -> float:
    blocks = score.blocks
    given, responses = list_features(blocks, parents, 0), blocks.responses[node]
    for i in range(responses):
        blocks.features[given + i] = blocks.first[node] + i
    spread = log_determinant(score.gram, blocks.features[: given + responses], given, blocks.work)
    return -score.lines.rows * spread - _price(score, node, len(parents), given)


@inlined
def _price(score: RegressionScore, node: int, parents: int, given: int) -> float:
    family = _set_price(score, parents + 1, given + score.blocks.responses[node])
    return family - _set_price(score, parents, given)


@inlined
def _set_price(score: RegressionScore, columns: int, features: int) -> float:
    """Of joining every two columns of a set."""
    edge, parameter = score.blocks.edge_penalty, score.blocks.parameter_penalty
    price = (edge - parameter) * columns * (columns - 1) + parameter * features * (features - 1)
    return price / 2 * crowding(score.lines.rows, features - 2)
