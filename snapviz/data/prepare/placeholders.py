"""Numbers that may stand for "no answer", such as -99, 999 or a BMI of 0, and slips of the pen.

A number alone cannot tell: 99 is also a price. The rest of its row often can. Rows with a true extreme
are extreme in related columns too, while rows with a placeholder look like any others.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from snapviz.data.doubts import Doubt, Reading
from snapviz.data.notices import Topic
from snapviz.data.options import CONTINUOUS, ReadOptions
from snapviz.data.prepare.columns import Columns, scores_of, some_rows
from snapviz.data.prepare.kinds import names_units
from snapviz.data.read.spellings import cell_text
from snapviz.stats.least_squares import regress
from snapviz.words import counted, listed

_NINES = [10**digits - 1 for digits in range(2, 10)]
_LONG = {
    *(nines - less for nines in _NINES for less in range(4)),
    *(nines // 9 * digit for nines in _NINES for digit in (7, 8)),
    *(float(f"{nines}.{decimals}") for nines in _NINES[:4] for decimals in (9, 99)),
}
_LONG_CODES = frozenset(sign * code for code in _LONG for sign in (-1, 1))
_CODES = _LONG_CODES | {7, 8, 9, *range(-9, 0)}
# A value that is no known code is looked into if it is this many times the width of the rest away.
_WILD = 10
# At most this many different values are taken off each end.
_MOST = 6
_NEIGHBOURS = 100  # on each side, the columns that are asked


class Place(NamedTuple):
    """Where the rest of their rows puts some cells, in standard deviations from their column's mean."""

    score: float
    error: float

    def is_at_end(self, side: float) -> bool:
        """Do they belong among the top tenth (side 1) or the bottom tenth (-1), or beyond?"""
        return side * self.score > max(1.2, 3 * self.error)


def place_of(columns: Columns, position: int, cells: np.ndarray) -> Place | None:
    """Place the masked cells of a column by its five closest relatives. Return None if it has none."""
    column = columns.values[:, position]
    known = np.flatnonzero(~cells & (np.abs(column) < 1e100))
    known, asked = known[some_rows(len(known))], np.flatnonzero(cells)[some_rows(int(cells.sum()))]
    if len(known) < 20:
        return None
    first, rest = max(0, position - _NEIGHBOURS), slice(len(known))
    near = range(first, min(position + _NEIGHBOURS, len(columns.names)))
    scores = scores_of(columns.amounts(np.r_[known, asked], near), rest)
    own, scores = scores[rest, position - first], np.delete(scores, position - first, axis=1)
    strengths = np.abs(own @ scores[rest]) / np.sqrt(len(known))
    relatives = scores[:, [i for i in np.argsort(-strengths)[:5] if strengths[i] > 4]]
    if not relatives.size:
        return None
    predicted = relatives @ regress(relatives[rest], own)[0]
    share = predicted[rest].var()
    shift = predicted[len(known) :].mean() - predicted[rest].mean()
    return Place(shift / share, np.sqrt((1 / len(asked) + 1 / len(known)) / share))


def starts_after_zero(present: np.ndarray) -> bool:
    """Is zero the one value that this amount lacks, as when only smokers say how much they smoke?"""
    return bool(0 < present.min() <= present.max() / 4)


def read_placeholders(columns: Columns, settled: Collection[str]) -> None:
    """Blank what is surely a code, keep what is surely a value, and raise a doubt about the rest."""
    values = columns.values
    found = []
    for position in _suspects(values):
        name, column = columns.names[position], values[:, position]
        if not (
            name in settled or name in columns.set_aside or columns.levels[position] or names_units(name)
        ):
            for odd in outlying_values(column[np.isfinite(column)], wild=name not in columns.logged):
                cells = np.isin(column, odd)
                found.append((position, odd, cells, column[cells]))
    # Someone who answered nothing has 999 in every column, and one 999 must not vouch for another.
    for position, odd, cells, _ in found:
        if {0, *_CODES}.issuperset(odd):
            values[cells, position] = np.nan
    kept = [not _is_gap(columns, *each) for each in found]
    for (position, _, cells, written), keep in zip(found, kept, strict=True):
        values[cells, position] = written if keep else np.nan


