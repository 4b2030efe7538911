"""Random graphs have the stated shape, and each model's true effect is what its samples show."""

import networkx as nx
import numpy as np
import pytest

import snapviz
from snapviz.data.demos import DEMOS
from snapviz.data.prepare import prepare
from snapviz.data.simulate import NonlinearModel, categorical_model, linear_model, random_dag, related_targets
from snapviz.errors import SnapvizError
from snapviz.graph.mixed import Graph

CONFOUNDED = Graph("cxmy", [("c", "x"), ("c", "y"), ("x", "m"), ("m", "y"), ("x", "y")])


@pytest.mark.parametrize(("nodes", "degree", "edges"), [(2, 3, 1), (50, 5, 125), (300, 3, 450), (40, 1, 39)])
def test_random_dags(nodes, degree, edges):
    dag = random_dag(nodes, degree, seed=1)
    graph = nx.DiGraph(dag.directed)
    assert (len(graph), len(dag.directed)) == (nodes, edges)
    assert nx.is_weakly_connected(graph) and nx.is_directed_acyclic_graph(graph)
    assert max(count for _, count in graph.degree) <= 10
    assert dag == random_dag(nodes, degree, seed=1)


def test_related_targets_come_in_pairs():
    dag = random_dag(60)
    a, b, c, d = related_targets(dag)
    assert len({a, b, c, d}) == 4
    assert b in dag.descendants([a]) and d in dag.descendants([c])


def test_linear_effect_is_the_adjusted_slope():
    model = linear_model(CONFOUNDED)
    sample = model.sample(200_000)
    assert model.effect("x", "y") == pytest.approx(
        np.linalg.lstsq(sample[["x", "c"]], sample["y"])[0][0], abs=0.03
    )
    assert model.effect("y", "x") == 0


def test_categorical_effect_is_the_standardised_difference():
    model = categorical_model(CONFOUNDED, seed=2)
    sample = model.sample(200_000).astype(int)
    chances = sample.groupby(["x", "c"])["y"].mean()
    expected = ((chances[1] - chances[0]) * sample["c"].value_counts(normalize=True)).sum()
    assert model.effect("x", "y") == pytest.approx(expected, abs=0.01)


def test_nonlinear_effect_is_the_average_slope():
    model = NonlinearModel({"x": {}, "y": {"x": 2}}, {("x", "y"): "wave"})
    # The mean of cos(x) for a standard normal x is exp(-1/2).
    assert model.effect("x", "y") == pytest.approx(3 * np.exp(-0.5), abs=0.02)


def test_only_a_dag_can_be_simulated():
    with pytest.raises(SnapvizError, match="DAG"):
        linear_model(Graph("ab", undirected=[("a", "b")]))


@pytest.mark.parametrize("name", DEMOS)
def test_demos_use_all_their_variables(name):
    demo = DEMOS[name]
    table = prepare(demo.frame, demo.targets, demo.options)
    demo.knowledge.check(table.names)
    assert set(table.names) == set(demo.truth.nodes if demo.truth else demo.options.include or demo.frame)
    assert not demo.simulated or demo.model.effect(*demo.targets[:2]) != 0


def test_published_facts_about_the_demos():
    assert (len(DEMOS["sachs"].frame), len(DEMOS["sachs"].truth.directed)) == (7466, 17)
    assert len(DEMOS["alarm"].truth.directed) == 46
    assert (DEMOS["asia"].frame["dysp"] == "yes").mean() == pytest.approx(0.436, abs=0.015)


def test_the_story_shows_pruning_at_three_orders_and_a_rescue():
    story = DEMOS["story"]
    oracle, sample = (snapviz.run(data, story.targets) for data in (story.truth, story.frame))
    assert set(oracle.trace.pruned.values()) == set(sample.trace.pruned.values()) == {0, 1, 2}
    assert set(sample.trace.pruned) - set(oracle.trace.pruned) == {"age"}
    assert sample.graph == oracle.graph
    row = next(row for row in sample.rows if row.treatment == "dose")
    assert row.unadjusted < 0 < row.ci_low < story.model.effect("dose", "response") < row.ci_high
