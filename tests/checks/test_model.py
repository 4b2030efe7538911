"""The model check is quiet on right graphs, and names what is wrong with others."""

import json

import numpy as np
import pandas as pd
import pytest

import snapviz
from snapviz.checks.model import check_graph, implied_independences
from snapviz.data.demos import DEMOS
from snapviz.data.dependence import independent_rows
from snapviz.data.simulate import random_dag, random_model, related_targets
from snapviz.progress import SILENT


def check(columns, **settings):
    return snapviz.check_model(snapviz.run(pd.DataFrame(columns), ["x", "y"], **settings))


@pytest.mark.parametrize("seed", range(10))
def test_each_missing_edge_gives_one_true_d_separation(seed):
    dag = random_dag(12, 3, seed)
    graph = dag.cpdag()
    claims = [
        (x, y, graph.any_dag().parents(y)) for y, xs in implied_independences(graph).items() for x in xs
    ]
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
    columns = {"x": x, "y": x**2 + np.tile(noise, 2)}
    assert check(columns).passed
    result = check(columns, audit=False)
    assert [(curve.cause, curve.effect, curve.adjacent) for curve in result.curves] == [("x", "y", False)]
    assert "no edge between them" in result.findings[0]


def test_a_curved_edge_is_found_unless_the_search_allowed_for_it():
    x, noise = np.random.default_rng(0).normal(size=(2, 1000))
    columns = {"x": x, "y": np.exp(x / 1.5) + noise / 3}
    assert [curve.adjacent for curve in check(columns, audit=False).curves] == [True]
    assert check(columns).passed
    assert check(columns, test="kernel").passed


@pytest.mark.parametrize("names", ["xy", "yx"])
def test_skewed_or_uneven_noise_is_no_curve(names):
    rng = np.random.default_rng(0)
    for _ in range(10):
        cause = rng.exponential(size=1000)
        for noise in (rng.exponential(size=1000), rng.normal(size=1000) * (0.2 + cause)):
            assert check(dict(zip(names, (cause, cause + noise), strict=True))).passed


def test_a_pruned_confounder_that_acts_along_a_curve_is_named():
    z, e, f = np.random.default_rng(0).normal(size=(3, 400))
    z, e, f = np.concatenate([z, -z]), np.tile(e, 2), np.tile(f, 2)
    result = check({"z": z, "x": z**2 + e, "y": z**2 + f}, audit=False)
    assert ("z", False) in {(curve.cause, curve.adjacent) for curve in result.curves}


def test_independences_are_tested_allowing_for_curves():
    z, e, f = np.random.default_rng(0).normal(size=(3, 2000))
    result = check({"z": z, "x": z**2 + e, "y": z**2 + f})
    assert (result.tested, result.passed) == (1, True)


def test_noise_that_grows_in_the_same_rows_is_no_contradiction():
    apart = snapviz.Knowledge(forbidden=[("x", "y"), ("y", "x")])
    for seed in range(10):
        size, e, f = np.random.default_rng(seed).normal(size=(3, 1000))
        assert not check({"x": np.exp(size) * e, "y": np.exp(size) * f}, knowledge=apart).contradictions


@pytest.mark.parametrize("kind", ["continuous", "categorical"])
def test_before_the_targets_only_a_banned_edge_is_a_claim(kind):
    a, b, c, e, f = np.random.default_rng(0).normal(size=(5, 1000))
    columns = {"a": a if kind == "continuous" else a > 0, "b": a + b, "c": c, "x": a + b + c + e}
    columns["y"] = columns["x"] + columns["a"] + f
    tiers = [["a", "b", "c"], ["x"], ["y"]]
    free = check(columns, knowledge=snapviz.Knowledge(tiers))
    assert (free.passed, free.implied - free.tested) == (True, 2)
    banned = check(columns, knowledge=snapviz.Knowledge(tiers, no_edges_within=[0]))
    assert [{item.x, item.y} for item in banned.contradictions] == [{"a", "b"}]


def test_an_effect_too_weak_for_an_edge_is_the_answer_and_no_fault():
    demo = DEMOS["nsw"]
    run = snapviz.ask(demo.frame, *demo.targets, **demo.question)
    assert not run.graph.edges and run.main_row.ci_low > 0
    assert run.checked().passed and "model check" not in run.headline


def test_a_yes_no_column_in_groups_has_no_curve():
    rng = np.random.default_rng(0)
    school = np.arange(4000) // 50
    poor = rng.random(4000) < rng.beta(1, 1, 80)[school]
    share = pd.Series(poor).groupby(school).transform("mean")
    area = np.where(rng.random(4000) < 0.05, "rest", np.where(share + poor / 4 > 0.6, "town", "country"))
    x, noise = rng.normal(size=(2, 4000))
    columns = {"school": school, "poor": poor, "area": area, "x": x, "y": x + poor + (area == "town") + noise}
    options = snapviz.ReadOptions(cluster="school")
    run = snapviz.run(pd.DataFrame(columns), ["x", "y"], options=options, audit=False)
    within = independent_rows(run.table, ["x", "y"])
    as_amount, as_category = check_graph(within, within, run.graph, run.trace, SILENT), run.checked()
    assert [curve.cause for curve in as_amount.curves] == ["poor"] and not as_category.curves


def test_logarithms_are_advised_only_where_they_are_on_offer():
    z, e, f = np.random.default_rng(0).normal(size=(3, 1000))
    columns = {"x": np.exp(z), "y": z + np.abs(z) / 2 + e / 3, "other": np.exp(f)}
    assert "logarithms of 'x' on the app's Data page" in check(columns, audit=False).advice[0]
    logged = check(columns, audit=False, options=snapviz.ReadOptions(log=["x"]))
    assert logged.curves and logged.advice == ["Choose the kernel test, which fits curves."]
