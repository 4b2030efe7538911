"""What became of each column, for people to check."""

import pandas as pd

from snapviz.data.options import CATEGORICAL, CONTINUOUS
from snapviz.data.prepare import origin_of
from snapviz.data.table import Table
from snapviz.words import listed


def column_report(table: Table) -> pd.DataFrame:
    """Return a row for each column of the source: column, type, levels, missing, used and reason.

    `missing` counts gaps before any row was dropped. Type and gaps are null for a column that was not read.
    """
    source = origin.columns if (origin := origin_of(table)) else None
    levels = dict(zip(table.names, table.levels, strict=True))
    gaps: dict[str, int] = {}
    if source:
        read = zip(source.names, source.levels, strict=True)
        gaps = source.gaps
        levels = {name: found for name, found in read if name not in source.set_aside} | levels
    elif table.observed is not None:
        gaps = dict(zip(table.names, (~table.observed).sum(axis=0).tolist(), strict=True))
    rows = [
        {
            "column": name,
            "type": None if name not in levels else CATEGORICAL if levels[name] else CONTINUOUS,
            "levels": listed(levels[name] or ()) if levels.get(name) else "",
            "missing": gaps.get(name, 0 if name in levels else None),
            "used": name not in table.set_aside,
            "reason": table.set_aside.get(name, ""),
        }
        for name in sorted({*table.names, *table.set_aside})
    ]
    return pd.DataFrame(rows).astype({"missing": "Int64"})


def suggested_logs(table: Table) -> list[str]:
    """Return the continuous columns with a long right tail that a logarithm would mostly remove."""
    skipped = {
        *table.logged,
        *table.made_from,
        *(origin.columns.dates if (origin := origin_of(table)) else ()),
    }
    return [name for name in table.names if name not in skipped and table.is_skewed(name)]
