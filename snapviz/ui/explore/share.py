"""Keeping a run and passing it on: the report, files, a link, and the Python that repeats it."""

from dataclasses import replace
from functools import partial
from pathlib import PurePath

import streamlit as st

from snapviz.api.opening import DemoChoice
from snapviz.api.run import Run
from snapviz.explain.tables import MOST_TESTS
from snapviz.export.saved import archive
from snapviz.export.script import cells_named, script_for
from snapviz.export.svg import graph_formats
from snapviz.export.tables import TABLES, to_csv
from snapviz.ui.links import address_of, query_for
from snapviz.ui.widgets import download, literal
from snapviz.ui.workspace import Workspace


def show_share(workspace: Workspace, run: Run) -> None:
    stem = PurePath(workspace.origin.name).stem
    files, text = st.columns(2, gap="large")
    with files:
        _show_report(run, stem)
        _show_whole_run(run, stem)
        _show_graph(run, stem)
        _show_tables(run, stem)
    with text:
        st.markdown("**A link**")
        if query := query_for(workspace):
            st.code(address_of(query), language=None, wrap_lines=True)
            st.caption("It reopens this demo with these settings, at the player's step.")
        else:
            st.caption("Only demos have links: your data is never put in one. Pass on a file instead.")
        st.markdown("**The Python that repeats this run**")
        st.code(python_for(workspace), wrap_lines=True)


def _show_report(run: Run, stem: str) -> None:
    if run.table is None or run.main_row is None:
        return
    st.markdown("**The report**")
    cells = bool(cells_named(run.source.options)) and st.checkbox(
        "Include the values of row filters, codes and conditions",
        help="They are cells of the table. Without them, the report's script has blanks to fill in.",
    )
    download("Report", partial(run.report, cells), f"{stem}-report.html", "text/html", type="primary")
    st.caption(
        "One page to print or send: the answer, its checks, methods and script. It holds no data rows."
    )


def _show_whole_run(run: Run, stem: str) -> None:
    st.markdown("**The whole run**")
    more = run.source.original and run.table and run.source.original.beyond(run.table)
    ticked = more and st.checkbox(
        "Include the source file, so that it can be read with other options", wrap=True
    )
    wanted = True if ticked else None
    with st.container(horizontal=True):
        saved = partial(run.to_bytes, source=wanted)
        download("Saved run", saved, stem + archive.SUFFIX, "application/octet-stream")
        download("Offline page", run.to_html, f"{stem}.html", "text/html")
    care = " **Share it as you would the data.**" * bool(run.table)
    st.caption(
        "A saved run reopens here or in Python without searching again. "
        f"{literal(archive.holdings(run.source, wanted))}{care} "
        "The offline page has the player and the effects, and no data rows."
    )


def _show_graph(run: Run, stem: str) -> None:
    st.markdown("**The graph**")
    with st.container(horizontal=True):
        for form in graph_formats(run).values():
            download(form.title, partial(form.write, run.graph), stem + form.suffix, form.mime)


def _show_tables(run: Run, stem: str) -> None:
    st.markdown("**Tables, as CSV**")
    with st.container(horizontal=True):
        for name in TABLES:
            download(name.capitalize(), partial(_csv, run, name), f"{stem}-{name}.csv", "text/csv")
    if run.trace.tests > MOST_TESTS:
        st.caption(f"Tests has the first {MOST_TESTS:,} of order 0, and the first {MOST_TESTS:,} above it.")


def _csv(run: Run, name: str) -> str:
    return to_csv(TABLES[name](run))


def python_for(workspace: Workspace) -> str:
    """A saved run is repeated from its own file, and not from the one that it was made from."""
    source = workspace.dataset.source
    if not isinstance(workspace.origin, DemoChoice):
        options = None if workspace.dataset.saved else source.options
        source = replace(source, file=workspace.origin.name, demo=None, options=options)
    return script_for(source, workspace.settings)
