"""A question about how to read the table, with a button for each answer."""

from collections.abc import Callable

import streamlit as st

from snapviz.data.doubts import Doubt
from snapviz.data.options import ReadOptions
from snapviz.ui.widgets import literal


def show_doubt(doubt: Doubt, note: str, settle: Callable[[ReadOptions], None], key: str) -> None:
    with st.container(border=True, gap="xsmall", key=key):
        st.markdown(f":material/help: **{literal(doubt.text)}**")
        st.caption(literal(note))
        with st.container(horizontal=True):
            for number, choice in enumerate(doubt.choices):
                st.button(literal(choice.label), f"{key}-{number}", on_click=settle, args=(choice.change,))
