"""The answer card: the headline, marks that open their evidence, and the questions that would settle it."""

from collections.abc import Callable

import streamlit as st

from snapviz.ui.card.answer import Answer
from snapviz.ui.card.marks import show_marks
from snapviz.ui.card.questions import also_moved, show_questions
from snapviz.ui.widgets import literal
from snapviz.ui.workspace import Workspace

LONG_HEADLINE = 220  # characters, beyond which it is set smaller

# While the next answer is made, what stands in for the card keeps its height, so that the player stays put.
_MEASURE = """export default ({ parentElement }) => {
  const card = parentElement.closest(".st-key-card");
  const note = () => card.offsetHeight && document.body.style.setProperty("--card", `${card.offsetHeight}px`);
  const observer = new ResizeObserver(note);
  if (card) observer.observe(card);
  return () => observer.disconnect();
};"""


def show_card(workspace: Workspace, answer: Answer, extras: Callable[[], object] = lambda: None) -> None:
    """`extras` draws what a page adds at the end of the marks."""
    with st.container(key="card", gap="xsmall"):
        with st.container(key="slot-measure"):
            st.components.v2.component("snapviz_card", js=_MEASURE, isolate_styles=False)(key="measure")
        with st.container(key="headline-long" if len(answer.headline) > LONG_HEADLINE else "headline"):
            st.subheader(literal(answer.headline), anchor=False)
        with st.container(key="marks", horizontal=True, vertical_alignment="center"):
            show_marks(answer)
            extras()
        if answer.run is not None:
            show_questions(workspace, answer)
            show_undo(workspace, also_moved(workspace.run_before, answer.run))


def show_undo(workspace: Workspace, more: str = "") -> None:
    """A page that has no card to show calls this itself, as the last click may be the reason."""
    if said := workspace.last_said:
        show_said(f"{said} {more}".strip(), workspace.undo)


def show_said(text: str, undo: Callable[[], None]) -> None:
    with st.container(key="said", horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(f":gray[:material/push_pin:] {literal(text)}", width="content")
        st.button("Undo", "undo", on_click=undo, icon=":material/undo:")
