"""The address follows the work, and the work follows the address on a reload and on Back and Forward."""

from urllib.parse import parse_qs

import streamlit as st

from snapviz.errors import SnapvizError
from snapviz.projects.folder import Folder, is_address, new_address
from snapviz.projects.shelf import Shelf
from snapviz.ui.back import arrived, went_back
from snapviz.ui.links import Query, current_query, encoded, request_from, set_query
from snapviz.ui.workspace import Workspace

PROJECT, COOKIE = "project", "snapviz-browser"
COOKIE_SECONDS = 400 * 24 * 3600  # the most that browsers allow, counted from the last visit

_SCRIPT = """export default ({ data, setTriggerValue }) => {
  document.cookie = data;
  const shown = () => document.hidden || setTriggerValue("shown", Date.now());
  document.addEventListener("visibilitychange", shown);
  return () => document.removeEventListener("visibilitychange", shown);
};"""


def addressed_workspace(own_address: bool = False) -> Workspace:
    """With `own_address`, the page has parameters of its own, and an address need not name a project."""
    query, workspace = current_query(), st.session_state.get("workspace")
    if workspace is None:
        browser = st.context.cookies.get(COOKIE)
        workspace = Workspace(Shelf(Folder.usual(), str(browser) if is_address(browser) else new_address()))
        if recent := workspace.shelf.recent():
            workspace.links[""] = recent[0].address
        _follow(workspace, query)
        st.session_state.workspace = workspace
    elif went_back() and (PROJECT in query or not own_address):
        _follow(workspace, query)
    if not own_address or workspace.request:  # to ask for the data again would undo a Cancel
        arrived()
    return workspace


def _follow(workspace: Workspace, query: Query) -> None:
    link = encoded(**dict(sorted(query.items()))) if "demo" in query else ""
    if address := query[PROJECT][-1] if PROJECT in query else workspace.links.get(link):
        workspace.go_to(address)
    elif link:
        try:
            workspace.ask_for(request_from(query, link))
        except SnapvizError as error:
            workspace.refuse(error)


def query_of(workspace: Workspace, own_address: bool = False) -> Query:
    """Return what leads back to the open project: its address or, until it has one, the link to it."""
    copy = workspace.copy
    if copy.stored is not None:
        return {PROJECT: [copy.address]}
    links = [link for link, address in workspace.links.items() if address == copy.address]
    return parse_qs(links[-1], keep_blank_values=True) if links and not own_address else {}


def show_address(workspace: Workspace, own_address: bool) -> None:
    if not workspace.problem:  # else leave the address that failed, to be mended or tried again
        others = {name: values for name, values in current_query().items() if own_address and name != PROJECT}
        set_query(query_of(workspace, own_address) | others)


def keep_in_touch(workspace: Workspace) -> None:
    """Name the browser, and redraw when its tab comes into view or its connection comes back."""
    cookie = f"{COOKIE}={workspace.shelf.browser}; Max-Age={COOKIE_SECONDS}; Path=/; SameSite=Strict"
    with st.container(key="slot-browser"):
        component = st.components.v2.component("snapviz_browser", js=_SCRIPT)
        component(key="browser", data=cookie, on_shown_change=lambda: None)
        # Streamlit redraws on reconnecting only if there is a timer. Else a new session would lose a click.
        st.fragment(lambda: None, run_every=24 * 3600)()
