"""Iterated local search over causal orders, which also collects the graphs that nearly tie with the best."""

from typing import NamedTuple

import numpy as np

from snapviz.jit.draws import MODULUS, draw
from snapviz.jit.intrinsics import by_reference
from snapviz.jit.kernels import inlined, kernel, tight
from snapviz.search.audit.families import (
    FIRST_STEP,
    KEY,
    PARENTS,
    STEPS,
    WORK,
    Families,
    grow_shrink,
    span,
    store_required,
    toggled,
)
from snapviz.search.audit.ordering import (
    FAMILY,
    RANK,
    Ordering,
    assign,
    best_place,
    bring_before,
    dequeue,
    move,
    other_place,
    survey,
)
from snapviz.search.audit.scores import Scoring

START, REFIT, DESCEND, KICK, WANDER = range(5)
MOST_RIVALS = 600
KICKED_NODES = 5
WANDER_STEPS = 12
TRIAL_WORK = 50_000_000  # after which a descent is judged as it stands


class Best(NamedTuple):
    """The best ordering so far, and its rivals."""

    state: np.ndarray
    focus: np.ndarray  # the nodes around which to search: the targets' possible ancestors
    targets: np.ndarray
    part_codes: np.ndarray  # of the rows on which each node is scored; 0 for all
    rivals: np.ndarray  # [r, v]: the family of v
    keys: np.ndarray
    losses: np.ndarray
    found: np.ndarray  # how many rivals


def make_best(ordering: Ordering, targets: np.ndarray, parts: np.ndarray) -> Best:
    nodes = len(ordering.tier)
    return Best(
        state=ordering.state.copy(),
        focus=np.arange(nodes),
        targets=targets,
        part_codes=np.append(0, np.random.default_rng(1).integers(1, 2**62, parts.max()))[parts],
        rivals=np.empty((MOST_RIVALS, nodes), np.int32),
        keys=np.empty(MOST_RIVALS, np.int64),
        losses=np.empty(MOST_RIVALS),
        found=np.zeros(1, np.int64),
    )


@kernel
def search(score: Scoring, ordering: Ordering, memo: Families, best: Best, task: int, trials: int) -> int:
    """Do `trials` units of the task, and return how many of them raised the best score.

    One kernel does all tasks, so that what they share is compiled once.
    """
    placing, known = by_reference(ordering), by_reference(memo)
    rank, families, kept = ordering.state[RANK], ordering.state[FAMILY], by_reference(best)
    if task == START:
        store_required(known, score)
    improvements = 0
    for _ in range(trials):
        if task >= KICK:
            improvements += _trial(placing, known, score, kept, task == KICK)
            continue
        node = dequeue(placing)
        if node >= 0 and task == REFIT:  # afresh, since a family that has only ever been mended can be stuck
            fresh = grow_shrink(known, score, node, rank, rank[node])
            if memo.value[fresh] > memo.value[families[node]] + memo.tolerance:
                families[node] = fresh
        elif node >= 0:
            improvements += _place(placing, known, score, node) > memo.tolerance
    return improvements


