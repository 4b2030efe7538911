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
