"""The run for the sidebar's choices, and what stands in its place while it is being made."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import streamlit as st

from snapviz.analysis.result import Result
from snapviz.analysis.settings import Settings
from snapviz.analysis.source import Source
from snapviz.api.run import Run, run_with
from snapviz.player.payload import payload_of
from snapviz.ui.card import show_undo
from snapviz.ui.card.answer import Answer
from snapviz.ui.card.marks import marks_of
from snapviz.ui.doubts import doubts_asked
from snapviz.ui.jobs import Job, jobs, show_status
from snapviz.ui.widgets import literal
from snapviz.ui.workspace import Workspace
from snapviz.words import listed


class Unfinished(NamedTuple):
    """A run that goes on, or was cancelled."""

    search: Result | None  # once that is over: its record and its graph, which are final, and no rows
    cancelled: bool


def current_run(workspace: Workspace, played: bool = False) -> Run | Unfinished | None:
    """Unless this returns a Run, it has told the user why not. Say if the run is to be `played`."""
    source, settings = workspace.dataset.source, workspace.settings
    with st.container(key="slot-running"), doubts_asked(workspace):
        run = workspace.runs.get(settings)
        if run is None and len(settings.targets) > bool(settings.question):  # a question needs both ends
            work = partial(_answer, source, settings, workspace.searched, played)
            job = jobs().get("run", workspace.key, work)
            if not job.ends_quietly():
                return _show_unfinished(job, work, workspace)
            run = job.result()
        jobs().drop("run")
        st.empty()  # or the progress bar would stand above the answer until the redraw ends
        if run is None:
            st.info("Choose a cause and an outcome in the sidebar.", icon=":material/ads_click:")
        elif source is workspace.dataset.source:  # a later redraw may have moved on meanwhile
            workspace.remember(settings, run)
        return run
    return None


def _answer(source: Source, settings: Settings, last: deque[Result], played: bool, job: Job[Run]) -> Run:
    """Also do the slow part of showing it, which is remembered, so that the page can change at one stroke."""

    def keep(search: Result) -> None:
        last.append(search)
        job.partial[:] = [search]

    earlier = last[0] if last else None
    run = run_with(source, settings, progress=job.report, cancel=job.cancel, searched=keep, earlier=earlier)
    job.progress.update("Checking the answer", 0.9)
    list(marks_of(Answer.of_run(run, run.main_row)))
    if played:
        payload_of(run)
    return run


def _show_unfinished(job: Job[Run], work: Callable[[Job[Run]], Run], workspace: Workspace) -> Unfinished:
    """Take the card's place. It holds no number, so nothing in it can be taken for the answer."""
    source, settings = workspace.dataset.source, workspace.settings
    first, *others = settings.targets
    question = f"What does {first} do to {others[0]}?" if others else f"What causes {first}?"
    with st.container(key="unfinished", gap="xsmall"):
        heading = st.container(key="headline-unfinished", horizontal=True, vertical_alignment="center")
        heading.subheader(literal(question), anchor=False, width="content")
        show_status(job, work)
        state = Unfinished(job.partial[0] if job.partial else None, job.cancel.is_set())
        if coming := ["the graph"] * (state.search is None) + _after_the_graph(source, settings):
            lead = "Left undone" if state.cancelled else "Still to come"
            final = "The graph is final. " * bool(state.search)
            heading.caption(f"{final}{lead}: {listed(coming)}.", width="content")
        show_undo(workspace)
    return state


def _after_the_graph(source: Source, settings: Settings) -> list[str]:
    pair, rows = len(settings.targets) > 1, source.table is not None
    parts = {
        "the estimate": pair and rows,
        "what to adjust for": pair and not rows,
        "what rival graphs would give": pair and rows and settings.audit,
        "the verdict on hidden causes": pair and (settings.audit or not rows),
        "the model check": rows,
    }
    return [part for part, made in parts.items() if made]