@tight
def _trial(ordering: Ordering, memo: Families, score: Scoring, best: Best, kick: bool) -> bool:
    """Leave the best ordering by a kick or a walk, and keep the outcome if it is better."""
    limit = memo.used[WORK] + TRIAL_WORK * max(1, memo.cost // 200)
    change = _kick(ordering, memo, score, best) if kick else _wander(ordering, memo, score, best)
    descend, node = kick or change > memo.tolerance, dequeue(ordering)
    while node >= 0:
        if descend and memo.used[WORK] < limit:
            change += _place(ordering, memo, score, node)
        node = dequeue(ordering)
    better = change > memo.tolerance
    if better:
        best.found[0] = 0
    # Drifting among ties lets later kicks start from other members of the equivalence class.
    if better or (kick and change > -memo.tolerance):
        _copy(ordering.state, best.state)
    else:
        _note(ordering, memo, best, -change)
        _copy(best.state, ordering.state)
    return better


@tight
def _copy(source: np.ndarray, destination: np.ndarray) -> None:
    for row in range(len(source)):
        for node in range(source.shape[1]):
            destination[row, node] = source[row, node]


@tight
def _place(ordering: Ordering, memo: Families, score: Scoring, node: int) -> float:
    """Move the node to its best place."""
    rank = ordering.state[RANK]
    change = assign(
        ordering, memo, node, grow_shrink(memo, score, ordering.state[FAMILY, node], rank, rank[node])
    )
    low, high = survey(ordering, memo, score, node)
    return change + move(ordering, memo, node, best_place(ordering, memo, low, high, rank[node]))


@inlined
def _nearby(ordering: Ordering, node: int) -> int:
    """A random node among those that this trial has touched."""
    first, end = ordering.queue_ends[0], ordering.queue_ends[1]
    if end == first:
        return node
    return ordering.queue[(first + draw(ordering.random, end - first)) % len(ordering.queue)]


@tight
def _shift(ordering: Ordering, memo: Families, score: Scoring, node: int, slack: float) -> float:
    low, high = survey(ordering, memo, score, node)
    return move(ordering, memo, node, other_place(ordering, low, high, ordering.state[RANK, node], slack))


@tight
def _kick(ordering: Ordering, memo: Families, score: Scoring, best: Best) -> float:
    """Throw a few neighbouring nodes out of place, by a little or by a lot."""
    node, change = best.focus[draw(ordering.random, len(best.focus))], 0.0
    slack = 4.0 ** (1 + draw(ordering.random, 6)) * memo.scale
    for _ in range(1 + draw(ordering.random, KICKED_NODES)):
        if draw(ordering.random, 4) == 0:
            change += _force_parent(ordering, memo, score, node)
        else:
            change += _shift(ordering, memo, score, node, slack)
        node = _nearby(ordering, node)
    return change


@tight
def _force_parent(ordering: Ordering, memo: Families, score: Scoring, node: int) -> float:
    """Add a parent that does not pay alone. Grow-shrink may then find its partner, or one to replace."""
    rank, family = ordering.state[RANK], ordering.state[FAMILY, node]
    parent = _nearby(ordering, draw(ordering.random, len(rank)))
    room = memo.entries[family, PARENTS] < memo.most_parents
    if not (room and memo.allowed[node, parent] and bring_before(ordering, memo, parent, node)):
        return 0.0
    family = grow_shrink(memo, score, toggled(memo, score, family, parent), rank, rank[node])
    return assign(ordering, memo, node, family)


@tight
def _wander(ordering: Ordering, memo: Families, score: Scoring, best: Best) -> float:
    """Walk among graphs that stay within the window, noting each one."""
    starts = best.targets if draw(ordering.random, 3) == 0 else best.focus
    node, change = starts[draw(ordering.random, len(starts))], 0.0
    for step in range(WANDER_STEPS):
        if draw(ordering.random, 2 if step == 0 else 8) == 0:
            gain = _toggle(ordering, memo, score, node, memo.window + change)
        else:
            gain = _shift(ordering, memo, score, node, memo.window + change)
        change += gain
        if change > memo.tolerance or ordering.queue_ends[0] == ordering.queue_ends[1]:
            break
        _note(ordering, memo, best, -change)
        node = _nearby(ordering, node)
    return change


@tight
def _toggle(ordering: Ordering, memo: Families, score: Scoring, node: int, slack: float) -> float:
    """Add or drop one parent at random, if that makes no cycle and loses less than `slack`."""
    family = ordering.state[FAMILY, node]
    if memo.entries[family, STEPS] <= 0:
        return 0.0
    step = memo.entries[family, FIRST_STEP] + draw(ordering.random, memo.entries[family, STEPS])
    parent = max(memo.step_node[step], ~memo.step_node[step])
    if memo.step_gain[step] <= -slack or not bring_before(ordering, memo, parent, node):
        return 0.0
    family = toggled(memo, score, family, parent)
    grow_shrink(memo, score, family, ordering.state[RANK], 0)  # only so that its steps are known
    return assign(ordering, memo, node, family)


@tight
def _scramble(key: int) -> int:
    low = key % MODULUS
    return low * low % MODULUS * (key >> 31) % MODULUS


@tight
def _note(ordering: Ordering, memo: Families, best: Best, loss: float) -> None:
    """Keep the current graph as a rival, unless one with the same answers is already kept.

    The answers depend on the equivalence class and on the targets' parents (as in IDA). The sum over nodes
    of hash(family) - hash(parents) is the same for all DAGs of a class (Studený's standard imset).
    Hashing a node's rows too tells apart the DAGs that experiments do.
    """
    if loss >= memo.window:
        return
    families, key, matters = ordering.state[FAMILY], 0, False
    for node in best.focus:
        matters = matters or families[node] != best.state[FAMILY, node]
    if not matters:
        return
    for node in range(len(families)):
        if families[node] != best.state[FAMILY, node]:
            for family, sign in ((families[node], 1), (best.state[FAMILY, node], -1)):
                parents = best.part_codes[node]
                for parent in memo.parents[span(memo, family)]:
                    parents ^= memo.codes[1, parent]
                key += sign * (_scramble(parents ^ memo.codes[1, node]) - _scramble(parents))
    if key == 0:
        return
    for node in best.targets:
        key ^= memo.entries[families[node], KEY]
    slot = 0
    for rival in range(best.found[0]):
        if best.keys[rival] == key:
            return
        if best.losses[rival] > best.losses[slot]:
            slot = rival
    if best.found[0] < len(best.keys):
        slot = best.found[0]
        best.found[0] += 1
    elif best.losses[slot] <= loss:
        return
    best.keys[slot], best.losses[slot] = key, max(loss, 0.0)
    for node in range(len(families)):
        best.rivals[slot, node] = families[node]
