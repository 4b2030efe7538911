"""Agreement with pcalg, bnlearn and SciPy."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import chdtrc

from snapviz.data.table import Table
from snapviz.independence.interface import make_test
from snapviz.independence.numerics import chi_square_p
from tests.cases import REFERENCE, reference_cases


@cache
def table_of(path):
    frame = pd.read_csv(REFERENCE / path)
    levels = [None if frame[name].dtype.kind in "if" else sorted(set(frame[name])) for name in frame]
    columns = [
        frame[n].map(found.index) if found else frame[n] for n, found in zip(frame, levels, strict=True)
    ]
    return Table.from_arrays(list(frame), np.column_stack(columns), levels)


def outcomes(kind, name):
    cases = [case for case in reference_cases("citests") if case["test"] == kind]
    assert len(cases) > 50
    return [(c, make_test(table_of(c["data"]), name).outcome(c["x"], c["y"], c["given"])) for c in cases]


def test_fisher_z():
    for case, outcome in outcomes("fisher_z", "fisher-z"):
        assert outcome.statistic == pytest.approx(case["statistic"], rel=1e-6, abs=1e-8)
        assert outcome.p == pytest.approx(case["p"], rel=1e-5, abs=1e-12)
        assert np.corrcoef(outcome.residuals)[0, 1] == pytest.approx(case["partial_correlation"], abs=1e-8)


@pytest.mark.parametrize(("kind", "name"), [("g_squared", "g2"), ("chi_squared", "chi2")])
def test_contingency_tables(kind, name):
    for case, outcome in outcomes(kind, name):
        assert outcome.statistic == pytest.approx(case["statistic"], rel=1e-6, abs=1e-8)
        assert outcome.df == case["df"]
        expected = pytest.approx(case["p"], rel=1e-5, abs=1e-12)
        if case["sparse"] or case["df"] == 0:
            assert np.isnan(outcome.p)
            assert case["df"] == 0 or chi_square_p(outcome.statistic, outcome.df) == expected
        else:
            assert outcome.p == expected


def test_the_mixed_test_is_bnlearns_for_two_numbers_but_for_its_small_sample_correction():
    compared = 0
    for case, outcome in outcomes("conditional_gaussian", "mixed"):
        table = table_of(case["data"])
        numbers = not table.is_categorical(case["x"]) and not table.is_categorical(case["y"])
        if numbers and outcome.df == case["df"]:
            compared += 1
            # Dividing by rows - k - 1, bnlearn gains about 1 less in each stratum than the likelihood ratio.
            assert outcome.statistic == pytest.approx(case["statistic"], rel=0.1, abs=1)
    assert compared > 10


def test_the_chi_square_tail():
    for df in [1, 2, 3, 7, 29, 30, 31, 400, 20_000]:
        for statistic in [0, 1e-6, 0.3 * df, df, df + 2, df + 6 * df**0.5, 3 * df + 200]:
            assert chi_square_p(statistic, df) == pytest.approx(chdtrc(df, statistic), rel=1e-9, abs=1e-300)
