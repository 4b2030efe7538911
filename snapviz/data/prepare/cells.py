"""What a column of text, or of mixed values, holds: numbers, categories, or neither."""

import re
import unicodedata
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal

import numpy as np
import pandas as pd

from snapviz.data.limits import MAX_LEVELS
from snapviz.data.notices import Notice, Topic
from snapviz.data.options import CATEGORICAL, CONTINUOUS
from snapviz.data.prepare.scales import in_scale_order
from snapviz.data.read.spellings import (
    DATE,
    MISSING,
    NO,
    NO_ANSWER,
    YES,
    are_fractions,
    bare,
    cell_text,
    common_unit,
    currencies_in,
    parse_numbers,
    spelt_as,
    tidy,
    units_in,
    without_shorthand,
)
from snapviz.data.table import Levels
from snapviz.errors import SnapvizError
from snapviz.words import counted, listed

DATES = "it holds dates or times"
_SAMPLE_CELLS = 2000
_SEXES = {"m": "male", "male": "male", "f": "female", "female": "female"}


class Unusable(Exception):
    """A column that cannot be used; the text says why."""

    def __init__(self, text: str, kind: Topic = Topic.UNUSABLE, quotes_cells: bool = False) -> None:
        super().__init__(text)
        self.reason = Notice(kind, (), text, quotes_cells)


@dataclass(frozen=True)
class Cells:
    """Numbers, or codes into `levels`, with NaN for what is missing."""

    values: np.ndarray
    levels: Levels = None
    notices: tuple[Notice, ...] = ()
    ordered: bool = False


def read_cells(column: pd.Series, name: str, decimal: str | None, wanted: str | None = None) -> Cells:
    """Read a column of any type. `wanted` is the type that the user has set, if any."""
    if column.dtype.kind == "m":
        notice = Notice(Topic.CELLS, [name], f"'{name}' is counted in seconds.")
        return Cells(column.dt.total_seconds().to_numpy(float), None, (notice,))
    if column.dtype.kind == "M" and wanted is None:
        raise Unusable(DATES)
    try:
        codes, found = pd.factorize(column)
    except (TypeError, NotImplementedError):
        raise Unusable("it holds lists or other nested values") from None
    if wanted is None and len(found) > max(_SAMPLE_CELLS, 0.9 * len(column)):
        # A sample is enough to tell identifiers, dates and free text, which are slow to read whole.
        with suppress(SnapvizError):
            read_cells(column.sample(_SAMPLE_CELLS, random_state=0), name, decimal)
    order = []
    if isinstance(column.dtype, pd.CategoricalDtype):
        order = [tidy(cell_text(level)) for level in column.dtype.categories] if column.dtype.ordered else []
        # Stata may label a few values of a measurement, such as 99 for "refused".
        partly_labelled = len({isinstance(level, str) for level in found}) > 1
        if wanted is None and len(found) <= MAX_LEVELS and not partly_labelled:
            wanted = CATEGORICAL
    distinct = _Distinct(name, found.tolist(), np.bincount(codes + 1, minlength=len(found) + 1)[1:])
    cells = distinct.read(decimal, wanted, order)
    return replace(cells, values=np.append(cells.values, np.nan)[codes])


def check_levels(count: int) -> None:
    if count > MAX_LEVELS:
        raise Unusable(f"it has {count:,} different values, and a category may have at most {MAX_LEVELS}")


def _check_one_measure(measures: list[str]) -> None:
    if len(measures) > 1:
        raise Unusable(
            f"it mixes {listed(measures, quote=True)}; convert it to one of them", quotes_cells=True
        )


