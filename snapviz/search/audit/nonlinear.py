"""The score that follows curves, by regression on blocks of features.

A column whose whole block is both predictor and response keeps equivalent DAGs tied, so a curve directs no
edge. One that responds only by its line gives an additive model (CAM, Bühlmann et al. 2014).
"""

import math
from typing import NamedTuple

import numpy as np

from snapviz.jit.kernels import inlined, tight
from snapviz.search.audit.blocks import OPTIMISM, Blocks, list_features, shared_information
from snapviz.search.audit.linear import crowding, log_determinant


class NonlinearScore(NamedTuple):
    blocks: Blocks
    gram: np.ndarray  # the correlations of all features
    rows: int


def nonlinear_additions(
    score: NonlinearScore, node: int, parents: np.ndarray, floor: float, gains: np.ndarray
) -> None:
    blocks, count = score.blocks, len(parents)
    shared_information(blocks, score.gram, node, parents, gains)
    more, before = blocks.more_parents[: count + 1], nonlinear_local(score, node, parents)
    given = list_features(blocks, parents, 0)
    for u in range(len(gains)):
        price = _price(score, node, count + 1, given + blocks.width[u]) - _price(score, node, count, given)
        if blocks.width[u] == 1:
            gains[u] = score.rows * gains[u] - price
        elif OPTIMISM * score.rows * gains[u] - price > floor:
            more[count] = u
            gains[u] = nonlinear_local(score, node, more) - before
        else:
            gains[u] = -math.inf


@tight
def nonlinear_local(score: NonlinearScore, node: int, parents: np.ndarray) -> float:
    blocks = score.blocks
    given, responses = list_features(blocks, parents, 0), blocks.responses[node]
    for i in range(responses):
        blocks.features[given + i] = blocks.first[node] + i
    spread = log_determinant(score.gram, blocks.features[: given + responses], given, blocks.work)
    return -score.rows * spread - _price(score, node, len(parents), given)


@inlined
def _price(score: NonlinearScore, node: int, parents: int, given: int) -> float:
    family = _set_price(score, parents + 1, given + score.blocks.responses[node])
    return family - _set_price(score, parents, given)


@inlined
def _set_price(score: NonlinearScore, columns: int, features: int) -> float:
    """Of joining every two columns of a set."""
    edge, parameter = score.blocks.edge_penalty, score.blocks.parameter_penalty
    price = (edge - parameter) * columns * (columns - 1) + parameter * features * (features - 1)
    return price / 2 * crowding(score.rows, features - 2)
