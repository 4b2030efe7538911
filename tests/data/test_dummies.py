"""A category saved as dummies confounds x and y, and x raises y by 2."""

import numpy as np
import pandas as pd
import pytest

import snapviz
from snapviz.data.options import ReadOptions
from snapviz.data.prepare import prepare
from snapviz.data.prepare.dummies import for_categories
from snapviz.errors import SnapvizError
from snapviz.graph.knowledge import Knowledge
from tests.data.test_known_effects import ROWS, simulated

CODES = np.random.default_rng(0).integers(0, 4, ROWS)
LEVELS = ("east", "north", "north east", "west")
WHOLE = simulated(2 * np.sin(2.0 * CODES)).drop(columns="z").assign(region=np.array(LEVELS)[CODES])
SPREAD = pd.get_dummies(WHOLE)
DUMMIES = [f"region_{level}" for level in LEVELS]
EDGES = [("a", "x"), ("w", "y"), ("x", "y")]


def confounded_by(names):
    return snapviz.Graph([*"awxy", *names], EDGES + [(name, end) for name in names for end in "xy"])


@pytest.mark.parametrize(
    "style",
    [
        {},
        {"drop_first": True, "dtype": int},
        {"drop_first": True, "prefix_sep": ""},
        {"prefix": "factor(region)", "prefix_sep": "", "dtype": float},
        {"prefix": "", "prefix_sep": ""},
    ],
)
def test_dummies_give_the_category_s_answer(style):
    frame = pd.get_dummies(WHOLE, **style)
    expected = snapviz.run(WHOLE, ["x", "y"]).rows[0].estimate
    assert expected == pytest.approx(2, abs=0.1)
    for columns in frame, frame.iloc[:, ::-1]:
        run = snapviz.run(columns, ["x", "y"])
        assert run.rows[0].estimate == pytest.approx(expected)
        assert "read as one level of" in run.notices[0]


def test_rows_keep_their_levels_and_gaps():
    frame = SPREAD.astype(float)
    frame.loc[:19, DUMMIES] = np.nan
    assert prepare(frame).to_frame().region.tolist() == WHOLE.region[20:].tolist()


def test_one_stem_within_another():
    frame = pd.get_dummies(WHOLE.assign(region_type=np.resize(list("pqrs"), ROWS)), drop_first=True)
    assert prepare(frame).names == ("a", "region", "region_type", "w", "x", "y")


def test_other_indicators_stay_apart():
    row = np.arange(ROWS)
    frame = simulated().assign(
        symptom_cough=row % 2 == 0,
        symptom_fever=row % 3 == 0,
        symptom_cold=row % 4 == 1,
        rare_gout=row < 10,
        rare_mumps=row > 990,
        is_male=row % 5 < 2,
        is_pregnant=row % 5 == 4,
    )
    assert set(prepare(frame).names) == set(frame.columns)


def test_targets():
    table = prepare(SPREAD)
    assert prepare(table, ["region", "y"]) is table
    with pytest.raises(SnapvizError, match="Choose 'region' as the target"):
        prepare(table, ["region_west", "y"])


def test_options():
    def read(**choices):
        return prepare(SPREAD, options=ReadOptions(**choices))

    assert read(exclude=["region"]).names == tuple("awxy")
    assert read(include=["region", "y"]).names == ("region", "y")
    assert read(exclude=["region_west"]).levels[1] == ("(rest)", *LEVELS[:3])
    assert read(where={"region_west": False}).levels[1] == LEVELS[:3]
    assert "region" not in read(types={"region_west": "categorical"}).names


@pytest.mark.parametrize("nodes", [["region"], DUMMIES[1:]])
def test_a_graph_may_name_the_category_or_its_dummies(nodes):
    row = snapviz.estimate(SPREAD, confounded_by(nodes), "x", "y").iloc[0]
    assert row.estimate == pytest.approx(2, abs=0.1) and set(nodes) < set(row.adjustment_set)


def test_knowledge_is_carried_over():
    forbidden = [("region_east", "w"), *((dummy, "a") for dummy in DUMMIES)]
    known = Knowledge([DUMMIES, ["x"]], forbidden, [("region_west", "y")], ["region_east"])
    expected = Knowledge([["region"], ["x"]], [("region", "a")], [("region", "y")], ["region"])
    assert for_categories(known, prepare(SPREAD)) == expected
    assert snapviz.run(SPREAD, ["x", "y"], knowledge=known).trace.knowledge == expected