def _is_gap(
    columns: Columns, position: int, odd: list[float], cells: np.ndarray, written: np.ndarray
) -> bool:
    name, column = columns.names[position], columns.values[:, position]
    rest = column[~cells & (np.abs(column) < 1e100)]
    if not len(rest) or not np.ptp(rest):
        return False
    distance = (min(odd, key=lambda value: abs(value - rest.mean())) - rest.mean()) / rest.std()
    place = place_of(columns, position, cells)
    if place and place.is_at_end(np.sign(distance)):
        return False
    misfit = place is not None and abs(distance - place.score) > 4 * place.error
    if odd == [0] and not misfit:
        return False
    coded, negative = _CODES.issuperset(odd), max(odd) < 0 <= rest.min()
    # A few scattered values, such as fares, may act in any order, so a misfit among them proves little.
    misfit = misfit and len(np.unique(rest)) > min(19, np.ptp(rest))
    customary = coded and (negative or ((misfit or max(odd) < 0) and min(map(abs, odd)) > 100))
    texts = [cell_text(float(value)) for value in odd]
    what = f"'{name}' holds {listed(texts)} in {counted(len(written), 'row')}, far from its other values"
    if customary:
        text = f"{what}: a code for a gap. To keep every value, set its type to continuous."
        told = f"In '{name}', a code for a gap counts as missing in {counted(len(written), 'row')}."
        columns.tell(Topic.CELLS, [name], text, told)
        return True
    choices = [
        Reading("Real values", ReadOptions(types={name: CONTINUOUS})),
        Reading("Missing", ReadOptions(missing={name: texts})),
    ]
    if coded and misfit:
        choices.reverse()
    if coded and misfit and starts_after_zero(rest):
        none = max(texts, key=lambda text: np.count_nonzero(written == float(text)))
        gaps = {name: others} if (others := set(texts) - {none}) else {}
        label = f"{none} means zero" + ", the rest missing" * bool(gaps)
        choices.append(Reading(label, ReadOptions(zero={name: none}, missing=gaps)))
    span = f"{rest.min():g} to {rest.max():g}"
    columns.doubts.append(Doubt(name, f"{what} ({span}). What are they?", tuple(choices)))
    return coded and misfit


def _suspects(values: np.ndarray) -> np.ndarray:
    """Return the columns that need a closer look, judging by their ends and a few rows."""
    sample = np.sort(values[:: max(1, len(values) // 32)], axis=0)
    lows, highs = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    seen, columns = (~np.isnan(sample)).sum(axis=0), np.arange(sample.shape[1])
    with np.errstate(all="ignore"):
        middle = sample[seen - 1 - seen // 8, columns] - sample[seen // 8, columns]
        narrow = highs - lows <= _WILD * middle
        lone_zero = (lows == 0) & ~((sample > 0) & (sample <= highs / 9)).any(axis=0)
        coded = np.isin(lows, list(_CODES)) | np.isin(highs, list(_CODES - {7, 8})) | lone_zero
        return np.flatnonzero((coded | ~narrow) & (highs - lows != 1))


def outlying_values(present: np.ndarray, wild: bool) -> list[list[float]]:
    """Return, for each end of a column, the codes that lie apart, and if `wild` any value very far out.

    >>> outlying_values(np.array([*range(18, 90), 998, 999, -8, -8, -9]), wild=True)
    [[-9.0, -8.0], [998.0, 999.0]]
    """
    values, counts = np.unique(present.clip(-1e100, 1e100), return_counts=True)
    below = _apart(values, counts, wild)
    above = _apart(values[below:][::-1], counts[below:][::-1], wild)
    if above and not below:
        below = _apart(values[:-above], counts[:-above], wild)
    ends = values[:below].tolist(), values[len(values) - above :].tolist()
    return [end for end in ends if end and max(map(abs, end)) < 1e100]


def _apart(values: np.ndarray, counts: np.ndarray, wild: bool) -> int:
    """Return how many of the first values, which may rise or fall, do not belong with the others."""
    end = len(values)
    while end > 3 and values[end - 1] in _LONG_CODES:
        end -= 1
    for count in range(min(_MOST, end - 2), 0, -1):
        outer, rest, cells = set(values[:count].tolist()), values[count:end], counts[:count].sum()
        gap, width = abs(rest[0] - values[count - 1]), abs(rest[-1] - rest[0])
        negative, few = max(outer) < 0 <= rest.min(), cells < counts.sum() / 2
        isolated = len(rest) >= 4 and gap > 2.5 * np.abs(np.diff(rest[:4])).max()
        heaped = isolated and cells >= 5 and gap > width / 4
        if outer <= _LONG_CODES and (gap > 2 * width or negative or heaped):
            # In a list of prices, the others end in 9 as well.
            return count if negative or (np.floor(rest) % 10 != 9).any() else 0
        if outer <= _CODES and few and ((heaped and 9 in outer) or (isolated and negative and cells >= 3)):
            return count
        if outer == {0} and few and cells >= 5 and len(rest) >= 20 and rest.min() > width / 8:
            return count
        if wild and len(rest) >= 20 and gap > _WILD * width and cells <= counts.sum() / 20:
            return count
    return 0
