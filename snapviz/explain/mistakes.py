"""Where the true graph is known: the nodes that SNAP should have kept, and the test that erred for each."""

from dataclasses import dataclass, replace
from itertools import pairwise

from snapviz.explain.evidence import Evidence, about_test, along, behind_arrowhead
from snapviz.explain.fate import final_graph
from snapviz.explain.stories import prune_phase
from snapviz.graph import reach
from snapviz.graph.mixed import Graph
from snapviz.trace.events import Step, Tested
from snapviz.trace.record import Trace
from snapviz.trace.replay import Replay


@dataclass(frozen=True)
class Mistake:
    node: str
    path: tuple[str, ...]  # its true way to a target
    evidence: Evidence  # what closed that way; its `test` is the one that erred, if any one did
    mended: bool  # the audit brought the node back


def erred(test: Tested, truth: Graph, alpha: float) -> bool:
    """Say whether a test disagrees with d-separation in the true DAG."""
    return (test.p >= alpha) != (truth.open_path(test.x, test.y, test.given) is None)


def wrongly_pruned(trace: Trace | Replay, truth: Graph) -> list[Mistake]:
    """Return a mistake for each true ancestor of a target that SNAP pruned."""
    replay = Replay.of(trace)
    trace = replay.trace
    truth_here = truth.subgraph(set(truth.nodes).intersection(trace.names))
    targets = [target for target in trace.targets if target in truth_here.nodes]
    kept, mistakes = set(final_graph(trace).nodes), []
    for node in sorted(truth_here.ancestors(targets).intersection(trace.pruned)):
        path = truth_here.path(reach.DESCENDANTS, node, targets) or [node]
        mistakes.append(Mistake(node, tuple(path), _blame(replay, truth, path), node in kept))
    return mistakes


def _blame(replay: Replay, truth: Graph, path: list[str]) -> Evidence:
    """Find the first break in a true path at the time its first node was pruned."""
    phase, lookup = prune_phase(replay, path[0]), replay.lookup
    if phase is None:
        return Evidence(f"{path[0]} was not among the variables that the search began with.", Step(0))
    state, alpha = replay.state(phase - 1), replay.trace.alpha
    broken = (
        i for i, (a, b) in enumerate(pairwise(path)) if not state.joins(a, b) or state.has_arrowhead(a, b)
    )
    place = next(broken)
    a, b = path[place : place + 2]
    if b not in state.place:
        return _blame(replay, truth, path[place + 1 :])
    if not state.joins(a, b):
        if test := lookup.separation(replay.phases[phase].round, lookup.place[a], lookup.place[b]):
            return about_test(test, replay.trace, 0, f", but the known graph has {a} → {b}")
        return along(f"Background knowledge forbids the true edge {a} → {b}.", Step(0), (a, b), 0)
    evidence = list(behind_arrowhead(replay, phase, (b, a), 0, set()))
    for test in (item.test for item in evidence):
        if test and {test.x, test.y, *test.given} <= set(truth.nodes) and erred(test, truth, alpha):
            really = "related" if test.p >= alpha else "independent"
            tail = (
                f", but in the known graph they are {really}. That put an arrowhead at {a}, against {a} → {b}"
            )
            return about_test(test, replay.trace, 0, tail)
    return replace(evidence[0], text=f"{evidence[0].text} The known graph has {a} → {b}.")
