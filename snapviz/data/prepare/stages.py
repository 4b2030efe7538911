"""From a parsed frame to typed columns: each stage that does not depend on the targets, in its order."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from snapviz.data.doubts import Ambiguous, Doubt, Reading
from snapviz.data.limits import MAX_LEVELS, MIN_ROWS, check_rows
from snapviz.data.notices import Notice, Topic
from snapviz.data.options import CATEGORICAL, CONTINUOUS, ReadOptions
from snapviz.data.prepare.calendar import read_calendar
from snapviz.data.prepare.cells import Cells, Unusable
from snapviz.data.prepare.columns import LEFT_OUT, Columns, Made, words_of
from snapviz.data.prepare.dates import digits_as_days
from snapviz.data.prepare.dummies import join_dummies, stem_members
from snapviz.data.prepare.experiments import Sets, declared_sets, held_values_hidden, read_experiments
from snapviz.data.prepare.filters import matching_rows
from snapviz.data.prepare.kinds import read_kinds
from snapviz.data.prepare.placeholders import read_placeholders
from snapviz.data.prepare.rows import read_rows
from snapviz.data.prepare.skipped import NO_YES, read_skipped
from snapviz.data.prepare.structure import read_groups, read_time
from snapviz.data.prepare.texts import read_cells
from snapviz.data.prepare.zeros import doubt_zeros
from snapviz.data.read.parsed import Parsed
from snapviz.data.table import unknown_column
from snapviz.errors import SnapvizError
from snapviz.stats.features import logarithm
from snapviz.stats.least_squares import CHUNK_ROWS
from snapviz.words import listed

_DATED = re.compile("date|day|month|period|time|ym", re.IGNORECASE)


def type_columns(parsed: Parsed, options: ReadOptions, apart: Collection[str] = ()) -> Columns:
    """Apply the options, read each column as numbers or categories, and mark those that cannot be used."""
    types, labels = dict(options.types), parsed.frame.columns.tolist()
    named = (
        *options.log,
        *options.fill,
        *options.roles,
        *([] if options.conditions is None else [options.conditions]),
        *dict(options.where + options.missing + options.zero),
    )
    for name in (*named, *(name for name in types if types[name] == CONTINUOUS)):
        if name not in parsed.frame:
            raise unknown_column(name, labels, parsed.notices)
    _columns_named(types, parsed)
    chosen = (_columns_named(options.include, parsed) or set(labels)) - _columns_named(
        options.exclude, parsed
    )
    chosen -= {options.conditions}
    sets = declared_sets(parsed.frame, options)
    _columns_named({name for own in sets.values() for name in own}, parsed)
    options = replace(options, decimal=options.decimal or parsed.decimal)

    parsed, doubts = _filled_down(parsed, options, chosen | dict(options.where).keys())
    if options.where:
        parsed, more = _filtered(parsed, options)
        doubts += more
    if parsed.frame.empty:
        check_rows(0, "The row filter leaves")
    columns = _read(parsed, options, chosen.union(options.roles), sets)
    columns.doubts = [
        *doubts,
        *(doubt for doubt in columns.doubts if doubt.column not in dict(options.where)),
    ]
    columns.set_aside.update(
        dict.fromkeys(sorted({*labels, *options.exclude} - chosen - {*options.roles}), LEFT_OUT)
    )
    read_kinds(columns, options)
    for name, _ in options.where:
        if name in columns.set_aside and columns.set_aside[name].kind is Topic.CONSTANT:
            columns.set_aside[name] = LEFT_OUT
    read_groups(columns, options)
    _take_logs(columns)
    join_dummies(columns, {*apart, *types, *options.roles})
    if options.conditions is not None:
        read_experiments(columns, parsed.frame, options.conditions, sets)
    if len(columns.values) >= MIN_ROWS:
        read_time(columns, read_calendar(columns, options))
    read_rows(columns, options)
    _check_rows(columns, options)
    read_skipped(columns)
    doubt_zeros(columns, options)
    return columns


def _check_rows(columns: Columns, options: ReadOptions) -> None:
    try:
        check_rows(len(columns.values), "The row filter leaves" if options.where else "The table has")
    except SnapvizError as error:
        for doubt in columns.doubts:
            if doubt.choices[-1].change.counts:
                raise Ambiguous(doubt, str(error)) from None
        raise


def _columns_named(names: Iterable[str], parsed: Parsed) -> set[str]:
    """Return the columns that these names stand for. A category's name stands for its dummies."""
    columns, frame = set(), parsed.frame
    for name in names:
        if not (members := [name] if name in frame else stem_members(name, frame)):
            raise unknown_column(name, frame.columns.tolist(), parsed.notices)
        columns.update(members)
    return columns


