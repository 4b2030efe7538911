"""The test budget, progress, cancelling, and the thinning of long records."""

from threading import Event

import numpy as np
import pytest

from snapviz.errors import Cancelled, SnapvizError
from snapviz.explain.why import why
from snapviz.graph.mixed import Graph
from snapviz.independence.interface import make_test
from snapviz.progress import Progress
from snapviz.search import snap as snap_module
from snapviz.search import tester as log
from snapviz.search.snap import snap
from snapviz.search.tester import LEAST_BUDGET
from snapviz.trace.replay import Replay
from tests.searches import problem

CHILDREN = [f"child {i:02}" for i in range(24)]
HUB = Graph(["hub", *CHILDREN], [("hub", child) for child in CHILDREN])


def hub_run(k=None, **options):
    return snap(make_test(HUB), ["hub", CHILDREN[0]], k, 0.05, **options)


def test_a_hub_stops_at_the_budget_and_keeps_the_completed_orders():
    trace = hub_run(max_tests=100_000)
    assert trace.stopped and trace.tests == 300 + 100_000 == Replay(trace).state().tests
    assert "100,000 tests during order 4" in trace.notices[0]
    assert trace.graph == hub_run(3, finish=False).graph == HUB.cpdag()
    assert sum(trace.tests_by_order.values()) == trace.tests


def test_the_default_budget_is_smaller_for_a_slower_test():
    slow = make_test(HUB)
    slow.cost = 100_000
    trace = snap(slow, ["hub"], None, 0.05)
    assert trace.stopped and trace.tests == 300 + LEAST_BUDGET


def test_a_budget_that_just_suffices_changes_nothing():
    case = problem(3, nodes=12)
    whole = case.search(prune=False)
    needed = whole.tests - whole.tests_by_order[0]
    assert case.search(prune=False, max_tests=needed + 1).graph == whole.graph
    assert case.search(prune=False, max_tests=needed - 1).stopped


def test_cancelling_takes_effect_within_an_order():
    cancel, reports = Event(), []

    def report(stage, fraction):
        reports.append((stage, fraction))
        if stage.startswith("Order 4") and fraction > 0:
            cancel.set()

    with pytest.raises(Cancelled, match="Order 4: testing edges"):
        hub_run(progress=Progress(report, cancel))
    assert all(0 <= fraction < 1 for _, fraction in reports)
    assert sum(stage.startswith("Order 4") and fraction > 0 for stage, fraction in reports) == 1


def test_thinning_keeps_every_count_and_every_deciding_test(monkeypatch):
    case = problem(7, nodes=30, degree=4)
    whole = case.search(2)
    monkeypatch.setattr(log, "MOST_KEPT", 100)
    thin = case.search(2)
    assert whole.table.thinned == 0 < thin.table.thinned == len(whole.table.p) - len(thin.table.p)
    assert (thin.graph, thin.tests_by_order) == (whole.graph, whole.tests_by_order)
    for column in "pairs", "p", "count":
        kept, full = (getattr(t.table, column)[t.table.separates] for t in (thin, whole))
        assert np.array_equal(kept, full)
    assert all(str(why(thin, node)) == str(why(whole, node)) for node in whole.names)


def test_a_result_with_too_many_edges_is_refused(monkeypatch):
    monkeypatch.setattr(snap_module, "MOST_EDGES", 100)
    with pytest.raises(SnapvizError, match="300 edges"):
        hub_run(0, finish=False)


def test_a_misspelt_target_is_named():
    with pytest.raises(SnapvizError, match="Did you mean 'hub'"):
        snap(make_test(HUB), ["hubb"], 1, 0.05)


def test_one_node_alone_is_kept():
    trace = snap(make_test(Graph(["x"])), ["x"], 2, 0.05)
    assert (trace.survivors, trace.tests, Replay(trace).state().nodes) == (("x",), 0, ("x",))
