"""One interface to the scores: twice the log-likelihood of a node given its parents, less a penalty."""

from typing import get_args

import numpy as np

from snapviz.jit.intrinsics import by_reference
from snapviz.jit.kernels import by_type, kernel, tight
from snapviz.search.audit.blocks import NonlinearScore, nonlinear_additions, nonlinear_local
from snapviz.search.audit.categorical import CategoricalScore, categorical_additions, categorical_local
from snapviz.search.audit.linear import LinearScore, linear_additions, linear_local, linear_worth
from snapviz.search.audit.mixed import MixedScore, mixed_additions, mixed_local

Score = LinearScore | CategoricalScore | MixedScore | NonlinearScore


@by_type(
    {
        LinearScore: linear_local,
        CategoricalScore: categorical_local,
        MixedScore: mixed_local,
        NonlinearScore: nonlinear_local,
    }
)
def local_score(score: Score, node: int, parents: np.ndarray) -> float:
    raise NotImplementedError


@by_type(
    {
        LinearScore: linear_additions,
        CategoricalScore: categorical_additions,
        MixedScore: mixed_additions,
        NonlinearScore: nonlinear_additions,
    }
)
def score_additions(score: Score, node: int, parents: np.ndarray, floor: float, gains: np.ndarray) -> None:
    """Fill in the gain from adding each column. One at or below `floor` may be given as -inf.

    The entries for the node itself and its parents mean nothing.
    """
    raise NotImplementedError


def _worth_one_by_one(score: Score, node: int, parents: np.ndarray, worth: np.ndarray) -> None:
    whole, last = local_score(score, node, parents), len(parents) - 1
    for i in range(len(parents)):
        parents[i], parents[last] = parents[last], parents[i]
        worth[i] = whole - local_score(score, node, parents[:last])
        parents[i], parents[last] = parents[last], parents[i]


@by_type(dict.fromkeys(get_args(Score), _worth_one_by_one) | {LinearScore: linear_worth})
def score_parents(score: Score, node: int, parents: np.ndarray, worth: np.ndarray) -> None:
    """Fill the start of `worth` with how far the node's score falls without each parent."""
    raise NotImplementedError


@kernel
def markov_blanket(score: Score, node: int, members: np.ndarray, gains: np.ndarray) -> int:
    """Fill the start of `members` with the blanket and of `gains` with each one's worth; return its size."""
    return _select(by_reference(score), node, members, gains)


@kernel
def parent_gains(score: Score, node: int, parents: np.ndarray, gains: np.ndarray) -> None:
    """`score_parents`, for calling from Python."""
    score_parents(by_reference(score), node, parents, gains)


@tight
def _select(score: Score, node: int, members: np.ndarray, gains: np.ndarray) -> int:
    size = 0
    while size < len(members):
        score_additions(score, node, members[:size], 0.0, gains)
        gains[node] = -np.inf
        for member in members[:size]:
            gains[member] = -np.inf
        best = 0
        for u in range(len(gains)):
            if gains[u] > gains[best]:
                best = u
        if gains[best] <= 0.0:
            break
        members[size] = best
        size += 1
    while size > 0:
        score_parents(score, node, members[:size], gains)
        worst = 0
        for i in range(size):
            if gains[i] < gains[worst]:
                worst = i
        if gains[worst] > 0:
            break
        size -= 1
        members[worst] = members[size]
    return size
