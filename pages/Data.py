"""Data: see what was read and cleaned, overrule it, look at the columns, and give background knowledge."""

from snapviz.ui.data import show_data
from snapviz.ui.shell import page

with page("Data") as workspace:
    show_data(workspace)
