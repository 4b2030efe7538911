"""The two ways to show a data frame: as a grid, and as a table of text.

Streamlit's grid has a download button and copies to the clipboard, and neither escapes formulas. So the
text that it is given is made harmless first, by a mark that does not show.
"""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from snapviz.export.tables import inert
from snapviz.ui.widgets import literal
from snapviz.words import listed

WORD_JOINER = "\u2060"
UNBROKEN = ["Effect", "95% interval", "Method", "Set"]  # columns


def show_frame(data: Any, column_config: Mapping[str, Any] | None = None, **options: Any) -> Any:
    """`st.dataframe`, with the same keywords. Keep the rows' numbers, not their text, from a selection."""
    frame = pd.DataFrame(data).rename(index=_safe, columns=_safe)
    frame = frame.rename_axis(index=list(map(_safe, frame.index.names)))
    for place, dtype in enumerate(frame.dtypes):
        if dtype.kind in "OSU":
            frame.isetitem(place, frame.iloc[:, place].astype(object).map(_safe))
    config = {_safe(name): _titled(column) for name, column in (column_config or {}).items()}
    return st.dataframe(frame, column_config=config, **options)


def show_table(frame: pd.DataFrame) -> None:
    """Draw a few rows of text. Sentences wrap, which they do not in a grid, but numbers stay whole."""
    frame = frame.loc[:, (frame != "").any()].map(literal)
    for column in frame.columns.intersection(UNBROKEN):
        frame[column] = frame[column].str.replace(" ", "\N{NO-BREAK SPACE}")
    alt = " ".join(f"Table of {listed(frame.columns)}".split())
    st.table(frame.rename(columns=literal), border="horizontal", hide_index=True, alt=alt)
    # On a phone, shell.css lists a row's cells, each beside its heading.
    headings = (f"td:nth-child({n}) {{--heading: {_quoted(name)}}}" for n, name in enumerate(frame, 1))
    st.html(f"<style>table[aria-label={_quoted(alt)}] {{{' '.join(headings)}}}</style>")


def _quoted(text: str) -> str:
    r"""Return a CSS string that no text can break out of.

    >>> print(_quoted('"<a'))
    "\22 \3c \61 "
    """
    return '"' + "".join(f"\\{ord(letter):x} " for letter in text) + '"'


def _safe(value: Any) -> Any:
    if isinstance(value, bytes):
        value = value.decode(errors="replace")
    if isinstance(value, list | tuple):
        return type(value)(map(_safe, value))
    return inert(value, WORD_JOINER) if isinstance(value, str) else value


def _titled(column: Any) -> Any:
    return column | {"label": _safe(column.get("label"))} if isinstance(column, dict) else _safe(column)
