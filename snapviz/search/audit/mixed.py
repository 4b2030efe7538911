"""The score for tables with both kinds of column: conditional Gaussian, with one covariance for all cells.

A node's score is the difference between the scores of two sets, its family and its parents, so equivalent
DAGs tie. In a set, the categories' effects on the continuous columns add up, or interact if that pays.
"""

from typing import NamedTuple

import numpy as np

from snapviz.jit.kernels import inlined, tight
from snapviz.search.audit.blocks import OPTIMISM, Blocks, list_features, shared_information
from snapviz.search.audit.categorical import MOST_CELLS, CategoricalScore, categorical_fit
from snapviz.search.audit.linear import crowding, log_determinant
from snapviz.search.audit.strata import COUNT, MOST_STRATA, Rows, sum_by_stratum

ROWS_PER_STRATUM = 10
PILOT_ROWS = 4000
NEAR_MISS = 3.0  # a main effect this close to paying may pay once interactions are allowed for
FEW_CELLS = 16  # so small a table is always counted, since its categories may matter only together
CACHE_SIZE = 2**19
ADDITIVE, INTERACTING, HINT, CELLS = range(4)  # what a cached value is of


class MixedScore(NamedTuple):
    blocks: Blocks
    categories: CategoricalScore
    whole: Rows
    pilot: Rows  # a sample of the rows, which says whether a pass over all of them could find an interaction
    source: np.ndarray  # each node's column in the table
    keys: np.ndarray  # XORed over a set's members, these make its key
    part_keys: np.ndarray  # and these, the part of the rows that it was fitted on
    cached_key: np.ndarray
    cached_value: np.ndarray
    work: np.ndarray  # its one entry grows with each pass over the rows
    active: np.ndarray  # scratch: its one entry is the part of the rows for the node that is being scored
    members: np.ndarray  # scratch: a set's categorical nodes, its continuous ones, a triple, columns
    sums: np.ndarray  # scratch: (continuous features + 1) × (strata + 1)
    within: np.ndarray  # scratch: their covariances within strata


def mixed_local(score: MixedScore, node: int, parents: np.ndarray) -> float:
    return _local(score, node, parents, ADDITIVE) + _local(score, node, parents, INTERACTING)


def mixed_additions(
    score: MixedScore, node: int, parents: np.ndarray, floor: float, gains: np.ndarray
) -> None:
    """Find all main effects at once. Go on only with those that nearly pay, or hint at an interaction."""
    score.active[0] = score.categories.part[node]
    blocks, rows, levels = score.blocks, _rows(score), score.categories.levels
    shared_information(blocks, score.whole.gram[score.active[0]], node, parents, gains)
    more, given, size, strata = blocks.more_parents[: len(parents) + 1], 0, 0, 1.0
    for parent in parents:
        given += blocks.width[parent] * blocks.categorical[parent]
        size += blocks.width[parent] * (1 - blocks.categorical[parent])
        strata *= max(levels[parent], 1)
    additive, interacting = _local(score, node, parents, ADDITIVE), _local(score, node, parents, INTERACTING)
    price = _node_price(score, node, given, size) - blocks.edge_penalty + blocks.parameter_penalty
    for u in range(len(gains)):
        if gains[u] == -np.inf:
            continue
        more[len(parents)], counted = u, blocks.categorical[node] and blocks.categorical[u]
        rough, cells = counted or blocks.width[u] > 1, strata * max(levels[node], 1) * max(levels[u], 1)
        main = rows * gains[u] * (OPTIMISM if rough else 1.0) + price
        if blocks.categorical[u]:
            main -= _node_price(score, node, given + blocks.width[u], size)
        else:
            main -= _node_price(score, node, given, size + blocks.width[u])
        if counted:  # chance alone gains 1 for each parameter
            main -= (blocks.parameter_penalty - 1) * strata * blocks.width[node] * blocks.width[u]
        gains[u], short = -np.inf, floor - NEAR_MISS - main
        if short >= 0 and cells <= MOST_STRATA:
            hoped = OPTIMISM * _joint_hints(score, node, parents, u) - blocks.parameter_penalty * cells / 4
            short -= max(hoped, 0.0)
        if short < 0 or (counted and cells <= FEW_CELLS):
            main = _local(score, node, more, ADDITIVE) - additive if rough else main
            gains[u] = main + _local(score, node, more, INTERACTING) - interacting


