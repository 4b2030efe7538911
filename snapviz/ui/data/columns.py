"""Each column's type and fate, and the choices that overrule them."""

import numpy as np
import pandas as pd
import streamlit as st

from snapviz.data.options import CATEGORICAL, CONTINUOUS, ReadOptions
from snapviz.data.read.spellings import cell_text
from snapviz.data.report import column_report, suggested_logs
from snapviz.data.table import Table
from snapviz.ui.charts import BLUE
from snapviz.ui.data.charts import outline, show_distribution, summary
from snapviz.ui.editor import Editor
from snapviz.ui.frames import show_frame
from snapviz.ui.widgets import bound, literal
from snapviz.words import counted, listed

AUTOMATIC_TYPE = "automatic"
MOST_OUTLINES = 500
CHOSEN = "data-column"


def show_columns(editor: Editor, table: Table) -> None:
    show_suggested_logs(editor, table)
    targets = editor.workspace.settings.targets
    report = column_report(table)
    report = report.iloc[np.lexsort([~report["used"], ~report["column"].isin(targets)])]
    left, right = st.columns([3, 2], gap="medium")
    with left:
        _show_list(report, table, targets)
        if editor.frame is not None:
            _show_many(editor, [name for name in report["column"] if name not in table.made_from])
    with right, st.container(border=True):
        name = _choose(report["column"].tolist())
        if name in table.names:
            st.caption(literal(summary(table, name)))
            show_distribution(table, name, height=250)
        else:
            st.markdown(f":material/block: Not used: {literal(table.set_aside[name])}.")
        if name in table.made_from:
            st.caption(f"It was made from {literal(repr(table.made_from[name]))}, and goes with that column.")
        elif editor.frame is not None:
            _show_choices(editor, name, table)


def show_unread_columns(editor: Editor) -> None:
    """Offer the same choices for a file that was parsed but could not be cleaned."""
    if (frame := editor.frame) is not None:
        with st.container(border=True):
            _show_choices(editor, _choose(frame.columns.tolist()), None)


def show_suggested_logs(editor: Editor, table: Table) -> None:
    if editor.frame is None or not (skewed := suggested_logs(table)):
        return
    units = "The effect would keep its units."
    if ends := [name for name in editor.workspace.settings.targets if name in skewed]:
        units = f"Effects of or on {literal(listed(ends, quote=True, most=4))} would be in logarithms."
    elif len(editor.workspace.settings.targets) < 2:
        units = "Only an effect of or on such a column would change its units."
    with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
        st.markdown(
            f":material/lightbulb: A long right tail (skew) in {literal(listed(skewed, quote=True, most=4))} "
            f"may mislead the tests. Logarithms would even it out. {units}",
            width="stretch",
        )
        st.button("Take logarithms", on_click=lambda: editor.change(log=[*editor.options.log, *skewed]))


def _show_list(report: pd.DataFrame, table: Table, targets: tuple[str, ...]) -> None:
    names = report["column"].tolist()
    drawn = set(names[:MOST_OUTLINES]).intersection(table.names)

    def fate(name: str) -> str:
        if name in table.set_aside:
            return f"Not used: {table.set_aside[name]}"
        return ("Target" if name in targets else "Used") + (", as logarithm" if name in table.logged else "")

    def choose() -> None:
        for row, _ in st.session_state["data-columns"].selection.cells:
            st.session_state[CHOSEN] = names[row]

    shown = {
        "Column": names,
        "Type": report["type"].str.capitalize().array if report["type"].any() else None,
        "Shape": [outline(table, name) if name in drawn else [] for name in names],
        "Gaps": report["missing"].array,
        "Fate": list(map(fate, names)),
    }
    show_frame(
        pd.DataFrame(shown),
        hide_index=True,
        height=min(len(names), 15) * 35 + 36,
        row_height=35,
        column_config={
            "Fate": st.column_config.TextColumn(width=240 if table.set_aside else None),
            "Gaps": st.column_config.NumberColumn(width=55),
            "Shape": st.column_config.BarChartColumn(width=110, y_min=0, color=BLUE),
        },
        placeholder="",
        key="data-columns",
        on_select=choose,
        selection_mode="single-cell",
        alt="Each column's type, shape, gaps and fate",
    )


def _choose(names: list[str]) -> str:
    if st.session_state.get(CHOSEN) not in names:
        st.session_state[CHOSEN] = names[0]
    return st.selectbox("Column", names, key=CHOSEN, persist_state="session", help="Or click it in the list.")


def _show_many(editor: Editor, names: list[str]) -> None:
    options = editor.options

    def show(label: str, option: str, empty: str) -> None:
        def store(chosen: list[str]) -> None:
            editor.change(**{option: chosen})

        bound(st.multiselect, label, list(getattr(options, option)), store, options=names, placeholder=empty)

    with st.expander(
        f"Several at once ({counted(len(_left_out(options, names)), 'column')} left out)", key="many"
    ):
        show("Use only", "include", "Every column")
        show("Leave out", "exclude", "No column")
        show("Logarithms of", "log", "No column")


def _left_out(options: ReadOptions, names: list[str]) -> set[str]:
    return set(names) - (set(options.include or names) - set(options.exclude))


def _show_choices(editor: Editor, name: str, table: Table | None) -> None:
    options, frame = editor.options, editor.frame
    types, logs = dict(options.types), set(options.log)

    def set_type(kind: str) -> None:
        others = {column: chosen for column, chosen in types.items() if column != name}
        editor.change(
            types=others if kind == AUTOMATIC_TYPE else others | {name: kind},
            log=logs - {name} if kind == CATEGORICAL else logs,
        )

    def set_use(use: bool) -> None:
        if use:
            include = [*options.include, name] if options.include else []
            editor.change(include=include, exclude=set(options.exclude) - {name})
        else:
            editor.change(exclude=[*options.exclude, name])

    if frame is not None and name in frame and (table is None or name not in table.names):
        cells = frame[name].head(1000).dropna().map(cell_text).astype("str").str[:30].unique()[:4]
        st.caption(f"Its first values: {literal(listed(cells, quote=True))}.")
    bound(
        st.segmented_control,
        "Type",
        types.get(name, AUTOMATIC_TYPE),
        set_type,
        options=[AUTOMATIC_TYPE, CONTINUOUS, CATEGORICAL],
        format_func=str.capitalize,
        required=True,
        width="stretch",
        help="Codes such as 1, 2, 3 for regions are categorical. "
        "With a type set, cells are taken as written, and a column taken for an identifier comes back.",
    )
    with st.container(horizontal=True, gap="medium"):
        bound(st.toggle, "Include", not _left_out(options, [name]), set_use)
        bound(
            st.toggle,
            "Take its logarithm",
            name in logs,
            lambda log: editor.change(log=logs | {name} if log else logs - {name}),
            disabled=name not in logs and not _has_logarithm(table, name),
            help="For continuous columns with no negative value. With zeros, it is log(1 + value).",
        )


def _has_logarithm(table: Table | None, name: str) -> bool:
    if table is None or name not in table.names or table.is_categorical(name):
        return False
    return bool(table.values[:, table.index(name)].min() >= 0)
