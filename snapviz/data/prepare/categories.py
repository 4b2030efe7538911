"""Words read as levels: yes and no, the spellings that count as one, and their order."""

import re
import unicodedata
from collections import Counter

import numpy as np
import pandas as pd

from snapviz.data.limits import MAX_LEVELS
from snapviz.data.options import CATEGORICAL
from snapviz.data.prepare.cells import Cells, Distinct
from snapviz.data.prepare.scales import in_scale_order, off_the_scale, words_in
from snapviz.data.read.spellings import (
    NO,
    NO_VALUE,
    YES,
    spelt_as,
)
from snapviz.words import listed

_SEXES = {"m": "male", "male": "male", "f": "female", "female": "female"}
# The arm that the others are compared with. By the alphabet, "untreated" would count as the treatment.
_CONTROL = re.compile(
    r"(controls?|ctrl|kontrolle|placebo|sham|vehicle|(usual|standard( of)?) care|wait ?list"
    r"|(un|not |non ?)(treated|exposed)|no (treatment|intervention|exposure))( group| arm)?"
)


def read_categories(column: Distinct, stated: list[str] | None = None, ordered: bool = False) -> Cells:
    """`stated` gives the levels of a pandas categorical or an R factor, in their order."""
    if answers := read_yes_or_no(column):
        return answers
    present = _levels_present(column)
    texts = column.texts[present]
    keys = [_level_key(text) for text in texts]
    real = {key for key, answered in zip(keys, column.answered[present], strict=True) if answered}
    if real <= _SEXES.keys() and {"male", "female"} & real:
        keys = [_SEXES.get(key, key) for key in keys]
    uses: Counter[tuple[str, str]] = Counter()
    for key, text, count in zip(keys, texts, column.counts[present], strict=True):
        uses[key, text] += count
    # Of a level's spellings, the commonest comes last and so wins.
    spelling = dict(sorted(uses, key=lambda pair: (uses[pair], pair)))
    values = np.full(len(column.texts), np.nan)
    if len(spelling) > MAX_LEVELS:
        values[present] = pd.factorize(np.array(keys, dtype=object), sort=True)[0]
        return Cells(values, labels=True)
    aside = [] if ordered or column.wanted else off_the_scale(list(spelling.values()))
    scale = None if ordered else in_scale_order([text for text in spelling.values() if text not in aside])
    if not ordered and stated == sorted(stated or ()):
        stated = None  # the alphabet is what pandas and R use when nobody has chosen
    levels = sorted(spelling.values(), key=lambda level: _rank(level, scale or stated or []))
    values[present] = [levels.index(spelling[key]) for key in keys]
    if len(uses) > len(levels):
        column.tell(f"In '{column.name}', levels that differ only in capitals or spelling count as one.")
    empty = set(column.texts[~column.present]).difference(["NA", "Na"], scale or ()).union(aside)
    unanswered = () if column.wanted else tuple(level for level in levels if level in empty)
    return Cells(values, tuple(levels), ordered or bool(scale), unanswered=unanswered, notices=column.notices)


def are_yes_or_no(column: Distinct) -> bool:
    """Allow for two slips."""
    if len(column.texts) > MAX_LEVELS:
        return False
    folded, no, yes = _sides(column)
    other = column.answered & ~yes & ~no
    slips = column.counts[other].sum() <= min(2, column.counts.sum() / 20)
    numbers = any(re.fullmatch(r"[-\d.,]+", text) for text in folded[other])
    return bool(yes.any() and no.any() and slips and not numbers)


def read_yes_or_no(column: Distinct) -> Cells | None:
    """No is the reference. "Don't know" stays a level, unless the column is a target."""
    if not are_yes_or_no(column):
        return None
    folded, no, yes = _sides(column)
    levels = [min(zip(-column.counts[side], folded[side], strict=True))[1] for side in (no, yes)]
    values = np.where(yes | no, yes, np.nan)
    others = ~yes & ~no & (column.texts != "")
    if column.wanted != CATEGORICAL:
        gaps = [text in column.gap_words or text == "NA" for text in column.texts]
        others &= ~(column.answered | spelt_as(NO_VALUE, column.texts) | gaps)
        others &= column.counts[others].sum() > column.counts.sum() / 20
        column.tell_strays(column.answered & ~yes & ~no, "yes or no")
    unanswered = tuple(sorted(set(folded[others])))
    values[others] = [2 + unanswered.index(text) for text in folded[others]]
    return Cells(
        values, (*levels, *unanswered), unanswered=() if column.wanted else unanswered, notices=column.notices
    )


def _sides(column: Distinct) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    folded = np.array([text.lower() for text in column.texts], dtype=object)
    return folded, np.array([text in NO for text in folded]), np.array([text in YES for text in folded])


def _levels_present(column: Distinct) -> np.ndarray:
    """NA is also North America, and - a grade. They are gaps only if the file's numbers have them too."""
    if column.wanted == CATEGORICAL:
        return column.texts != ""
    codes = all(re.fullmatch("[A-Z][A-Z0-9]{1,4}|[A-Z][a-z]", text) for text in column.texts[column.present])
    gaps = column.gap_words - {"NA", "Na"} if codes else column.gap_words
    present = column.answered | ~(spelt_as(NO_VALUE, column.texts) | [text in gaps for text in column.texts])
    if (kept := present & ~column.present).any():
        column.tell(
            f"In '{column.name}', what may mark a gap",
            f" ({listed(column.texts[kept], quote=True)})",
            " counts as a level. If it does mark one, list it as missing.",
        )
    return present


def _level_key(text: str) -> str:
    """Case matters only in short codes, such as the genotypes AA, Aa and aa. A full stop never does."""
    text = re.sub(r"(?<=\w)\.$", "", unicodedata.normalize("NFKC", text))
    folded = " ".join(text.lower().split())
    return folded if len(text) > 2 or folded in YES or folded in NO or folded == "m" else text


def _rank(level: str, order: list[str]) -> tuple[float, str, str]:
    """Sort by a stated order; without one, a control comes first, then numbers by value, then words."""
    if level in order:
        return order.index(level), "", level
    if not order and _CONTROL.fullmatch(words_in(level)):
        return -np.inf, level.casefold(), level
    return float(level) if re.fullmatch(r"-?\d+(\.\d+)?", level) else np.inf, level.casefold(), level
