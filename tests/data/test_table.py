import pickle

import numpy as np
import pytest

from snapviz.data.prepare import prepare
from snapviz.data.table import Table

RNG = np.random.default_rng(0)
VALUES = np.column_stack([RNG.normal(1e8, 1, 9000), RNG.integers(0, 3, 9000), RNG.normal(size=9000)])
TABLE = Table.from_arrays(["z", "group", "a"], VALUES, [None, ["p", "q", "r"], None])


def test_moments_agree_with_numpy():
    assert TABLE.names == ("a", "group", "z")
    assert TABLE.values.flags.f_contiguous
    assert np.allclose(TABLE.correlation, np.corrcoef(VALUES[:, ::-1].T))
    assert (TABLE.correlation == TABLE.correlation.T).all()
    assert np.allclose(TABLE.scales, VALUES.std(axis=0)[::-1])


def test_a_resample_in_which_a_column_is_constant_stays_finite():
    resample = TABLE.take(np.flatnonzero(VALUES[:, 1] == 1))
    assert resample.values.flags.f_contiguous
    assert resample.correlation[1].tolist() == [0, 1, 0]
    assert not resample.features(TABLE.names[1]).any()


def test_a_pickled_table_can_be_prepared_for_other_targets():
    table = pickle.loads(pickle.dumps(prepare(TABLE.to_frame().eval("b = 2 * a"))))
    assert prepare(table, ["b"]).names == ("b", "group", "z")


def test_features_are_standardised_and_a_spline_follows_a_curve():
    assert np.allclose(TABLE.features(TABLE.names[1]).std(axis=0), [1, 1])
    spline = TABLE.features(TABLE.names[0], curved=True)
    assert np.allclose(spline.T @ spline / TABLE.rows, np.eye(6))
    assert np.allclose(spline[:, :1], TABLE.features(TABLE.names[0]))
    curve = np.tanh(2 * TABLE.values[:, 0])
    assert np.var(spline @ spline.T.dot(curve) / TABLE.rows) / curve.var() == pytest.approx(1, abs=0.02)
