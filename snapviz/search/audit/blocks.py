"""Regression in which a column enters as a block of features, and the non-linear score built on it."""

from typing import NamedTuple

import numpy as np

from snapviz.jit.kernels import tight
from snapviz.search.audit.linear import crowding, log_determinant

MOST_FEATURES = 256  # among the predictors of one regression


class Blocks(NamedTuple):
    first: np.ndarray  # each column's first feature
    width: np.ndarray
    categorical: np.ndarray
    edge_penalty: float
    parameter_penalty: float
    more_parents: np.ndarray  # scratch
    features: np.ndarray  # scratch
    work: np.ndarray  # scratch


class NonlinearScore(NamedTuple):
    """Each column is a sum of smooth functions of its parents, plus noise (CAM, Bühlmann et al. 2014)."""

    blocks: Blocks
    gram: np.ndarray  # the correlations of all features
    rows: int


@tight
def list_features(blocks: Blocks, columns: np.ndarray) -> int:
    """Put the columns' features at the start of `blocks.features`, and return their number."""
    count = 0
    for column in columns:
        for feature in range(blocks.first[column], blocks.first[column] + blocks.width[column]):
            if count < MOST_FEATURES:
                blocks.features[count] = feature
                count += 1
    return count


@tight
def mark_candidates(blocks: Blocks, node: int, parents: np.ndarray, gains: np.ndarray) -> None:
    """Set `gains` to 0 for nodes that could be added, and start `blocks.more_parents` with the parents."""
    for u in range(len(gains)):
        gains[u] = -np.inf if u == node else 0.0
    for i in range(len(parents)):
        blocks.more_parents[i], gains[parents[i]] = parents[i], -np.inf


def nonlinear_additions(
    score: NonlinearScore, node: int, parents: np.ndarray, floor: float, gains: np.ndarray
) -> None:
    mark_candidates(score.blocks, node, parents, gains)
    more, before = score.blocks.more_parents[: len(parents) + 1], nonlinear_local(score, node, parents)
    for u in range(len(gains)):
        if gains[u] == 0:
            more[len(parents)] = u
            gains[u] = nonlinear_local(score, node, more) - before


@tight
def nonlinear_local(score: NonlinearScore, node: int, parents: np.ndarray) -> float:
    blocks = score.blocks
    given = list_features(blocks, parents)
    responses = blocks.width[node] if blocks.categorical[node] else 1
    for i in range(responses):
        blocks.features[given + i] = blocks.first[node] + i
    fit = -score.rows * log_determinant(score.gram, blocks.features[: given + responses], given, blocks.work)
    parameters = given * responses - len(parents)
    penalty = blocks.parameter_penalty * parameters + blocks.edge_penalty * len(parents)
    return fit - penalty * crowding(score.rows, given)
