"""Where the data lie among a file's rows: the header and its names, and the rows that are not data."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

import numpy as np
import pandas as pd

from snapviz.data.limits import MIN_ROWS
from snapviz.data.notices import Notice, Topic
from snapviz.data.read.spellings import (
    DATE,
    MISSING,
    NUMBER_LIKE,
    cell_text,
    is_word,
    mostly_numbers,
    tidy,
)
from snapviz.errors import SnapvizError
from snapviz.words import counted, listed

Row = Sequence[str]
# The header is looked for among this many rows.
HEAD_ROWS = 200

# Totals and notes are looked for among this many rows at the end.
FOOT_ROWS = 15
_SUMMARY = re.compile(
    r"(totals?|sum|mean|average) (of|for|all|over) .*|(\w+ )?(totals?|sum|mean|average|avg|median|sd|std"
    r"|variance|std?\.? ?dev|deviation|min|max|minimum|maximum|count|n|all|overall|summary|summe"
    r"|gesamt|mittelwert|totale|totaal|somme|moyenne|итого|合计|合計|总计)\W*(\(.*\))?",
    re.IGNORECASE,
)


class Header(NamedTuple):
    row: int  # counted from 1, or 0 for none
    start: int  # how many rows stand above the data
    cells: Row | None


def locate_header(rows: Sequence[Row], chosen: int | None) -> Header:
    filled = [sum(map(bool, map(str.strip, row))) for row in rows]
    if not any(filled):
        raise SnapvizError("It is empty. It needs a row of column names, and rows of data below it.")
    header = find_header(rows) if chosen is None else chosen
    if not any(filled[header:]):
        raise SnapvizError(f"There are no rows of data below the header in row {header:,}.")
    if not header:
        return Header(0, next(i for i, count in enumerate(filled) if count > max(filled) / 2), None)
    for top in (header - 1, header - 2):
        if top >= 0 and (
            cells := _two_row_names(rows[top], rows[top + 1], rows[top + 2 : top + 12], top < header - 1)
        ):
            return Header(header, top + 2, cells)
    return Header(header, header, rows[header - 1])


def _two_row_names(upper: Row, lower: Row, below: Sequence[Row], lower_is_header: bool) -> list[str] | None:
    """Join a row of titles, some of which span columns, with the names under them, if both are needed.

    >>> _two_row_names(["id", "Pre", "", "Post", ""], ["", "a", "b", "a", "c"], [list("12345")], False)
    ['id', 'Pre a', 'b', 'Post a', 'c']
    """
    pairs = [(a.strip(), b.strip()) for a, b in zip_longest(upper, lower, fillvalue="")]
    titles = pd.Series([a or None for a, _ in pairs], dtype="str").ffill().fillna("").tolist()
    spans, uses = Counter(filter(None, titles)), Counter(b for _, b in pairs if b)
    under = [j for j, (_, b) in enumerate(pairs) if b and spans[titles[j]] > 1]
    numeric = [j for j in under[:60] if mostly_numbers([row[j].strip() for row in below if j < len(row)])]
    if len(spans) < 2 or not numeric or not all(is_word(pairs[j][1]) for j in numeric):
        return None
    if lower_is_header and max(uses.values()) == 1 and all(b or not a for a, b in pairs):
        return None
    if (
        not lower_is_header
        and all(a for a, _ in pairs)
        and max(uses.values()) == 1
        and len(under) < len(pairs) / 2
    ):
        return None  # units, under names of which two are alike
    return [
        a or b
        if not b or (spans[title] == 1 and not lower_is_header)
        else f"{title} {b}".strip()
        if uses[b] > 1
        else b
        for (a, b), title in zip(pairs, titles, strict=True)
    ]


def number_columns(body: Sequence[Row], width: int) -> tuple[set[int], frozenset[str]]:
    """Return the columns in which these rows hold mostly numbers, and the words for a gap among them."""
    numeric, words = set(), set[str]()
    for position, column in zip(range(width), zip_longest(*body, fillvalue=""), strict=False):
        if mostly_numbers([cell.strip() for cell in column[:9]]):
            numeric.add(position)
            words.update(column if position < 200 else ())
    stripped = (word.strip() for word in words if not word[-1:].isdigit())
    return numeric, frozenset(word for word in stripped if MISSING.fullmatch(word) or word == "-")


def header_names(header: Row | None, width: int) -> list[str]:
    """Return a name, on one line and without stray spaces, for each column; "" where it has none."""
    if header is None:
        return [f"column {number}" for number in range(1, width + 1)]
    return [re.sub(r"\s*[^\S ]\s*", " ", tidy(cell)) for cell in header] + [""] * (width - len(header))


def find_header(rows: Sequence[Row]) -> int:
    """Return the number, from 1, of the row that names the columns, or 0 if the data come with none.

    >>> find_header([["My study"], [], ["dose", "response"], ["mg", "%"], ["1", "2"], ["3", "4"]])
    3
    """
    rows = [list(map(str.strip, row)) for row in rows]
    # A few dozen columns tell as much as thousands.
    used = sorted({j for row in rows for j, cell in enumerate(row) if cell})[:60]
    grid = [[row[j] if j < len(row) else "" for j in used] for row in rows]
    filled = [sum(map(bool, row)) for row in grid]
    typical = float(np.median([count for count in filled if count]))
    full = [i for i, count in enumerate(filled) if count > typical / 2]
    lower = [grid[i] for i in full[len(full) // 2 :]]
    numeric = [j for j in range(len(used)) if mostly_numbers([row[j] for row in lower])]
    if not numeric:
        first = next(i for i in full if filled[i] >= max(typical - 1, min(typical, 2)))
        below = grid[first + 1 :]
        return (
            0
            if all(any(row[j] == cell for row in below) for j, cell in enumerate(grid[first]))
            else first + 1
        )
    data = next((i for i in full if mostly_numbers([grid[i][j] for j in numeric])), full[-1])
    # A line such as "Year:, 2024" above the header is not the first row of data.
    worded = [i for i in full[: len(full) // 2] if sum(is_word(grid[i][j]) for j in numeric) == len(numeric)]
    if data == full[0] and worded and worded[0] < data + 10 and (len(numeric) > 1 or ":" in grid[data][0]):
        data = worded[0] + 1
    above = [i for i in full if i < data and any(is_word(grid[i][j]) for j in numeric)]
    if above:
        width = sum(any(row[j] for row in grid[data:]) for j in range(len(used)))
        scores = {i: _header_score(grid[i], width) for i in above}
        widest = [i for i in above if scores[i] == max(scores.values())]
        # Of rows that are equally full, take the top one of the last unbroken run: units go below names.
        return [i for i in widest if i - 1 not in widest][-1] + 1
    return data + 1 if _are_labels([grid[data][j] for j in numeric]) else 0


def _header_score(row: Row, width: int) -> tuple[int, bool, bool]:
    """Rank rows by their distinct cells, then by not being a comment, then by having no date or "Label:"."""
    cells = set(row) - {""}
    titled = any(DATE.match(cell) or cell.endswith(":") for cell in cells)
    return min(len(cells), width), not row[0].startswith("# "), not titled


def _are_labels(cells: Row) -> bool:
    """Tell names that are numbers (0, 1, 2 or 1990, 2000, 2010) from a first row of data."""
    if any(map(is_word, cells)):
        return True
    numbers = [int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10]
    steps = {b - a for a, b in pairwise(numbers)}
    return len(numbers) == sum(map(bool, cells)) and len(steps) == 1 and min(steps) > 0


def distinct_names(labels: Sequence[object]) -> tuple[list[str], dict[str, list[str]]]:
    """Return a different name for each column, and the new names of those that shared one.

    >>> distinct_names(["a", "", "a", 7])
    (['a (1)', 'unnamed 2', 'a (2)', '7'], {'a': ['a (1)', 'a (2)']})
    """
    names = [_label_text(label) or f"unnamed {number}" for number, label in enumerate(labels, 1)]
    uses = Counter(names)
    shared: dict[str, list[str]] = {}
    for position, name in enumerate(names):
        if uses[name] > 1:
            new = f"{name} ({len(shared.setdefault(name, [])) + 1})"
            while new in uses:
                new += "'"
            names[position] = new
            shared[name].append(new)
    return names, shared


def _label_text(label: object) -> str:
    if isinstance(label, str):
        return label if label.strip() else ""
    if isinstance(label, tuple):
        return " ".join(filter(None, map(_label_text, label)))
    return "" if label is None or label is pd.NA or label != label else str(label)


def only_data(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[Notice]]:
    """Leave out empty rows, repeats of the header, a row of units, and totals and notes at the end."""
    frame = frame.dropna(how="all") if frame.iloc[:, 0].hasnans else frame
    if frame.empty:
        raise SnapvizError("The table has column names but no rows of data.")
    notices = []

    def left_out(what: str, quotes_cells: bool = True) -> None:
        notices.append(Notice(Topic.LAYOUT, (), f"Left out {what}.", quotes_cells))

    if len(inner := _inner_rows(frame)):
        frame = frame.drop(frame.index[inner])
        left_out(f"{counted(len(inner), 'row')} of totals or repeated column names", quotes_cells=False)
    if len(frame) > 2 and _is_units(frame.iloc[:6, :60].to_numpy(object)):
        left_out(f"the row below the header, which holds {_quoted(frame.iloc[0])}")
        frame = frame.iloc[1:]
    if second := _second_header(frame):
        left_out(
            f"the last {counted(len(frame) - second, 'row')}: they look like another table, "
            f"headed {_quoted(frame.iloc[second])}"
        )
        frame = frame.iloc[:second]
    end = _end_of_data(frame)
    if end < len(frame):
        labels = [
            _quoted(row[row.map(lambda cell: is_word(str(cell)))][:1])
            for _, row in frame.iloc[end:].iterrows()
        ]
        starts = f" ({listed(filter(None, labels), most=3)})" if any(labels) else ""
        left_out(f"{counted(len(frame) - end, 'row')} of totals or notes at the end{starts}", any(labels))
    return frame.iloc[:end].reset_index(drop=True), notices


def _inner_rows(frame: pd.DataFrame) -> np.ndarray:
    """Return the positions of repeats of the header, of subtotals, and of a total in the first row."""
    if frame.iloc[:, 0].dtype.kind != "O":
        return np.array([], dtype=int)
    labels = frame.iloc[:, 0].astype("str").str.strip().str.lower()
    suspects = np.flatnonzero(labels == frame.columns[0].lower())
    repeats = suspects[(frame.iloc[suspects].astype("str") == frame.columns).mean(axis=1) > 0.5]
    on_top = [0] if np.flatnonzero(labels == "total").tolist() == [0] else []
    named = np.flatnonzero(labels.str.contains("total"))
    return np.unique([*on_top, *repeats, *_subtotals(frame, named)]).astype(int)


def _subtotals(frame: pd.DataFrame, named: np.ndarray) -> np.ndarray:
    """Return the `named` rows if most sum up the rows since the last: "Total hip" is an operation."""
    if not len(named):
        return named
    numbers = np.nan_to_num(
        frame.iloc[:, :60].select_dtypes("number").to_numpy(float, na_value=np.nan), posinf=0, neginf=0
    )
    with np.errstate(all="ignore"):
        own, running = numbers[named], numbers.cumsum(axis=0)[named]
        above = np.diff(running, axis=0, prepend=0) - own
        sums = (np.isclose(own, above, rtol=1e-3) & (own != 0)).any(axis=1) & (np.diff(named, prepend=-1) > 2)
    return named if sums.mean() >= 0.5 else named[:0]


def _quoted(row: pd.Series) -> str:
    cells = [cell_text(cell)[:30] for cell in row.dropna()]
    return listed(cells, quote=True, most=3) if cells else ""


def _is_units(top: np.ndarray) -> bool:
    columns = [[str(cell).strip() for cell in column] for column in top.T]
    heads = [column[0] for column in columns if mostly_numbers(column[1:])]
    return sum(map(is_word, heads)) > 1 and not any(NUMBER_LIKE.fullmatch(cell) for cell in heads)


def _second_header(frame: pd.DataFrame) -> int | None:
    """Return the first row with no number at all, and a different word in three or more columns of them."""
    frame = frame.iloc[:, :60]
    text = [j for j, dtype in enumerate(frame.dtypes) if dtype.kind == "O"]
    numeric = [j for j in text if mostly_numbers([str(cell) for cell in frame.iloc[:MIN_ROWS, j]])]
    if len(numeric) < 3:
        return None
    worded = (
        frame.iloc[:, numeric[:3]].astype("str").apply(lambda cells: cells.str.match(r"\D{2}|\D$|[A-Za-z]"))
    )
    for row in np.flatnonzero(worded.all(axis=1))[:100]:
        cells = [cell_text(cell).strip() for cell in frame.iloc[row].dropna()]
        names = len(set(cells)) == len(cells) >= 3 and all(map(is_word, cells))
        if names and MIN_ROWS <= row < len(frame) - 1:
            below = frame.iloc[row + 1, numeric].dropna()
            if mostly_numbers([str(cell) for cell in below]):
                return int(row)
    return None


def _end_of_data(frame: pd.DataFrame) -> int:
    start = max(1, len(frame) - FOOT_ROWS)
    foot = frame.iloc[start:].to_numpy(object)
    # Whatever follows a row of sums is more of the same, with a label or without.
    ends = _running_totals(frame, max(start, 2 * MIN_ROWS))
    end = next((row for row in ends if _sums_up(frame.iloc[: row + 1])), len(frame))
    while end > start:
        words = {j: cell.strip() for j, cell in enumerate(foot[end - 1 - start]) if isinstance(cell, str)}
        words = {j: text for j, text in words.items() if is_word(text)}
        # A label that other rows have too is a level, such as "average" between "poor" and "good".
        labels = [j for j, text in words.items() if _SUMMARY.fullmatch(text) or len(words) == 1]
        labels = [j for j in labels if (frame.iloc[:end, j] == frame.iat[end - 1, j]).sum() == 1]
        note = pd.notna(foot[end - 1 - start]).sum() <= min(2, (frame.shape[1] + 1) // 3)
        if not any(note or _SUMMARY.fullmatch(words[j]) for j in labels) and not _sums_up(frame.iloc[:end]):
            break
        end -= 1
    return end


def _running_totals(frame: pd.DataFrame, start: int) -> list[int]:
    """Return the rows from `start` on in which two of the first numbers are the sum of all above them."""
    columns = [j for j, dtype in enumerate(frame.dtypes) if dtype.kind in "iuf"][:6]
    numbers = frame.iloc[:, columns].to_numpy(float, na_value=np.nan)
    with np.errstate(all="ignore"):
        foot = numbers[start:]
        above = np.nansum(numbers[:start], axis=0) + np.nancumsum(foot, axis=0) - foot
        sums = np.isclose(foot, above, rtol=1e-3) & (foot != 0)
    return (start + np.flatnonzero(sums.sum(axis=1) >= 2)).tolist()


def _sums_up(frame: pd.DataFrame) -> bool:
    """Is the last row, whatever its label, the sum or the mean of the others?

    A design's centre point is a mean too, but it has a cell in every column, and its response has noise.
    """
    sums = means = checked = 0
    for position, last in enumerate(frame.iloc[-1, :60]):
        column = frame.iloc[:, position]
        if column.dtype.kind not in "iuf" or pd.isna(last) or len(column) < 6:
            continue
        above = column.to_numpy(float, na_value=np.nan)[:-1]
        above = above[np.isfinite(above)]
        if len(above) < 5 or above.min() == above.max():
            continue
        with np.errstate(all="ignore"):
            checked += 1
            sums += np.isclose(last, above.sum(), rtol=1e-3) and not above.min() <= last <= above.max()
            means += abs(last - above.mean()) < 0.02 * above.std()
    unlabelled = (frame.iloc[-1].isna() & frame.iloc[-6:-1].notna().all()).any()
    return bool(sums > checked / 2 or (means == checked >= 3 and unlabelled))
