"""Gaps that are answers: a question that did not apply, or a blank that stands for none.

Drawing values for them would invent cigarettes for those who do not smoke. Instead the gap becomes a level,
or a constant beside an indicator, which serves whatever value the gap stands for.
"""

import numpy as np

from snapviz.data.limits import MAX_LEVELS, MIN_ROWS
from snapviz.data.prepare.columns import Columns, some_rows
from snapviz.data.prepare.placeholders import place_of, starts_after_zero

NO_YES = ("no", "yes")
# Rarer gaps cost few rows, whatever they stand for.
_LEAST_SHARE = 0.05


def read_skipped(columns: Columns) -> None:
    """Mark the columns whose gaps are answers, and give those that hold numbers an indicator."""
    total, usable, made = len(columns.values), columns.usable, []
    rows = some_rows(total)
    gates = {i: columns.values[rows, i] for i in usable if columns.levels[i]} if columns.gaps else {}
    for position in usable:
        name, column, levels = columns.names[position], columns.values[:, position], columns.levels[position]
        count = columns.gaps.get(name, 0)
        if (
            count < max(5, _LEAST_SHARE * total)
            or total - count < MIN_ROWS
            or len(levels or ()) == MAX_LEVELS
        ):
            columns.skipped.discard(name)
            continue
        gaps = np.isnan(column)
        gate = next((i for i, codes in gates.items() if _decides(codes, gaps[rows])), None)
        if gate is not None:
            columns.gates[name] = columns.names[gate]
        elif name not in columns.skipped and not _mean_something(columns, position, gaps):
            continue
        columns.skipped.add(name)
        if not levels:
            made.append(columns.derive(name, "given", (~gaps).astype(float), NO_YES))
    columns.add(made)


def _decides(codes: np.ndarray, gaps: np.ndarray) -> bool:
    """Do most gaps lie in levels that have nothing else?"""
    seen = ~np.isnan(codes)
    codes = codes[seen].astype(int)
    sizes, blanks = np.bincount(codes), np.bincount(codes, gaps[seen])
    closed = (sizes >= 5) & (blanks >= 0.98 * sizes)
    return bool(blanks[closed].sum() > 0.7 * gaps.sum() and (blanks < sizes / 2).any())


def _mean_something(columns: Columns, position: int, gaps: np.ndarray) -> bool:
    """Say whether gaps are better kept apart than filled, when no other column announces them."""
    most, levels = bool(gaps.mean() > 0.5), columns.levels[position]
    may_be_zero = not levels and starts_after_zero(columns.values[~gaps, position])
    if not most and not may_be_zero:
        return False
    if (place := place_of(columns.values, position, gaps)) is None:
        return most
    if levels:  # a level of their own, unless their rows are a mix of the others
        return abs(place.score) > 3 * place.error
    return may_be_zero and -place.score > max(0.7, 4 * place.error)
