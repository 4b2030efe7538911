"""The answer, the player, and tabs that do their work only when opened."""

import streamlit as st

from snapviz.api.run import Run
from snapviz.ui.explore.record import (
    show_effects,
    show_fates,
    show_notices,
    show_orders,
    show_published_beside,
)
from snapviz.ui.explore.share import show_share
from snapviz.ui.explore.sweep import show_sweep
from snapviz.ui.explore.try_test import show_try_test
from snapviz.ui.player import show_player
from snapviz.ui.widgets import errors_shown, literal
from snapviz.ui.workspace import Workspace
from snapviz.words import counted


def show_explore(workspace: Workspace, run: Run) -> None:
    with st.container(key="headline", horizontal=True, wrap=False, gap="medium"):
        st.subheader(literal(run.headline), anchor=False)
        with st.container(width="content", gap="xxsmall", horizontal_alignment="right"):
            beside = st.toggle(
                "Beside published SNAP",
                key="beside",
                persist_state="session",
                disabled=run.trace.audit is None,
                help="See what SNAP, as published, finds without the audit.",
            )
            if run.notices:
                with st.popover(counted(len(run.notices), "notice"), icon=":material/info:", type="tertiary"):
                    show_notices(run)
    with st.container(key="slot-published"), errors_shown():
        if beside and run.trace.audit:
            show_published_beside(run)
    workspace.step = show_player(run, "player", workspace.linked_step).step
    workspace.linked_step = None

    views = {
        "Effects": lambda: show_effects(run),
        "Notices": lambda: show_notices(run),
        "Order by order": lambda: show_orders(run),
        "Each variable's fate": lambda: show_fates(run),
        "Try a test": lambda: show_try_test(workspace, run),
        "Across k and α": lambda: show_sweep(workspace, run),
        "Keep and share": lambda: show_share(workspace, run),
    }
    for tab, show in zip(st.tabs(list(views), key="view", on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab, errors_shown():
                show()
