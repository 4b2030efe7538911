"""Which categories have an order, and that their levels stand in it."""

import numpy as np
import pandas as pd
import pytest

from snapviz.data.options import ReadOptions
from snapviz.data.prepare import prepare


def table_of(**columns):
    rng = np.random.default_rng(0)
    return pd.DataFrame({name: rng.choice(values, 200) for name, values in columns.items()})


@pytest.mark.parametrize(
    "levels",
    [
        ("LOW", "NORMAL", "HIGH"),
        ("low", "high"),
        ("Poor", "Fair", "Good", "Very good", "Excellent"),
        ("strongly_disagree", "disagree", "neutral", "agree", "strongly_agree"),
        ("never", "rarely", "sometimes", "often", "always"),
        ("None", "Mild", "Severe"),
        ("<18", "18-64", "65+"),
        ("Under $11k", "$11-$25k", "$25-$50k", "> $50k"),
        ("less than £500", "£500-£1k", "£1,000 to £9,999", "£10,000 or more"),
    ],
)
def test_the_words_of_a_scale_run_from_lowest_to_highest(levels):
    table = prepare(table_of(rating=levels, side=["north", "high", "low"]))
    assert (table.levels[0], table.ordered) == (levels, ("rating",))
    assert table.take([0, 1]).ordered == ("rating",)


def test_a_factor_keeps_its_order_and_codes_for_groups_have_none():
    frame = table_of(size=["S", "M", "L"], pain=[1, 2, 3], region=[1, 2, 3])
    frame["size"] = pd.Categorical(frame["size"], ["S", "M", "L"], ordered=True)
    table = prepare(frame, options=ReadOptions(types={"pain": "categorical", "region": "categorical"}))
    assert (table.ordered, table.levels[2]) == (("pain", "size"), ("S", "M", "L"))


@pytest.mark.parametrize("kind", [str, "category"])
@pytest.mark.parametrize(
    "levels",
    [("untreated", "treated"), ("Placebo", "Active"), ("usual_care", "catheter"), ("control", "A", "B")],
)
def test_a_control_is_the_reference(levels, kind):
    assert prepare(table_of(arm=levels, other=[0.5, 1.5, 4]).astype({"arm": kind})).levels[0] == levels


@pytest.mark.parametrize(("levels", "ordered"), [(("active", "placebo"), True), (("z", "placebo"), False)])
def test_a_chosen_order_comes_before_a_control(levels, ordered):
    frame = table_of(arm=levels, other=[0.5, 1.5, 4])
    assert prepare(frame.astype({"arm": pd.CategoricalDtype(levels, ordered)})).levels[0] == levels
