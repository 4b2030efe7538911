"""Amounts that lack a zero, where a dash or a blank may stand for it."""

from collections.abc import Sequence

import numpy as np

from snapviz.data.doubts import Doubt, Reading
from snapviz.data.options import ReadOptions

DASHES = frozenset(["-", "--", "–", "—"])


def starts_after_zero(present: np.ndarray) -> bool:
    """Is zero the one value that this amount lacks, as when only smokers say how much they smoke?"""
    return bool(0 < present.min() <= present.max() / 4)


def doubt_zero(name: str, values: np.ndarray, spellings: Sequence[str]) -> list[Doubt]:
    """Return the question, if the column lacks a zero. A blank has its own mark, except in a target."""
    present, blank = values[~np.isnan(values)], not any(spellings)
    if not len(present) or not starts_after_zero(present):
        return []
    choices = (
        Reading("Missing", ReadOptions(missing={name: spellings})),
        Reading("Zero", ReadOptions(zero={name: spellings})),
    )
    text = f"'{name}' has {'blanks' if blank else 'dashes'} and no zeros. What are they?"
    return [Doubt(name, text, choices, as_target=True if blank else None)]
