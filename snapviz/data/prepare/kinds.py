"""What each column of numbers is: an amount, a category, a label for rows or groups, or of no use."""

import re

import numpy as np
import pandas as pd

from snapviz.data.doubts import Doubt, Reading
from snapviz.data.limits import MAX_LEVELS, MIN_GROUPS
from snapviz.data.notices import Notice, Topic
from snapviz.data.options import CATEGORICAL, CONTINUOUS, ReadOptions
from snapviz.data.prepare.cells import BLANK, Unusable, repeats
from snapviz.data.prepare.codes import GROUPS, find_codes, thins_out
from snapviz.data.prepare.columns import Columns, words_of
from snapviz.data.read.spellings import cell_text
from snapviz.words import listed

IDENTIFIER = Notice(Topic.UNUSABLE, (), "it looks like an identifier or a row number")
CLOCK = re.compile(r"(.* )?(year|yr|quarter|month|week|day|date|hour|time|period|wave|visit|step|t)( .*)?")
_ROW_NAMES = re.compile(r"unnamed [01]( 1)?")
_ID = re.compile(r"(.* )?(id|uuid|identifier|seqn|zip|zipcode|postcode|fips)( \d+)?|id .*|(p|hh|case|user)id")
_UNIT = re.compile(
    r"(subject|participant|patient|person|respondent|student|customer|user|household|family|firm|company"
    r"|store|school|village|county|cluster|psu)( (no|nr|num|number|code))?"
)
_SERIAL = re.compile(
    r"((serial|record|case|line|order|invoice|account|sample|study|s[lr]?) )?(no|nr|num|number|code|key)"
    r"|index|idx|row.*|obs|record|case"
)
_COUNTER = re.compile(r"|[a-z]{1,2}( 1)?|1|(column|var|level) [01]|serial|run|sample|item|entry")
_RANK = re.compile(r".*(rank|position|place|percentile|\bage\b|\b(year|month|week|day)s\b).*")


