"""Items of evidence, and the paths and words that they are made of. All text is plain, never markup."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from snapviz.trace.events import Collider, Known, Oriented, Pair, Propagated, State, Step, Tested
from snapviz.trace.record import Trace
from snapviz.trace.replay import Replay
from snapviz.words import counted, listed, p_text

CLOSE = 2.0  # a p-value within this factor of alpha is a close call
DEEPEST = 6  # chains of Meek's rules are followed this far


@dataclass(frozen=True)
class Evidence:
    """One sentence, the step that shows it, and what to light up there."""

    text: str
    step: Step
    nodes: tuple[str, ...] = ()
    edges: tuple[Pair, ...] = ()
    depth: int = 0  # an item supports the nearest one above it that is less deep
    test: Tested | None = None  # the test that it cites
    arrowhead: Pair | None = None  # (tail, head) of the arrowhead that it is about


class BlockedWay(NamedTuple):
    path: list[str]  # from the node to a target
    arrowhead: Pair  # (tail, head): the first on the path that points back at the node


def along(text: str, step: Step, path: Sequence[str], depth: int, arrowhead: Pair | None = None) -> Evidence:
    return Evidence(text, step, tuple(path), tuple(pairwise(path)), depth, arrowhead=arrowhead)


def distance(test: Tested, alpha: float) -> float:
    """Return the factor between a p-value and alpha: 1 is a toss-up."""
    return max(test.p / alpha, alpha / test.p) if test.p > 0 else math.inf


def finding(test: Tested, trace: Trace) -> str:
    """Say what a test found and how near it came to the other answer, as a clause."""
    pair, independent = f"{test.x} and {test.y}", test.p >= trace.alpha
    given = f" given {listed(test.given)}" if test.given else ""
    if trace.test == "oracle":
        return f"{pair} are {'independent' if independent else 'dependent'}{given}"
    if math.isnan(test.p):
        return f"{pair} could not be tested{given}, which never counts as independence"
    factor = distance(test, trace.alpha)
    degree = "only just " if factor < CLOSE else "well " if factor > 5 else ""
    side = f"{degree}{'above' if independent else 'below'} α = {trace.alpha:g}"
    return f"{pair} look {'independent' if independent else 'related'}{given} ({p_text(test.p)}, {side})"


def about_test(test: Tested, trace: Trace, depth: int, tail: str = "") -> Evidence:
    text = f"Order {len(test.given)}: {finding(test, trace)}{tail}."
    return Evidence(text, test.step, (test.x, test.y, *test.given), ((test.x, test.y),), depth, test)


def grounds(event: Oriented, trace: Trace) -> str:
    """Say why an arrowhead was drawn, as a clause to follow "because"."""
    if isinstance(event, Known):
        return f"of background knowledge: {event.reason}"
    if isinstance(event, Collider):
        return (
            f"{finding(event.separation, trace)}, yet both are joined to {event.z}, "
            f"which makes it a collider: {event.x} → {event.z} ← {event.y}"
        )
    tail, head, v, w = event.tail, event.head, event.witnesses[0], event.witnesses[-1]
    otherwise = {
        1: f"make a new collider, {w} → {tail} ← {head}",
        2: f"close a cycle with {tail} → {w} → {head}",
        3: f"force a cycle or a new collider, given {v} → {head} ← {w}",
        4: f"force a cycle or a new collider, given {v} → {w} → {head}",
    }
    return f"{head} → {tail} would {otherwise[event.rule]} (Meek's rule {event.rule})"


def behind_arrowhead(
    replay: Replay, phase: int, arrowhead: Pair, depth: int, told: set[Pair]
) -> Iterator[Evidence]:
    """Yield what drew an arrowhead, then the tests or arrowheads behind that, unless `told` already."""
    (tail, head), trace = arrowhead, replay.trace
    step, event = replay.cause(phase, tail, head)
    is_news = arrowhead not in told
    told.update(event.arrowheads)
    opening = f"The edge from {tail} has an arrowhead at {head} because"
    if isinstance(event, Collider):
        x, z, y = event.x, event.z, event.y
        more = (
            f" It has {counted(event.others, 'other triple')} behind it too."
            if event.others and tail == x
            else ""
        )
        text = f"{opening} {x} → {z} ← {y} is a collider: {x} and {y} are separated without {z}.{more}"
        yield Evidence(text, step, (x, z, y), ((x, z), (y, z)), depth, arrowhead=arrowhead)
        for test in (event.separation, *event.legs) if is_news else ():
            required = (
                ", but their edge is required" if test.ruling == "required" and test.p >= trace.alpha else ""
            )
            yield about_test(test, trace, depth + 1, tail=required)
        return
    premises = event.premises if isinstance(event, Propagated) else ()
    nodes = tuple(dict.fromkeys(node for edge in (arrowhead, *premises) for node in edge))
    text = f"{opening} {grounds(event, trace)}."
    yield Evidence(text, step, nodes, (arrowhead, *premises), depth, arrowhead=arrowhead)
    for premise in premises:
        if premise not in told and depth < DEEPEST:
            yield from behind_arrowhead(replay, phase, premise, depth + 1, told)


def open_way(state: State, node: str, targets: Collection[str]) -> list[str] | None:
    """Return a shortest path to a target on which no arrowhead points back at the node."""
    before = _spread(state, [state.place[node]], mind_arrowheads=True)
    end = next((here for here in before if state.nodes[here] in targets), None)
    return None if end is None else _back_from(state, end, before)[::-1]


def blocked_ways(state: State, node: str, targets: Collection[str]) -> Iterator[BlockedWay]:
    """Yield one path for each arrowhead of a cut between a node with no open way and the targets.

    Take the region that the node can reach. A path to a target must leave it for the last time by some edge,
    and that edge has an arrowhead pointing back, or its far end would be in the region too.
    """
    region = _spread(state, [state.place[node]], mind_arrowheads=True)
    ends = sorted(state.place[target] for target in targets)
    outside = _spread(state, ends, mind_arrowheads=False, avoiding=list(region))
    nearest_first = np.array(list(outside), dtype=int)
    for here in region:
        for there in nearest_first[state.adjacent[here, nearest_first]].tolist():
            path = _back_from(state, here, region)[::-1] + _back_from(state, there, outside)
            yield BlockedWay(path, (state.nodes[there], state.nodes[here]))


def _spread(
    state: State, starts: list[int], mind_arrowheads: bool, avoiding: list[int] | None = None
) -> dict[int, int]:
    """Search breadth first, a layer at a time. Map each node met to the one before it, or a start to -1."""
    before = dict.fromkeys(starts, -1)
    seen = np.zeros(len(state.nodes), bool)
    seen[starts + (avoiding or [])] = True
    layer = np.array(starts, dtype=int)
    while len(layer):
        steps = state.adjacent[layer] & ~seen
        if mind_arrowheads:
            steps &= ~state.heads[:, layer].T
        found = np.flatnonzero(steps.any(axis=0))
        before.update(zip(found.tolist(), layer[steps[:, found].argmax(axis=0)].tolist(), strict=True))
        seen[found], layer = True, found
    return before


def _back_from(state: State, end: int, before: dict[int, int]) -> list[str]:
    path = []
    while end >= 0:
        path.append(state.nodes[end])
        end = before[end]
    return path
