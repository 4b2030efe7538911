"""What was read, what was cleaned and why, the open questions, and the choices for parsing a file."""

from functools import partial

import pandas as pd
import streamlit as st

from snapviz.data.glimpse import Glimpse, glimpse
from snapviz.data.notices import Topic
from snapviz.data.prepare import open_doubts
from snapviz.data.read.parsed import Parsed
from snapviz.data.table import Table
from snapviz.errors import SnapvizError
from snapviz.ui.data.columns import show_suggested_logs
from snapviz.ui.doubts import show_doubt
from snapviz.ui.editor import Editor
from snapviz.ui.frames import show_frame
from snapviz.ui.jobs import waiting_for
from snapviz.ui.widgets import bound, show_bullets
from snapviz.words import counted, listed

PREVIEW_ROWS, PREVIEW_COLUMNS = 100, 100
NOTICES_IN_VIEW = 6
CLEANED, ORIGINAL = "As cleaned", "As given"
MARKS = {"": "Automatic", ".": "Point: 1,234.5", ",": "Comma: 1.234,5"}
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (cp1252)",
    "cp1250": "Central European (cp1250)",
    "cp1251": "Cyrillic (cp1251)",
    "cp1253": "Greek (cp1253)",
    "cp1254": "Turkish (cp1254)",
    "cp1255": "Hebrew (cp1255)",
    "cp1256": "Arabic (cp1256)",
    "cp1257": "Baltic (cp1257)",
    "cp932": "Japanese (cp932)",
    "gb18030": "Chinese (gb18030)",
    "cp949": "Korean (cp949)",
    "mac-roman": "Mac Roman",
}
SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"}
MOST_DOUBTS = 20


def show_overview(editor: Editor, table: Table) -> None:
    sizes, notices = st.columns(2, gap="medium")
    with sizes:
        _show_sizes(table, editor.frame)
    with notices:
        _show_notices(table)
    _show_doubts(editor, table)
    show_suggested_logs(editor, table)
    if editor.frame is None:
        _show_cleaned(table, editor.workspace.settings.targets)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        view = st.segmented_control(
            "Preview", [CLEANED, ORIGINAL], default=CLEANED, required=True, key="data-preview"
        )
        if editor.file:
            st.space("stretch")
            parsed = editor.workspace.dataset.parsed
            assert parsed is not None
            _show_layout(editor, parsed.sheets, parsed.sheet, parsed.header_row is not None, parsed)
    if view == CLEANED:
        _show_cleaned(table, editor.workspace.settings.targets)
    elif not _show_glimpse(_glimpse_of(editor)):
        _show_original(editor.frame)


def show_file(editor: Editor) -> None:
    """Show a file that could not be opened, as far as it can be made out, with the choices that may help."""
    found = _glimpse_of(editor)
    if found is None and editor.frame is None:
        st.info(
            "Nothing in this file can be made out. If it is text, choose its encoding. "
            "Or save it again as CSV or Excel."
        )
        _show_text_choice(editor, "encoding", ENCODINGS, None)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        _show_layout(editor, found.sheets if found else (), found.sheet if found else None, found is not None)
    if not _show_glimpse(found) and editor.frame is not None:
        _show_original(editor.frame)


def _show_doubts(editor: Editor, table: Table) -> None:
    """Offer the doubts that have not had to be asked, in case the user knows better."""
    if doubts := open_doubts(table, editor.workspace.settings.targets):
        with st.expander(f"{counted(len(doubts), 'guess', 'guesses')} that you can confirm or correct"):
            for number, doubt in enumerate(doubts[:MOST_DOUBTS]):
                show_doubt(
                    doubt, f"For now: {doubt.choices[0].label.lower()}.", editor.settle, f"doubt-{number}"
                )


def _show_sizes(table: Table, frame: pd.DataFrame | None) -> None:
    columns, categorical = len(table.names) + len(table.set_aside), sum(map(bool, table.levels))
    sizes = {
        "Rows used": (table.rows, f"of {table.rows if frame is None else len(frame):,}"),
        "Columns used": (len(table.names), f"of {columns:,}"),
        "Categorical": (categorical, f"{len(table.names) - categorical:,} continuous"),
    }
    with st.container(horizontal=True, border=True, height="stretch", horizontal_alignment="distribute"):
        for label, (count, note) in sizes.items():
            with st.container(gap=None, width="content"):
                st.metric(label, f"{count:,}")
                st.caption(note)


