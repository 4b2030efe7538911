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
    if not columns.gaps:
        columns.skipped.clear()
        return
    total, gates, made = len(columns.values), _Gates(columns), []
    for position in columns.usable:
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
        if (gate := gates.deciding(gaps)) is not None:
            columns.gates[name] = gate
        elif name not in columns.skipped and not _mean_something(columns, position, gaps):
            continue
        columns.skipped.add(name)
        if not levels:
            made.append(columns.derive(name, "given", (~gaps).astype(float), NO_YES))
    columns.add(made)


class _Gates:
    """The categories, any of which may say who skipped a question, with all their levels in one row."""

    def __init__(self, columns: Columns) -> None:
        positions, self._rows = (
            [i for i in columns.usable if columns.levels[i]],
            some_rows(len(columns.values)),
        )
        self._names = [columns.names[i] for i in positions]
        counts = np.array([len(columns.levels[i] or ()) for i in positions], int)
        self._owners = np.repeat(np.arange(len(counts)), counts)
        places = columns.values[self._rows[:, None], positions] + counts.cumsum() - counts
        self._places = np.nan_to_num(places, nan=counts.sum()).astype(np.intp)  # a gap comes after all levels
        self._sizes = self._by_level(self._places)

    def _by_level(self, places: np.ndarray) -> np.ndarray:
        return np.bincount(places.ravel(), minlength=len(self._owners) + 1)[:-1]

    def deciding(self, gaps: np.ndarray) -> str | None:
        """Return the first category in which most of these gaps lie in levels that have nothing else."""
        places, sizes = self._places[gaps[self._rows]], self._sizes
        blanks = self._by_level(places)
        closed = (sizes >= 5) & (blanks >= 0.98 * sizes)
        holds_most = np.bincount(self._owners, blanks * closed) > 0.7 * len(places)
        has_answers = np.bincount(self._owners, blanks < sizes / 2) > 0
        return next((self._names[i] for i in np.flatnonzero(holds_most & has_answers)), None)


def _mean_something(columns: Columns, position: int, gaps: np.ndarray) -> bool:
    """Say whether gaps are better kept apart than filled, when no other column announces them."""
    most, levels = bool(gaps.mean() > 0.5), columns.levels[position]
    may_be_zero = not levels and starts_after_zero(columns.values[~gaps, position])
    if not most and not may_be_zero:
        return False
    if (place := place_of(columns, position, gaps)) is None:
        return most
    if levels:  # a level of their own, unless their rows are a mix of the others
        return abs(place.score) > 3 * place.error
    return may_be_zero and -place.score > max(0.7, 4 * place.error)
