"""The row filter: levels to keep, or a range of numbers."""

from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd
import streamlit as st

from snapviz.data.prepare.filters import range_of, range_text
from snapviz.data.read.spellings import cell_text
from snapviz.data.table import Table
from snapviz.ui.data.edits import Editor
from snapviz.ui.widgets import bound, literal

FEW_NUMBERS = 12
MOST_CHOICES = 500
ADDED = "data-filtered"

Store = Callable[[Sequence[str]], None]


def show_row_filter(editor: Editor, table: Table) -> None:
    if (frame := editor.frame) is None:
        st.caption("The rows of a saved run were chosen before it was saved.")
        return
    where = dict(editor.options.where)
    st.markdown(
        f"**{table.rows:,} of {len(frame):,} rows are used.** A row stays if it passes every filter. "
        "Filtering on something that the targets cause can itself create a dependence (selection bias)."
    )
    free = [name for name in frame.columns if name not in where]
    if st.session_state.get(ADDED) not in free:
        st.session_state[ADDED] = None
    for name in [*where, *filter(None, [st.session_state[ADDED]])]:
        _show_filter(editor, frame[name], name, name in table.names and not table.is_categorical(name))
    st.selectbox("Add a filter on", free, index=None, key=ADDED, placeholder="Choose a column", width=320)


def _show_filter(editor: Editor, column: pd.Series, name: str, continuous: bool) -> None:
    where = dict(editor.options.where)
    values = where.pop(name, ())

    def store(chosen: Sequence[str]) -> None:
        st.session_state[ADDED] = None
        editor.change(where=where | {name: chosen} if chosen else where)

    counts = column.value_counts()
    numeric = (continuous or column.dtype.kind in "iuf") and len(counts) > FEW_NUMBERS
    ends = range_of(values[0]) if len(values) == 1 else None if values else (None, None)
    with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"filter-{name}"):
        st.markdown(f"**{literal(name)}**", width=200)
        if numeric and ends:
            _show_range(column, name, ends, store)
        else:
            _show_levels(counts, name, values, store)
        st.button(
            "Remove", f"unfilter-{name}", on_click=store, args=((),), icon=":material/close:", type="tertiary"
        )


def _show_range(column: pd.Series, name: str, ends: tuple[float | None, float | None], store: Store) -> None:
    low, high = ends
    least, most = (f" ({column.min():g})", f" ({column.max():g})") if column.dtype.kind in "iuf" else ("", "")

    def keep(low: float | None, high: float | None) -> None:
        store([] if low is None and high is None else [range_text(low, high)])

    for label, value, change, hint in (
        ("At least", low, lambda new: keep(new, high), f"The lowest{least}"),
        ("At most", high, lambda new: keep(low, new), f"The highest{most}"),
    ):
        bound(
            partial(st.number_input, value=None),
            label,
            value,
            change,
            key=f"{label}-{name}",
            placeholder=hint,
            format="%g",
            step=1.0,
        )


def _show_levels(counts: pd.Series, name: str, values: Sequence[str], store: Store) -> None:
    commonest = counts.head(MOST_CHOICES)
    rows = commonest.groupby([cell_text(value).strip() for value in commonest.index]).sum()
    bound(
        st.multiselect,
        "Is any of",
        list(values),
        store,
        key=f"levels-{name}",
        options=list(dict.fromkeys([*rows.index, *values])),
        format_func=lambda value: f"{value} ({rows[value]:,})" if value in rows else value,
        accept_new_options=True,
        select_all=False,
        placeholder="Choose values, or type one such as >=18",
    )
