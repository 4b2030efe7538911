"""Explore: choose data, a cause and an outcome; read the answer; watch it being found."""

from snapviz.ui.explore import show_explore
from snapviz.ui.shell import page

with page("Explore") as workspace:
    show_explore(workspace)
