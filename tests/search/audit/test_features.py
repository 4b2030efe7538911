"""Columns as blocks of features, against indicators on rows."""

from types import SimpleNamespace

import numpy as np
import pytest

from snapviz.data.table import Table
from snapviz.search.audit.features import Features


def table(codes=(0, 1, 2, 3)):
    rng = np.random.default_rng(0)
    site, (a, e, f) = rng.choice(4, 500, p=[0.1, 0.2, 0.3, 0.4]), rng.normal(size=(3, 500))
    values = [a, np.array(codes)[site], 3 * (site == 1) + e, a + (site == 2) + f]
    return Table.from_arrays("asxy", np.transpose(values), [None, "pqrs", None, None])


def test_the_features_do_not_depend_on_the_codes():
    one, other = (Features(each, "ysx") for each in (table(), table((2, 0, 3, 1))))
    assert one.spans == [range(1), range(1, 4), range(4, 5)]
    assert one.correlation[1:4, 1:4] == pytest.approx(np.eye(3))
    assert np.abs(one.correlation) == pytest.approx(np.abs(other.correlation))
    assert list(np.argsort(-(one.correlation[1:4] ** 2).sum(axis=1))) == [0, 1, 2]


def test_a_regression_in_some_rows_is_that_on_their_indicators():
    whole = table()
    used = np.array([np.ones(500, bool), whole.values[:, 0] > -0.5])
    stack = Features(whole, "sxy").covariances(SimpleNamespace(used=used))
    for covariance, rows in zip(stack, used, strict=True):
        design = np.hstack([np.ones((500, 1)), whole.features("s"), whole.features("x")])
        slope = np.linalg.lstsq(design[rows], whole.features("y")[rows, 0])[0][-1]
        assert np.linalg.solve(covariance[:4, :4], covariance[:4, 4])[-1] == pytest.approx(slope)
