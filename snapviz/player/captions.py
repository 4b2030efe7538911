"""The words for each moment of a run: a sentence, and its line of the algorithm.

On data the tests suggest; the oracle knows.
"""

import math

import numpy as np

from snapviz.checks.model import estimated_anyway
from snapviz.explain.beliefs import believed_directions
from snapviz.explain.fate import final_graph
from snapviz.player.picture import Json
from snapviz.trace.events import Collider, Event, Known, Phase, Propagated, Pruned, Recalled, State, Tested
from snapviz.trace.record import Trace
from snapviz.words import counted, listed, p_text

MEEK_REASONS = {
    1: "the other way would make a new collider with {0} → {tail}",
    2: "the other way would close a loop with {tail} → {0} → {head}",
    3: "the other way would force a loop or a new collider through {0} and {1}",
    4: "the other way would force a loop or a new collider through {0} → {1}",
}


def event_caption(event: Event, phase: Phase, trace: Trace) -> str:
    match event:
        case Tested():
            return _test_caption(event, phase, trace) + " The result is reused: no new test." * event.reused
        case Collider(x=x, z=z, y=y):
            given = event.separation.given
            how = f"independent given {listed(given, most=3)} (not {z})" if given else "unrelated"
            how += _p(event.separation, trace)
            return f"{x} and {y} {_are(trace)} {how}, yet both join {z}: a collider, {x} → {z} ← {y}."
        case Known():
            return f"Background knowledge directs {event.tail} → {event.head}: {event.reason}."
        case Propagated(tail=tail, head=head):
            reason = MEEK_REASONS[event.rule].format(*event.witnesses, tail=tail, head=head)
            return f"{tail} → {head}, because {reason} (Meek’s rule {event.rule})."
        case Pruned() if phase.stage == "audit":
            return f"{event.node} is dropped: in the best-scoring graph it cannot cause a target."
        case Pruned():
            return f"{event.node} is pruned: no path to a target is free of arrowheads pointing back."
        case Recalled():
            return f"{event.node} comes back: it helps to predict {event.via} (it is in its Markov blanket)."
    return f"The audit finds the best-scoring graph on {counted(len(event.graph.nodes), 'variable')}."


def _test_caption(test: Tested, phase: Phase, trace: Trace) -> str:
    pair = f"{test.x} and {test.y}"
    if test.ruling:
        return f"Background knowledge says that an edge between {pair} is {test.ruling}."
    given = f" given {listed(test.given, most=4)}" if test.given else ""
    if math.isnan(test.p):
        return f"There are too few rows to test {pair}{given}, so their edge stays."
    verb, p = _are(trace), _p(test, trace)
    lead = "Checking a collider (the RFCI rule): " if phase.kind == "orient" else ""
    finding, fate = ("independent", "goes") if test.separates else ("related", "stays")
    return f"{lead}{pair} {verb} {finding}{given}{p}, so their edge {fate}."


def restarts(phase: Phase) -> bool:
    """Whether this phase begins again from the complete graph, as PC does after SNAP(k)."""
    return phase.kind == "skeleton" and phase.order == 0 and phase.round > 0


def opening_caption(phase: Phase, trace: Trace, opening: State, shown: int, tests: int) -> str:
    """What a skeleton phase is about to do."""
    some = f" ({shown:,} of {tests:,} tests are shown)" if shown < tests else ""
    if restarts(phase):
        return (
            f"PC starts again on {counted(len(opening.nodes), 'survivor')}, with every pair{_allowed(trace)} "
            f"joined: {counted(opening.edge_count, 'edge')}. It reuses the results that it has, "
            f"and does not count them twice{some}."
        )
    if phase.order:
        wiped = "arrowheads are wiped, and " * (phase.stage == "snap")
        plan = f"{wiped}each edge left is tested given {counted(phase.order, 'neighbour')}"
    else:
        plan = "each pair is tested on its own, with nothing held fixed"
    return f"{_order(phase, trace)}: {plan}{some}."


def phase_caption(phase: Phase, trace: Trace, before: State, after: State) -> str:
    """What a whole phase did, from the states at its two ends."""
    cut = before.edge_count - after.edge_count
    if phase.kind == "start":
        edges = counted(after.edge_count, "edge")
        return f"At first anything may cause anything, so every pair{_allowed(trace)} is joined: {edges}."
    if phase.kind == "skeleton":
        return _skeleton_caption(phase, trace, cut, before.edge_count) + _cost(phase, trace, before, after)
    if phase.kind == "orient":
        return _orient_caption(after, cut, trace)
    if phase.kind == "meek":
        directed = counted(len(trace.meek), "more edge") if trace.meek else "no more edges"
        return f"Meek’s rules, which allow no loop and no new collider, direct {directed}."
    if phase.kind == "stopped":
        return f"Order {phase.order} would pass the budget of tests, so the search keeps what it has."
    if phase.kind == "audit":
        back = sorted(set(after.nodes) - set(before.nodes))
        recalled = f"{listed(back, most=3)} {'come' if len(back) > 1 else 'comes'} back"
        size = counted(len(after.nodes), "variable")
        return f"Audit, round {phase.round + 1}: {recalled}, and the graph that best fits {size} is drawn."
    gone = sorted(set(before.nodes) - set(after.nodes))
    fate = "dropped" if phase.stage == "audit" else "pruned"
    if not gone:
        more = " more" * (len(before.nodes) < len(trace.names) and fate == "pruned")
        return f"Nothing{more} is {fate}: every variable left might still cause a target."
    they = "it is" if len(gone) == 1 else "they are"
    where = "In the best-scoring graph" if phase.stage == "audit" else "Going by these arrowheads"
    return f"{where}, {listed(gone, most=4)} cannot cause a target, so {they} {fate}."


