"""The answer, the player, and tabs that do their work only when opened."""

from collections.abc import Callable

import streamlit as st

from snapviz.api.opening import DemoChoice
from snapviz.api.run import Run
from snapviz.ui.card import show_card, show_undo
from snapviz.ui.card.answer import Answer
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
from snapviz.ui.running import Unfinished, current_run
from snapviz.ui.widgets import errors_shown, show_tabs
from snapviz.ui.workspace import Workspace


def show_explore(workspace: Workspace) -> None:
    run = None
    with st.container(key="answer"):
        with errors_shown():
            run = current_run(workspace, played=True)
        if isinstance(run, Run):
            _show_answer(workspace, run)
        elif run is None:
            show_undo(workspace)
        else:
            st.empty()  # or the last card would stand until the redraw ends
    shown = run.search if isinstance(run, Unfinished) else run
    if run is None or (isinstance(run, Unfinished) and run.cancelled and not shown):
        return
    player = show_player(shown, "player", workspace.linked_step, say=workspace.say, hide=_hiding(workspace))
    workspace.step = player.step
    if isinstance(run, Run):
        workspace.linked_step = None
        _show_views(workspace, run)


def _show_answer(workspace: Workspace, run: Run) -> None:
    show_card(workspace, Answer.of_run(run, run.main_row), lambda: _show_extras(run))
    with st.container(key="slot-published"), errors_shown():
        if st.session_state.beside and run.trace.audit:
            show_published_beside(run)


def _show_views(workspace: Workspace, run: Run) -> None:
    views = {
        "Effects": lambda: show_effects(run),
        "Notices": lambda: show_notices(run),
        "Order by order": lambda: show_orders(run),
        "Each variable's fate": lambda: show_fates(run),
        "Try a test": lambda: show_try_test(workspace, run),
        "Across k and α": lambda: show_sweep(workspace, run),
        "Keep and share": lambda: show_share(workspace, run),
    }
    show_tabs(views, "view")


def _hiding(workspace: Workspace) -> Callable[[str], None] | None:
    origin = workspace.origin
    if isinstance(origin, DemoChoice) and origin.demo.simulated:
        return lambda name: workspace.hide([*origin.hidden, name])
    return None


def _show_extras(run: Run) -> None:
    st.space("stretch")
    st.toggle(
        "Beside published SNAP",
        key="beside",
        persist_state="session",
        disabled=run.trace.audit is None,
        help="See what SNAP, as published, finds without the audit.",
    )
