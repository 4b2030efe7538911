"""The row filter."""

import operator
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from snapviz.data.options import CONTINUOUS
from snapviz.data.prepare.cells import Unusable, read_cells
from snapviz.data.read.spellings import cell_text
from snapviz.errors import SnapvizError, unknown_name

_NUMBER = r"\s*([+-]?(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?)\s*"
_COMPARISONS = {"": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def matching_rows(
    frame: pd.DataFrame, where: Iterable[tuple[str, Sequence[str]]], decimal: str | None
) -> np.ndarray:
    """Return a mask of the rows that match, in every named column, one of its values."""
    mask = np.ones(len(frame), bool)
    for name, values in where:
        if not values:
            raise SnapvizError(
                f"The row filter on '{name}' allows no value. Choose one, or remove the filter."
            )
        mask &= np.any([_matches(frame[name], name, value, decimal) for value in values], axis=0)
    return mask


def range_of(value: str) -> tuple[float | None, float | None] | None:
    """Return the ends, both included, of a filter's value, or None if it is no such range.

    >>> range_of("18..65"), range_of(">=18"), range_of("north")
    ((18.0, 65.0), (18.0, None), None)
    """
    if span := re.fullmatch(rf"{_NUMBER}\.\.{_NUMBER}", value):
        return float(span[1]), float(span[2])
    if end := re.fullmatch(f"([<>])={_NUMBER}", value):
        return (float(end[2]), None) if end[1] == ">" else (None, float(end[2]))
    return None


def range_text(low: float | None, high: float | None) -> str:
    """
    >>> range_text(18.0, 65.5), range_text(None, 3.0)
    ('18..65.5', '<=3')
    """
    if low is None or high is None:
        return f"<={cell_text(high)}" if low is None else f">={cell_text(low)}"
    return f"{cell_text(low)}..{cell_text(high)}"


def _matches(column: pd.Series, name: str, value: str, decimal: str | None) -> np.ndarray:
    texts = column.astype(object).map(cell_text, na_action="ignore").astype("str").str.strip()
    same = (texts.str.lower() == value.strip().lower()).to_numpy(bool)
    comparison = re.fullmatch(f"([<>]=?|){_NUMBER}", value)
    if same.any():
        return same
    if comparison:
        return _COMPARISONS[comparison[1]](_numbers(column, name, decimal), float(comparison[2]))
    if span := range_of(value):
        numbers = _numbers(column, name, decimal)
        return (span[0] <= numbers) & (numbers <= span[1])
    raise unknown_name(value, texts.dropna().unique()[:1000], f"value of '{name}'")


def _numbers(column: pd.Series, name: str, decimal: str | None) -> np.ndarray:
    if column.dtype.kind in "iuf":
        return column.to_numpy(float)
    try:
        return read_cells(column, name, decimal, CONTINUOUS).values
    except Unusable as reason:
        raise SnapvizError(f"Rows cannot be filtered by '{name}': {reason}. Choose another column.") from None