def _filled_down(parsed: Parsed, options: ReadOptions, used: set[str]) -> tuple[Parsed, list[Doubt]]:
    """A label at the top of a run of blanks may head a block, as merged cells do, or mark a single event."""
    frame, filled, doubts = parsed.frame, list(options.fill), []
    for name in frame.columns[:2] if parsed.header_row is not None else ():
        if name not in used or name in filled or name in dict(options.types) or frame[name].dtype.kind != "O":
            continue
        starts = np.flatnonzero(frame[name].notna())
        if 2 <= len(starts) <= len(frame) / 3 and starts[0] == 0 and np.diff(starts).min() > 1:
            choices = [
                Reading("Only its own row", ReadOptions(types={name: CATEGORICAL})),
                Reading("The rows below too", ReadOptions(fill=name)),
            ]
            # A block's label is written once, so labels that come back are events.
            if frame[name].nunique() == len(starts):
                text = (
                    f"'{name}' has each label once, with blanks below it. Which rows does a label describe?"
                )
                doubts.append(Doubt(name, text, tuple(choices)))
    return replace(parsed, frame=frame.assign(**{name: frame[name].ffill() for name in filled})), doubts


def _read_for_filter(parsed: Parsed, options: ReadOptions, names: Iterable[str]) -> Columns:
    """Columns of numbers are read as well, since they help to tell a code from a value."""
    numeric = [name for name, dtype in parsed.frame.dtypes.items() if dtype.kind in "iuf"]
    return _read(parsed, options, {*names, *numeric[:100]})


def cleaned_column(parsed: Parsed, options: ReadOptions, name: str) -> pd.Series:
    """Return all rows of a column as the row filter sees them: numbers, dates, levels, or else as given."""
    columns = _read_for_filter(parsed, replace(options, decimal=options.decimal or parsed.decimal), [name])
    values = pd.Series(columns[name])
    if levels := columns.levels_of(name):
        return values.map(dict(enumerate(levels)))
    if name in columns.dates:
        return pd.to_datetime(values * 86_400, unit="s", errors="coerce")
    return parsed.frame[name] if name in columns.set_aside else values


def _filtered(parsed: Parsed, options: ReadOptions) -> tuple[Parsed, list[Doubt]]:
    frame, where = parsed.frame, dict(options.where)
    columns = _read_for_filter(parsed, options, where)
    kept = frame[matching_rows(frame, columns, options.where)]
    rule = " and ".join(f"'{name}' is {' or '.join(values)}" for name, values in where.items())
    count = f"Kept the {len(kept):,} of {len(frame):,} rows"
    told = f"{count} that pass a filter on {listed(where, quote=True)}."
    cleaned = [each for each in columns.notices if each.kind is Topic.CELLS and where.keys() & each.columns]
    notices = (
        *parsed.notices,
        *cleaned,
        Notice(Topic.FILTER, where, f"{count} in which {rule}.", True, told),
    )
    return replace(parsed, frame=kept, notices=notices), [
        each for each in columns.doubts if each.column in where
    ]


