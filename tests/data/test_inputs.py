"""Each of the simulated input files gives the table that a clean copy of it would."""

import json

import numpy as np
import pandas as pd
import pytest

from snapviz.data.prepare import prepare
from snapviz.errors import SnapvizError
from tests.cases import INPUTS

CASES = json.loads((INPUTS / "cases.json").read_text(encoding="utf-8"))
# What pandas must be told about each file.
HINTS = {
    "semicolon_decimal_comma.csv": {"sep": ";", "decimal": ","},
    "title_rows.csv": {"skiprows": 3},
    "thousands_separators.csv": {"thousands": ","},
    "r_write_csv.csv": {"index_col": 0},
}
UNUSABLE = {"age_months", "total_cost", "site_code", "notes", "patient_id"}


def clean_read(name):
    path = INPUTS / name
    frame = (
        pd.read_excel(path, engine="openpyxl")
        if name.endswith("xlsx")
        else pd.read_csv(path, **HINTS.get(name, {}))
    )
    if name == "na_spellings.csv":
        frame = frame.apply(pd.to_numeric, errors="coerce").replace([np.inf, -np.inf], np.nan)
    if "visit_date" in frame:
        dates = pd.to_datetime(frame["visit_date"])
        frame["visit_date"] = (dates - dates.min()).dt.days
    return frame[sorted(set(frame) - UNUSABLE)].dropna()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_input_file(case):
    if case["expect"] == "error":
        with pytest.raises(SnapvizError) as error:
            prepare(INPUTS / case["file"], case["targets"])
        said = str(error.value)
    else:
        table = prepare(INPUTS / case["file"], case["targets"])
        expected = clean_read(case["file"])
        assert table.names == tuple(expected)
        assert (table.to_frame().to_numpy() == expected.to_numpy()).all()
        said = " ".join(table.notices)
    assert all(f"'{name}'" in said for name in case["must_mention"])


def test_column_order_changes_nothing():
    a, b = (prepare(INPUTS / f"column_order_{letter}.csv") for letter in "ab")
    assert a.names == b.names
    assert (a.correlation == b.correlation).all()