def read_kinds(columns: Columns, options: ReadOptions) -> None:
    """Find gaps, constants, identifiers and coded categories, at little cost for a plain column."""
    values, types = columns.values, dict(options.types)
    sample = np.sort(values[:: max(1, len(values) // 32)], axis=0)
    whole = ((sample == np.rint(sample)) | np.isnan(sample)).all(axis=0)
    varied = (sample[1:] > sample[:-1]).sum(axis=0) >= 2
    size = np.maximum(np.abs(np.fmin.reduce(values, axis=0)), np.abs(np.fmax.reduce(values, axis=0)))
    plain = varied & ~whole & (size > 1e-100) & (size < 1e100)
    words = any(levels and len(levels) > 2 for levels in columns.levels)
    types = dict.fromkeys([*columns.dates, *options.roles], CONTINUOUS) | types
    integers: list[int] = []
    for position, name in enumerate(columns.names):
        if name in columns.set_aside:
            continue
        if plain[position] and name not in types:
            if missing := np.count_nonzero(np.isnan(values[:, position])):
                columns.gaps[name] = int(missing)
            continue
        try:
            if _read_kind(columns, position, types.get(name)):
                integers.append(position)
        except Unusable as error:
            columns.set_aside[name] = error.reason
    continuous = [i for i in columns.usable if not columns.levels[i]]
    if integers and integers == continuous and not words and all(_is_small(values[:, i]) for i in integers):
        for position in integers:
            make_categorical(columns, position, steps=True)
        columns.tell(
            Topic.TYPE,
            [columns.names[i] for i in integers],
            "Every column holds at most four small whole numbers, so all are read as categories. "
            "If they are amounts, set their type to continuous.",
        )
    else:
        _read_codes(columns, integers)


def _is_small(column: np.ndarray) -> bool:
    """Ratings of five steps or more stay amounts: as categories, the tests would miss weak causes."""
    low, high = np.nanmin(column), np.nanmax(column)
    return bool(-1 <= low < high <= min(low + 3, 9))


def _read_codes(columns: Columns, integers: list[int]) -> None:
    names = columns.names
    candidates = {i: words_of(names[i]) for i in integers if names[i] not in columns.logged}
    changed = []
    for position in list(find_codes(columns, candidates)):
        name, column = names[position], columns.values[:, position]
        distinct = np.unique(column[~np.isnan(column)])
        if len(distinct) <= MAX_LEVELS:
            make_categorical(columns, position)
            changed.append(name)
            continue
        columns.labels.add(name)
        # Numbers that are spread out may be both: each state's population tells the states apart.
        if np.ptp(distinct) < 2 * len(distinct) and not CLOCK.fullmatch(candidates[position]):
            columns.reserve[name] = IDENTIFIER
    if changed:
        columns.tell(
            Topic.TYPE,
            changed,
            f"Read {'each of ' * (len(changed) > 1)}{listed(changed, quote=True, most=50)} as categories: "
            "other columns do not change evenly along its numbers. If it is an amount, set its type to "
            "continuous.",
        )


def _read_kind(columns: Columns, position: int, wanted: str | None) -> bool:
    """Settle one column's type, and return whether it is left as whole numbers."""
    name, column, levels = columns.names[position], columns.values[:, position], columns.levels[position]
    finite = np.isfinite(column)
    present = column if finite.all() else column[finite]
    if len(present) < len(column):
        column[~finite] = np.nan
        columns.gaps[name] = len(column) - len(present)
    if not len(present):
        raise Unusable("it is empty")
    low, high = present.min(), present.max()
    if not 1e-100 < max(-low, high) < 1e100 and low != high:
        raise Unusable("its values are too large or too small to compute with; rescale them")
    if high - low <= 1e-13 * abs(high):
        if min(len(present), columns.gaps.get(name, 0)) < 5 or not (levels or high == 1):
            raise Unusable("it never varies", Topic.CONSTANT)
        column[:], columns.levels[position] = finite, (BLANK, levels[int(high)] if levels else "1")
        del columns.gaps[name]
        columns.tell(Topic.CELLS, [name], f"'{name}' holds a mark or a blank, and these are its two levels.")
        return False
    if wanted == CATEGORICAL and not levels:
        if len(np.unique(present)) > MAX_LEVELS:
            columns.labels.add(name)
            raise Unusable(f"it has more than {MAX_LEVELS} levels")
        make_categorical(columns, position, steps=True)
    if wanted or levels:
        if levels and not wanted and len(levels) >= MIN_GROUPS and names_units(name):
            _read_label(columns, position, present)
        return False
    if ((present == low) | (present == high)).all():
        columns.levels[position] = (cell_text(float(low)), cell_text(float(high)))
        column[finite] = present == high
        return False
    if (present != np.rint(present)).any():
        return False
    _read_label(columns, position, present)
    return not columns.levels[position] and name not in columns.reserve


def names_units(name: str) -> bool:
    """Does the name say that the column tells patients, firms or the like apart?"""
    words = words_of(name)
    return bool(_ID.fullmatch(words) or _UNIT.fullmatch(words))


def _read_label(columns: Columns, position: int, present: np.ndarray) -> None:
    """Find whole numbers that label rows or groups. A shuffled label kept as an amount does no harm."""
    name = columns.names[position]
    words = words_of(name)
    # 'school' may also be years of it.
    if _ID.fullmatch(words) or (names_units(name) and (columns.levels[position] or not thins_out(present))):
        distinct = len(np.unique(present))
        if distinct >= MIN_GROUPS or not repeats(distinct, len(present)):
            columns.reserve[name] = IDENTIFIER
            columns.labels.update([name] * repeats(distinct, len(present)))
        elif _ID.fullmatch(words) and not columns.levels[position]:
            make_categorical(columns, position)
            text = f"'{name}' looks like a label for groups, so it is read as categories."
            columns.tell(Topic.TYPE, [name], text)
    elif _ROW_NAMES.fullmatch(words) or (
        _SERIAL.fullmatch(words) and len(np.unique(present)) == len(present)
    ):
        columns.reserve[name] = IDENTIFIER
    elif _counts_rows(present) and not CLOCK.fullmatch(words) and not _RANK.fullmatch(words):
        # In a file that is sorted by the outcome, a row number mimics it.
        columns.reserve[name] = IDENTIFIER
        if not _COUNTER.fullmatch(words):
            choices = (
                Reading("A row number", ReadOptions(exclude=name)),
                Reading("A rank or a time", ReadOptions(types={name: CONTINUOUS})),
            )
            text = f"'{name}' counts up from row to row. What is it?"
            columns.doubts.append(Doubt(name, text, choices, as_target=False))


def _counts_rows(present: np.ndarray) -> bool:
    return bool(0 < present[-1] - present[0] < 1.5 * len(present) and (np.diff(present) > 0).all())


def make_categorical(columns: Columns, position: int, steps: bool = False) -> None:
    """`steps` keep the order of their numbers, unless the name says that they label groups."""
    name, column = columns.names[position], columns.values[:, position]
    codes, distinct = pd.factorize(column, sort=True)
    column[:] = np.where(codes < 0, np.nan, codes)
    columns.levels[position] = tuple(map(cell_text, distinct.tolist()))
    if steps and not GROUPS.search(words_of(name)) and not names_units(name):
        columns.ordered.add(name)
