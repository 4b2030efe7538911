"""Compare: SNAP beside other methods, on simulations and on the open data, and the paper's figures."""

import streamlit as st

from snapviz.ui.compare.own_data import show_own_data
from snapviz.ui.compare.simulations import show_simulations, show_table_two
from snapviz.ui.shell import page

with page("Compare") as workspace:
    st.subheader("What does pruning save, and what does it cost?", anchor=False)
    simulations, own_data, paper = st.tabs(
        ["On simulations", "On the data in the sidebar", "The paper's Table 2"],
        key="comparison",
        on_change="rerun",
    )
    if simulations.open:
        with simulations:
            show_simulations()
    if own_data.open:
        with own_data:
            show_own_data(workspace)
    if paper.open:
        with paper:
            show_table_two()