class _Distinct:
    """One column's distinct values, each occurring `counts` times. A reading gives a number for each."""

    def __init__(self, name: str, items: list[object], counts: np.ndarray) -> None:
        self.name, self.counts = name, counts
        kinds = (int, float, Decimal, np.integer, np.floating)
        self.stored = np.array(
            [isinstance(item, kinds) and not isinstance(item, bool) for item in items], bool
        )
        self.texts = np.array([tidy(cell_text(item)) for item in items], dtype=object)
        self.present = ~spelt_as(MISSING, self.texts)
        if "+" not in self.texts:
            self.present &= self.texts != "-"
        self.answered = self.present & ~spelt_as(NO_ANSWER, self.texts)

    def read(self, decimal: str | None, wanted: str | None, order: list[str]) -> Cells:
        if not self.present.any():
            return Cells(np.full(len(self.texts), np.nan))
        if len(self.texts) <= MAX_LEVELS and (answers := self._yes_or_no()):
            return replace(answers, levels=None) if wanted == CONTINUOUS else answers
        if wanted == CATEGORICAL:
            return self._categories(order)
        numbers = self._numbers(decimal)
        numeric = ~np.isnan(numbers.values)
        # Among numbers, "none" may be a gap or a zero, so it is weighed and reported like any other word.
        words = (self.answered & ~numeric) | (self.texts == "none") | (self.texts == "None")
        dated = np.flatnonzero(words)[[bool(DATE.match(text)) for text in self.texts[words]]]
        if self.counts[dated].sum() > self.counts[self.answered].sum() / 2:
            return self._days(wanted)
        if wanted == CONTINUOUS and not numeric.any():
            example = self.texts[self.present][0][:30]
            raise SnapvizError(
                f"'{self.name}' holds text such as '{example}', so it cannot be read as numbers."
            )
        if wanted == CONTINUOUS or self._are_strays(words, numeric):
            if wanted is None:
                _check_one_measure(currencies_in(self.texts[numeric & ~self.stored]))
            return replace(numbers, notices=numbers.notices + self._strays(words, "a number"))
        if len(self.texts) > MAX_LEVELS and len(units := units_in(self.texts[:200])) < 5:
            _check_one_measure(units)
        if self.present.sum() > max(2, self.counts[self.present].sum() / 2):
            if np.mean([text.count(" ") for text in self.texts]) > 1.5:
                raise Unusable("it holds free text")
            raise Unusable("it holds text that differs in most rows, like an identifier")
        cells = self._categories(order)
        if numeric.any() and words.any():
            example = self.texts[words][0][:30]
            notice = f"'{self.name}' has text such as '{example}' among numbers, so it is read as categories."
            return replace(cells, notices=cells.notices + self._told(notice, quotes_cells=True))
        return cells

    def _told(self, text: str, quotes_cells: bool = False) -> tuple[Notice]:
        return (Notice(Topic.CELLS, [self.name], text, quotes_cells),)

    def _are_strays(self, words: np.ndarray, numeric: np.ndarray) -> bool:
        """A few numbers beside a frequent word, as in 0, 1, 2, "3+", are levels; other words are slips."""
        if numeric.sum() > max(10, 2 * words.sum()):
            return True
        frequent = self.counts[words].max(initial=0) > max(2, self.counts.sum() / 50)
        return self.counts[numeric].sum() > self.counts[words].sum() and (numeric.sum() > 10 or not frequent)

    def _strays(self, chosen: np.ndarray, expected: str) -> tuple[Notice, ...]:
        if not chosen.any():
            return ()
        examples = listed(sorted(text[:30] for text in self.texts[chosen]), quote=True, most=3)
        cells = counted(int(self.counts[chosen].sum()), "cell")
        text = f"In '{self.name}', text where {expected} belongs counts as missing: {examples} ({cells})."
        return self._told(text, quotes_cells=True)

    def _numbers(self, decimal: str | None) -> Cells:
        values = np.full(len(self.texts), np.nan)
        stored, written = self.answered & self.stored, self.answered & ~self.stored
        values[stored] = self.texts[stored].astype(float)
        together = "".join(self.texts[written])
        if not re.search(r"\d", together):
            return Cells(values)
        texts, factors = without_shorthand(bare(pd.Series(self.texts[written], dtype="str")), together)
        texts, unit = common_unit(texts)
        values[written] = parse_numbers(texts, decimal, self.name) * factors
        if "%" in together:
            unit, signed = unit or "%", np.array(["%" in text for text in self.texts])
            if are_fractions(values[~signed], values[signed]):
                values[~signed] *= 100
                notice = f"'{self.name}' mixes percentages and fractions, so 0.5 and 50% are both read as 50."
                return Cells(values, None, self._told(notice))
        notice = f"'{self.name}' is read as written, without its '{unit}'."
        return Cells(values, None, self._told(notice, quotes_cells=True) if unit else ())

    def _yes_or_no(self) -> Cells | None:
        folded = np.array([text.lower() for text in self.texts], dtype=object)
        yes, no = (np.array([text in words for text in folded]) for words in (YES, NO))
        other = self.answered & ~yes & ~no
        if not yes.any() or not no.any() or self.counts[other].sum() > min(2, self.counts.sum() / 20):
            return None
        if any(re.fullmatch(r"[-\d.,]+", text) for text in folded[other]):
            return None
        commonest = (min(zip(-self.counts[side], folded[side], strict=True))[1] for side in (no, yes))
        values = np.where(yes | no, yes, np.nan)
        return Cells(values, tuple(commonest), self._strays(other, "yes or no"))

    def _categories(self, order: list[str]) -> Cells:
        texts = self.texts[self.present]
        keys = [_level_key(text) for text in texts]
        if set(keys) <= _SEXES.keys() and {"male", "female"} & set(keys):
            keys = [_SEXES[key] for key in keys]
        check_levels(len(set(keys)))
        uses: Counter[tuple[str, str]] = Counter()
        for key, text, count in zip(keys, texts, self.counts[self.present], strict=True):
            uses[key, text] += count
        # Of a level's spellings, the commonest comes last and so wins.
        spelling = dict(sorted(uses, key=lambda pair: (uses[pair], pair)))
        order = order or in_scale_order(list(spelling.values())) or []
        levels = sorted(spelling.values(), key=lambda level: _rank(level, order))
        values = np.full(len(self.texts), np.nan)
        values[self.present] = [levels.index(spelling[key]) for key in keys]
        notice = f"In '{self.name}', levels that differ only in capitals, spaces or spelling count as one."
        return Cells(
            values, tuple(levels), self._told(notice) if len(uses) > len(levels) else (), bool(order)
        )

    def _days(self, wanted: str | None) -> Cells:
        if wanted is None:
            raise Unusable(DATES)
        dates = pd.to_datetime(pd.Series(self.texts), format="ISO8601", errors="coerce", utc=True)
        if dates[self.answered].isna().any():
            raise SnapvizError(f"To use the dates in '{self.name}' as numbers, write them all as 2024-12-31.")
        days = (dates - dates.min()).dt.total_seconds().to_numpy(float) / 86_400
        notice = f"'{self.name}' is counted in days since {dates.min().date()}."
        return Cells(days, None, self._told(notice, quotes_cells=True))


def _level_key(text: str) -> str:
    """Case matters only in short codes, such as the genotypes AA, Aa and aa. A full stop never does."""
    text = re.sub(r"(?<=\w)\.$", "", unicodedata.normalize("NFKC", text))
    folded = " ".join(text.lower().split())
    return folded if len(text) > 2 or folded in YES or folded in NO or folded == "m" else text


def _rank(level: str, order: list[str]) -> tuple[float, str, str]:
    """Sort by a stated order; without one, numbers come first by value, then words."""
    if level in order:
        return order.index(level), "", level
    return float(level) if re.fullmatch(r"-?\d+(\.\d+)?", level) else np.inf, level.casefold(), level
