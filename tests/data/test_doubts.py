"""A guess that moves the answer becomes a question, and each choice settles it."""

import pickle

import numpy as np
import pandas as pd
import pytest

import snapviz
from snapviz.analysis.doubts import check_doubts
from snapviz.cli.inputs import _reading_choices
from snapviz.cli.main import build_parser
from snapviz.data.options import ReadOptions
from snapviz.data.prepare import open_doubts, prepare, reread
from snapviz.data.read import read_bytes
from tests.data.test_known_effects import GRAPH, ROWS, simulated

TARGETS = ["x", "y"]


def with_cells(name, value, step=15):
    frame = simulated()
    frame.loc[::step, name] = value
    return frame


def days_with_88_for_none():
    frame = simulated()
    days = np.clip(np.rint(4 * frame.x), 0, 28)
    return frame.assign(x=days.replace(0, 88), y=frame.y - 2 * frame.x + 2 * days)


def spending(zero):
    frame = simulated()
    return frame.assign(y=(frame.y + 1).clip(0).round(1).replace(0, zero))


def counted_cases():
    cases = (simulated()[["z", "a", "x", "y"]] > [50, 0, 0, 0]).astype(int)
    return cases.value_counts().rename("Freq").reset_index()


def surveyed():
    frame = simulated()
    return frame.assign(
        y=frame.y + 4 * frame.x * (frame.w > 0),
        survey_weight=np.where(frame.w > 0, 5, 1) + frame.index % 7 / 9,
    )


def in_blocks():
    codes = np.arange(ROWS) // 100
    frame = simulated(2 * np.sin(2.0 * codes)).assign(z=pd.Series(codes).map("site {}".format))
    return read_bytes(
        frame.assign(z=frame.z.mask(frame.z.duplicated())).to_csv(index=False).encode(), "t.csv"
    )


DOUBTFUL = {
    "zero for missing": (with_cells("z", 0), "--missing z=0"),
    "a slip": (with_cells("x", 12345.6, step=400), "--missing x=12345.6"),
    "88 for none": (days_with_88_for_none(), "--zero x=88"),
    "dashes for zero": (spending("-"), "--zero y=-"),
    "blanks for zero": (spending(np.nan), "--zero y="),
    "counts": (counted_cases(), "--counts Freq"),
    "few counts": (counted_cases().groupby(["z", "x", "y"], as_index=False).Freq.sum(), "--counts Freq"),
    "weights": (surveyed(), "--weights survey_weight"),
    "copies": (simulated().loc[np.arange(3000) % 500], "--copies drop"),
    "a rank in order": (
        simulated().sort_values("z").assign(z=range(ROWS)).rename(columns={"z": "seniority"}),
        "--continuous seniority",
    ),
    "labels over blocks": (in_blocks(), "--fill z"),
}


@pytest.mark.parametrize("kind", DOUBTFUL)
def test_it_is_asked_and_a_flag_settles_it(kind):
    data, flag = DOUBTFUL[kind]
    with pytest.raises(snapviz.Ambiguous, match=flag) as asked:
        snapviz.run(data, TARGETS)
    error = pickle.loads(pickle.dumps(asked.value))
    assert str(error) == str(asked.value) and f"'{error.doubt.column or 'x'}'" in str(error)
    for choice in error.doubt.choices[kind == "few counts" :]:
        flags = build_parser().parse_args(["run", "t.csv", *choice.change.to_flags()])
        assert ReadOptions(**_reading_choices(flags)) == choice.change
        assert not open_doubts(prepare(data, TARGETS, choice.change), TARGETS)


@pytest.mark.parametrize(
    ("kind", "choices"),
    [
        ("zero for missing", {"missing": {"z": 0}}),
        ("88 for none", {"zero": {"x": 88}}),
        ("labels over blocks", {"fill": "z"}),
    ],
)
def test_the_right_choice_gives_the_right_answer(kind, choices):
    effects = snapviz.estimate(DOUBTFUL[kind][0], GRAPH, "x", "y", options=ReadOptions(**choices))
    assert effects.estimate[0] == pytest.approx(2, abs=0.1)


def test_a_doubt_that_does_not_matter_is_only_mentioned():
    frame = simulated().assign(mood=np.resize([1, 2, 3, 4, 5] * 4 + [9], ROWS))
    table = prepare(frame, TARGETS)
    check_doubts(table, TARGETS)
    (doubt,) = open_doubts(table)
    assert table.rows == ROWS and doubt.text in table.notices[0]
    assert "Data page" in table.notices[0] and table.notices[0].endswith("or --missing mood=9.")
    assert "9" not in table.notices[0].without_cells
    assert reread(table, doubt.choices[1].change).rows == (frame.mood < 9).sum()


def test_dashes_in_ordinary_rows_are_gaps():
    frame = simulated().eval("x = x - x.min() + 0.1").astype(object)
    frame.loc[::15, "x"] = "-"
    assert not open_doubts(prepare(frame, TARGETS), TARGETS)


def test_estimate_asks_too_and_gives_its_notices():
    with pytest.raises(snapviz.Ambiguous, match="'z' holds 0"):
        snapviz.estimate(with_cells("z", 0), GRAPH, "x", "y")
    notices = snapviz.estimate(with_cells("z", -99), GRAPH, "x", "y").attrs["notices"]
    assert "'z' holds -99" in notices[0] and notices[0].quotes_cells


def test_a_count_that_is_the_outcome_is_not_asked_about():
    check_doubts(prepare(counted_cases(), ["x", "Freq"]), ["x", "Freq"])


def test_day_or_month_first():
    frame = simulated().assign(day=[f"{1 + i % 12:02}/{1 + i % 5:02}/2024" for i in range(ROWS)])
    table = prepare(frame)
    second = [reread(table, choice.change).to_frame().day[1] for choice in open_doubts(table)[0].choices]
    assert second == [32, 32] and table.to_frame().day[5] == 152
    assert prepare(frame, options=ReadOptions(dates="dmy")).to_frame().day[5] == 5
