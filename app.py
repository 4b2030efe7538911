"""Explore: choose data, targets and k; read the answer; watch it being found."""

from snapviz.ui.explore import show_explore
from snapviz.ui.shell import current_run, page

with page("Explore") as workspace:
    if run := current_run(workspace):
        show_explore(workspace, run)