def _show_notices(table: Table) -> None:
    notices: tuple[str, ...] = table.notices
    if left_out := [name for name, reason in table.set_aside.items() if reason.kind is Topic.LEFT_OUT]:
        notices = (*notices, f"Left out by choice: {listed(left_out, quote=True, most=5)}.")
    with st.container(border=True, height="stretch", gap="xsmall"):
        st.markdown("**What was cleaned, and why**")
        show_bullets(notices, NOTICES_IN_VIEW)
        if not notices:
            st.markdown("Nothing needed cleaning.")


def _show_layout(
    editor: Editor, sheets: tuple[str, ...], sheet: str | None, has_rows: bool, found: Parsed | None = None
) -> None:
    options = editor.options
    if len(sheets) > 1:
        bound(
            st.selectbox,
            "Sheet",
            sheet,
            lambda name: editor.change_layout(name, None),
            options=sheets,
            width=200,
        )
    if has_rows:
        bound(
            partial(st.number_input, value=None),
            "Header row",
            options.header_row,
            lambda row: editor.change_layout(options.sheet, row),
            min_value=0,
            step=1,
            placeholder="Automatic" + (f": {found.header_row or 'none'}" if found else ""),
            width=200,
            help=f"The row with the column names, as numbered under “{ORIGINAL}”. 0 means there is none.",
        )
    bound(
        st.selectbox,
        "Decimal mark",
        options.decimal or "",
        lambda mark: editor.change(decimal=mark or None),
        options=list(MARKS),
        format_func=MARKS.get,
        width=200,
    )
    if has_rows and not sheets:
        _show_text_choice(editor, "encoding", ENCODINGS, found.encoding if found else None)
        _show_text_choice(editor, "separator", SEPARATORS, found.separator if found else None)


def _show_text_choice(editor: Editor, option: str, labels: dict[str, str], found: str | None) -> None:
    chosen = getattr(editor.options, option) or ""
    automatic = (
        f"Automatic: {labels.get(found, found).split(' (')[0]}" if found and not chosen else "Automatic"
    )
    bound(
        st.selectbox,
        option.capitalize(),
        chosen,
        lambda value: editor.change_parsing(**{option: value or None}),
        options=list(dict.fromkeys(["", *labels, chosen])),
        format_func=lambda value: labels.get(value, value or automatic),
        width=200,
    )


def _glimpse_of(editor: Editor) -> Glimpse | None:
    source, options = editor.file, editor.options.for_parsing
    if source is None:
        return None
    try:
        return waiting_for(
            "glimpse", (source, options), lambda _: glimpse(source.raw, source.name, options.sheet, options)
        )
    except SnapvizError:
        return None  # the reason is the one for which the file was refused


def _show_glimpse(found: Glimpse | None) -> bool:
    if found is None:
        return False
    cells = pd.DataFrame([row[:PREVIEW_COLUMNS] for row in found.rows]).fillna("")
    cells.index = pd.RangeIndex(1, len(cells) + 1, name="Row")
    show_frame(cells.rename(columns=lambda position: str(position + 1)), alt="The top of the file")
    st.caption("The top of the file, cell by cell, before a header is chosen.")
    return True


def _show_original(frame: pd.DataFrame) -> None:
    _show_corner(Parsed(frame.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]).preview(), *frame.shape)


def _show_cleaned(table: Table, targets: tuple[str, ...]) -> None:
    """Filled-in cells are random draws for the search, so they are shown as the gaps that they were."""
    top = table.take(range(min(PREVIEW_ROWS, table.rows)))
    head = top.to_frame() if top.observed is None else top.to_frame().where(top.observed)
    names = sorted(table.names, key=lambda name: name not in targets)[:PREVIEW_COLUMNS]
    logs = {name: table.label(name) for name in names if name in table.logged}
    _show_corner(head[names], table.rows, len(table.names), logs)
    if head[names].isna().to_numpy().any():
        st.caption("Blank cells are gaps. Where the analysis needs a value there, it draws a plausible one.")


def _show_corner(corner: pd.DataFrame, rows: int, columns: int, labels: dict[str, str] | None = None) -> None:
    show_frame(corner, hide_index=True, column_config=labels, placeholder="", alt="The first rows")
    some_rows = f"{len(corner):,} of {counted(rows, 'row')}"
    st.caption(f"Showing {some_rows} and {corner.shape[1]:,} of {counted(columns, 'column')}.")
