"""A correct table comes through as it is, however much its cells resemble faults."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from snapviz.analysis.doubts import check_doubts
from snapviz.data.prepare import prepare
from snapviz.data.read import read_bytes

LEVELS = {
    "region": ["NA", "EMEA", "APAC"],
    "grade": ["-", "A", "B"],
    "smokes": ["yes", "no", "not anymore"],
    "procedure": ["Subtotal gastrectomy", "Total gastrectomy", "Bypass"],
    "race": ["400m", "800m", "5k", "10k"],
    "pain": ["None", "mild", "severe"],
    "verdict": ["null", "upheld", "missing"],
    "statistic": ["Mean", "Total", "Max"],
}


def kinds_of_column(rng, z):
    """Columns that follow the hidden `z`, each with noise of its own."""

    def steps(values):
        ranks = pd.qcut(z + rng.normal(size=len(z)), len(values), labels=False)
        return np.array(values)[ranks]

    def noisy():
        return z + rng.normal(size=len(z))

    return {name: steps(levels) for name, levels in LEVELS.items()} | {
        "price": steps([9, 19, 29, 99]),
        "fare": steps([10, 25, 40, 60, 999]),
        "schooling": np.clip(np.rint(11 + 1.5 * noisy()), 0, 18),
        "children": rng.poisson(np.exp(z / 2)),
        "wealth": np.exp(2 * noisy()).round(4),
        "earnings": np.maximum(0, 900 * noisy()).round(2),
        "class_rank": noisy().argsort().argsort() + 1,
        "weight": (70 + 9 * noisy()).round(1),
        "cancer_prostate": ((z > 0) & (rng.random(len(z)) < 0.5)).astype(int),
        "cancer_ovarian": ((z < 0) & (rng.random(len(z)) < 0.5)).astype(int),
    }


NAMES = list(kinds_of_column(np.random.default_rng(0), np.arange(20.0) / 20))


@settings(max_examples=80, derandomize=True, deadline=None)
@given(
    st.lists(st.sampled_from(NAMES), min_size=1, max_size=6, unique=True),
    st.sampled_from([200, 600]),
    st.integers(0, 1000),
    st.booleans(),
)
def test_a_correct_table_comes_through_unchanged(names, rows, seed, as_csv):
    rng = np.random.default_rng(seed)
    z, noise, error = rng.normal(size=(3, rows))
    frame = pd.DataFrame(kinds_of_column(rng, z))[names].assign(x=z + noise, y=2 * z + noise + error).round(4)
    table = prepare(read_bytes(frame.to_csv(index=False).encode(), "t.csv") if as_csv else frame, ["x", "y"])
    check_doubts(table, ["x", "y"])
    assert table.names == tuple(sorted(frame)) and table.observed is None
    assert not table.design.groups and table.design.time is None
    for name, column in table.to_frame().items():
        assert column.astype(frame[name].dtype).tolist() == frame[name].tolist()


def test_a_design_keeps_its_centre_points():
    corners = pd.MultiIndex.from_product([[-1, 1]] * 4, names=list("abcd")).to_frame(index=False)
    frame = pd.concat([corners, corners.head(4) * 0]).eval("y = 50 + 9 * a + 5 * b * c")
    frame["y"] += np.random.default_rng(0).normal(0, 0.05, 20)
    assert prepare(read_bytes(frame.to_csv(index=False).encode(), "t.csv")).rows == 20


def test_an_event_is_not_filled_down():
    frame = pd.DataFrame({"event": np.resize(["sale", *[None] * 9, "storm", *[None] * 9], 200)})
    frame["y"] = np.random.default_rng(0).normal(size=200)
    table = prepare(read_bytes(frame.to_csv(index=False).encode(), "t.csv"))
    assert table.to_frame().event.tolist() == frame.event.fillna("(blank)").tolist()


def test_years_of_schooling_stay_an_amount_beside_their_threshold():
    rng = np.random.default_rng(0)
    years = np.clip(np.rint(rng.normal(10, 2, 2000)), 3, 16)
    age = 25 + 3 * np.isin(years, [8, 12]) + rng.normal(size=2000)
    table = prepare(pd.DataFrame({"educ": years, "nodegree": years < 12, "age": age}))
    assert not table.is_categorical("educ") and not table.set_aside


@pytest.mark.parametrize(("target", "dropped"), [("x", "change"), ("change", "post")])
def test_of_pre_post_and_change_the_measurements_stay(target, dropped):
    x, pre, gain = np.random.default_rng(0).normal(size=(3, 300))
    frame = pd.DataFrame({"x": x, "pre": pre, "post": pre + gain, "change": gain})
    assert list(prepare(frame, [target]).set_aside) == [dropped]


def test_a_data_frame_gets_no_repairs_and_keeps_a_named_index():
    frame = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (30, 3)), columns=list("abc"))
    frame.loc[30] = frame.sum()
    table = prepare(frame.set_index("a"))
    assert (table.values == frame.to_numpy()).all()


def test_na_among_words_is_a_gap_if_the_file_s_numbers_write_theirs_so():
    frame = pd.DataFrame({"side": np.resize(["east", "west"], 100), "y": np.sqrt(np.arange(100) * 7 % 100)})
    frame.loc[3, "side"] = frame.loc[20, "y"] = None
    table = prepare(read_bytes(frame.to_csv(index=False, na_rep="NA").encode(), "t.csv"))
    assert (table.rows, table.levels[0]) == (98, ("east", "west"))
