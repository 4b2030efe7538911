"""A memo of families (a node and a parent set), with the steps that lead from each to its neighbours.

Choosing parents by grow-shrink visits the same families over and over. Each is scored once, against all
candidates together; from then on grow-shrink only follows stored steps. The idea is that of BOSS's
grow-shrink trees (Andrews et al. 2023), with families merged however they were reached.
"""

from typing import NamedTuple

import numpy as np

from snapviz.jit.kernels import inlined, tight
from snapviz.search.audit.scores import ADDITIONS, LOCAL, WORTH, Scoring

FAMILIES_PER_NODE = 4000
MOST_FAMILIES = 1_000_000
# Columns of Families.entries. A family has STEPS = -1 until it is first stepped from.
KEY, NODE, FIRST_PARENT, PARENTS, FIRST_STEP, STEPS = range(6)
# Entries of Families.used. Work is counted in units of about a nanosecond, never timed, so that runs repeat.
FAMILIES, PARENT_CELLS, STEP_CELLS, WORK = range(4)


class Families(NamedTuple):
    """Family v is node v with its required parents alone."""

    allowed: np.ndarray  # [v, u]: u may be added to v's parents, or taken from them
    required: np.ndarray  # [v, u]: u is always a parent of v
    prior: np.ndarray  # [v, u]: what u adds to the score as a parent of v. Without beliefs, it has no columns
    most_parents: int
    cost: int  # of scoring one candidate, with the linear score as 1
    scale: float  # thousands of rows: scores grow with it
    window: float  # steps that lose more than this are not stored
    tolerance: float  # gains below this are rounding error
    codes: np.ndarray  # [0, v] for the child and [1, u] for each parent, XORed, make a family's key
    slots: np.ndarray  # hash table of family + 1
    entries: np.ndarray
    value: np.ndarray
    parents: np.ndarray
    step_node: np.ndarray  # u to add u, ~u to drop it
    step_gain: np.ndarray
    step_family: np.ndarray  # -1 until the step is first taken
    wanted: np.ndarray  # bit u of a family's row: adding u would raise its score
    used: np.ndarray
    gains: np.ndarray  # scratch
    worth: np.ndarray  # scratch


