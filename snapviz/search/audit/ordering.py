"""A causal order with a family for each node, and the moves that change it (as in BOSS and FLOP)."""

from typing import NamedTuple

import numpy as np

from snapviz.jit.draws import draw, generator
from snapviz.jit.kernels import inlined, tight
from snapviz.search.audit.families import WORK, Families, grow_shrink, has_parent, span, toggled, wants
from snapviz.search.audit.scores import Scoring

ORDER, RANK, FAMILY = range(3)  # rows of Ordering.state


class Ordering(NamedTuple):
    state: np.ndarray  # node at each place; place of each node; family of each node
    tier: np.ndarray  # time tier of each node, or -1
    # What `survey` found for each place to which its node could move:
    change: np.ndarray  # the change in score
    own: np.ndarray  # the node's family there
    passed: np.ndarray  # the family of the node now at that place, once it has been passed
    # Nodes whose surroundings have changed since they were last placed:
    queue: np.ndarray
    queued: np.ndarray
    queue_ends: np.ndarray
    marks: np.ndarray  # scratch
    random: np.ndarray


def make_ordering(order: np.ndarray, tier: np.ndarray, seed: int) -> Ordering:
    nodes = len(order)
    return Ordering(
        state=np.array([order, np.argsort(order), np.arange(nodes)], np.int64),
        tier=tier,
        change=np.zeros(nodes),
        own=np.zeros(nodes, np.int64),
        passed=np.zeros(nodes, np.int64),
        queue=np.zeros(nodes, np.int64),
        queued=np.zeros(nodes, np.bool_),
        queue_ends=np.zeros(2, np.int64),
        marks=np.zeros((2, nodes), np.int64),
        random=generator(seed),
    )


@inlined
def enqueue(ordering: Ordering, node: int) -> None:
    if not ordering.queued[node]:
        ordering.queued[node] = True
        ordering.queue[ordering.queue_ends[1] % len(ordering.queue)] = node
        ordering.queue_ends[1] += 1


@inlined
def dequeue(ordering: Ordering) -> int:
    """Return the next waiting node, or -1."""
    if ordering.queue_ends[0] == ordering.queue_ends[1]:
        return -1
    node = ordering.queue[ordering.queue_ends[0] % len(ordering.queue)]
    ordering.queue_ends[0] += 1
    ordering.queued[node] = False
    return node


@tight
def assign(ordering: Ordering, memo: Families, node: int, family: int) -> float:
    """Give the node a family, queue all whom that concerns, and return the change in score."""
    old = ordering.state[FAMILY, node]
    if family != old:
        ordering.state[FAMILY, node] = family
        for parent in memo.parents[span(memo, family)]:
            enqueue(ordering, parent)
        for parent in memo.parents[span(memo, old)]:
            enqueue(ordering, parent)
        enqueue(ordering, node)
    return memo.value[family] - memo.value[old]


@inlined
def _must_precede(ordering: Ordering, memo: Families, first: int, second: int) -> bool:
    return 0 <= ordering.tier[first] < ordering.tier[second] or has_parent(memo, second, first)


@tight
def survey(ordering: Ordering, memo: Families, score: Scoring, node: int) -> tuple[int, int]:
    """Score every place for `node` that the knowledge allows, and return the first and the last.

    Passing a node changes the candidate parents of those two alone, and seldom their families.
    """
    order, rank, families = ordering.state[ORDER], ordering.state[RANK], ordering.state[FAMILY]
    home = low = high = rank[node]
    memo.used[WORK] += 4 * len(order)
    ordering.change[home], ordering.own[home] = 0.0, families[node]

    own, change, rank[node] = families[node], 0.0, len(order)
    while high + 1 < len(order) and not _must_precede(ordering, memo, node, order[high + 1]):
        high += 1
        other = order[high]
        passed = families[other]
        if has_parent(memo, passed, node):
            passed = grow_shrink(memo, score, toggled(memo, score, passed, node), rank, high)
            change += memo.value[passed] - memo.value[families[other]]
        if wants(memo, own, other):
            change -= memo.value[own]
            own = grow_shrink(memo, score, own, rank, high + 1)
            change += memo.value[own]
        ordering.change[high], ordering.own[high], ordering.passed[high] = change, own, passed

    own, change, rank[node] = families[node], 0.0, -1
    while low > 0 and not _must_precede(ordering, memo, order[low - 1], node):
        low -= 1
        other = order[low]
        passed = families[other]
        if wants(memo, passed, node):
            passed = grow_shrink(memo, score, passed, rank, low)
            change += memo.value[passed] - memo.value[families[other]]
        if has_parent(memo, own, other):
            change -= memo.value[own]
            own = grow_shrink(memo, score, toggled(memo, score, own, other), rank, low)
            change += memo.value[own]
        ordering.change[low], ordering.own[low], ordering.passed[low] = change, own, passed

    rank[node] = home
    return low, high


@tight
def move(ordering: Ordering, memo: Families, node: int, place: int) -> float:
    """Move the node just surveyed to `place`, and return the change in score."""
    order, rank = ordering.state[ORDER], ordering.state[RANK]
    step = 1 if place > rank[node] else -1
    for at in range(rank[node], place, step):
        other = order[at + step]
        order[at], rank[other] = other, at
        assign(ordering, memo, other, ordering.passed[at + step])
    order[place], rank[node] = node, place
    assign(ordering, memo, node, ordering.own[place])
    return ordering.change[place]


@tight
def best_place(ordering: Ordering, memo: Families, low: int, high: int, home: int) -> int:
    """The surveyed place with the best score, or `home` if none is better."""
    best = home
    for place in range(low, high + 1):
        if ordering.change[place] > ordering.change[best] + memo.tolerance:
            best = place
    return best


@tight
def other_place(ordering: Ordering, low: int, high: int, home: int, slack: float) -> int:
    """A random surveyed place that gives another graph and loses less than `slack`, or else `home`."""
    chosen, seen = home, 0
    for place in range(low, high + 1):
        if place != home and ordering.change[place] > -slack:
            nearer = place - 1 if place > home else place + 1
            kept = ordering.state[FAMILY, ordering.state[ORDER, place]]
            if ordering.own[place] != ordering.own[nearer] or ordering.passed[place] != kept:
                seen += 1
                if draw(ordering.random, seen) == 0:
                    chosen = place
    return chosen


@tight
def bring_before(ordering: Ordering, memo: Families, parent: int, node: int) -> bool:
    """Reorder so that `parent` precedes `node`, keeping the graph. False if it has to come later."""
    order, rank = ordering.state[ORDER], ordering.state[RANK]
    follows, held = ordering.marks[0], ordering.marks[1]
    first, last = rank[node], rank[parent]
    if last < first:
        return True
    tier = -1  # the earliest among the nodes that must follow
    for place in range(first, last + 1):
        other = order[place]
        follows[other] = other == node or 0 <= tier < ordering.tier[other]
        for above in memo.parents[span(memo, ordering.state[FAMILY, other])]:
            if rank[above] >= first and follows[above]:
                follows[other] = True
        if follows[other] and tier < 0:
            tier = ordering.tier[other]
    if follows[parent]:
        return False
    count = 0
    for place in range(first, last + 1):
        other = order[place]
        if follows[other]:
            held[count] = other
            count += 1
        else:
            order[place - count], rank[other] = other, place - count
    for i in range(count):
        place = last + 1 - count + i
        order[place], rank[held[i]] = held[i], place
    return True