def _read(parsed: Parsed, options: ReadOptions, chosen: set[str], sets: Sets | None = None) -> Columns:
    """Return the chosen columns' cells, cleaned."""
    frame, labels, types = parsed.frame, parsed.frame.columns.tolist(), dict(options.types)
    order = sorted((i for i, name in enumerate(labels) if name in chosen), key=labels.__getitem__)
    names, dtypes = [labels[i] for i in order], frame.dtypes.tolist()
    numeric = [dtypes[i].kind in "iuf" for i in order]
    values = _copy_numbers(frame, order, numeric)
    columns = Columns(names, values, [None] * len(names), list(parsed.notices), parsed.shared, options.log)
    made: list[Made] = []
    for position, name in enumerate(names):
        if not numeric[position]:
            try:
                made += _enter(columns, position, read_cells(frame[name], name, options, parsed.gap_words))
            except Unusable as error:
                values[:, position] = np.nan
                columns.set_aside[name] = error.reason
        elif name not in types and _DATED.search(name):
            days = digits_as_days(values[:, position], serial="date" in words_of(name).split())
            if days is not None:
                values[:, position] = days
                columns.dates.add(name)
    for meaning, spellings in ((0, options.zero), (np.nan, options.missing)):
        for name, written in spellings:
            if name in names and not columns.levels_of(name) and name not in columns.labels:
                _recode(columns[name], written, meaning)
    with held_values_hidden(columns, frame, options.conditions, sets or {}):
        read_placeholders(columns, {*types, *options.roles, *columns.dates})
    columns.add(made)
    columns.notices = list(dict.fromkeys(columns.notices))
    return columns


def _enter(columns: Columns, position: int, cells: Cells) -> list[Made]:
    """Put a column's cells in, and return an indicator for those beyond a limit."""
    name = columns.names[position]
    columns.values[:, position], columns.levels[position] = cells.values, cells.levels
    columns.notices += cells.notices
    columns.doubts += cells.doubts
    for mark in ("ordered", "dates", "labels", "skipped"):
        if getattr(cells, mark):
            getattr(columns, mark).add(name)
    if cells.labels:
        columns.set_aside[name] = Notice(Topic.UNUSABLE, (), f"it has more than {MAX_LEVELS} levels")
    if cells.reason:
        columns.set_aside[name] = cells.reason
        return [columns.derive(name, what, *part) for what, part in cells.parts.items()]
    if cells.dashes:
        columns.dashes[name] = cells.dashes
    if cells.unanswered:
        columns.unanswered[name] = cells.unanswered
    sides = {} if cells.limits is None else {"below limit": cells.limits < 0, "above limit": cells.limits > 0}
    return [columns.derive(name, what, beyond, NO_YES) for what, beyond in sides.items() if beyond.sum() >= 5]


def _recode(column: np.ndarray, written: Sequence[str], meaning: float) -> None:
    numbers = [float(text) for text in written if re.fullmatch(r"-?\d+\.?\d*(e[+-]?\d+)?", text)]
    column[np.isin(column, numbers) | (np.isnan(column) & ("" in written))] = meaning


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


def _take_logs(columns: Columns) -> None:
    logged: dict[bool, list[str]] = {False: [], True: []}
    for name in columns.logged:
        if name in columns.set_aside:
            continue
        position = columns.names.index(name)
        column = columns.values[:, position]
        low = np.nanmin(column)
        if name in columns.dates:
            raise SnapvizError(f"Cannot take the logarithm of '{name}': it holds dates. Leave it as it is.")
        if columns.levels[position] or low < 0:
            holds = "categories" if columns.levels[position] else f"negative values such as {low:g}"
            raise SnapvizError(f"Cannot take the logarithm of '{name}': it holds {holds}. Leave it as it is.")
        column[:] = logarithm(column)
        logged[bool(low == 0)].append(name)
    for zeros, names in logged.items():
        if names:
            what = "log(1 + value), because of zeros," if zeros else "natural logarithms"
            these = "it" if len(names) == 1 else "one of them"
            columns.tell(
                Topic.LOGARITHM_PLUS_ONE if zeros else Topic.LOGARITHM,
                names,
                f"Took {what} of {listed(names, quote=True, most=20)}. "
                f"An effect keeps its units unless it is of or on {these}.",
            )
