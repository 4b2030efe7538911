"""Column types, spellings and options."""

import pickle

import numpy as np
import pandas as pd
import pytest

from snapviz.data.options import ReadOptions
from snapviz.data.prepare import prepare
from snapviz.data.read import read_bytes
from snapviz.data.report import column_report, suggested_logs
from snapviz.errors import SnapvizError

ROWS = 120
RNG = np.random.default_rng(0)
BASE = pd.DataFrame(RNG.normal(size=(ROWS, 2)), columns=["a", "b"])


def with_column(cells, name="x", targets=(), **choices):
    column = cells if len(cells) == ROWS else list(cells) * (ROWS // len(cells))
    return prepare(BASE.assign(**{name: column}), targets, ReadOptions(**choices))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "12", "1,234,567"], [1234.5, 12, 1234567]),
        (["1.234,5", "1.200", "0,5"], [1234.5, 1200, 0.5]),
        (["1 234,5", "1\u202f200", "3"], [1234.5, 1200, 3]),
        (["1'234.5", "12,34,567", "+3"], [1234.5, 1234567, 3]),
        (["$1,200.50", "($30)", "-$4"], [1200.5, -30, -4]),
        (["12,5 €", "EUR 3", "7-"], [12.5, 3, -7]),
        (["12.5%", "3 %", "−4%"], [12.5, 3, -4]),
        (["70.5 kg", "81kg", "64 kg"], [70.5, 81, 64]),
        (["1e3", "2.5E-2", ".5"], [1000, 0.025, 0.5]),
        ([1.5, "2,5", "１２"], [1.5, 2.5, 12]),
    ],
)
def test_number_spellings(cells, numbers):
    assert with_column(cells).values[:3, 2].tolist() == numbers


def test_an_ambiguous_number_is_settled_by_the_file_or_refused():
    def first(others, cells=("1.234", "2.500", "7.125"), **choices):
        text = "x;y\n" + "".join(f"{x};{y}\n" for x in cells for y in others) * 4
        options = ReadOptions(**choices)
        return prepare(read_bytes(text.encode(), "t.csv", options), options=options).values[0, 0]

    assert first(["0,5", "2", "31"]) == 1234
    assert first(["0.5", "2", "31"]) == 1.234
    assert first(["5", "2", "31"], cells=("1.234", "850", "920")) == 1234
    assert first(["5", "2", "31"], decimal=",") == 1234
    with pytest.raises(SnapvizError, match=r"decimal mark.*'x' holds 1\.234.*--decimal ,"):
        first(["5", "2", "31"])


@pytest.mark.parametrize(
    "gap", ["N/A", " ", "-", "None", "#DIV/0!", "-Inf", "n.a.", "?", np.inf, -999, "oops"]
)
def test_a_gap_or_a_stray_word_leaves_a_column_numeric(gap):
    table = with_column([gap, *RNG.normal(50, 5, ROWS - 1).round(2).tolist()])
    assert (table.rows, table.levels[2]) == (ROWS - 1, None)
    assert "'x'" in " ".join(table.notices)
    assert gap != "oops" or "'oops'" in table.notices[0]


@pytest.mark.parametrize(
    ("cells", "levels", "codes"),
    [
        (["YES", "no ", "Yes", "No"], ("no", "yes"), [1, 0, 1, 0]),
        ([True, False], ("false", "true"), [1, 0]),
        (["ja", "nein"], ("nein", "ja"), [1, 0]),
        ([10, 2], ("2", "10"), [1, 0]),
        (["None", "mild", "severe"], ("None", "mild", "severe"), [0, 1, 2]),
        (["north", "North", "north", "south"], ("north", "south"), [0, 0, 0, 1]),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa"), [0, 1, 2]),
        (["none", "1", "2"], ("1", "2", "none"), [2, 0, 1]),
        (["+", "-"], ("+", "-"), [0, 1]),
        (["0", "1", "2", "3+"], ("0", "1", "2", "3+"), [0, 1, 2, 3]),
        (pd.Categorical(["low", "high"] * 60, ["low", "mid", "high"], ordered=True), ("low", "high"), [0, 1]),
    ],
)
def test_categories(cells, levels, codes):
    table = with_column(cells)
    assert (table.levels[2], table.values[: len(codes), 2].tolist()) == (levels, codes)


