"""From a parsed frame to typed columns: everything that does not depend on the targets."""

import re
from bisect import bisect
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from snapviz.data.limits import MAX_LEVELS, check_rows
from snapviz.data.notices import Notice, Topic
from snapviz.data.options import CATEGORICAL, CONTINUOUS, ReadOptions
from snapviz.data.prepare.cells import DATES, Unusable, check_levels, read_cells
from snapviz.data.prepare.codes import GROUPS, find_codes, may_have_outlying, outlying_values
from snapviz.data.prepare.dummies import JOINED, find_categories, is_indicator, stem_members
from snapviz.data.prepare.filters import matching_rows
from snapviz.data.read.parsed import Parsed
from snapviz.data.read.spellings import cell_text
from snapviz.data.table import Levels
from snapviz.errors import SnapvizError, unknown_name
from snapviz.stats.features import logarithm
from snapviz.stats.least_squares import CHUNK_ROWS
from snapviz.words import counted, listed

CONSTANT = "it never varies"
LEFT_OUT = Notice(Topic.LEFT_OUT, (), "it was left out by choice")
IDENTIFIER = Notice(Topic.UNUSABLE, (), "it looks like an identifier or a row number")
_ROW_NAMES = re.compile(r"unnamed [01]( 1)?")
_ID = re.compile(r"(.* )?(id|uuid|identifier|seqn|zip|zipcode|postcode)( \d+)?|id .*")
_SERIAL = re.compile(
    r"(.* )?(no|nr|num|number|code|key)|index|idx|row|obs|record|case|subject|participant|patient"
)
_TREND = re.compile(r"(.* )?(year|month|week|day|time|period|age|t)s?( .*)?")


@dataclass(eq=False)
class Columns:
    """Every column of the source, by sorted name. `values` has NaN for gaps, and all NaN if unreadable.

    `set_aside` columns cannot be used; `doubtful` ones are used only if they are targets.
    """

    names: list[str]
    values: np.ndarray
    levels: list[Levels]
    notices: list[Notice]
    shared: Mapping[str, Sequence[str]]
    logged: tuple[str, ...]
    set_aside: dict[str, Notice] = field(default_factory=dict)
    doubtful: dict[str, Notice] = field(default_factory=dict)
    gaps: dict[str, int] = field(default_factory=dict)
    ordered: set[str] = field(default_factory=set)

    def tell(self, kind: Topic, names: Iterable[str], text: str, quotes_cells: bool = False) -> None:
        self.notices.append(Notice(kind, names, text, quotes_cells))


def type_columns(parsed: Parsed, options: ReadOptions, apart: Collection[str] = ()) -> Columns:
    """Apply the options, read each column as numbers or categories, and mark those that cannot be used."""
    frame, types = parsed.frame, dict(options.types)
    labels = frame.columns.tolist()
    for name in (*options.log, *dict(options.where), *(n for n in types if types[n] == CONTINUOUS)):
        if name not in frame.columns:
            raise unknown_name(name, labels)
    _columns_named(types, frame)
    chosen = (_columns_named(options.include, frame) or set(labels)) - _columns_named(options.exclude, frame)
    decimal = options.decimal or parsed.decimal
    notices = list(parsed.notices)
    if options.where:
        frame = frame[matching_rows(frame, options.where, decimal)]
        rule = " and ".join(f"'{name}' is {' or '.join(values)}" for name, values in options.where)
        text = f"Kept the {len(frame):,} of {len(parsed.frame):,} rows in which {rule}."
        notices.append(Notice(Topic.FILTER, dict(options.where), text, quotes_cells=True))
    check_rows(len(frame), "The row filter leaves" if options.where else "The table has")

    order = sorted((i for i, name in enumerate(labels) if name in chosen), key=labels.__getitem__)
    names = [labels[i] for i in order]
    dtypes = frame.dtypes.tolist()
    numeric = [dtypes[i].kind in "iuf" for i in order]
    values = _copy_numbers(frame, order, numeric)
    columns = Columns(names, values, [None] * len(names), notices, parsed.shared, options.log)
    columns.set_aside.update(dict.fromkeys(sorted({*labels, *options.exclude} - chosen), LEFT_OUT))
    for position, name in enumerate(names):
        if not numeric[position]:
            try:
                cells = read_cells(frame[name], name, decimal, types.get(name))
                values[:, position], columns.levels[position] = cells.values, cells.levels
                notices += cells.notices
                columns.ordered.update([name] * cells.ordered)
            except Unusable as error:
                values[:, position] = np.nan
                columns.set_aside[name] = error.reason
    _screen(columns, types)
    for name, _ in options.where:
        if name in columns.set_aside and columns.set_aside[name].kind is Topic.CONSTANT:
            columns.set_aside[name] = LEFT_OUT
    _take_logs(columns)
    _join_dummies(columns, {*apart, *types}, set(labels))
    return columns


def _columns_named(names: Iterable[str], frame: pd.DataFrame) -> set[str]:
    """Return the columns that these names stand for. A category's name stands for its dummies."""
    columns = set()
    for name in names:
        if not (members := [name] if name in frame else stem_members(name, frame)):
            raise unknown_name(name, frame.columns.tolist())
        columns.update(members)
    return columns


