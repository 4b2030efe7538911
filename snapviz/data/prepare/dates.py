"""Dates as written, turned into days since 1970."""

import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

_EPOCH = pd.Timestamp(0, unit="s", tz="UTC")
# Dates in no common format are parsed one by one, at about 10,000 a second.
_MOST_ODD = 20_000


def days_of(dates: pd.Series) -> np.ndarray:
    """A time zone is dropped, since weekdays and hours act by the local clock."""
    seconds = (dates.dt.tz_localize(None).dt.as_unit("us") - _EPOCH.tz_localize(None)).dt.total_seconds()
    return seconds.to_numpy(float, na_value=np.nan) / 86_400


def date_of(days: float) -> str:
    """
    >>> date_of(19_724.5)
    '2024-01-02'
    """
    return str(np.datetime64(int(np.floor(days)), "D"))


def parse_dates(texts: pd.Series, day_first: bool) -> tuple[np.ndarray, int]:
    """Return the days, with NaN for what is no date, and how many fit the order of day and month."""
    texts = texts.str.replace(r"(?<=:\d\d)(\.\d+)? ?(Z|[+-]\d\d:?\d\d)$", "", regex=True)
    year_first = texts.str.match(r"\d{4}\D").to_numpy(bool)
    texts = texts.mask(year_first, texts.str.replace("[年月]", "-", regex=True).str.replace("日", ""))
    days, fitting = np.full(len(texts), np.nan), 0
    with warnings.catch_warnings(action="ignore"):
        for part, first in ((year_first, False), (~year_first, day_first)):
            if not part.any():
                continue
            example = texts[part].iloc[0]
            form = guess_datetime_format(example, first)
            if (
                form is None
                and (short := pd.Series([example]).str.extract(r"^\d\d?(\W)\d\d?\W\d\d$")[0].dropna()).size
            ):
                form = short[0].join(["%d", "%m", "%y"] if first else ["%m", "%d", "%y"])
            if form:
                days[part] = days_of(pd.to_datetime(texts[part], format=form, errors="coerce", utc=True))
            odd = part & np.isnan(days)
            if form and (form.find("%d") < form.find("%m")) == first:
                fitting += int((part & ~odd).sum())
            if 0 < odd.sum() <= _MOST_ODD:
                mixed = pd.to_datetime(texts[odd], format="mixed", dayfirst=first, errors="coerce", utc=True)
                days[odd] = days_of(mixed)
    # Without a year, as in "March 5", the parser takes the year 1.
    return np.where(days < -500_000, np.nan, days), fitting
