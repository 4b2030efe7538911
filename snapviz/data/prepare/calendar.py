"""A date as a trend and as seasons, which are ordinary columns."""

from collections.abc import Iterator

import numpy as np

from snapviz.data.notices import Topic
from snapviz.data.options import ReadOptions
from snapviz.data.prepare.codes import explains
from snapviz.data.prepare.columns import Columns, Made, scores_of, some_rows, words_of
from snapviz.data.prepare.dates import date_of
from snapviz.data.table import Levels
from snapviz.stats.features import features
from snapviz.words import listed

_WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_YEAR = 365.2425
_MOST_ASKED = 200  # columns in which a season is looked for


def read_calendar(columns: Columns, options: ReadOptions) -> str | None:
    """Count each date from its first day, and return the column that dates the rows, if any does.

    That is the earliest date that is not a birth's. A later one, as of a discharge, may well be an effect.
    """
    dates = sorted(columns.dates - columns.set_aside.keys())
    starts = [
        name
        for name in dates
        if columns.gaps.get(name, 0) <= len(columns.values) / 10
        and not {"birth", "birthdate", "birthday", "born", "dob"} & set(words_of(name).split())
    ]
    clock = options.time or min(starts, key=lambda name: np.nanmean(columns[name]), default=None)
    seasons = list(_seasons_seen(columns, clock)) if clock in dates else []
    for name in dates:
        days, first = columns[name], np.floor(np.nanmin(columns[name]))
        days -= first
        extra = listed([made.name for made in seasons], quote=True) if name == clock and seasons else ""
        start, end = f"'{name}' is counted in days since", f", and gives {extra}." if extra else "."
        columns.tell(Topic.TIME, [name], f"{start} {date_of(first)}{end}", f"{start} its earliest date{end}")
    if clock is not None:
        columns.exogenous.update([clock, *(made.name for made in seasons)])
    columns.add(seasons)
    return clock


def _seasons_seen(columns: Columns, clock: str) -> Iterator[Made]:
    """Yield the seasons that some column follows, beyond a curved trend and the seasons before."""
    days = columns[clock]
    rows = np.flatnonzero(~np.isnan(days))
    rows = rows[some_rows(len(rows))]
    others = [i for i in columns.usable if columns.names[i] not in columns.dates][:_MOST_ASKED]
    scores = scores_of(columns.amounts(rows, others))
    trend = features(days[rows], 0)
    given = np.hstack([np.ones_like(trend), trend, trend**2])
    for season in _seasons(days):
        block = np.hstack([features(values[rows], len(levels or ())) for _, values, levels in season])
        if others and explains(block, given, scores):
            given = np.hstack([given, block])
            yield from (columns.derive(clock, *part) for part in season)


def _seasons(days: np.ndarray) -> Iterator[list[tuple[str, np.ndarray, Levels]]]:
    def levelled(
        what: str, codes: np.ndarray, names: tuple[str, ...]
    ) -> list[tuple[str, np.ndarray, Levels]]:
        used = np.unique(codes[~np.isnan(days)]).astype(int)
        values = np.where(np.isnan(days), np.nan, np.searchsorted(used, codes))
        return [(what, values, tuple(names[code] for code in used))]

    known, span = np.nan_to_num(days), np.nanmax(days) - np.nanmin(days)
    if span > 0.9 * _YEAR:
        angle = 2 * np.pi * days / _YEAR
        yield [("yearly sine", np.sin(angle), None), ("yearly cosine", np.cos(angle), None)]
    yield levelled("weekday", (np.floor(known) + 3) % 7, _WEEKDAYS)
    yield levelled("hour", np.floor(known % 1 * 24 + 1e-6) % 24, tuple(map(str, range(24))))
    dates = np.floor(known).astype("int64").astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    if span > 0.9 * _YEAR:
        yield levelled("month", months.astype("int64") % 12, _MONTHS)
    if span > _YEAR / 6:
        yield levelled("day of month", (dates - months).astype("int64"), tuple(map(str, range(1, 32))))
