"""The mixed score keeps sums and factors from one fit for the next, and that changes no value."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from snapviz.data.table import Table
from snapviz.search.audit.scorer import Scorer
from snapviz.search.audit.scores import family_worth
from tests.search.audit.test_parts import with_experiments

ROWS = 900


def interacting():
    """Both of the continuous columns have a mean of their own in each cell of three categories."""
    rng = np.random.default_rng(0)
    b, c, d = (rng.integers(0, levels, ROWS) for levels in (2, 3, 4))
    a, e = (2 * rng.normal(size=(2, 3, 4))[b, c, d] + rng.normal(size=ROWS) for _ in range(2))
    values = np.column_stack([a, b, c, d, e + a])
    return Table.from_arrays("abcde", values, [[], list("pq"), list("pqr"), list("pqrs"), []])


def test_interacting_parents_gain_what_a_mean_for_each_cell_does():
    scorer = Scorer(table := interacting())
    frame = pd.DataFrame(table.values)
    left = (frame[0] - frame.groupby([1, 2, 3])[0].transform("mean")).var() / frame[0].var()
    price = scorer.parameter_penalty * (24 - 1 - 3) + 3 * scorer.edge_penalty
    for parents in permutations([1, 2, 3]):
        gain = family_worth(Scorer(table).on(), 0, parents)[0]
        assert gain == pytest.approx(-ROWS * np.log(left) - price)


@pytest.mark.parametrize("experiments", [False, True])
def test_no_value_depends_on_what_was_scored_before(experiments):
    table, rng = with_experiments(interacting()) if experiments else interacting(), np.random.default_rng(1)
    used = Scorer(table)
    for _ in range(60):
        columns = rng.permutation(5)
        parents = range(1, rng.integers(1, 6))
        afresh = family_worth(Scorer(table).on(), columns[0], columns[parents].tolist())
        value, worth = family_worth(used.on(columns), 0, parents)
        assert [value, *worth] == pytest.approx([afresh[0], *afresh[1]])
