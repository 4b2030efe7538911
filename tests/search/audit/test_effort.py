"""Work goes where it can change the answer, and what it leaves undone is told only if it matters."""

import numpy as np
import pandas as pd
import pytest

import snapviz
from snapviz import Knowledge
from snapviz.data.notices import Topic
from snapviz.search.audit.dag_search import background


def survey(columns, rows=500):
    """Columns that are all related through hidden factors. c0 and c1 cause x, and c1 and c2 cause y."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, 2)) @ rng.normal(size=(2, columns)) + rng.normal(size=(rows, columns))
    frame = pd.DataFrame(values).add_prefix("c")
    frame["x"] = frame.c0 + frame.c1 + rng.normal(size=rows)
    frame["y"] = frame.x + frame.c1 - frame.c2 + rng.normal(size=rows)
    return frame, Knowledge(tiers=[list(frame)[:-2], ["x"], ["y"]])


def test_the_background_is_what_comes_before_every_target():
    knowledge = Knowledge(tiers=[["a"], ["b", "x"], ["c"], ["y"]])
    assert background("abcdxy", "xy", knowledge) == {"a"}
    assert background("abcdxy", "y", knowledge) == {"a", "b", "c", "x"}
    assert background("abcdxy", "dy", knowledge) == set()


@pytest.mark.parametrize("columns", [60, 150])
def test_a_dense_background_hides_no_parent_and_gets_no_notice(columns):
    frame, knowledge = survey(columns)
    run = snapviz.run(frame, ["x", "y"], knowledge=knowledge)
    assert (run.graph.parents("x"), run.graph.parents("y")) == ({"c0", "c1"}, {"c1", "c2", "x"})
    assert Topic.LIMIT not in [notice.kind for notice in run.notices]
    assert all(str(run.why(name)) for name in frame)
    assert run.to_html()


def test_a_budget_that_the_user_set_gets_its_notice():
    frame, knowledge = survey(20)
    run = snapviz.run(frame, ["x", "y"], knowledge=knowledge, max_tests=5)
    assert [notice.kind for notice in run.trace.notices] == [Topic.LIMIT]
