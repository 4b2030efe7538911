"""Effects: each effect in depth, on the learned graph or on the user's own."""

from snapviz.ui.effects import show_effects_page
from snapviz.ui.shell import page

with page("Effects") as workspace:
    show_effects_page(workspace)