def _join_dummies(columns: Columns, apart: set[str], taken: set[str]) -> None:
    """Add a category for each set of dummies, unless one of them is to be kept `apart`."""
    indicators = {
        name: column
        for name, column, levels in zip(columns.names, columns.values.T, columns.levels, strict=True)
        if is_indicator(levels) and name not in columns.set_aside
    }
    found = [category for category in find_categories(indicators) if apart.isdisjoint(category.dummies)]
    if not found:
        return
    vectors = list(columns.values.T)
    for name, dummies, levels, codes in found:
        while name in taken:
            name += JOINED
        taken.add(name)
        position = bisect(columns.names, name)
        columns.names.insert(position, name)
        columns.levels.insert(position, levels)
        vectors.insert(position, codes)
        if gaps := int(np.isnan(codes).sum()):
            columns.gaps[name] = gaps
        reason = Notice(Topic.DUMMY, [name], f"it is a dummy, read as one level of '{name}'")
        columns.doubtful.update(dict.fromkeys(dummies, reason))
    columns.values = np.array(vectors).T


def _copy_numbers(frame: pd.DataFrame, order: list[int], numeric: list[bool]) -> np.ndarray:
    """Make the one copy of the data, with the columns in this order."""
    values = np.empty((len(frame), len(order)), order="F")
    sources, places = np.array(order, dtype=int)[numeric], np.flatnonzero(numeric)
    # A file's columns each lie in one piece. Rows that do, as in a NumPy array, are turned a few at a time.
    if len(frame) > CHUNK_ROWS and len(sources) and frame.iloc[:, sources[0]].to_numpy().flags.contiguous:
        for source, place in zip(sources, places, strict=True):
            values[:, place] = frame.iloc[:, source].to_numpy(float)
        return values
    if len(sources) < frame.shape[1]:
        frame, sources = frame.iloc[:, sources], np.arange(len(sources))
    for start in range(0, len(frame), CHUNK_ROWS):
        block = frame.iloc[start : start + CHUNK_ROWS].to_numpy(float)
        values.T[places, start : start + CHUNK_ROWS] = block.T[sources]
    return values


