"""One interface to the scores: twice the log-likelihood of a node given its parents, less a penalty."""

from collections.abc import Callable, Sequence
from typing import get_args

import numpy as np

from snapviz.jit.code import Bound
from snapviz.jit.kernels import by_type, kernel
from snapviz.search.audit.categorical import CategoricalScore, categorical_additions, categorical_local
from snapviz.search.audit.linear import LinearScore, linear_additions, linear_local, linear_worth
from snapviz.search.audit.mixed import MixedScore, mixed_additions, mixed_local
from snapviz.search.audit.nonlinear import NonlinearScore, nonlinear_additions, nonlinear_local

LOCAL, ADDITIONS, WORTH, BLANKET = range(4)

Score = LinearScore | CategoricalScore | MixedScore | NonlinearScore
Scoring = Callable[[int, int, np.ndarray, float, np.ndarray], float]  # `_evaluate`, bound to a score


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


def _evaluate(
    score: Score, task: int, node: int, parents: np.ndarray, floor: float, out: np.ndarray
) -> float:
    """Do `local_score`, `score_additions` or `score_parents`, which so are compiled together."""
    if task == LOCAL:
        return local_score(score, node, parents)
    if task == ADDITIONS:
        score_additions(score, node, parents, floor, out)
    else:
        score_parents(score, node, parents, out)
    return 0.0


def scoring(score: Score) -> Scoring:
    return Bound(_evaluate, score, "float64(int64, int64, int64[::1], float64, float64[::1])")


def markov_blanket(score: Score, node: int, most: int, columns: int) -> dict[int, float]:
    """Select up to `most` of the columns forwards and then backwards, and return each one's worth."""
    members, gains = np.empty(min(most, columns - 1), np.int64), np.empty(columns)
    size = int(_examine(scoring(score), node, members, gains, BLANKET))
    return dict(zip(members[:size].tolist(), gains[:size].tolist(), strict=True))


def addition_gains(score: Score, node: int, parents: Sequence[int], columns: int) -> np.ndarray:
    """Return the gain from adding each column to the parents, or 0 where there is none."""
    gains = np.empty(columns)
    _examine(scoring(score), node, np.array(parents, np.int64), gains, ADDITIONS)
    gains[[node, *parents]] = 0
    return gains.clip(min=0)


def family_worth(score: Score, node: int, parents: Sequence[int]) -> tuple[float, list[float]]:
    """Return the node's score, and how far it falls without each parent."""
    worth = np.empty(len(parents))
    return _examine(scoring(score), node, np.array(parents, np.int64), worth, WORTH), worth.tolist()


@kernel
def _examine(score: Scoring, node: int, members: np.ndarray, gains: np.ndarray, task: int) -> float:
    """One kernel does all three tasks, so that what they share is compiled once."""
    if task != BLANKET:
        score(task, node, members, 0.0, gains)
        return score(LOCAL, node, members, 0.0, gains) if task == WORTH else 0.0
    size = 0
    while size < len(members):
        score(ADDITIONS, node, members[:size], 0.0, gains)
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
        score(WORTH, node, members[:size], 0.0, gains)
        worst = 0
        for i in range(size):
            if gains[i] < gains[worst]:
                worst = i
        if gains[worst] > 0:
            break
        size -= 1
        members[worst] = members[size]
    return float(size)
