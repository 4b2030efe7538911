"""Stability against a count made by hand, and against theory."""

import json

import numpy as np
import pandas as pd
import pytest

import snapviz
from snapviz.analysis.stability import STATUSES, half
from snapviz.data.demos import DEMOS
from snapviz.data.options import ReadOptions
from snapviz.data.simulate import random_model, related_targets
from snapviz.data.table import Table
from snapviz.errors import SnapvizError


@pytest.mark.parametrize("audit", [True, False])
def test_the_shares_are_those_of_running_on_each_half(audit):
    model = random_model(12, seed=5)
    targets = related_targets(model.dag, 2, 5)
    run = snapviz.run(model.sample(120), targets, audit=audit, seed=7)
    result = snapviz.stability(run, 20)
    runs = [
        snapviz.run(
            run.table.take(half(Table.from_arrays(["a"], np.zeros((120, 1))), 7, i)),
            targets,
            audit=audit,
            seed=7,
        )
        for i in range(20)
    ]
    for node, kept, _ in result.nodes.itertuples(index=False):
        assert kept == np.mean([node in other.kept for other in runs])
    for edge in result.edges.itertuples():
        assert edge.forward == np.mean([(edge.a, edge.b) in other.graph.directed for other in runs])
        assert edge.backward == np.mean([(edge.b, edge.a) in other.graph.directed for other in runs])
        assert (edge.in_run == "forward") == ((edge.a, edge.b) in run.graph.directed)
    edges = [len(g.directed + g.undirected + g.bidirected) for g in (other.graph for other in runs)]
    assert result.edges.present.sum() == pytest.approx(np.mean(edges))
    for status in STATUSES:
        assert result.effects[status][0] == np.mean([other.rows[0].status == status for other in runs])
    json.dumps(result.to_dict(), allow_nan=False)


def test_pairs_of_halves_split_the_rows():
    assert sorted(
        [
            *half(Table.from_arrays(["a"], np.zeros((101, 1))), 0, 4),
            *half(Table.from_arrays(["a"], np.zeros((101, 1))), 0, 5),
        ]
    ) == list(range(101))
    assert set(half(Table.from_arrays(["a"], np.zeros((101, 1))), 0, 4)) != set(
        half(Table.from_arrays(["a"], np.zeros((101, 1))), 0, 6)
    )


def test_the_spread_matches_the_standard_error():
    run = snapviz.run(DEMOS["story"].model.sample(4000, 1), DEMOS["story"].targets)
    result = snapviz.stability(run, 100)
    spread = result.effects.iloc[0]
    assert spread.high - spread.low == pytest.approx(2 * 1.96 * run.rows[0].se, rel=0.3)
    assert "holds up" in result.headline


def test_resampling_invents_no_edges():
    """With replacement, the tests would find an edge between unrelated columns 17% of the time."""
    rng, shares = np.random.default_rng(0), []
    for _ in range(60):
        run = snapviz.run(
            pd.DataFrame(rng.normal(size=(200, 2)), columns=["x", "y"]), ["x", "y"], audit=False
        )
        shares.append(snapviz.stability(run, 6).edges.present.sum())
    assert np.mean(shares) < 0.09


def test_failed_resamples_are_counted_and_shown():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": [0.0] * 37 + [1.5, 2.5, 3.7], "y": rng.normal(size=40)})
    knowledge = snapviz.Knowledge(required=[("x", "y")])
    options = ReadOptions(types={"x": "continuous"})
    result = snapviz.stability(snapviz.run(frame, ["x", "y"], knowledge=knowledge, options=options), 40)
    constant = sum(half(Table.from_arrays(["a"], np.zeros((40, 1))), 0, i).max() < 37 for i in range(40))
    assert result.failed == constant > 0
    assert len(result.resamples) == 40 - constant
    assert f"{constant} resamples failed" in result.notices[0]


def test_what_cannot_be_resampled_is_refused():
    story = DEMOS["story"]
    with pytest.raises(SnapvizError, match="oracle"):
        snapviz.stability(snapviz.run(story.truth, story.targets))
    with pytest.raises(SnapvizError, match="resamples must be"):
        snapviz.stability(snapviz.run(story.frame, story.targets), 0)


@pytest.mark.parametrize("call", [snapviz.stability, snapviz.check_model, snapviz.compare])
def test_a_table_in_place_of_a_run_is_told_the_way_forward(call):
    with pytest.raises(SnapvizError, match=r"result of snapviz\.run"):
        call(DEMOS["story"].frame)


@pytest.mark.parametrize("call", [snapviz.stability, snapviz.compare])
def test_a_number_in_place_of_a_runner_is_told_the_way_forward(call):
    story = DEMOS["story"]
    with pytest.raises(SnapvizError, match=r"Runner\(workers=2\)"):
        call(snapviz.run(story.frame, story.targets), runner=2)