@inlined
def _rows(score: MixedScore) -> int:
    return score.whole.counts[score.active[0]]


@inlined
def _price(score: MixedScore, given: int, size: int) -> float:
    """Of a set's slopes and covariances, with `given` indicators and `size` continuous features."""
    slopes = size * given * crowding(_rows(score), given + size)
    return score.blocks.parameter_penalty * (slopes + size * (size - 1) / 2)


@inlined
def _node_price(score: MixedScore, node: int, given: int, size: int) -> float:
    """How much the node adds to the price of such a set."""
    if score.blocks.categorical[node]:
        return _price(score, given + score.blocks.width[node], size) - _price(score, given, size)
    return _price(score, given, size + score.blocks.width[node]) - _price(score, given, size)


@tight
def _joint_hints(score: MixedScore, node: int, parents: np.ndarray, candidate: int) -> float:
    """Sum the hints of an interaction among the node, the candidate and one of the parents."""
    triple, hints = score.members[2, :3], 0.0
    for parent in parents:
        categories = continuous = 0
        for member in (node, candidate, parent):
            if score.blocks.categorical[member]:
                triple[categories] = member
                categories += 1
            else:
                triple[2] = member
                continuous += 1
        if continuous == 1 and _can_fill(score, triple[:2]):
            hints += _hint(score, triple)
    return hints


@tight
def _local(score: MixedScore, node: int, parents: np.ndarray, part: int) -> float:
    """The node's score if categories' effects add up, or what letting them interact adds to that."""
    blocks, members, score.active[0] = score.blocks, score.members, score.categories.part[node]
    categories = continuous = 0
    for parent in parents:
        if blocks.categorical[parent]:
            members[0, categories] = parent
            categories += 1
        else:
            members[1, continuous] = parent
            continuous += 1
    value = -_continuous_fit(score, members[0, :categories], members[1, :continuous], part)
    if blocks.categorical[node]:
        value += _cells_fit(score, node, members[0, :categories]) if part == ADDITIVE else 0.0
        members[0, categories] = node
        categories += 1
    else:
        members[1, continuous] = node
        continuous += 1
    value += _continuous_fit(score, members[0, :categories], members[1, :continuous], part)
    return value - (blocks.edge_penalty - blocks.parameter_penalty) * len(parents) * (part == ADDITIVE)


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
    cells = float(score.categories.levels[node])
    for parent in parents:
        cells *= score.categories.levels[parent]
    score.work[0] += int(min(cells, MOST_CELLS) * (20 + score.categories.bits.shape[1]))
    return _keep(score, key, categorical_fit(score.categories, node, parents))


