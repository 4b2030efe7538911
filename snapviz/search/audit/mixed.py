"""The score for tables with both kinds of column: conditional Gaussian, with one covariance for all cells.

A node's score is the difference between the scores of two sets, its family and its parents, so equivalent
DAGs tie. In a set, the categories' effects on the continuous columns add up, or interact if that pays.
"""

from typing import NamedTuple

import numpy as np

from snapviz.jit.kernels import inlined, tight
from snapviz.search.audit.blocks import Blocks, list_features, mark_candidates
from snapviz.search.audit.categorical import CategoricalScore, categorical_fit
from snapviz.search.audit.linear import crowding, log_determinant

MOST_STRATA = 64  # beyond this, categories only add up
ROWS_PER_STRATUM = 10
PILOT_ROWS = 4000
NEAR_MISS = 3.0  # a main effect this close to paying may pay once interactions are allowed for
CACHE_SIZE = 2**19
SET, HINT, CELLS = range(3)  # what a cached value is of


class Rows(NamedTuple):
    codes: np.ndarray  # all columns × rows; only the categorical ones are filled in
    standard: np.ndarray  # features × rows
    gram: np.ndarray  # the features' correlations


class MixedScore(NamedTuple):
    blocks: Blocks
    categories: CategoricalScore
    whole: Rows
    pilot: Rows  # a sample of the rows, which says whether a pass over all of them could find an interaction
    source: np.ndarray  # each node's column in the table
    keys: np.ndarray  # XORed over a set's members, these make its key
    cached_key: np.ndarray
    cached_value: np.ndarray
    members: np.ndarray  # scratch: a set's categorical nodes, its continuous ones, and a triple
    stratum: np.ndarray  # scratch: of each row
    sums: np.ndarray  # scratch: (continuous members + 1) × strata
    within: np.ndarray  # scratch: their covariances within strata


def mixed_local(score: MixedScore, node: int, parents: np.ndarray) -> float:
    return _local(score, node, parents, True)


def mixed_additions(
    score: MixedScore, node: int, parents: np.ndarray, floor: float, gains: np.ndarray
) -> None:
    """Score in full only the candidates that show a main effect, or hint at an interaction."""
    mark_candidates(score.blocks, node, parents, gains)
    more = score.blocks.more_parents[: len(parents) + 1]
    whole, additive = _local(score, node, parents, True), _local(score, node, parents, False)
    for u in range(len(gains)):
        if gains[u] == 0:
            more[len(parents)] = u
            main = _local(score, node, more, False) - additive
            promising = main > floor - NEAR_MISS or _joins_interaction(score, node, parents, u)
            gains[u] = _local(score, node, more, True) - whole if promising else -np.inf


@tight
def _joins_interaction(score: MixedScore, node: int, parents: np.ndarray, candidate: int) -> bool:
    """Say whether the node and the candidate hint at an interaction together with one of the parents."""
    triple = score.members[2, :3]
    for parent in parents:
        categories = continuous = 0
        for member in (node, candidate, parent):
            if score.blocks.categorical[member]:
                triple[categories] = member
                categories += 1
            else:
                triple[2] = member
                continuous += 1
        if continuous == 1 and _can_fill(score, triple[:2]) and _hint(score, triple) > 0:
            return True
    return False


@tight
def _local(score: MixedScore, node: int, parents: np.ndarray, interactions: bool) -> float:
    blocks, members = score.blocks, score.members
    categories = continuous = 0
    for parent in parents:
        if blocks.categorical[parent]:
            members[0, categories] = parent
            categories += 1
        else:
            members[1, continuous] = parent
            continuous += 1
    value = -_continuous_fit(score, members[0, :categories], members[1, :continuous], interactions)
    if blocks.categorical[node]:
        value += _cells_fit(score, node, members[0, :categories])
        members[0, categories] = node
        categories += 1
    else:
        members[1, continuous] = node
        continuous += 1
    value += _continuous_fit(score, members[0, :categories], members[1, :continuous], interactions)
    return value - (blocks.edge_penalty - blocks.parameter_penalty) * len(parents)


@inlined
def _key(score: MixedScore, nodes: np.ndarray) -> int:
    key = 0
    for node in nodes:
        key ^= score.keys[node]
    return key


@inlined
def _keep(score: MixedScore, key: int, value: float) -> float:
    score.cached_key[key % CACHE_SIZE], score.cached_value[key % CACHE_SIZE] = key, value
    return value


