"""One breadth-first walk, and the short rules that make it find ancestors, open paths and the like.

It runs as plain Python on lists, which is how `Graph` uses it, and inside kernels on arrays.
The idea of rule tables over one traversal is that of CIfly (Wienöbst, Weichwald and Henckel 2025).
"""

from typing import Any, NamedTuple

import numpy as np

from snapviz.graph.edges import SHAPES, Mark
from snapviz.jit.kernels import jitable


class Way(NamedTuple):
    """An edge as it looks from the node that the walk is leaving."""

    symbol: str
    marks: tuple[Mark, Mark]


_BOTH_WAYS = {
    name: (Way(s.symbols[0], s.marks), Way(s.symbols[1], s.marks[::-1])) for name, s in SHAPES.items()
}
WAYS = tuple(dict.fromkeys(way for pair in _BOTH_WAYS.values() for way in pair))
WAYS_OF_SHAPE = {name: tuple(map(WAYS.index, pair)) for name, pair in _BOTH_WAYS.items()}
UNDIRECTED = WAYS_OF_SHAPE["undirected"][0]
START = WAY_COUNT = len(WAYS)
# What a node is to the walk. It never enters a closed node.
FREE, GIVEN, CLOSED = range(3)
NO_GOAL = -1


class Arcs(NamedTuple):
    """Each edge seen from both ends: node i leads to `head[start[i]:start[i + 1]]`, by edges of `kind`."""

    start: Any
    head: Any
    kind: Any


class Rule(NamedTuple):
    """For each way of arriving at a free or a given node, the ways of leaving it, as bits.

    With `unshielded`, a -- b -- c is followed only if a and c are not adjacent.
    """

    free: tuple[int, ...]
    given: tuple[int, ...]
    unshielded: bool


def _ways(table: dict[str, str]) -> tuple[int, ...]:
    """Read {"ways of arriving": "ways of leaving"}."""
    symbols = [*(way.symbol for way in WAYS), "start"]
    ways = [0] * len(symbols)
    for arrivals, departures in table.items():
        for arrival in arrivals.split():
            ways[symbols.index(arrival)] = sum(1 << symbols.index(way) for way in departures.split())
    return tuple(ways)


def rule_of(free: dict[str, str], given: dict[str, str] | None = None, unshielded: bool = False) -> Rule:
    return Rule(_ways(free), _ways(given or {}), unshielded)


ANCESTORS = rule_of({"start ←": "←"})
DESCENDANTS = rule_of({"start →": "→"})
COMPONENT = rule_of({"start –": "–"})

# In any graph: no arrowhead points against the direction of cause (SNAP's pruning rule).
UNOPPOSED_ANCESTORS = rule_of({"start ← – ←o o–o ?–?": "← – ←o o–o ?–?"})
UNOPPOSED_DESCENDANTS = rule_of({"start → – o→ o–o ?–?": "→ – o→ o–o ?–?"})

# In an MPDAG, a shortest possibly causal path is unshielded, so by Meek's rule 1 its undirected edges
# all come before its directed ones (Perković, Kalisch and Maathuis 2017).
POSSIBLE_ANCESTORS = rule_of({"start ←": "← –", "–": "–"}, unshielded=True)
POSSIBLE_DESCENDANTS = rule_of({"start –": "→ –", "→": "→"}, unshielded=True)

# A collider passes only when given, any other node only when not.
OPEN = rule_of(free={"start ← –": "→ ← – ↔", "→ ↔": "→ –"}, given={"→ ↔": "← ↔"})


@jitable
def reach(arcs: Arcs, rule: Rule, sources: Any, roles: Any, goal: int) -> tuple[np.ndarray, np.ndarray]:
    """Walk from `sources` as far as `rule` allows, or until `goal` is reached.

    Return the nodes visited, nearest first, and for each visit the one before it (-1 at a source).
    A node is visited once for each way of arriving. `roles` holds FREE, GIVEN or CLOSED for each node.
    """
    start, head, kind = arcs.start, arcs.head, arcs.kind
    size = len(start) - 1
    nodes = np.empty(len(sources) + len(head), np.int64)
    before = np.empty(len(nodes), np.int64)
    arrivals = np.empty(len(nodes), np.int64)
    seen = np.zeros(WAY_COUNT * size + (len(head) if rule.unshielded else 0), np.bool_)
    shielded_at = np.zeros(size if rule.unshielded else 0, np.int64)
    count = 0
    for source in sources:
        nodes[count], before[count], arrivals[count] = source, -1, START
        count += 1
    visit = 0
    while visit < count:
        node, arrival = nodes[visit], arrivals[visit]
        ways = rule.given[arrival] if roles[node] == GIVEN else rule.free[arrival]
        check_shield = rule.unshielded and arrival == UNDIRECTED
        if check_shield:
            previous = nodes[before[visit]]
            shielded_at[previous] = visit
            for arc in range(start[previous], start[previous + 1]):
                shielded_at[head[arc]] = visit
        for arc in range(start[node], start[node + 1]):
            way, other = kind[arc], head[arc]
            if not (ways >> way) & 1 or roles[other] == CLOSED:
                continue
            state = (
                WAY_COUNT * size + arc if rule.unshielded and way == UNDIRECTED else WAY_COUNT * other + way
            )
            if seen[state] or (check_shield and way == UNDIRECTED and shielded_at[other] == visit):
                continue
            seen[state] = True
            nodes[count], before[count], arrivals[count] = other, visit, way
            count += 1
            if other == goal:
                return nodes[:count], before[:count]
        visit += 1
    return nodes[:count], before[:count]


@jitable
def d_separated(arcs: Arcs, x: int, y: int, given: Any) -> bool:
    """Say whether the nodes `given` block every path between x and y in a DAG or an ADMG."""
    roles = np.zeros(len(arcs.start) - 1, np.int8)
    for node in given:
        roles[node] = GIVEN
    nodes, _ = reach(arcs, OPEN, (x,), roles, y)
    return nodes[-1] != y


def path_to(visit: int, nodes: np.ndarray, before: np.ndarray) -> list[int]:
    """Return the walk from a source to this visit with its loops cut out, which leaves an open walk open."""
    path: list[int] = []
    while visit >= 0:
        node = int(nodes[visit])
        if node in path:
            del path[path.index(node) :]
        path.append(node)
        visit = before[visit]
    return path[::-1]