@tight
def _continuous_fit(score: MixedScore, categories: np.ndarray, continuous: np.ndarray, part: int) -> float:
    if len(continuous) == 0 or (
        part == INTERACTING and not (len(categories) > 1 and _can_fill(score, categories))
    ):
        return 0.0
    key = (_key(score, categories) ^ _key(score, continuous) ^ score.part_keys[score.active[0]]) + part
    if score.cached_key[key % CACHE_SIZE] == key:
        return score.cached_value[key % CACHE_SIZE]
    if part == INTERACTING and not _may_interact(score, categories, continuous):
        return _keep(score, key, 0.0)
    fit, parameters = _additive_fit(score, score.whole, categories, continuous)
    size = list_features(score.blocks, continuous, 0)
    fit -= _price(score, parameters // size, size)
    if part == INTERACTING:
        interacting, parameters = _interacting_fit(score, score.whole, categories, continuous)
        interacting -= score.blocks.parameter_penalty * (parameters + size * (size - 1) / 2)
        fit = max(interacting - fit, 0.0)
    return _keep(score, key, fit)


@tight
def _can_fill(score: MixedScore, categories: np.ndarray) -> bool:
    strata = 1.0
    for node in categories:
        strata *= score.categories.levels[node]
    return strata <= min(MOST_STRATA, _rows(score) / ROWS_PER_STRATUM)


@tight
def _may_interact(score: MixedScore, categories: np.ndarray, continuous: np.ndarray) -> bool:
    """Say whether the hints from pairs of categories come near the price of a mean in every stratum."""
    triple, hints, strata, given = score.members[2, :3], 0.0, 1, 0
    for i in range(len(categories)):
        strata *= score.categories.levels[categories[i]]
        given += score.blocks.width[categories[i]]
        for j in range(i):
            for node in continuous:
                triple[0], triple[1], triple[2] = categories[i], categories[j], node
                hints += _hint(score, triple)
    price = (score.blocks.parameter_penalty - 1) * len(continuous) * (strata - 1 - given)
    return OPTIMISM * hints > price


@tight
def _hint(score: MixedScore, triple: np.ndarray) -> float:
    """The χ² for an interaction beyond chance, from the pilot; 0 if under roughly its 99th percentile."""
    key = (_key(score, triple) ^ score.part_keys[score.active[0]]) + HINT
    if score.cached_key[key % CACHE_SIZE] == key:
        return score.cached_value[key % CACHE_SIZE]
    additive, fewer = _additive_fit(score, score.pilot, triple[:2], triple[2:])
    interacting, more = _interacting_fit(score, score.pilot, triple[:2], triple[2:])
    excess = interacting - additive - (more - fewer)
    scale = _rows(score) / score.pilot.counts[score.active[0]]
    return _keep(score, key, excess * scale if excess > 5 + more - fewer else 0.0)


@tight
def _additive_fit(
    score: MixedScore, rows: Rows, categories: np.ndarray, continuous: np.ndarray
) -> tuple[float, int]:
    """Return twice the log-likelihood, and the number of parameters for the categories' effects."""
    blocks = score.blocks
    given = list_features(blocks, categories, 0)
    size = list_features(blocks, continuous, given)
    score.work[0] += (given + size + 8) ** 3 // 6
    features, known = blocks.features[: given + size], 0
    for i in range(len(features)):  # one fit mostly begins as the last did
        label = features[i] * len(rows.counts) + score.active[0]
        known += known == i and rows.factored[i] == label
        rows.factored[i] = label
    rows.factored[len(features)] = -1
    spread = log_determinant(rows.gram[score.active[0]], features, given, rows.factor, known)
    return -rows.counts[score.active[0]] * spread, size * given


@tight
def _interacting_fit(
    score: MixedScore, rows: Rows, categories: np.ndarray, continuous: np.ndarray
) -> tuple[float, int]:
    """Like `_additive_fit`, with a free mean in each combination of levels."""
    blocks, sums, part = score.blocks, score.sums, score.active[0]
    size, columns, strata = list_features(blocks, continuous, 0), score.members[3, : len(categories)], 1
    score.work[0] += rows.codes.shape[1] * (2 * size + len(categories) + 2)
    for i in range(len(categories)):
        columns[i] = score.source[categories[i]]
        strata *= score.categories.levels[categories[i]]
    gram, kept, key = rows.gram[part], rows.counts[part], _key(score, categories) ^ score.part_keys[part]
    for i in range(size + 1):
        sum_by_stratum(
            rows, columns, part, key, blocks.features[i] if i < size else COUNT, sums[i, : strata + 1]
        )
    for i in range(size):
        for j in range(i, size):
            between = -sums[i, strata] * sums[j, strata] / kept  # the features sum to 0 over all rows
            for cell in range(strata):
                between += sums[i, cell] * sums[j, cell] / max(sums[size, cell], 1.0)
            score.within[i, j] = gram[blocks.features[i], blocks.features[j]] - between / kept
    for i in range(size):
        blocks.features[i] = i
    spread = log_determinant(score.within, blocks.features[:size], 0, blocks.work, 0)
    return -kept * spread, size * (strata - 1)
