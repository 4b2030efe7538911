"""What a row stands for: several cases, a share of a population, or nothing but a copy of another."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from snapviz.data.doubts import Doubt, Reading
from snapviz.data.limits import MAX_COUNTED_CELLS, MAX_COUNTED_ROWS, MAX_LEVELS
from snapviz.data.notices import Notice, Topic
from snapviz.data.options import CONTINUOUS, ReadOptions
from snapviz.data.prepare.columns import SAMPLE_ROWS, Columns, words_of
from snapviz.errors import SnapvizError
from snapviz.words import counted

_COUNTS = re.compile(r"(n|num|number|count|counts|freq|frequency|cases|people|persons|weight|wt)( .*)?")
_WEIGHTS = re.compile(
    r"(.* )?(survey|svy|sampl(e|ing)|design|person|household|hh|final|pop(ulation)?|post ?strat\w*|p|i?pw?)"
    r" ?(weight|wt|wgt|wght)s?( .*)?|(per|hh|asec|fnl)wg?t|wt ?(mec|int|fin|ss).*|pspwght|dweight|ipw|wgt"
)
_MAYBE_WEIGHTS = re.compile(r"(.* )?(weights?|wt|p?w)")


def read_rows(columns: Columns, options: ReadOptions) -> None:
    """Apply `copies`, `weights` and `counts`, or raise a doubt where one of them may be wanted."""
    if options.copies == "drop":
        first = np.flatnonzero(~_copies(columns, slice(None)))
        text = f"Left out {counted(len(columns.values) - len(first), 'row')} that repeat an earlier one."
        columns.tell(Topic.ROWS, (), text)
        columns.take(first)
    elif options.copies is None and options.counts is None:
        _doubt_copies(columns)
    _doubt_sizes(columns, options)
    if (name := options.weights) is not None:
        weights = _sizes(columns, name, "weights")
        columns.design = replace(columns.design, weights=weights)
        if lacking := int((weights == 0).sum()):
            columns.tell(
                Topic.ROWS, [name], f"Left out {counted(lacking, 'row')} with no weight in '{name}'."
            )
            columns.take(np.flatnonzero(weights))
    if (name := options.counts) is not None:
        _expand(columns, name, _sizes(columns, name, "counts"))


def _sizes(columns: Columns, name: str, what: str) -> np.ndarray:
    sizes = np.nan_to_num(columns[name], posinf=0)
    if columns.levels_of(name) or name in columns.labels or sizes.min() < 0 or not sizes.any():
        raise SnapvizError(f"'{name}' cannot be the {what}: they must be numbers, from zero up.")
    columns.set_aside[name] = Notice(Topic.ROWS, (), f"it holds the rows' {what}")
    return sizes


def _expand(columns: Columns, name: str, counts: np.ndarray) -> None:
    if (counts != np.rint(counts)).any():
        raise SnapvizError(f"'{name}' holds fractions, so it cannot be the counts. Use it as the weights.")
    most = min(MAX_COUNTED_ROWS, MAX_COUNTED_CELLS // len(columns.names))
    if counts.max() > most or counts.sum() > most:
        raise SnapvizError(
            f"The counts in '{name}' add up to more than {most:,} cases, the limit for a table this wide. "
            "Use the column as the weights, or divide it by a round number."
        )
    text = f"The {len(counts):,} rows stand for {int(counts.sum()):,} cases, as '{name}' counts them."
    columns.tell(Topic.ROWS, [name], text)
    columns.take(np.repeat(np.arange(len(counts)), counts.astype(int)))


def _copies(columns: Columns, rows: slice) -> np.ndarray:
    """Mark the rows that equal an earlier one in all that is used, groups included."""
    compared = sorted({*columns.usable, *map(columns.names.index, columns.labels)})
    return pd.DataFrame(columns.values[rows, compared]).duplicated().to_numpy()


def _doubt_copies(columns: Columns) -> None:
    """Rows of a few categories are alike by chance. Many rows that agree in two fine measurements are not."""
    amounts = [i for i in columns.usable if not columns.levels[i]][:12]
    head = columns.values[:SAMPLE_ROWS, amounts]
    if len(amounts) < 2 or len(
        np.unique(np.nan_to_num(head) @ np.sqrt(np.arange(2, len(amounts) + 2)))
    ) == len(head):
        return
    copies = _copies(columns, slice(SAMPLE_ROWS))
    values = np.sort([len(np.unique(column)) for column in head[~copies].T]).astype(float)
    originals = len(head) - copies.sum()
    if values[-2:].prod() < 20 * originals or len(np.unique(head[copies], axis=0)) < len(head) / 500 + 4:
        return
    count = int(_copies(columns, slice(None)).sum())
    if count > len(columns.values) / 5:
        choices = (
            Reading("Each is a case", ReadOptions(copies="keep")),
            Reading("Drop the copies", ReadOptions(copies="drop")),
        )
        text = f"{count:,} of the {len(columns.values):,} rows repeat an earlier one exactly. Is each a case?"
        columns.doubts.append(Doubt(None, text, choices))


def _doubt_sizes(columns: Columns, options: ReadOptions) -> None:
    usable, settled = columns.usable, {*dict(options.types), *options.roles, *options.log, *columns.dates}
    amounts = [i for i in usable if not columns.levels[i] and columns.names[i] not in settled]
    is_grid = options.counts is None and len(usable) <= 30
    for position in amounts:
        name, column = columns.names[position], columns.values[:, position]
        if is_grid and _counts_cases(columns, position, [i for i in usable if i != position]):
            other, text = Reading("A count of cases", ReadOptions(counts=name)), "how many cases each row is"
        elif options.weights is None and "w" in name.lower() and _weighs_cases(words_of(name), column):
            other, text = Reading("A sampling weight", ReadOptions(weights=name)), "how much each row weighs"
        else:
            continue
        choices = Reading("A measurement", ReadOptions(types={name: CONTINUOUS})), other
        columns.doubts.append(Doubt(name, f"'{name}' may say {text}. What is it?", choices, as_target=False))


def _counts_cases(columns: Columns, position: int, others: list[int]) -> bool:
    """In a table of counts, the other columns run through their combinations, each once."""
    column, named = columns.values[:, position], _COUNTS.fullmatch(words_of(columns.names[position]))
    if len(others) < 2 or not (column[:50] == np.rint(column[:50])).all():
        return False
    combinations = 1
    for other in others:
        values = len(columns.levels[other] or np.unique(columns.values[:SAMPLE_ROWS, other]))
        combinations *= values
        if values > min(2 * MAX_LEVELS, len(column) / 2) or combinations > (100 if named else 2) * len(
            column
        ):
            return False
    whole = column.min() >= 0 and (column == np.rint(column)).all()
    return bool(whole and not pd.DataFrame(columns.values[:, others]).duplicated().any())


def _weighs_cases(words: str, column: np.ndarray) -> bool:
    """A bare "weight" is a body's, unless it has been scaled to average one."""
    named = _WEIGHTS.fullmatch(words) or (
        _MAYBE_WEIGHTS.fullmatch(words) and abs(np.nanmean(column) - 1) < 0.02
    )
    return bool((named and np.nanmin(column) >= 0) or (words == "pw" and np.nanmin(column) >= 1))
