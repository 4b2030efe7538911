"""The numbers behind the plots, against plain least squares and plain means."""

import numpy as np
import pandas as pd
import pytest

from snapviz.data.demos import DEMOS
from snapviz.data.options import ReadOptions
from snapviz.data.prepare import prepare
from snapviz.effects.methods import effect_rows
from snapviz.effects.plots import GROUPS, MOST_POINTS, cloud, level_means
from snapviz.experiments.papers import variance_ratios
from snapviz.graph.mixed import Graph

CONFOUNDED = Graph("xyz", [("z", "x"), ("z", "y"), ("x", "y")])


def sample(rows, levels=""):
    z, x, y = np.random.default_rng(0).normal(size=(3, rows))
    frame = pd.DataFrame({"z": z, "x": x + z, "y": y + 2 * (x + z) - 3 * z})
    for name in levels:
        frame[name] = pd.qcut(frame[name], 3, labels=["a", "b", "c"]).astype(str)
    table = prepare(frame)
    return frame, table, effect_rows(table, CONFOUNDED, "x", "y")


def test_the_cloud_has_the_estimate_as_its_slope():
    _, table, (row,) = sample(500)
    x, y, _ = cloud(table, row, ["z"])
    assert np.polyfit(x, y, 1)[0] == pytest.approx(row.estimate)


def test_a_long_table_is_thinned():
    _, table, (row,) = sample(20_000)
    x, y, rows = cloud(table, row, ["z"])
    assert (len(x), rows) == (MOST_POINTS, 20_000)
    assert np.polyfit(x, y, 1)[0] == pytest.approx(2, abs=0.1)


def test_each_level_of_an_outcome_has_its_own_grouped_cloud():
    _, table, rows = sample(4000, "y")
    for row in rows:
        x, y, _ = cloud(table, row, ["z"])
        assert len(x) == GROUPS
        assert np.polyfit(x, y, 1)[0] == pytest.approx(row.estimate, abs=0.01)


def test_adjusted_means_differ_by_the_effects_and_keep_the_mean():
    frame, table, rows = sample(3000, "xy")
    for row in rows:
        levels, observed, adjusted = level_means(table, row, ["z"])
        hits = frame.y == row.outcome_level
        assert observed == pytest.approx(hits.groupby(frame.x).mean()[list(levels)].to_numpy())
        assert adjusted[levels.index(row.level)] - adjusted[0] == pytest.approx(row.estimate)
        assert adjusted.mean() == pytest.approx(hits.mean())


def test_means_among_the_treated_keep_the_treated_as_they_are():
    frame = sample(3000)[0]
    frame["x"] = (frame.x > 0).astype(int)
    table = prepare(frame)
    (row,) = effect_rows(table, CONFOUNDED, "x", "y", "auto", among="treated")
    _, observed, adjusted = level_means(table, row, ["z"])
    assert observed == pytest.approx(frame.y.groupby(frame.x).mean().to_numpy())
    assert adjusted == pytest.approx([observed[1] - row.estimate, observed[1]])


def test_the_cloud_of_a_whole_scale_is_grouped_and_has_the_default_slope():
    frame = sample(4000)[0]
    frame["y"] = pd.qcut(frame.y, 5, labels=False)
    table = prepare(frame, options=ReadOptions(types={"y": "categorical"}))
    row = effect_rows(table, CONFOUNDED, "x", "y", "auto")[0]
    x, y, _ = cloud(table, row, ["z"])
    assert (row.outcome_level, len(x)) == (None, GROUPS)
    assert np.polyfit(x, y, 1)[0] == pytest.approx(row.estimate, abs=0.05)


def test_sachs_ratios_are_those_of_least_squares():
    cells = np.log(DEMOS["sachs"].frame.query("condition == 'pma'").drop(columns="condition"))

    def variance(*columns):
        design = np.column_stack([cells[list(columns)], np.ones(len(cells))])
        noise = np.linalg.lstsq(design, cells.Akt)[1][0] / (len(cells) - design.shape[1])
        return noise * np.linalg.inv(design.T @ design)[0, 0]

    ratios = variance_ratios().set_index(["condition", "treatment", "outcome"]).variance_ratio
    assert ratios["pma", "Erk", "Akt"] == pytest.approx(
        variance("Erk", "PKA") / variance("Erk", "Mek", "PKA")
    )
    means = np.log(ratios).groupby("condition").mean()
    assert len(means) == 9 and (means < 0).all()