@tight
def _cells_fit(score: MixedScore, node: int, parents: np.ndarray) -> float:
    key = (_key(score, parents) ^ (score.keys[node] >> 1)) + CELLS
    if score.cached_key[key % CACHE_SIZE] == key:
        return score.cached_value[key % CACHE_SIZE]
    return _keep(score, key, categorical_fit(score.categories, node, parents))


@tight
def _continuous_fit(
    score: MixedScore, categories: np.ndarray, continuous: np.ndarray, interactions: bool
) -> float:
    size, price = len(continuous), score.blocks.parameter_penalty
    if size == 0:
        return 0.0
    fit, parameters = _additive_fit(score, score.whole, categories, continuous)
    fit -= price * parameters * crowding(len(score.stratum), parameters // size + size)
    if interactions and _may_interact(score, categories, continuous):
        key = (_key(score, categories) ^ _key(score, continuous)) + SET
        if score.cached_key[key % CACHE_SIZE] != key:
            interacting, parameters = _interacting_fit(score, score.whole, categories, continuous)
            _keep(score, key, interacting - price * parameters)
        fit = max(fit, score.cached_value[key % CACHE_SIZE])
    return fit - price * size * (size - 1) / 2


@tight
def _can_fill(score: MixedScore, categories: np.ndarray) -> bool:
    strata = 1.0
    for node in categories:
        strata *= score.categories.levels[node]
    return strata <= min(MOST_STRATA, len(score.stratum) / ROWS_PER_STRATUM)


@tight
def _may_interact(score: MixedScore, categories: np.ndarray, continuous: np.ndarray) -> bool:
    """Say whether the rows can fill the strata, and some two categories hint at an interaction."""
    if not _can_fill(score, categories):
        return False
    triple = score.members[2, :3]
    for i in range(len(categories)):
        for j in range(i):
            for node in continuous:
                triple[0], triple[1], triple[2] = categories[i], categories[j], node
                if _hint(score, triple) > 0:
                    return True
    return False


@tight
def _hint(score: MixedScore, triple: np.ndarray) -> float:
    """How far the pilot's χ² for an interaction lies above roughly its 99th percentile."""
    key = _key(score, triple) + HINT
    if score.cached_key[key % CACHE_SIZE] == key:
        return score.cached_value[key % CACHE_SIZE]
    additive, fewer = _additive_fit(score, score.pilot, triple[:2], triple[2:])
    interacting, more = _interacting_fit(score, score.pilot, triple[:2], triple[2:])
    return _keep(score, key, interacting - additive - 5 - 2 * (more - fewer))


@tight
def _additive_fit(
    score: MixedScore, rows: Rows, categories: np.ndarray, continuous: np.ndarray
) -> tuple[float, int]:
    """Return twice the log-likelihood, and the number of parameters for the categories' effects."""
    blocks, size = score.blocks, len(continuous)
    given = list_features(blocks, categories)
    for i in range(size):
        blocks.features[given + i] = blocks.first[continuous[i]]
    spread = log_determinant(rows.gram, blocks.features[: given + size], given, blocks.work)
    return -rows.codes.shape[1] * spread, size * given


@tight
def _interacting_fit(
    score: MixedScore, rows: Rows, categories: np.ndarray, continuous: np.ndarray
) -> tuple[float, int]:
    """Like `_additive_fit`, with a free mean in each combination of levels."""
    blocks, size, count, strata = score.blocks, len(continuous), rows.codes.shape[1], 1
    stratum, sums = score.stratum, score.sums
    for row in range(count):
        stratum[row] = 0
    for node in categories:
        levels, codes = score.categories.levels[node], rows.codes[score.source[node]]
        strata *= levels
        for row in range(count):
            stratum[row] = stratum[row] * levels + codes[row]
    for i in range(size + 1):
        for cell in range(strata):
            sums[i, cell] = 0.0
    for i in range(size):
        values, total, sizes = rows.standard[blocks.first[continuous[i]]], sums[i], sums[size]
        for row in range(count):
            total[stratum[row]] += values[row]
            if i == 0:
                sizes[stratum[row]] += 1
    for i in range(size):
        blocks.features[i] = i
        for j in range(i + 1):
            between = 0.0
            for cell in range(strata):
                between += sums[i, cell] * sums[j, cell] / max(sums[size, cell], 1.0)
            overall = rows.gram[blocks.first[continuous[i]], blocks.first[continuous[j]]]
            score.within[i, j] = overall - between / count
    spread = log_determinant(score.within, blocks.features[:size], 0, blocks.work)
    return -count * spread, size * (strata - 1)
