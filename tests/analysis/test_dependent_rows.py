"""Groups, time and weights, against least squares with a dummy for each group and against known truths."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import snapviz
from snapviz import ReadOptions
from snapviz.analysis.stability import half
from snapviz.data.dependence import independent_rows
from snapviz.data.prepare import prepare


def panel(seed, effect, firms=100, years=6, binary=False):
    """Each firm's own level drives z, x and y."""
    rng = np.random.default_rng(seed)
    firm = np.repeat(np.arange(firms), years)
    level, noise = rng.normal(size=firms)[firm], rng.normal(size=(3, len(firm)))
    z = level + noise[0]
    x = 0.5 * (level + z) + noise[1]
    x = (x > 0) * 1.0 if binary else x
    frame = pd.DataFrame(
        {"firm": [f"f{i}" for i in firm], "z": z, "x": x, "y": effect * x + z + 3 * level + noise[2]}
    )
    return frame.sample(frac=0.9, random_state=seed)


def test_absorbing_groups_is_a_dummy_for_each_with_clustered_errors():
    frame = panel(0, 1)
    row = snapviz.ask(frame, "x", "y", before="z").rows[0]
    dummies = pd.get_dummies(frame.firm).to_numpy(float)
    design = np.column_stack([frame.x, frame.z, dummies])
    levers = np.linalg.pinv(design)
    slopes = levers @ frame.y
    error = np.linalg.norm((levers[0] * (frame.y - design @ slopes)).to_numpy() @ dummies)
    assert row.estimate == pytest.approx(slopes[0], abs=error / 10) and row.se == pytest.approx(
        error, rel=0.1
    )
    assert {"a level for each value of firm", "errors clustered by firm"} <= set(row.terms)
    assert "comparing rows of the same firm and adjusting for z" in snapviz.ask(frame, "x", "y", "z").headline
    graph = snapviz.parse_graph("firm -> x -> y; firm -> y; z -> x; z -> y")
    assert snapviz.estimate(frame, graph, "x", "y").estimate[0] == pytest.approx(row.estimate)


@pytest.mark.parametrize("binary", [False, True])
def test_what_groups_share_buys_no_edge_and_no_effect(binary):
    frame = panel(1, 0, firms=400, binary=binary)
    run = snapviz.ask(frame, "x", "y", before="z")
    assert not run.graph.adjacent("x", "y") and run.rows[0].ci_low < 0 < run.rows[0].ci_high < 0.3


def test_the_rows_for_the_search_keep_the_correlations_within_groups():
    table = prepare(panel(2, 1))
    searched, (group,) = independent_rows(table, ["x", "y"]), table.design.groups
    assert searched.rows == table.rows - group.count
    assert searched.correlation == pytest.approx(np.corrcoef(group.within(table.values).T), abs=0.01)


def test_a_treatment_given_to_whole_groups_is_judged_by_the_groups():
    rng = np.random.default_rng(3)
    school = np.repeat(np.arange(60), 20)
    frame = pd.DataFrame(
        {
            "school": [f"s{i}" for i in school],
            "x": school % 2,
            "y": rng.normal(size=60)[school] + rng.normal(size=1200),
        }
    )
    means = frame.groupby("school").mean().groupby("x").y
    row = snapviz.ask(frame, "x", "y").rows[0]
    assert row.estimate == pytest.approx(means.mean().diff().iloc[1])
    assert row.se == pytest.approx(np.sqrt((means.var() / 30).sum()), rel=0.03)


def test_a_trial_by_classes_within_schools_is_as_precise_as_a_dummy_for_each_school():
    rng, ratios = np.random.default_rng(6), []
    for _ in range(5):
        room = np.repeat(np.arange(240), 16)
        years, x, skill = (
            rng.integers(25, size=240)[room],
            rng.integers(2, size=240)[room],
            rng.normal(size=240),
        )
        frame = pd.DataFrame({"years": years, "x": x, "y": skill[room] + rng.normal(size=len(room))})
        left = frame - frame.groupby(room // 3).transform("mean")
        scores = left.x * (left.y - left.x * (left.x @ left.y) / (left.x @ left.x))
        error = np.linalg.norm(scores.groupby(room // 3).sum()) / (left.x @ left.x)
        run = snapviz.ask(frame.assign(school=[f"s{i}" for i in room // 3]), "x", "y", before="years")
        ratios.append(run.rows[0].se / error)
    assert np.mean(ratios) < 1.15


def series(seed, persistence, effect=0):
    x, y = lfilter([1], [1, -persistence], np.random.default_rng(seed).normal(size=(2, 300)))
    return pd.DataFrame({"x": x, "y": effect * x + y})


@pytest.mark.parametrize("persistence", [0.9, 1])
def test_series_that_wander_independently_seldom_show_an_effect(persistence):
    runs = [snapviz.ask(series(seed, persistence), "x", "y") for seed in range(40)]
    assert sum(not run.rows[0].ci_low < 0 < run.rows[0].ci_high for run in runs) <= 4
    assert sum(run.graph.adjacent("x", "y") for run in runs) <= 2
    assert snapviz.ask(series(0, persistence, 1), "x", "y").rows[0].estimate == pytest.approx(1, abs=0.15)


def test_sampling_weights_say_whom_the_rows_stand_for():
    rng = np.random.default_rng(4)
    rare, x = rng.integers(2, size=(2, 2000))
    frame = pd.DataFrame(
        {
            "w": np.where(rare, 1, 9) * rng.uniform(0.9, 1.1, 2000),
            "x": x,
            "y": x * (1 + 4 * rare) + rng.normal(size=2000),
        }
    )
    means = frame.groupby("x").apply(lambda arm: np.average(arm.y, weights=arm.w))
    row = snapviz.ask(frame, "x", "y", options=ReadOptions(weights="w")).rows[0]
    assert row.estimate == pytest.approx(means[1] - means[0]) and row.ci_low < 1.4 < row.ci_high


def test_stability_keeps_groups_and_blocks_of_time_whole():
    table = prepare(panel(5, 1))
    first, second = (table.design.groups[0].codes[half(table, 0, index)] for index in (0, 1))
    assert set(first).isdisjoint(second) and len(first) + len(second) == table.rows
    rows = half(prepare(series(0, 1)), 0, 0)
    assert len(rows) == 150 and np.count_nonzero(np.diff(rows) > 1) <= 5