def test_small_codes_are_categories_only_if_the_whole_table_is():
    codes = pd.DataFrame(RNG.integers(1, 5, (ROWS, 3)), columns=list("xyz"))
    assert set(prepare(codes).levels) == {("1", "2", "3", "4")}
    assert "categories" in prepare(codes).notices[0]
    assert with_column(codes["x"]).levels[2] is None
    assert with_column(codes["x"], types={"x": "categorical"}).levels[2] == ("1", "2", "3", "4")


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("x", [0.1], "never varies"),
        ("x", [None], "empty"),
        ("x", pd.Categorical([None] * ROWS), "empty"),
        ("x", [f"P{i}" for i in range(ROWS)], "identifier"),
        ("x", [f"felt well on day {i}" for i in range(ROWS)], "free text"),
        ("x", [f"town {i}" for i in range(60)], "60 groups"),
        ("x", [[1], [2]], "nested"),
        ("x", RNG.normal(size=ROWS) * 1e200, "too large"),
        ("x", np.arange(ROWS) + 1000, "identifier"),
        ("PatientID", RNG.integers(0, 10**6, ROWS), "identifier"),
        ("Unnamed: 0", RNG.permutation(9999)[:ROWS], "row number"),
    ],
)
def test_unusable_columns_are_set_aside_and_named(name, cells, reason):
    table = with_column(cells, name)
    assert (table.names, table.rows) == (("a", "b"), ROWS)
    assert reason in table.set_aside[name]
    assert f"'{name}'" in table.notices[0]


def test_measurements_are_not_taken_for_identifiers():
    assert not with_column(np.arange(ROWS) + 1900, "year").set_aside
    assert not with_column(RNG.permutation(10**5)[:ROWS], "income").set_aside
    assert not with_column(np.arange(ROWS), "dose", targets=["dose"]).set_aside
    assert with_column([7, 8, 12], "site_id").levels[2] == ("7", "8", "12")


def test_targets_that_cannot_be_used_are_named():
    with pytest.raises(SnapvizError, match="'x' cannot be a target: it labels 60 groups"):
        with_column([f"town {i}" for i in range(60)], targets=["x"])
    with pytest.raises(SnapvizError, match="Did you mean 'dose'"):
        with_column([1, 2], "dose", targets=["Dose"])
    with pytest.raises(SnapvizError, match=r"Several columns are named 'a'.*'a \(2\)'"):
        prepare(BASE.set_axis(["a", "a"], axis=1), ["a"])


def test_names_that_are_not_text_and_the_callers_frame():
    frame = pd.DataFrame(RNG.normal(size=(ROWS, 3)), columns=[0, ("x", "y"), None])
    frame.iloc[0, 0] = np.inf
    before = frame.copy(deep=True)
    assert prepare(frame, [0]).names == ("0", "unnamed 3", "x y")
    pd.testing.assert_frame_equal(frame, before)


def test_filter_log_and_exclusion():
    frame = BASE.assign(size=np.exp(2 * BASE["a"] + RNG.normal(size=ROWS)), site=["north", "south"] * 60)
    assert suggested_logs(prepare(frame)) == ["size"]
    options = ReadOptions(log=["size"], exclude=["b"], where={"site": "North", "a": ["<0", "1..2"]})
    table = prepare(frame, options=options)
    expected = frame.query("site == 'north' and (a < 0 or 1 <= a <= 2)")
    assert np.allclose(table.values, np.column_stack([expected["a"], np.log(expected["size"])]))
    assert column_report(table).set_index("column")["used"].to_dict() == {
        "a": True,
        "b": False,
        "site": False,
        "size": True,
    }
    assert ReadOptions.from_dict(options.to_dict()) == options
    assert hash(pickle.loads(pickle.dumps(options))) == hash(options)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"log": ["a"]}, "negative values"),
        ({"exclude": ["A"]}, "Did you mean 'a'"),
        ({"where": {"x": "nort"}}, "Did you mean 'north'"),
        ({"where": {"a": ">9"}}, "filter leaves only 0 rows"),
        ({"types": {"x": "continuous"}}, "'north'"),
        ({"types": {"x": "category"}}, "Did you mean 'categorical'"),
        ({"decimal": ";"}, "decimal mark"),
    ],
)
def test_bad_options(choices, message):
    with pytest.raises(SnapvizError, match=message):
        with_column(["north", "south"], **choices)
