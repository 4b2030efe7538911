"""A plain table is read as it was written, and anything else gives a sound table or a SnapvizError."""

import contextlib
import csv
import gzip
import io
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from snapviz.data.options import ReadOptions
from snapviz.data.prepare import prepare
from snapviz.data.read import read_bytes
from snapviz.data.report import column_report, suggested_logs
from snapviz.errors import SnapvizError
from tests.cases import INPUTS

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
ROUNDS = 60
NAMES = ["age", "dose", "response", "weight_kg", "größe", "剂量", "x1"]
LEVELS = [["no", "yes"], ["east", "north", "west"], ["cat", "dog", "émeu", "guinea pig"]]
PIECES = [
    *",;\t|\"'\n\r -.%$(e0",
    "",
    ",,",
    "\n\n",
    "NA",
    "Total",
    "1e999",
    "1.234",
    "1,234",
    "٣",
    "²",
    "9" * 400,
]
ODD = [
    None,
    np.nan,
    np.inf,
    pd.NA,
    pd.NaT,
    True,
    0,
    1,
    -999,
    10**400,
    1e308,
    2j,
    b"x",
    (1,),
    [1],
    "yes",
    "no",
]
ODD += [Decimal("1.5"), date(2024, 1, 2), "2024-01-02", *PIECES]


def pick(rng, items):
    return items[rng.integers(len(items))]


def plain_table(rng):
    """Two or more columns of measurements on any scale, and some of words, with no fault at all."""
    rows, columns = rng.integers(60, 200), {}
    for place, name in enumerate(rng.permutation(NAMES)[: rng.integers(3, 7)].tolist()):
        if place < 2 or rng.random() < 0.5:
            scale = pick(rng, [0.1, 1, 100])
            columns[name] = (scale * rng.normal(pick(rng, [-3, 0, 10]), size=rows)).round(4)
        else:
            columns[name] = rng.permutation(np.resize(pick(rng, LEVELS), rows))
    return pd.DataFrame(columns)


def as_text(frame, rng):
    sep = pick(rng, ",;\t")
    return frame.to_csv(
        index=False,
        sep=sep,
        decimal=pick(rng, ".," if sep == ";" else "."),
        na_rep=pick(rng, ["", "NA"]),
        quoting=pick(rng, [csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL]),
        lineterminator=pick(rng, ["\n", "\r\n"]),
    )


def as_file(frame, rng):
    buffer = io.BytesIO()
    pick(
        rng,
        [
            frame.to_parquet,
            lambda file: frame.to_excel(file, index=False),
            lambda file: frame.to_stata(file, version=118, write_index=False),
            lambda file: file.write(gzip.compress(as_text(frame, rng).encode(), mtime=0)),
            lambda file: file.write(as_text(frame, rng).encode("utf-8")),
            lambda file: file.write(as_text(frame, rng).encode("utf-8-sig")),
        ],
    )(buffer)
    return buffer.getvalue()


def odd_column(rng, rows):
    pool = [pick(rng, ODD) for _ in range(rng.integers(1, 4))]
    usual = pick(rng, [rng.normal(size=rows), rng.integers(0, 3, rows), rng.choice(list("abc"), rows)])
    share = pick(rng, [0, 0.1, 0.4, 1])
    column = pd.Series(
        [pick(rng, pool) if rng.random() < share else cell for cell in usual.tolist()], dtype=object
    )
    with contextlib.suppress(OverflowError):
        column = column.infer_objects()
    return column


def assert_sound(table):
    assert np.isfinite(table.values).all() and np.isfinite(table.correlation).all()
    assert table.values.flags.f_contiguous and list(table.names) == sorted(set(table.names))
    for column, levels in zip(table.values.T, table.levels, strict=True):
        assert set(column) == set(range(len(levels))) if levels else np.ptp(column) > 0
    assert set(suggested_logs(table)) <= set(column_report(table)["column"])


def assert_holds(table, frame):
    """Every complete row is there, in order. What becomes of a row with a gap is the reader's choice."""
    assert_sound(table)
    assert table.names == tuple(sorted(frame)) and table.rows <= len(frame)
    found = table.to_frame()[list(frame)].round(4).itertuples(index=False, name=None)
    assert all(row in found for row in frame.dropna().itertuples(index=False, name=None))


def sound_or_refused(read):
    """Return the table, or None after a refusal in whole sentences."""
    try:
        table = read()
    except SnapvizError as error:
        assert len(str(error).split()) > 3 and str(error).endswith((".", "?"))
        return None
    assert_sound(table)
    return table


def check_anything(read, rng):
    """Try it as it comes, and then with a target and an option chosen at random."""
    if table := sound_or_refused(lambda: prepare(read())):
        names = table.origin.columns.names
        options = pick(
            rng,
            [
                ReadOptions(),
                ReadOptions(log=[pick(rng, names)]),
                ReadOptions(types={pick(rng, names): pick(rng, ["continuous", "categorical"])}),
                ReadOptions(where={pick(rng, names): pick(rng, [">0", "1", "yes"])}),
            ],
        )
        sound_or_refused(lambda: prepare(read(), [pick(rng, names)], options))


@pytest.fixture(params=range(ROUNDS))
def rng(request):
    return np.random.default_rng(request.param)


def test_a_plain_table_is_read_from_any_kind_of_file(rng):
    frame = plain_table(rng)
    assert_holds(prepare(read_bytes(as_file(frame, rng), "plain"), frame.columns[:2]), frame)


def test_a_few_gaps_cost_no_column_and_no_complete_row(rng):
    frame = plain_table(rng)
    for row in rng.choice(len(frame), 3, replace=False):
        frame.iloc[row, rng.integers(frame.shape[1])] = np.nan
    assert_holds(prepare(read_bytes(as_text(frame, rng).encode(), "gaps.csv"), frame.columns[:2]), frame)


def test_a_column_that_is_left_out_may_hold_anything(rng):
    frame = plain_table(rng)
    odd = frame.assign(odd=odd_column(rng, len(frame)))
    assert_holds(prepare(odd, frame.columns[:2], ReadOptions(exclude=["odd"])), frame)


def test_edited_text(rng):
    lines = pick(rng, sorted(INPUTS.glob("*.csv"))).read_text(encoding="utf-8").splitlines()
    text = "\n".join(line[:200] for line in lines[: pick(rng, [2, 14, 60, 60, 60, 60])])
    for _ in range(pick(rng, [1, 1, 2, 3, 10, 40])):
        start = rng.integers(len(text) + 1)
        text = text[:start] + pick(rng, PIECES) + text[start + pick(rng, [0, 0, 1, 5]) :]
    options = ReadOptions(header_row=pick(rng, [*[None] * 9, 0, 2, 99]))
    check_anything(lambda: read_bytes(text.encode(), "edited.csv", options), rng)


def test_odd_frames(rng):
    rows = pick(rng, [0, 1, 10, 12, *[40] * 6])
    columns = [odd_column(rng, rows) for _ in range(rng.integers(1, 7))]
    frame = pd.concat(columns, axis=1).set_axis([pick(rng, [*"abcde", "", 0, "id"]) for _ in columns], axis=1)
    check_anything(lambda: frame, rng)


def test_damaged_bytes(rng):
    raw = bytearray(as_file(plain_table(rng), rng))
    for position in rng.integers(len(raw), size=pick(rng, [1, 3])):
        raw[position] = rng.integers(256)
    check_anything(lambda: read_bytes(bytes(raw), "damaged"), rng)
