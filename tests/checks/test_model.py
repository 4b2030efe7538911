"""The model check is quiet on right graphs, and names what is wrong with others."""

import json

import numpy as np
import pandas as pd
import pytest

import snapviz
from snapviz.checks.model import implied_independences
from snapviz.data.simulate import random_dag, random_model, related_targets


def check(columns, **settings):
    return snapviz.check_model(snapviz.run(pd.DataFrame(columns), ["x", "y"], **settings))


@pytest.mark.parametrize("seed", range(10))
def test_each_missing_edge_gives_one_true_d_separation(seed):
    dag = random_dag(12, 3, seed)
    claims = implied_independences(dag.cpdag())
    assert len(claims) == 66 - len(dag.directed)
    assert all(dag.open_path(*claim) is None for claim in claims)


@pytest.mark.parametrize("kind", ["linear", "categorical"])
def test_it_seldom_cries_wolf_on_a_right_graph(kind):
    checks = []
    for seed in range(30):
        model = random_model(12, 2.5, seed, kind)
        dag = model.dag
        others = [(a, b) for a in dag.nodes for b in dag.nodes if a != b and (a, b) not in dag.directed]
        known = snapviz.Knowledge(required=dag.directed, forbidden=others)
        table = model.table(500, seed)
        if np.ptp(table.values, axis=0).all():  # a constant column cannot have the required edges
            run = snapviz.run(table, related_targets(dag, 4, seed), knowledge=known)
            checks.append(snapviz.check_model(run))
    assert sum(item.tested for item in checks) > 300
    assert sum(not item.passed for item in checks) <= 1


def test_a_forbidden_true_edge_is_a_contradiction():
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    known = snapviz.Knowledge(forbidden=[("x", "y"), ("y", "x")])
    result = check({"x": x, "y": x + noise}, knowledge=known)
    assert [(item.x, item.y, item.given) for item in result.contradictions] == [("x", "y", ())]
    assert result.headline.startswith("The data contradict the graph")
    assert json.loads(json.dumps(result.to_dict()))["passed"] is False


def test_a_curve_is_found_where_the_linear_tests_see_nothing():
    size, noise = np.random.default_rng(0).normal(size=(2, 400))
    x = np.concatenate([size, -size])
    result = check({"x": x, "y": x**2 + np.tile(noise, 2)})
    assert [(curve.cause, curve.effect, curve.adjacent) for curve in result.curves] == [("x", "y", False)]
    assert "no edge between them" in result.findings[0]


def test_a_curved_edge_is_found_unless_the_test_allows_for_it():
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    columns = {"x": x, "y": np.exp(x / 1.5) + noise / 3}
    assert [curve.adjacent for curve in check(columns).curves] == [True]
    assert check(columns, test="kernel").passed


@pytest.mark.parametrize("names", ["xy", "yx"])
def test_skewed_or_uneven_noise_is_no_curve(names):
    rng = np.random.default_rng(0)
    for _ in range(10):
        cause = rng.exponential(size=1000)
        for noise in (rng.exponential(size=1000), rng.normal(size=1000) * (0.2 + cause)):
            assert check(dict(zip(names, (cause, cause + noise), strict=True))).passed
