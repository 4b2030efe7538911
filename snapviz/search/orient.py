"""Arrowheads from colliders and from knowledge, and the pruning that they allow.

The RFCI rule (SNAP, Algorithm 4; Colombo et al. 2012) checks both edges of a collider before it is drawn.
"""

import numpy as np

from snapviz.independence.base import PValue
from snapviz.jit.kernels import jitable, kernel
from snapviz.search.skeleton import Skeleton
from snapviz.search.tester import CONFIRMS, DISTINCT, LIMIT, ROWS, Log, ask, separate, separating_rows

WORDS_AT_ONCE = 2**16


def arrowheads(skeleton: Skeleton, stage: str) -> np.ndarray:
    """Return a matrix in which [x, z] is an arrowhead at z on the edge from x.

    It is there if knowledge forbids z -> x, or if some other neighbour y of z is separated from x by a set
    without z. Knowledge wins: a collider is not drawn if either of its edges is forbidden to point at z.
    Such y are counted 64 at a time, which keeps 5,000 columns quick however dense the graph.
    """
    incoming = skeleton.adjacent & ~skeleton.forbidden.T  # [z, x]: x -> z is possible
    separated = ~skeleton.adjacent
    np.fill_diagonal(separated, False)
    incoming_bits, separated_bits = _words(incoming), _words(separated)
    shielded = _triples_through_sepsets(skeleton, incoming)
    heads = np.zeros(incoming.shape, bool)
    per_node = max(1, np.count_nonzero(incoming) * incoming_bits.shape[1] // len(heads))
    step = max(1, WORDS_AT_ONCE // per_node)
    for first in range(0, len(heads), step):
        skeleton.tester.progress.update(stage, first / len(heads))
        z, x = np.nonzero(incoming[first : first + step])
        z += first
        triples = np.bitwise_count(incoming_bits[z] & separated_bits[x]).sum(axis=1, dtype=np.int32)
        heads[x, z] = (triples > shielded[z, x]) | skeleton.forbidden[z, x]
    return heads


def _words(matrix: np.ndarray) -> np.ndarray:
    packed = np.zeros((len(matrix), -(-len(matrix) // 64) * 8), np.uint8)
    packed[:, : -(-len(matrix) // 8)] = np.packbits(matrix, axis=1)
    return packed.view(np.uint64)


def _triples_through_sepsets(skeleton: Skeleton, incoming: np.ndarray) -> np.ndarray:
    """Count, at [z, x], the triples x - z - y that are no colliders because z is in the sepset."""
    pairs, rows = skeleton.sepsets()
    if not len(rows):
        return np.broadcast_to(0, incoming.shape)
    members = skeleton.positions(skeleton.tester.log.questions[rows, 2:])
    item, column = np.nonzero(members >= 0)
    z, (x, y) = members[item, column], pairs[item].T
    triple = incoming[z, x] & incoming[z, y]
    counts = np.zeros(incoming.shape, np.int32)
    for end in (x, y):
        np.add.at(counts, (z[triple], end[triple]), 1)
    return counts


def reaching(targets: np.ndarray, adjacent: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """Mark the targets, and each node with a path to one on which no arrowhead points back at it.

    SNAP, Algorithm 1, line 15. A bidirected edge blocks both ways.
    """
    reached = np.zeros(len(adjacent), bool)
    frontier = targets
    while len(frontier):
        reached[frontier] = True
        frontier = np.flatnonzero((adjacent[frontier] & ~heads[frontier]).any(axis=0) & ~reached)
    return reached


def check_colliders(skeleton: Skeleton, order: int, stage: str) -> None:
    """Delete each edge of a would-be collider whose ends are independent given the collider's sepset.

    Only pairs with a sepset above order 0 are queued: given nothing, adjacent nodes are already dependent.
    A deleted edge adds its own pair to the queue.
    """
    tester = skeleton.tester
    skeleton.adjacent = np.array(skeleton.adjacent, order="C")
    graph = (
        skeleton.nodes,
        skeleton.adjacent,
        *map(np.ascontiguousarray, (skeleton.forbidden, skeleton.required)),
    )
    pairs, rows = skeleton.sepsets()
    while len(rows):
        queue, first_new, position = np.column_stack((pairs, rows)), tester.rows, 0
        while position < len(queue) * len(skeleton.nodes):
            tester.progress.update(stage, position / (len(queue) * len(skeleton.nodes)))
            position = tester.run_chunk(_check_triples, order, *graph, queue, position)
        rows = separating_rows(tester.log, first_new)
        pairs = skeleton.positions(tester.log.questions[rows, :2])


@kernel
def _check_triples(
    p_value: PValue,
    log: Log,
    alpha: float,
    quota: int,
    nodes: np.ndarray,
    adjacent: np.ndarray,
    forbidden: np.ndarray,
    required: np.ndarray,
    queue: np.ndarray,
    start: int,
) -> tuple[int, int]:
    """Carry on from a position, which counts through each queued (x, y, row of their sepset) and each z."""
    sepset = np.empty(log.questions.shape[1] - 2, np.int64)
    for item in range(start // len(nodes), len(queue)):
        x, y = queue[item, 0], queue[item, 1]
        for z in range(max(0, start - item * len(nodes)), len(nodes)):
            if not (adjacent[x, z] and adjacent[y, z]) or forbidden[x, z] or forbidden[y, z]:
                continue
            size, holds_z = 0, False
            while size < len(sepset) and log.questions[queue[item, 2], size + 2] >= 0:
                sepset[size] = log.questions[queue[item, 2], size + 2]
                holds_z = holds_z or sepset[size] == nodes[z]
                size += 1
            if holds_z:
                continue
            if quota <= 0 or log.counters[DISTINCT] >= log.counters[LIMIT]:
                return item * len(nodes) + z, quota
            before = log.counters[ROWS]
            for end in (x, y):
                if not required[end, z] and _separated(
                    p_value, log, alpha, nodes[end], nodes[z], sepset[:size]
                ):
                    adjacent[end, z] = adjacent[z, end] = False
            quota -= 1 + log.counters[ROWS] - before
    return len(queue) * len(nodes), quota


@jitable
def _separated(p_value: PValue, log: Log, alpha: float, v: int, z: int, sepset: np.ndarray) -> bool:
    """If the set separates v and z, shrink it while that still holds, and log it as their sepset."""
    row = ask(p_value, log, v, z, sepset)
    if not log.p[row] >= alpha:
        log.marks[row] |= CONFIRMS
        return False
    size, left_out = len(sepset), 0
    smaller = np.empty(size, np.int64)
    while size > 1 and left_out < size:
        for i in range(size - 1):
            smaller[i] = log.questions[row, 2 + i + (i >= left_out)]
        tried = ask(p_value, log, v, z, smaller[: size - 1])
        if log.p[tried] >= alpha:
            row, size, left_out = tried, size - 1, 0
        else:
            left_out += 1
    separate(log, row)
    return True
