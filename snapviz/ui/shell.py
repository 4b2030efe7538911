"""What every page starts with: `with page("Effects") as workspace:`."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import streamlit as st

from snapviz.api.opening import Upload
from snapviz.cli.privacy import check_private
from snapviz.data.doubts import Ambiguous
from snapviz.errors import SnapvizError
from snapviz.ui.address import addressed_workspace, keep_in_touch, query_of, show_address
from snapviz.ui.doubts import ask_about
from snapviz.ui.editor import Editor
from snapviz.ui.jobs import jobs, waiting_for
from snapviz.ui.projects import show_controls, show_saving
from snapviz.ui.requests import fulfil
from snapviz.ui.sidebar import show_sidebar
from snapviz.ui.warming import start_warming
from snapviz.ui.widgets import errors_shown, show_error
from snapviz.ui.workspace import Workspace

STATIC = Path(__file__).parent / "static"
ABOUT = "**snapviz** asks what X does to Y in a table whose causal graph is unknown."
# The scripts in pages/, by title in the order shown, with their icons.
PAGES = {"Data": "table", "Effects": "insights", "Learn": "school", "Compare": "balance"}
OWN_ADDRESS = "Learn"  # the page that puts parameters of its own in the address
# Left alone when other data is opened, the other jobs would go on working, and keep the old table in memory.
JOBS_WITHOUT_DATA = ("experiment", "table 2", "drawing")


@contextmanager
def page(title: str, sidebar: bool = True) -> Iterator[Workspace]:
    """Draw the navigation and the shared sidebar, and show any SnapvizError of the page as one message."""
    st.set_page_config(f"{title} · snapviz", str(STATIC / "icon.svg"), "wide", menu_items={"About": ABOUT})
    st.html(STATIC / "shell.css")
    st.logo(str(STATIC / "logo.svg"), size="large")
    try:
        check_private()
    except SnapvizError as error:
        show_error(error)
        st.stop()
    navigation = st.container(key="navigation", horizontal=True, gap="xsmall", vertical_alignment="center")
    workspace = addressed_workspace(title == OWN_ADDRESS)
    keep_in_touch(workspace)
    outdated = _slot("outdated").empty()
    jobs().on_replace = fade = partial(outdated.html, '<i class="outdated"></i>')  # see shell.css
    if workspace.request or workspace.key != st.session_state.get("drawn for"):
        fade()
    with _slot("opening"):
        workspace.save()
        if workspace.request:
            _open_requested_data(workspace)
            workspace.save()
            if workspace.request:  # another tab has moved on meanwhile
                st.rerun()
        show_address(workspace, title == OWN_ADDRESS)
        with navigation:
            _show_navigation(workspace)
        show_saving(workspace)
        if workspace.problem and isinstance(workspace.refusal, Ambiguous) and workspace.refused:
            ask_about(workspace.refusal, Editor.of(workspace))
        elif workspace.problem:
            show_error(workspace.problem)
        failed = workspace.refused and workspace.refused.origin
        if title != "Data" and isinstance(failed, Upload) and not failed.is_saved_run:
            label = "Choose how it is read on the Data page"
            st.page_link("pages/Data.py", label=label, query_params=query_of(workspace))
    if sidebar:
        show_sidebar(workspace)
    drawn, key = workspace.history, workspace.key
    with errors_shown():
        yield workspace
    if workspace.history != drawn:  # changed while drawing, so neither saved nor shown by Undo
        st.rerun()
    st.session_state["drawn for"] = key
    outdated.empty()
    start_warming()


def _slot(name: str) -> st.delta_generator.DeltaGenerator:
    """A place for passing messages, so that their coming and going does not rebuild what is below."""
    return st.container(key=f"slot-{name}")


def _open_requested_data(workspace: Workspace) -> None:
    if (request := workspace.request) is None:
        return
    shelf, copy = workspace.shelf, workspace.copy
    try:
        opened = waiting_for("open", request, lambda job: fulfil(request, shelf, copy, job.progress))
        if request is not workspace.request:  # a later redraw has dealt with it
            st.rerun()
        if opened is None:
            raise SnapvizError("Reading was cancelled.")
        workspace.accept(opened)
        jobs().drop_all_but(JOBS_WITHOUT_DATA)
    except SnapvizError as error:
        workspace.refuse(error)
    jobs().drop("open")
    if workspace.problem:
        st.rerun()  # to clear away the job's progress bar or its offer to start again


def _show_navigation(workspace: Workspace) -> None:
    st.page_link("app.py", label="Explore", icon=":material/hub:", query_params=query_of(workspace))
    for title, icon in PAGES.items():
        query = query_of(workspace, title == OWN_ADDRESS)
        st.page_link(f"pages/{title}.py", label=title, icon=f":material/{icon}:", query_params=query)
    with st.container(
        key="history", horizontal=True, wrap=False, horizontal_alignment="right", vertical_alignment="center"
    ):
        show_controls(workspace)
