"""A run that builds on an earlier search is the run that would have been made afresh."""

from dataclasses import replace

import pytest

from snapviz.analysis.settings import Question, Settings
from snapviz.api.opening import DemoChoice, open_data
from snapviz.api.run import run_with
from snapviz.data.demos import DEMOS

STORY = Settings(DEMOS["story"].targets)


@pytest.mark.parametrize(
    ("changes", "same_audit"),
    [
        ({"k": 3}, True),
        ({"k": None, "alpha": 0.049}, True),
        ({"k": 0}, False),
        ({"seed": 1}, False),
        ({"audit": False}, False),
        ({"question": Question(before=("age",))}, False),
        ({"targets": ("age", "response")}, False),
    ],
)
def test_only_what_a_change_leaves_as_it_was_is_taken_over(changes, same_audit):
    source, changed = open_data(DemoChoice("story")).source, replace(STORY, **changes)
    earlier = run_with(source, STORY)
    run = run_with(source, changed, earlier=earlier)
    assert run.to_dict() == run_with(DemoChoice("story"), changed).to_dict()
    assert (run.trace.audit is earlier.trace.audit) == same_audit


@pytest.mark.parametrize("oracle", [False, True])
def test_a_finished_search_is_not_repeated(oracle):
    source, searches = open_data(DemoChoice("story", oracle)).source, []
    first = run_with(source, STORY, searched=searches.append)
    again = run_with(source, STORY, earlier=searches[0])
    assert again.trace is first.trace and again.to_dict() == first.to_dict()
