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
    gram: np.ndarray  # the covariances of all features, in each part of the rows
    rows: np.ndarray  # in each part
    part: np.ndarray  # on which each node is scored


def nonlinear_additions(
    score: NonlinearScore, node: int, parents: np.ndarray, floor: float, gains: np.ndarray
) -> None:
    blocks, count, rows = score.blocks, len(parents), score.rows[score.part[node]]
    shared_information(blocks, score.gram[score.part[node]], node, parents, gains)
    more, before = blocks.more_parents[: count + 1], nonlinear_local(score, node, parents)
    given = list_features(blocks, parents, 0)
    for u in range(len(gains)):
        price = _price(score, node, count + 1, given + blocks.width[u]) - _price(score, node, count, given)
        if blocks.width[u] == 1:
            gains[u] = rows * gains[u] - price
        elif OPTIMISM * rows * gains[u] - price > floor:
            more[count] = u
            gains[u] = nonlinear_local(score, node, more) - before
        else:
            gains[u] = -math.inf


@tight
def nonlinear_local(score: NonlinearScore, node: int, parents: np.ndarray) -> float:
    blocks, part = score.blocks, score.part[node]
    given, responses = list_features(blocks, parents, 0), blocks.responses[node]
    for i in range(responses):
        blocks.features[given + i] = blocks.first[node] + i
    spread = log_determinant(score.gram[part], blocks.features[: given + responses], given, blocks.work, 0)
    return -score.rows[part] * spread - _price(score, node, len(parents), given)


@inlined
def _price(score: NonlinearScore, node: int, parents: int, given: int) -> float:
    rows = score.rows[score.part[node]]
    family = _set_price(score, rows, parents + 1, given + score.blocks.responses[node])
    return family - _set_price(score, rows, parents, given)


@inlined
def _set_price(score: NonlinearScore, rows: int, columns: int, features: int) -> float:
    """Of joining every two columns of a set."""
    edge, parameter = score.blocks.edge_penalty, score.blocks.parameter_penalty
    price = (edge - parameter) * columns * (columns - 1) + parameter * features * (features - 1)
    return price / 2 * crowding(rows, features - 2)