def _screen(columns: Columns, types: Mapping[str, str]) -> None:
    """Find gaps, constants, identifiers and coded categories, at little cost for a plain column."""
    values = columns.values
    sample = np.sort(values[:: max(1, len(values) // 32)], axis=0)
    whole = ((sample == np.rint(sample)) | np.isnan(sample)).all(axis=0)
    varied = (sample[1:] > sample[:-1]).sum(axis=0) >= 2
    lows, highs = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    size = np.maximum(np.abs(lows), np.abs(highs))
    with np.errstate(all="ignore"):
        suspect = may_have_outlying(sample, lows, highs)
    plain = varied & ~whole & ~suspect & (size > 1e-100) & (size < 1e100)
    words = any(levels and len(levels) > 2 for levels in columns.levels)
    integers: list[int] = []
    for position, name in enumerate(columns.names):
        if name in columns.set_aside:
            continue
        if plain[position] and name not in types:
            if missing := np.count_nonzero(np.isnan(values[:, position])):
                columns.gaps[name] = int(missing)
            continue
        try:
            if _screen_column(columns, position, types.get(name), suspect[position]):
                integers.append(position)
        except Unusable as error:
            columns.set_aside[name] = error.reason
    unused = columns.set_aside.keys() | columns.doubtful.keys()
    continuous = [i for i, name in enumerate(columns.names) if not columns.levels[i] and name not in unused]
    if integers and integers == continuous and not words and all(_is_small(values[:, i]) for i in integers):
        for position in integers:
            _make_steps(columns, position)
        columns.tell(
            Topic.TYPE,
            [columns.names[i] for i in integers],
            "Every column holds at most four small whole numbers, so all are read as categories. "
            "If they are amounts, set their type to continuous.",
        )
    else:
        _read_codes(columns, integers, [i for i, name in enumerate(columns.names) if name not in unused])


def _is_small(column: np.ndarray) -> bool:
    """Ratings of five steps or more stay amounts: as categories, the tests would miss weak causes."""
    low, high = np.nanmin(column), np.nanmax(column)
    return bool(-1 <= low < high <= min(low + 3, 9))


def _read_codes(columns: Columns, integers: list[int], usable: list[int]) -> None:
    names = columns.names
    candidates = {i: _words(names[i]) for i in integers if names[i] not in columns.logged}
    changed = []
    for position, witness in list(find_codes(columns.values, candidates, usable)):
        name, sign = names[position], f"'{names[witness]}' does not change evenly along it"
        try:
            _make_categorical(columns, position)
        except Unusable as reason:
            columns.tell(
                Topic.TYPE,
                [name],
                f"'{name}' may be codes for groups, because {sign}. It stays a number, as {reason}. "
                "If the groups may affect both targets, merge them into fewer.",
            )
        else:
            changed.append(name)
    if changed:
        columns.tell(
            Topic.TYPE,
            changed,
            f"Read {'each of ' * (len(changed) > 1)}{listed(changed, quote=True, most=50)} as categories: "
            "other columns do not change evenly along its numbers. If it is an amount, set its type to "
            "continuous.",
        )


def _screen_column(columns: Columns, position: int, wanted: str | None, suspect: bool) -> bool:
    """Settle one column's type, and return whether it is left as whole numbers."""
    name, column = columns.names[position], columns.values[:, position]
    finite = np.isfinite(column)
    present = column if finite.all() else column[finite]
    automatic = wanted is None and not columns.levels[position]
    if suspect and automatic and (outlying := outlying_values(present, wild=name not in columns.logged)):
        finite &= ~np.isin(column, outlying)
        cells = counted(len(present) - int(finite.sum()), "cell")
        verbs = "lie far from the rest and count" if outlying[1:] else "lies far from the rest and counts"
        columns.tell(
            Topic.CELLS,
            [name],
            f"In '{name}', {listed(map(cell_text, outlying))} {verbs} as missing ({cells}). "
            "To keep every value, set its type to continuous.",
            quotes_cells=True,
        )
        present = column[finite]
    if len(present) < len(column):
        column[~finite] = np.nan
        columns.gaps[name] = len(column) - len(present)
    if not len(present):
        raise Unusable("it is empty")
    low, high = present.min(), present.max()
    if not 1e-100 < max(-low, high) < 1e100 and low != high:
        raise Unusable("its values are too large or too small to compute with; rescale them")
    if high - low <= 1e-13 * abs(high):
        blanks = f"{CONSTANT} except for its gaps; if a gap means no or zero, write that in"
        raise Unusable(blanks if name in columns.gaps else CONSTANT, Topic.CONSTANT)
    if wanted == CATEGORICAL and not columns.levels[position]:
        _make_steps(columns, position)
    if wanted or columns.levels[position]:
        return False
    if ((present == low) | (present == high)).all():
        columns.levels[position] = (cell_text(float(low)), cell_text(float(high)))
        column[finite] = present == high
        return False
    if (present != np.rint(present)).any():
        return False
    _check_label(columns, position, present, low, high)
    return not columns.levels[position] and name not in columns.doubtful


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W\d_]+|\d+", re.sub("([a-z])([A-Z])", r"\1 \2", name))).lower()


def _check_label(columns: Columns, position: int, present: np.ndarray, low: float, high: float) -> None:
    """Find whole numbers that label rows or groups instead of measuring something."""
    name = columns.names[position]
    words = _words(name)
    # A few measurements may be distinct and close together by chance, so they must have no gap at all.
    widest = 1.5 * len(present) if len(present) >= 25 else len(present)
    dense = len(present) - 1 <= high - low < widest and not _TREND.fullmatch(words)
    if re.search(r"\b(date|timestamp|dob)\b", words) and low > 20_000:
        columns.doubtful[name] = Notice(Topic.UNUSABLE, (), DATES)
    elif _ID.fullmatch(words):
        if len(np.unique(present)) <= min(MAX_LEVELS, len(present) / 5):
            _make_categorical(columns, position)
            columns.tell(
                Topic.TYPE, [name], f"'{name}' looks like a label for groups, so it is read as categories."
            )
        else:
            columns.doubtful[name] = IDENTIFIER
    elif _ROW_NAMES.fullmatch(words) or (
        (dense or _SERIAL.fullmatch(words)) and len(np.unique(present)) == len(present)
    ):
        columns.doubtful[name] = IDENTIFIER


def _make_categorical(columns: Columns, position: int) -> None:
    column = columns.values[:, position]
    codes, distinct = pd.factorize(column, sort=True)
    check_levels(len(distinct))
    column[:] = np.where(codes < 0, np.nan, codes)
    columns.levels[position] = tuple(map(cell_text, distinct.tolist()))


def _make_steps(columns: Columns, position: int) -> None:
    """Make categories that keep the order of the numbers, unless the name says that they label groups."""
    _make_categorical(columns, position)
    words = _words(columns.names[position])
    if not GROUPS.search(words) and not _ID.fullmatch(words):
        columns.ordered.add(columns.names[position])


def _take_logs(columns: Columns) -> None:
    logged: dict[bool, list[str]] = {False: [], True: []}
    for name in columns.logged:
        if name in columns.set_aside:
            continue
        position = columns.names.index(name)
        column = columns.values[:, position]
        low = np.nanmin(column)
        if columns.levels[position] or low < 0:
            holds = "categories" if columns.levels[position] else f"negative values such as {low:g}"
            raise SnapvizError(f"Cannot take the logarithm of '{name}': it holds {holds}. Leave it as it is.")
        column[:] = logarithm(column)
        logged[bool(low == 0)].append(name)
    for zeros, names in logged.items():
        if names:
            what = "log(1 + value), because of zeros," if zeros else "natural logarithms"
            columns.tell(
                Topic.LOGARITHM,
                names,
                f"Took {what} of {listed(names, quote=True, most=20)}; effects are in those units.",
            )