def make_families(
    allowed: np.ndarray,
    required: np.ndarray,
    prior: np.ndarray,
    most_parents: int,
    cost: int,
    rows: int,
    window: float,
) -> Families:
    """Reserve room for the families. Memory is only spent as it is filled."""
    nodes = len(allowed)
    capacity = min(FAMILIES_PER_NODE * nodes, MOST_FAMILIES)
    steps = 30 * capacity
    return Families(
        allowed=np.ascontiguousarray(allowed),
        required=np.ascontiguousarray(required),
        prior=np.ascontiguousarray(prior),
        scale=max(1.0, rows / 1000),
        most_parents=most_parents,
        cost=cost,
        window=window,
        tolerance=max(1e-5, 1e-8 * rows),
        codes=np.random.default_rng(0).integers(1, 2**62, (2, nodes)),
        slots=np.zeros(1 << (2 * capacity).bit_length(), np.int32),
        entries=np.empty((capacity, 6), np.int64),
        value=np.empty(capacity),
        parents=np.empty(8 * capacity, np.int64),
        step_node=np.empty(steps, np.int32),
        step_gain=np.empty(steps),
        step_family=np.empty(steps, np.int32),
        wanted=np.zeros((capacity, nodes // 8 + 1), np.uint8),
        used=np.zeros(4, np.int64),
        gains=np.empty(nodes),
        worth=np.empty(nodes),
    )


@inlined
def span(memo: Families, family: int) -> slice:
    """Where the family's parents lie in `memo.parents`."""
    first = memo.entries[family, FIRST_PARENT]
    return slice(first, first + memo.entries[family, PARENTS])


@inlined
def has_parent(memo: Families, family: int, node: int) -> bool:
    for parent in memo.parents[span(memo, family)]:  # noqa: SIM110 (numba has no any() over generators)
        if parent == node:
            return True
    return False


@inlined
def wants(memo: Families, family: int, node: int) -> bool:
    return (memo.wanted[family, node >> 3] >> (node & 7)) & 1 != 0


@inlined
def _slot(memo: Families, key: int) -> int:
    slot = key & (len(memo.slots) - 1)
    while memo.slots[slot] != 0 and memo.entries[memo.slots[slot] - 1, KEY] != key:
        slot = (slot + 1) & (len(memo.slots) - 1)
    return slot


@tight
def _draft(memo: Families, family: int, node: int) -> slice:
    """Write the family's parents, with `node` added or dropped, just past the stored ones."""
    first = end = memo.used[PARENT_CELLS]
    for parent in memo.parents[span(memo, family)]:
        if parent != node:
            memo.parents[end] = parent
            end += 1
    if end - first == memo.entries[family, PARENTS]:
        memo.parents[end] = node
        end += 1
    return slice(first, end)


@tight
def _store(memo: Families, score: Scoring, key: int, node: int, parents: np.ndarray) -> int:
    family = memo.used[FAMILIES]
    row = memo.entries[family]
    row[KEY], row[NODE], row[STEPS] = key, node, -1
    row[FIRST_PARENT], row[PARENTS] = memo.used[PARENT_CELLS], len(parents)
    memo.value[family] = score(LOCAL, node, parents, 0.0, memo.gains)
    if memo.prior.shape[1]:
        for parent in parents:
            memo.value[family] += memo.prior[node, parent]
    memo.slots[_slot(memo, key)] = family + 1
    memo.used[FAMILIES] += 1
    memo.used[PARENT_CELLS] += len(parents)
    return family


@tight
def store_required(memo: Families, score: Scoring) -> None:
    for node in range(len(memo.required)):
        first = end = memo.used[PARENT_CELLS]
        for parent in range(len(memo.required)):
            if memo.required[node, parent]:
                memo.parents[end] = parent
                end += 1
        _store(memo, score, memo.codes[0, node], node, memo.parents[first:end])


@tight
def is_full(memo: Families) -> bool:
    margin = 2 * len(memo.gains)
    return (
        memo.used[FAMILIES] == len(memo.value)
        or memo.used[PARENT_CELLS] + margin > len(memo.parents)
        or memo.used[STEP_CELLS] + margin > len(memo.step_node)
    )


@tight
def toggled(memo: Families, score: Scoring, family: int, node: int) -> int:
    """Return the family with `node` added or dropped. A full memo falls back on the required parents."""
    key = memo.entries[family, KEY] ^ memo.codes[1, node]
    known = memo.slots[_slot(memo, key)]
    if known != 0:
        return known - 1
    if is_full(memo):
        return memo.entries[family, NODE]
    return _store(memo, score, key, memo.entries[family, NODE], memo.parents[_draft(memo, family, node)])


@tight
def _expand(memo: Families, score: Scoring, family: int) -> None:
    node, parents, gains = memo.entries[family, NODE], memo.parents[span(memo, family)], memo.gains
    first = end = memo.used[STEP_CELLS]
    if not is_full(memo):
        memo.used[WORK] += memo.cost * len(gains) * (4 + len(parents)) + len(parents) ** 3
        floor = -memo.window
        for u in range(memo.prior.shape[1]):
            floor = min(floor, -memo.window - memo.prior[node, u])
        if len(parents) < memo.most_parents:
            score(ADDITIONS, node, parents, floor, gains)
        else:
            for u in range(len(gains)):
                gains[u] = -np.inf
        score(WORTH, node, parents, 0.0, memo.worth)
        for i in range(len(parents)):
            gains[parents[i]] = -memo.worth[i]
        for u in range(memo.prior.shape[1]):
            if memo.prior[node, u] != 0:
                gains[u] += -memo.prior[node, u] if has_parent(memo, family, u) else memo.prior[node, u]
        for u in range(len(gains)):
            if gains[u] > -memo.window and memo.allowed[node, u]:
                dropping = has_parent(memo, family, u)
                memo.step_node[end] = ~u if dropping else u
                memo.step_gain[end], memo.step_family[end] = gains[u], -1
                end += 1
                if gains[u] > memo.tolerance and not dropping:
                    memo.wanted[family, u >> 3] |= 1 << (u & 7)
    memo.entries[family, FIRST_STEP], memo.entries[family, STEPS] = first, end - first
    memo.used[STEP_CELLS] = end


@tight
def grow_shrink(memo: Families, score: Scoring, family: int, rank: np.ndarray, limit: int) -> int:
    """Take the best step until none helps, adding only parents whose rank is below `limit`."""
    while True:
        if memo.entries[family, STEPS] < 0:
            _expand(memo, score, family)
        best, gain, first = -1, memo.tolerance, memo.entries[family, FIRST_STEP]
        memo.used[WORK] += 20 + memo.entries[family, STEPS]
        for step in range(first, first + memo.entries[family, STEPS]):
            if memo.step_gain[step] > gain and (
                memo.step_node[step] < 0 or rank[memo.step_node[step]] < limit
            ):
                best, gain = step, memo.step_gain[step]
        if best < 0:
            return family
        if memo.step_family[best] < 0:
            node = memo.step_node[best]
            memo.step_family[best] = toggled(memo, score, family, max(node, ~node))
        if memo.value[memo.step_family[best]] <= memo.value[family]:
            return family
        family = memo.step_family[best]