def result_caption(trace: Trace, final: State, used: int) -> str:
    """`used` counts the dropped variables that an estimate adjusts for."""
    kept, total = len(final.nodes), len(trace.names)
    if not trace.prunes:
        return f"PC keeps all {total:,} variables, and ends with {counted(final.edge_count, 'edge')}."
    if pair := estimated_anyway(final_graph(trace), trace):
        adjusting = f", adjusting for {counted(used, 'dropped variable')}" * bool(used)
        return (
            f"The graph has no path from {pair[0]} to {pair[1]}, but a missing edge is not a zero: "
            f"the effect is estimated all the same{adjusting}."
        )
    if edges := [f"{a} → {b}" for a, b in believed_directions(trace)]:
        return (
            f"That leaves {kept:,} of the {total:,} variables. Beliefs alone direct {listed(edges, most=3)}."
        )
    if kept == total:
        return f"All {total:,} variables are kept: none can be ruled out as a cause of a target."
    hedge = "" if trace.test == "oracle" else "the data suggest that "
    still = f" The estimate still adjusts for {used:,} of the rest, in case an edge was missed."
    return (
        f"That leaves {kept:,} of the {total:,} variables: {hedge}the rest cause no target."
        + still * bool(used)
    )


def _skeleton_caption(phase: Phase, trace: Trace, cut: int, edges: int) -> str:
    verb = _are(trace)
    apart = f"independent given {counted(phase.order, 'other variable')}" if phase.order else "unrelated"
    if not cut:
        return f"{_order(phase, trace)}: no edge goes, because no two joined variables {verb} {apart}."
    goes = "goes, because its" if cut == 1 else "go, because their"
    return f"{_order(phase, trace)}: {cut:,} of {counted(edges, 'edge')} {goes} two ends {verb} {apart}."


def _cost(phase: Phase, trace: Trace, before: State, after: State) -> str:
    """After SNAP, PC's edges can go while the count of tests stands still."""
    if phase.stage != "pc" or not trace.prunes:
        return ""
    if new := after.tests - before.tests:
        return f" That takes {counted(new, 'new test')}."
    return " Every result is reused: no new test."


def _orient_caption(after: State, cut: int, trace: Trace) -> str:
    heads, both = np.count_nonzero(after.heads), np.count_nonzero(after.heads & after.heads.T) // 2
    checked = f"; checking them cuts {counted(cut, 'edge')} (the RFCI rule)" if cut else ""
    if not heads:
        return f"No two separate causes meet anywhere (a collider), so no arrowhead is drawn{checked}."
    known = " and by background knowledge" if trace.knowledge.binds else ""
    ends = (
        f"; {counted(int(both), 'edge has', 'edges have')} two, so neither end causes the other"
        if both
        else ""
    )
    drawn = counted(int(heads), "arrowhead is", "arrowheads are")
    return f"{drawn} drawn where two separate causes meet (colliders){known}{checked or ends}."


def _allowed(trace: Trace) -> str:
    return " that background knowledge allows" if trace.knowledge.binds else ""


def _p(test: Tested, trace: Trace) -> str:
    return "" if trace.test == "oracle" else f" ({p_text(test.p)})"


def _are(trace: Trace) -> str:
    return "are" if trace.test == "oracle" else "look"


def _order(phase: Phase, trace: Trace) -> str:
    if phase.stage == "pc" and trace.prunes:
        return f"PC on the survivors, order {phase.order}"
    return f"Order {phase.order}"


def pseudocode(trace: Trace) -> dict[str, Json]:
    """The lines that this run passes through, by key, in order."""
    stages = {round_.stage for round_ in trace.rounds}
    last = "until none is needed" if trace.k is None or not trace.prunes else f"to {trace.k}"
    lines = [
        ("start", 0, "join every pair of variables", True),
        ("loop", 0, f"for order i = 0 {last}:", True),
        ("skeleton", 1, "cut X – Y if independent given i others", True),
        ("orient", 1, "draw colliders X → Z ← Y", trace.prunes),
        ("prune", 1, "prune what cannot cause a target", trace.prunes),
        ("pc", 0, "test the survivors at every order (PC)", trace.prunes and "pc" in stages),
        ("finish", 0, "draw colliders; apply Meek’s rules", "finish" in stages),
        ("last prune", 0, "prune once more", trace.has_last_prune),
        ("recall", 0, "audit: bring back what helps predict;", trace.audit),
        ("rescore", 1, "find the best-scoring graph; repeat", trace.audit),
        ("result", 0, "keep the targets’ possible ancestors", trace.audit),
    ]
    return {key: {"text": text, "depth": depth} for key, depth, text, used in lines if used}


def line_of(phase: Phase, trace: Trace) -> str:
    if phase.stage == "audit":
        return "result" if phase.kind == "prune" else "rescore"
    if phase.stage == "finish":
        return "last prune" if phase.kind == "prune" else "finish"
    if phase.stage == "stopped":
        return "loop"
    return "pc" if phase.stage == "pc" and trace.prunes else phase.kind


def chapter_of(phase: Phase, trace: Trace) -> str:
    if phase.kind == "start":
        return "Start"
    if phase.stage == "snap" or (phase.stage == "pc" and not trace.prunes):
        return f"Order {phase.order}"
    return {"pc": "PC", "stopped": "Stopped", "finish": "Arrows", "audit": "Audit"}[phase.stage]
