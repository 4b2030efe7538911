"""Amounts that lack a zero, where a dash or a blank may stand for it."""

import numpy as np

from snapviz.data.doubts import Doubt, Reading
from snapviz.data.options import ReadOptions
from snapviz.data.prepare.columns import Columns
from snapviz.data.prepare.placeholders import place_of, starts_after_zero

# So many gaps may be zeros even if nothing else says so.
_MANY = 1 / 3


def doubt_zeros(columns: Columns, options: ReadOptions) -> None:
    """Ask about dashes unless their rows look like any. Blanks have their own mark, except in a target."""
    settled = {
        *dict(options.missing),
        *columns.dates,
        *options.log,
        *(each.column for each in columns.doubts),
    }
    for position in columns.usable if columns.gaps else ():
        name, column = columns.names[position], columns.values[:, position]
        if name not in columns.gaps or name in settled or columns.levels[position]:
            continue
        dashes, many = (
            columns.dashes.get(name),
            name in columns.skipped or columns.gaps[name] > _MANY * len(column),
        )
        if not (many or dashes) or (gaps := np.isnan(column)).all() or not starts_after_zero(column[~gaps]):
            continue
        if many or (place := place_of(columns, position, gaps)) is None or -place.score > 3 * place.error:
            choices = (
                Reading("Missing", ReadOptions(missing={name: dashes or ""})),
                Reading("Zero", ReadOptions(zero={name: dashes or ""})),
            )
            text = f"'{name}' has {'dashes' if dashes else 'blanks'} and no zeros. What are they?"
            columns.doubts.append(Doubt(name, text, choices, as_target=None if dashes else True))
